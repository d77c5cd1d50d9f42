"""The modules in which users define terms. A call, an argument or a variable names one, never a task file."""

import hashlib
import importlib
import importlib.util
import os
import sys
import traceback
from collections.abc import Iterable
from functools import cache
from importlib.metadata import entry_points
from pathlib import Path
from types import ModuleType

from rltask.errors import UserError

ModuleSource = str | os.PathLike[str] | ModuleType

_registered: list[ModuleType] = []


def register_manager_modules(modules: Iterable[ModuleSource]) -> None:
    """Make the functions and classes of these modules available as terms. Each is a module, its name, or a file."""
    _registered.extend(import_modules(modules))


def user_modules() -> list[ModuleType]:
    """From entry points, then ``RLTASK_TERMS``, then registration. A later module's name hides an earlier one's."""
    named = [name for name in os.environ.get("RLTASK_TERMS", "").split(os.pathsep) if name]
    return [*import_modules([*_installed(), *named]), *_registered]


def import_modules(sources: Iterable[ModuleSource]) -> list[ModuleType]:
    if isinstance(sources, str | os.PathLike | ModuleType):
        sources = [sources]
    return [source if isinstance(source, ModuleType) else _import(os.fspath(source)) for source in sources]


@cache
def source_hash(module: ModuleType | None) -> str:
    """Of a module's file, whatever its line endings. It is empty for a module that has none."""
    file = Path(getattr(module, "__file__", None) or "")
    return hashlib.sha256(b"\n".join(file.read_bytes().splitlines())).hexdigest()[:16] if file.is_file() else ""


def users_mistake(error: BaseException) -> str | None:
    """What to tell the user, if the error is theirs. One that passed through their term gets its file and line."""
    if isinstance(error, UserError):
        return str(error)
    files = {getattr(module, "__file__", None) for module in user_modules()}
    frames = [frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename in files]
    if not frames:
        return None
    return f"{frames[-1].filename}:{frames[-1].lineno}: in {frames[-1].name}: {type(error).__name__}: {error}"


@cache
def _installed() -> list[str]:
    return [entry.module for entry in entry_points(group="rltask.terms")]


def _import(source: str) -> ModuleType:
    try:
        return _import_file(Path(source).resolve()) if source.endswith(".py") else importlib.import_module(source)
    except Exception as error:
        frames = [frame for frame in traceback.extract_tb(error.__traceback__) if frame.name == "<module>"]
        place = f" ({frames[0].filename}:{frames[0].lineno})" if frames else ""
        raise UserError(f"Cannot import the terms in '{source}'{place}: {type(error).__name__}: {error}") from error


def _import_file(path: Path) -> ModuleType:
    name = f"rltask_terms_{hashlib.sha256(bytes(path)).hexdigest()[:8]}"
    if name not in sys.modules:
        spec = importlib.util.spec_from_file_location(name, path)
        assert spec and spec.loader
        sys.modules[name] = module = importlib.util.module_from_spec(spec)
        try:
            spec.loader.exec_module(module)
        except BaseException:
            del sys.modules[name]
            raise
    return sys.modules[name]
