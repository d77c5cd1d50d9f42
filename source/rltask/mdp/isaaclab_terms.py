"""Isaac Lab's own terms, which a file names as ``isaaclab.NAME``."""

import ast
import dataclasses
import importlib
import inspect
import re
from collections.abc import Iterator
from functools import cache, cached_property
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator

from rltask.declaration.drives import by_joint
from rltask.declaration.patterns import match_names
from rltask.declaration.scope import Scope
from rltask.errors import UserError
from rltask.mdp.isaaclab_facts import (
    CONTACT_TERMS,
    DRIVES,
    FUNCTION_PARAMETERS,
    PREFIX,
    UNRECORDED,
    UNRECORDED_ON_NEWTON,
    narrowed,
    unmet_need,
)
from rltask.mdp.signatures import REQUIRED, Parameter, TermSpec, file_type, given_values, params_model

# A term's kind follows from the module that defines it.
_KINDS = {
    "observations": "observation",
    "rewards": "reward",
    "terminations": "condition",
    "events": "event",
    "visual_events": "event",
    "curriculums": "curriculum",
    "actions": "action",
    "commands": "command",
}
_FILTERS = ("scale", "clip", "bias", "DigitalFilter", "Integrator")
_PER_JOINT = ("scale", "offset", "clip", "alpha", "open_command_expr", "close_command_expr")
_SET_BY_ISAAC_LAB = ("class_type", "func", "params", "debug_vis", "cmd_kind", "element_names", "out")


@dataclasses.dataclass
class IsaacLabSpec(TermSpec):
    """``target`` is a function, a term class, or the configuration class of an action, command or filter."""

    @cached_property
    def parameters(self) -> list[Parameter]:
        found = _fields(self.target) if dataclasses.is_dataclass(self.target) else super().parameters
        # The one optional sensor is a terrain scanner, which a task file cannot have.
        return [
            narrowed(self.export, parameter)
            for parameter in found
            if parameter.name not in _SET_BY_ISAAC_LAB and (parameter.name, parameter.default) != ("sensor_cfg", None)
        ]

    @property
    def summary(self) -> str:
        return super().summary.partition("\n\n")[0]

    @property
    def export(self) -> str:
        return self.name.removeprefix(PREFIX).removesuffix("Cfg")

    @property
    def combines_sensors_by(self) -> str | None:
        return CONTACT_TERMS.get(self.export)

    @property
    def is_undone_by_reset(self) -> bool:
        return self.export.startswith(("reset_", "push_", "apply_"))

    @property
    def reads_params_once(self) -> bool:
        return inspect.isclass(self.target)

    def unrecorded_change(self, physics: str) -> str | None:
        return (UNRECORDED | UNRECORDED_ON_NEWTON if physics == "newton" else UNRECORDED).get(self.export)

    def driven_joints(self, params: dict[str, Any], entity: Any, scene: Any) -> tuple[str, list[str]]:
        patterns = _joint_patterns(params) if params["asset_name"] == entity.uid else []
        return DRIVES.get(self.export, "position"), match_names(patterns, entity.description.joint_names, "joint")

    def check_params(self, params: Any, scope: Scope) -> dict[str, Any]:
        # Isaac Lab's terms assume that the robot is called "robot".
        defaults = {
            parameter.name: scope.robot_uid()
            for parameter in self.parameters
            if scope.robots and (parameter.name == "asset_name" or getattr(parameter.default, "name", "") == "robot")
        }
        if scope.has_several_robots and (unsaid := defaults.keys() - (params if isinstance(params, dict) else ())):
            raise ValueError(f"the task has several robots, so give `{min(unsaid)}`: {' or '.join(scope.robots)}.")
        values = super().check_params(defaults | (params or {}) if isinstance(params, dict | None) else params, scope)
        if description := scope.descriptions.get(values.get("asset_name", "")):
            values |= _exact_names(values, description.joint_names, description.body_names)
        return values

    def arguments(self, params: dict[str, Any]) -> dict[str, Any]:
        """The parameters with function names and nested configurations turned into the objects."""
        from isaaclab.envs import mdp

        if dataclasses.is_dataclass(self.target):
            return _instantiated(self.target, params)
        return params | {key: getattr(mdp, name) for key, name in FUNCTION_PARAMETERS.items() if key in params}


