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

from rltask.assets.description import match_names
from rltask.declaration.scope import Scope, declared
from rltask.mdp.signatures import REQUIRED, Parameter, TermSpec, file_type, given_values, params_model

PREFIX = "isaaclab."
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
_SET_BY_ISAAC_LAB = ("class_type", "func", "params", "debug_vis", "cmd_kind", "element_names", "out")
_FUNCTION_PARAMETERS = {"modify_fn": "initial_final_interpolate_fn"}


def _public_address(address: str) -> str:
    if not re.fullmatch(r"[A-Za-z]\w*(\[\d+\])?(\.[A-Za-z]\w*(\[\d+\])?)*", address):
        raise ValueError("expected a dotted path of public names, such as rewards.NAME.weight.")
    return address


def _own_function(name: str) -> str:
    if name != (allowed := PREFIX + _FUNCTION_PARAMETERS["modify_fn"]):
        raise ValueError(f"a file may not name code. The one function allowed here is {allowed}.")
    return name


_SPECIAL_TYPES = {
    "address": Annotated[str, AfterValidator(_public_address)],
    "modify_fn": Annotated[str, AfterValidator(_own_function)],
    "asset_name": Annotated[str, declared("entity", lambda scope: scope.kinds and list(scope.kinds))],
    "command_name": Annotated[str, declared("command", lambda scope: scope.commands)],
}


@dataclasses.dataclass
class IsaacLabSpec(TermSpec):
    """``target`` is a function, a term class, or the configuration class of an action, command or filter."""

    @cached_property
    def parameters(self) -> list[Parameter]:
        found = _fields(self.target) if dataclasses.is_dataclass(self.target) else super().parameters
        return [
            dataclasses.replace(parameter, annotation=_SPECIAL_TYPES.get(parameter.name, parameter.annotation))
            for parameter in found
            if parameter.name not in _SET_BY_ISAAC_LAB
        ]

    def check_params(self, params: Any, scope: Scope) -> dict[str, Any]:
        # Isaac Lab's terms assume that the robot is called "robot".
        defaults = {
            parameter.name: scope.robot
            for parameter in self.parameters
            if scope.robot and (parameter.name == "asset_name" or getattr(parameter.default, "name", "") == "robot")
        }
        values = super().check_params(defaults | (params or {}) if isinstance(params, dict | None) else params, scope)
        if description := scope.descriptions.get(values.get("asset_name", "")):
            for key, value in values.items():
                if key.endswith(("joint_name", "joint_names")):
                    match_names([value] if isinstance(value, str) else value, description.joint_names, "joint")
                elif key == "body_name":
                    match_names([value], description.body_names, "body")
        return values

    def arguments(self, params: dict[str, Any]) -> dict[str, Any]:
        """The parameters with function names and nested configurations turned into the objects."""
        from isaaclab.envs import mdp

        if dataclasses.is_dataclass(self.target):
            return _instantiated(self.target, params)
        return params | {key: getattr(mdp, name) for key, name in _FUNCTION_PARAMETERS.items() if key in params}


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
        if module in _KINDS and is_config == name.endswith("Cfg") and name not in _FUNCTION_PARAMETERS.values():
            exports[name.removesuffix("Cfg")] = (_KINDS[module], name)
    return exports


def _lazy_imports(stub: str) -> Iterator[tuple[str, str]]:
    for node in ast.parse(Path(stub).read_bytes()).body:
        if isinstance(node, ast.ImportFrom):
            yield from ((alias.name, str(node.module).partition(".")[0]) for alias in node.names)


def isaaclab_names(kind: str) -> list[str]:
    return [PREFIX + name for name, (own_kind, _) in _exports().items() if own_kind == kind]


@cache
def find_isaaclab_term(kind: str, name: str) -> IsaacLabSpec | None:
    own_kind, attribute = _exports().get(name.removeprefix(PREFIX).removesuffix("Cfg"), ("", ""))
    if own_kind != kind:
        return None
    module = importlib.import_module("isaaclab.utils.modifiers" if kind == "filter" else "isaaclab.envs.mdp")
    return IsaacLabSpec(name, kind, getattr(module, attribute))
