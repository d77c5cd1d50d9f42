"""``rltask record``."""

import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from rltask.cli.options import (
    AsJson,
    ChangedTerms,
    Device,
    NumEnvs,
    Overrides,
    PolicyOption,
    RunOrTask,
    Seed,
    Terms,
    console,
    print_json,
    reserved_output,
)
from rltask.recording.writer import check_trajectory_path
from rltask.rollout.scores import DEFAULT_PATIENCE, MAX_EPISODES, Only
from rltask.runs.selection import select


def record(
    source: RunOrTask,
    out: Annotated[Path, typer.Option("--out", metavar="FILE.hdf5", help="The trajectory to write.")],
    overrides: Overrides = None,
    episodes: Annotated[
        int | None, typer.Option("--episodes", min=1, max=MAX_EPISODES, help="By default `max_episodes`, or else 10.")
    ] = None,
    num_envs: NumEnvs = None,
    seed: Seed = None,
    device: Device = None,
    policy: PolicyOption = None,
    only: Annotated[
        Only | None,
        typer.Option("--only", help="Keep only accepted episodes, or only others."),
    ] = None,
    patience: Annotated[
        int, typer.Option("--patience", min=1, help="With --only, give up after this many others in a row.")
    ] = DEFAULT_PATIENCE,
    frames: Annotated[bool, typer.Option("--frames/--no_frames", help="Store what the task's cameras see.")] = True,
    force: Annotated[bool, typer.Option("--force", help="Replace the file if it exists.")] = False,
    as_json: AsJson = False,
    _terms: Terms = None,
    _changed_terms: ChangedTerms = False,
) -> None:
    """Record a policy or a task program as a trajectory in Isaac Lab's HDF5 layout."""
    with reserved_output():
        selection = select(source, overrides or ())
        check_trajectory_path(out, force)
        from rltask.recording import record as workflow

        recording = workflow.record(
            selection,
            out,
            episodes,
            num_envs=num_envs,
            seed=seed,
            device=device,
            policy=policy,
            only=only,
            patience=patience,
            force=force,
            frames=frames,
            on_saved=lambda count: print(f"Saved {count} episode(s) in {out}", file=sys.stderr, flush=True),
        )
    print_json(recording.summary()) if as_json else _print_summary(recording.summary())


def _print_summary(summary: dict[str, Any]) -> None:
    count = summary["episodes"]
    console.print(f"{summary['task']}, policy {summary['policy']}: {count} episodes, seed {summary['seed']}")
    ran = count + summary["skipped"]
    lines = {} if summary["success_rate"] is None else {"accepted": f"{summary['success_rate']:.1%} of {ran} that ran"}
    counts = {f"ended by {cause}": ended for cause, ended in summary["causes"].items()}
    counts |= {f"unmet {name}": times for name, times in summary["unmet"].items()}
    lines |= {label: f"{value} of the {count} kept" for label, value in counts.items()}
    for label, text in lines.items():
        console.print(f"  {label:<{max(map(len, lines))}}  {text}")
    console.print(f"Check it with: rltask replay {summary['file']}")
