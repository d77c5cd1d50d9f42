"""Arguments and output that commands share."""

import contextlib
import json
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

import typer
from rich.console import Console

from rltask.declaration.deployment import MAX_ENVS
from rltask.mdp.user_modules import import_modules
from rltask.quiet import redirected
from rltask.runs.run_folder import ALLOW_CHANGED_TERMS

MAX_SEED = 2**31 - 1

console = Console(highlight=False, markup=False, emoji=False, soft_wrap=True)
"""Markup is off, so that a user's names stay text."""


def _load_terms(sources: list[str] | None) -> list[str] | None:
    """Through the variable, so that worker processes get them too."""
    absolute = [str(Path(source).absolute()) if source.endswith(".py") else source for source in sources or ()]
    with reserved_output():
        import_modules(absolute)
    os.environ["RLTASK_TERMS"] = os.pathsep.join(filter(None, [os.environ.get("RLTASK_TERMS"), *absolute]))
    return sources


def _allow_changed_terms(is_allowed: bool) -> bool:
    if is_allowed:
        os.environ[ALLOW_CHANGED_TERMS] = "1"
    return is_allowed


TaskArgument = Annotated[str, typer.Argument(metavar="TASK", help="A task id, a task file or an agent file.")]
RunOrTask = Annotated[
    str, typer.Argument(metavar="RUN_OR_TASK", help="A run folder, a checkpoint in one, a task id or a task's file.")
]
Overrides = Annotated[
    list[str] | None,
    typer.Argument(
        metavar="[KEY=VALUE]...", help="A dotted path into the task file, or after `agent.` into the agent."
    ),
]
Terms = Annotated[
    list[str] | None,
    typer.Option("--terms", metavar="FILE_OR_MODULE", help="Your own terms. May be repeated.", callback=_load_terms),
]
Vary = Annotated[
    list[str] | None,
    typer.Option("--vary", metavar="KEY=A,B", help="Try each of these values. Repeat it for every combination."),
]
NumEnvs = Annotated[int | None, typer.Option("--num_envs", min=1, max=MAX_ENVS, help="Parallel environments.")]
Seed = Annotated[int | None, typer.Option("--seed", min=0, max=MAX_SEED)]
Device = Annotated[str | None, typer.Option("--device", help="cpu, cuda or cuda:N. CUDA is the default when present.")]
PolicyOption = Annotated[
    str | None,
    typer.Option("--policy", help="Acts instead: pretrained, demonstration, zero, random, FILE.onnx or FILE.pt."),
]
ChangedTerms = Annotated[
    bool,
    typer.Option(
        "--allow_changed_terms",
        help="Go on although your terms are not as in the training.",
        callback=_allow_changed_terms,
    ),
]
AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON object, and nothing else, on standard output.")]


@contextlib.contextmanager
def reserved_output() -> Iterator[None]:
    """Keep standard output for the result: whatever a library or a term prints goes to standard error."""
    with redirected(1, 2):
        yield


def print_json(data: Any) -> None:
    print(json.dumps(data, indent=2, allow_nan=False))
