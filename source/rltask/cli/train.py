"""``rltask train``."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from rltask.cli.evaluate import print_summary
from rltask.cli.options import ChangedTerms, Device, NumEnvs, Overrides, Seed, Terms, console
from rltask.errors import UserError
from rltask.rollout.scores import DEFAULT_EPISODES, MAX_EPISODES
from rltask.runs.selection import select


def train(
    task: Annotated[str | None, typer.Argument(metavar="TASK", help="A task id, a task file or an agent file.")] = None,
    overrides: Overrides = None,
    num_envs: NumEnvs = None,
    seed: Seed = None,
    device: Device = None,
    max_iterations: Annotated[int | None, typer.Option("--max_iterations", min=1, help="Updates in all.")] = None,
    out: Annotated[Path | None, typer.Option("--out", metavar="DIR", help="The run folder: new or empty.")] = None,
    workers: Annotated[
        int | None,
        typer.Option(
            "--workers", min=1, max=256, help="Processes that share the environments. Default: fits the machine."
        ),
    ] = None,
    resume: Annotated[
        Path | None, typer.Option("--resume", metavar="RUN", help="Continue this run to its total.")
    ] = None,
    init: Annotated[
        Path | None, typer.Option("--init", metavar="RUN", help="Start from the weights of this run or checkpoint.")
    ] = None,
    demos: Annotated[
        Path | None, typer.Option("--demos", metavar="FILE.hdf5", help="Start by copying these recorded episodes.")
    ] = None,
    teacher: Annotated[
        Path | None, typer.Option("--teacher", metavar="RUN", help="For a policy that sees images: copy this run.")
    ] = None,
    eval_episodes: Annotated[
        int, typer.Option("--eval_episodes", min=0, max=MAX_EPISODES, help="Of the closing evaluation; 0 skips it.")
    ] = DEFAULT_EPISODES,
    _terms: Terms = None,
    _changed_terms: ChangedTerms = False,
) -> None:
    """Copy any demonstration, train with PPO, then evaluate. Ctrl+C saves a checkpoint and stops."""
    if resume is None and task is None:
        raise UserError("Name a TASK (see `rltask list`), or continue a run with --resume RUN.")
    if resume is not None and any(value is not None for value in (task, num_envs, seed, out, init, demos, teacher)):
        raise UserError("--resume continues with the run's own task, environments, seed and folder. Leave those out.")
    selection = None if task is None else select(task, overrides or ())
    if selection is not None and selection.run is not None:
        raise UserError(
            f"{task} is a run. Continue it with --resume, or train it anew from {selection.run.path}/agent.yaml."
        )
    shared = {"device": device, "max_iterations": max_iterations, "workers": workers, "eval_episodes": eval_episodes}
    try:
        from rltask.training import train as training

        if selection is not None:
            result = training.train(
                selection, num_envs=num_envs, seed=seed, out=out, init=init, demos=demos, teacher=teacher, **shared
            )
        else:
            result = training.resume(resume or Path(), **shared)
    except KeyboardInterrupt as interruption:
        print("Interrupted.", *getattr(interruption, "__notes__", ()), file=sys.stderr)
        raise typer.Exit(130) from None
    if result.evaluation is not None:
        print_summary(result.evaluation.summary())
        if result.advice:
            console.print(result.advice)
        console.print(f"Run folder: {result.run.path}")