def _exact_names(values: dict[str, Any], joints: list[str], bodies: list[str]) -> dict[str, Any]:
    """Each pattern replaced by the names that it matches, since Isaac Lab would match it without a time limit."""
    exact: dict[str, Any] = {}
    for key, value in values.items():
        if key in _PER_JOINT and isinstance(value, dict):
            exact[key] = by_joint(value, joints)
        elif key.endswith("joint_names"):
            exact[key] = [name for pattern in value for name in match_names([pattern], joints, "joint")]
        elif key.endswith(("joint_name", "body_name")):
            noun = key.removesuffix("_name").rpartition("_")[2]
            exact[key] = "|".join(match_names([value], joints if noun == "joint" else bodies, noun))
    return exact


def _joint_patterns(params: dict[str, Any]) -> list[str]:
    selections = [value for key, value in params.items() if key.endswith(("joint_name", "joint_names"))]
    return [pattern for value in selections for pattern in ([value] if isinstance(value, str) else value)]


def _config_class(owner: type, field: dataclasses.Field[Any]) -> type | None:
    """The configuration class that a field holds, if it holds one."""
    name = re.sub(r"\s*\|\s*None", "", str(field.type))
    found = getattr(owner, name, None) or getattr(importlib.import_module(owner.__module__), name, None)
    return found if inspect.isclass(found) and dataclasses.is_dataclass(found) else None


def _fields(config: Any) -> list[Parameter]:
    parameters = []
    for field in dataclasses.fields(config):
        if field.name.endswith("visualizer_cfg") or field.name in _SET_BY_ISAAC_LAB:
            continue
        default = field.default_factory() if callable(field.default_factory) else field.default
        if inner := _config_class(config, field):
            annotation = Annotated[params_model(inner.__name__, _fields(inner)), AfterValidator(given_values)]
        else:
            annotation = file_type(field.name, field.type, config.__module__)
        # A configclass hands out copies of MISSING.
        missing = isinstance(default, type(dataclasses.MISSING))
        parameters.append(Parameter(field.name, annotation, REQUIRED if missing else default))
    return parameters


def _instantiated(config: Any, params: dict[str, Any]) -> dict[str, Any]:
    inner = {field.name: _config_class(config, field) for field in dataclasses.fields(config)}
    return {
        key: nested(**_instantiated(nested, value)) if (nested := inner[key]) and value is not None else value
        for key, value in params.items()
    }


@cache
def _exports() -> dict[str, tuple[str, str]]:
    """Each export's kind and attribute, read from the package's lazy stub so that nothing is imported early."""
    from isaaclab.envs import mdp

    exports = {name: ("filter", f"{name}Cfg" if name[0].isupper() else name) for name in _FILTERS}
    for name, module in _lazy_imports(inspect.getfile(mdp) + "i"):
        is_config = _KINDS.get(module) in ("action", "command")
        if module in _KINDS and is_config == name.endswith("Cfg") and name not in FUNCTION_PARAMETERS.values():
            exports[name.removesuffix("Cfg")] = (_KINDS[module], name)
    return exports


def _lazy_imports(stub: str) -> Iterator[tuple[str, str]]:
    for node in ast.parse(Path(stub).read_bytes()).body:
        if isinstance(node, ast.ImportFrom):
            yield from ((alias.name, str(node.module).partition(".")[0]) for alias in node.names)


def isaaclab_names(kind: str, usable: bool = True) -> list[str]:
    """The exports that a task file can use, or else those that it cannot."""
    names = [name for name, (own_kind, _) in _exports().items() if own_kind == kind]
    return [PREFIX + name for name in names if (unmet_need(name) is None) == usable]


@cache
def find_isaaclab_term(kind: str, name: str) -> IsaacLabSpec | None:
    export = name.removeprefix(PREFIX).removesuffix("Cfg")
    own_kind, attribute = _exports().get(export, ("", ""))
    if own_kind and own_kind != kind:
        raise UserError(f"{name} is a term of kind {own_kind}, not {kind}.")
    if not own_kind:
        return None
    if need := unmet_need(export):
        raise UserError(f"{name} needs {need}, which a task file cannot declare.")
    module = importlib.import_module("isaaclab.utils.modifiers" if kind == "filter" else "isaaclab.envs.mdp")
    return IsaacLabSpec(name, kind, getattr(module, attribute))
