"""``rltask train``."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from rltask.cli.evaluate import print_summary
from rltask.cli.options import MAX_SEED, ChangedTerms, Device, NumEnvs, Overrides, Seed, Terms, Vary, console
from rltask.declaration.agent import MAX_UNTIL
from rltask.errors import UserError
from rltask.rollout.scores import DEFAULT_EPISODES, MAX_EPISODES
from rltask.runs.run_folder import EXPERIMENT
from rltask.runs.selection import select


def train(
    task: Annotated[str | None, typer.Argument(metavar="TASK", help="A task id, a task file or an agent file.")] = None,
    overrides: Overrides = None,
    num_envs: NumEnvs = None,
    seed: Seed = None,
    seeds: Annotated[
        list[int] | None, typer.Option("--seeds", min=0, max=MAX_SEED, metavar="S...", help="One run for each.")
    ] = None,
    vary: Vary = None,
    device: Device = None,
    max_iterations: Annotated[int | None, typer.Option("--max_iterations", min=1, help="Updates in all.")] = None,
    until: Annotated[
        float | None, typer.Option("--until", metavar="RATE", help="Stop at this success rate, such as 0.95.")
    ] = None,
    out: Annotated[Path | None, typer.Option("--out", metavar="DIR", help="The run folder: new or empty.")] = None,
    workers: Annotated[
        int | None,
        typer.Option(
            "--workers", min=1, max=256, help="Processes that share the environments. Default: fits the machine."
        ),
    ] = None,
    resume: Annotated[
        Path | None, typer.Option("--resume", metavar="RUN", help="Continue this run, or experiment, to its total.")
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
    starts = {"num_envs": num_envs, "out": out, "init": init, "demos": demos, "teacher": teacher}
    if resume is not None and any(value is not None for value in (task, seed, seeds, vary, *starts.values())):
        raise UserError("--resume continues with the run's own task, environments, seed and folder. Leave those out.")
    if until is not None and not 0 < until <= MAX_UNTIL:
        raise UserError(f"--until takes a rate above 0 and up to {MAX_UNTIL}, such as 0.95, not {until:g}.")
    if seeds:
        # An option takes one value, so the rest of `--seeds 1 2 3` arrives among the arguments.
        words = [task or "", *(overrides or ())]
        seeds += [int(word) for word in words if word.isdecimal()]
        task, *overrides = [word for word in words if not word.isdecimal()] or [""]
        if not task or seed is not None or max(seeds) > MAX_SEED:
            raise UserError(f"--seeds needs a TASK and seeds up to {MAX_SEED}, and takes the place of --seed.")
    if (seeds or vary) and not eval_episodes:
        raise UserError("An experiment compares the runs' closing evaluations, so --eval_episodes cannot be 0.")
    is_experiment = resume is not None and (resume / EXPERIMENT).is_file()
    if is_experiment and (max_iterations or until or workers or eval_episodes != DEFAULT_EPISODES):
        raise UserError("An experiment continues as it began, and only --device can change.")
    selection = None if task is None else select(task, overrides or ())
    if selection is not None and selection.run is not None:
        raise UserError(
            f"{task} is a run. Continue it with --resume, or train it anew from {selection.run.path}/agent.yaml."
        )
    shared = {"device": device, "max_iterations": max_iterations, "until": until, "workers": workers}
    shared["eval_episodes"] = eval_episodes
    try:
        from rltask.training import train as training

        if seeds or vary or is_experiment:
            from rltask.cli.experiment import carry_out
            from rltask.training.experiment import Experiment

            what = (task or "", overrides or (), vary or (), seeds or [seed])
            experiment = Experiment.open(resume) if resume else Experiment.create(*what, **starts, **shared)
            carry_out(experiment, device)
            return
        if selection is not None:
            result = training.train(selection, seed=seed, **starts, **shared)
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
