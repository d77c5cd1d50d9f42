"""Reads a term's parameters from its signature, as the model that checks a file and writes the schema."""

import inspect
import math
import re
import sys
import types
import typing
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Any

from pydantic import Field, PydanticUserError, TypeAdapter, create_model

from rltask.declaration.deployment import Deployment
from rltask.declaration.fields import Flag, Integer, Model, Number
from rltask.declaration.references import EntityRef, Target
from rltask.declaration.scope import Scope, TermLookup, named_robot
from rltask.declaration.terms import Term, nested

LEADING = {
    "condition": ("env",),
    "observation": ("env",),
    "reward": ("env",),
    "modifier": ("env", "value"),
    "action": ("env", "action"),
    "event": ("env", "env_ids"),
    "curriculum": ("env", "env_ids"),
    "filter": ("data",),
    "command": (),
}
"""The arguments that a term of each kind gets before those of the file."""

REQUIRED = inspect.Parameter.empty
_STRICT = {float: Number, int: Integer, bool: Flag}
# Isaac Lab's configurations turn such a string into the object that it names.
_NAMES_CODE = re.compile(r"(\{DIR\}|[A-Za-z_])[\w\\.]*:[A-Za-z_]\w*")


@dataclass(frozen=True)
class Parameter:
    name: str
    annotation: Any
    default: Any = REQUIRED


@dataclass
class TermSpec:
    """A function or class as a term of one kind."""

    name: str
    kind: str
    target: Any
    is_builtin: bool = False

    @property
    def summary(self) -> str:
        # Not inspect.getdoc, which would inherit a base class's text.
        return inspect.cleandoc(self.target.__doc__ or "")

    @property
    def module(self) -> types.ModuleType:
        return sys.modules[self.target.__module__]

    @cached_property
    def parameters(self) -> list[Parameter]:
        function = inspect.unwrap(self.target.__call__ if inspect.isclass(self.target) else self.target)
        skipped = len(LEADING[self.kind]) + inspect.isclass(self.target)
        return [
            Parameter(name, file_type(name, parameter.annotation, function.__module__), parameter.default)
            for name, parameter in list(inspect.signature(function).parameters.items())[skipped:]
            if parameter.kind not in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD)
        ]

    @cached_property
    def model(self) -> type[Model]:
        return params_model(self.name, self.parameters, self.is_builtin)

    @property
    def is_undone_by_reset(self) -> bool:
        return hasattr(self.target, "is_undone_by_reset")

    @property
    def reads_params_once(self) -> bool:
        return hasattr(self.target, "reads_params_once")

    def unrecorded_change(self, physics: str) -> str | None:
        """For an event: what it changes that a trajectory does not hold."""
        changes = getattr(self.target, "changes_properties", ()) if self.is_builtin else ()
        return "materials on Newton" if physics == "newton" and "material" in changes else None

    def check_mode(self, mode: str) -> None:
        if mode == "startup" and self.is_undone_by_reset:
            raise ValueError("every reset restores the declared state, which would undo this. Use `mode: reset`.")
        if mode == "interval" and hasattr(self.target, "changes_settings"):
            raise ValueError("this is drawn once for an episode. Use `mode: reset`, or `startup`.")

    def width(self, params: dict[str, Any], deployment: Deployment) -> int | None:
        """For an observation: its number of values, where that is known without a simulator."""
        width: Any = getattr(self.target, "width", None) if self.is_builtin else None
        return width(params, deployment) if inspect.isfunction(width) else width

    def check_in_task(self, term: Term, deployment: Deployment, terms: TermLookup) -> None:
        """Check it against the task's other terms, once each of them is valid."""
        if check := self.is_builtin and getattr(self.target, "check_in_task", None):
            check(term.params, deployment, terms)

    def with_defaults(self, params: dict[str, Any]) -> dict[str, Any]:
        return {each.name: each.default for each in self.parameters if each.default is not REQUIRED} | params

    def driven_joints(self, params: dict[str, Any], entity: Any, scene: Any) -> tuple[str, list[str]]:
        """For an action: the kind of target that it sets, and on which of an articulation's joints."""
        find = getattr(self.target, "joints", None)
        joints = find(entity, self.with_defaults(params)) if find and entity is scene.robot_of(params) else []
        return getattr(self.target, "drive", "position"), joints

    def check_params(self, params: Any, scope: Scope) -> dict[str, Any]:
        """Returns them checked. A built-in's defaults are filled in, so a saved task does not depend on them."""
        values = given_values(self.model.model_validate(params, context=scope), self.is_builtin)
        for value in nested(values):
            if isinstance(value, str) and _NAMES_CODE.fullmatch(value):
                raise ValueError(f"'{value}' has the form module:name, and a file may not name code. Remove the colon.")
            if isinstance(value, float) and not math.isfinite(value):
                raise ValueError(f"a parameter is {value}. Give a finite number.")
        named = self.with_defaults(values)
        if scope.has_several_robots and "part_name" in named and named_robot(named) not in scope.robots:
            raise ValueError(f"`part_name`: {scope.which_robot(named['part_name'] or self._usual_part(scope))}")
        if check := self.is_builtin and getattr(self.target, "check", None):
            check(named, scope)
        return values

    def _usual_part(self, scope: Scope) -> str:
        default, robot = getattr(self.target, "default_part", None), scope.robot_of()
        return default(robot) if default and robot else "arm"


def params_model(name: str, parameters: list[Parameter], check_defaults: bool = False) -> type[Model]:
    # Aliases, because a parameter may have the name of one of pydantic's own attributes.
    fields: dict[str, Any] = {}
    for index, parameter in enumerate(parameters):
        default = parameter.default if check_defaults or _is_plain(parameter.default) else None
        optional = {} if parameter.default is REQUIRED else {"default": default, "validate_default": check_defaults}
        annotation = parameter.annotation | None if parameter.default is None else parameter.annotation
        fields[f"p{index}"] = (annotation, Field(alias=parameter.name, title=parameter.name, **optional))
    return create_model(f"{name}_params", __base__=Model, **fields)


def given_values(checked: Model, with_defaults: bool = False) -> dict[str, Any]:
    fields = type(checked).model_fields
    return {str(fields[key].alias): value for key, value in checked if with_defaults or key in checked.model_fields_set}


def file_type(name: str, annotation: Any, module: str) -> Any:
    """What a file may give for a parameter. Without a usable annotation that is any plain data."""
    if "SceneEntityCfg" in str(annotation) or (annotation is REQUIRED and name.endswith("_cfg")):
        return EntityRef
    if name == "target_pose_key":
        return Target
    try:
        resolved = _strict(eval(annotation, vars(sys.modules[module])) if isinstance(annotation, str) else annotation)
        if not module.startswith("rltask."):
            TypeAdapter(resolved).json_schema()
    except (NameError, AttributeError, KeyError, TypeError, SyntaxError, PydanticUserError):
        return Any
    return resolved


def _strict(annotation: Any) -> Any:
    """The annotation with no conversion between text, numbers and flags, and with only types that a file can hold."""
    origin, arguments = typing.get_origin(annotation), typing.get_args(annotation)
    if origin in (Annotated, typing.Literal) or annotation is ...:
        return annotation
    if origin in (typing.Union, types.UnionType):
        return typing.Union[tuple(_strict(member) for member in arguments if _fits_a_file(member))]  # noqa: UP007
    if origin is not None:
        container = dict if issubclass(origin, Mapping) else origin if origin is tuple else list
        return types.GenericAlias(container, tuple(map(_strict, arguments)))
    return _STRICT.get(annotation, Any if annotation is REQUIRED else annotation)


def _fits_a_file(annotation: Any) -> bool:
    return getattr(annotation, "__name__", "") not in ("Tensor", "slice", "array", "ndarray")


def _is_plain(value: Any) -> bool:
    plain = bool | int | str | list | tuple | None
    return all(isinstance(item, plain) or (isinstance(item, float) and math.isfinite(item)) for item in nested(value))
