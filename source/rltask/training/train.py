"""Trains a task, from choosing its defaults to its closing evaluation."""

import contextlib
import logging
import shlex
import shutil
from collections.abc import Iterator
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import torch.distributed as dist

from rltask.env import registry
from rltask.env.agent_cfg import training_seed
from rltask.env.task import DeclaredTask
from rltask.errors import UserError, WorkerError
from rltask.rollout.evaluation import evaluate
from rltask.rollout.saved_evaluation import save_evaluation
from rltask.rollout.scores import DEFAULT_EPISODES, Evaluation
from rltask.runs.overrides import keys_of, refuse_outranked, refuse_unused
from rltask.runs.run_folder import TEACHER, TEACHER_RUN, RunFolder, save_checkpoint, updates_in
from rltask.runs.selection import Selection, select
from rltask.simulation.machine import CLONING_ENVS
from rltask.training.diagnosis import Diagnosis
from rltask.training.networks import check_networks, unseen_images
from rltask.training.placement import is_first_worker, is_under_torchrun, place, place_again
from rltask.training.rate_check import check_until
from rltask.training.start import choose_start
from rltask.training.teacher import read_teacher, state_task
from rltask.training.worker import Plan, join_workers, work

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class TrainingResult:
    run: RunFolder
    evaluation: Evaluation | None
    """None if it was switched off, and on all but the first worker under torchrun."""
    advice: str = ""
    """Where the evaluation's episodes got stuck, if many did."""


def train(selection: Selection, *, eval_episodes: int = DEFAULT_EPISODES, **options: Any) -> TrainingResult:
    """Train into a new run folder. ``options`` are those of :func:`new_run`."""
    with new_run(selection, **options) as (plan, workers):
        return _carry_out(plan, workers, eval_episodes)


@contextlib.contextmanager
def new_run(
    selection: Selection,
    *,
    num_envs: int | None = None,
    seed: int | None = None,
    device: str | None = None,
    max_iterations: int | None = None,
    until: float | None = None,
    out: Path | None = None,
    workers: int | None = None,
    init: Path | None = None,
    demos: Path | None = None,
    teacher: Path | None = None,
) -> Iterator[tuple[Plan, int]]:
    """Write a run's settings and hold its lock. Yields its plan and workers. ``num_envs`` is the total over those.

    It starts from the weights of the run ``init``, or by copying the trajectory ``demos`` or the task's demonstration.
    A policy that sees images copies the run ``teacher``, or else one that is trained first.
    """
    given = keys_of(selection.overrides)
    refuse_unused(selection.overrides, ("max_episodes",))
    options = {"num_envs": num_envs, "agent.seed": seed, "agent.device": device, "agent.max_iterations": max_iterations}
    options |= {"seed": "" if "agent.seed" in given else seed, "device": "" if "agent.device" in given else device}
    refuse_outranked(
        selection.overrides, options | {"agent.until": until, "agent.run_name": out, "agent.experiment_name": out}
    )
    task, agent = selection.task, selection.agent
    defaults = task.run_defaults
    if task.has_program:
        raise UserError(f"{task.id} is a task program, which is scripted, not trained. Run it with `rltask record`.")
    # An override counts for more than the agent file.
    seed, device = defaults.seed if "seed" in given else seed, defaults.device if "device" in given else device
    task, agent, initial, recorded, taught = choose_start(selection, init, demos, teacher)
    if task.shape_groups("training") and task.declared("trained").deployment.shapes:
        raise UserError("`shapes` is for eval, record and view. Training takes all shapes that are not `held_out`.")
    if task.has_teacher and agent.cloning and agent.cloning.updates and is_under_torchrun() and not (taught and out):
        raise UserError("Under torchrun, give a --teacher that is trained already, and an --out that all workers see.")
    if isinstance(task, DeclaredTask):
        check_networks(agent, task.deployment)
        for warning in (*task.unread_cameras, *unseen_images(agent, task.deployment)):
            logger.warning(warning)
    is_count_given = bool(num_envs or defaults.num_envs or selection.repeats)
    num_envs = num_envs or (defaults.num_envs or CLONING_ENVS if agent.cloning and selection.repeats is None else None)
    if agent.logger == "wandb" and find_spec("wandb") is None:
        raise UserError("The agent has `logger: wandb`, and the package wandb is not installed.")
    device = device or (agent.device if agent.device != "auto" else defaults.device)
    if selection.repeats is not None and num_envs is None:
        device, num_envs, workers = place_again(selection.repeats, None if device == "auto" else device, workers)
    else:
        device, num_envs, workers = place(device, num_envs or defaults.num_envs, workers)
    if num_envs < (shapes := task.shape_count("training")):
        if is_count_given:
            raise UserError(f"An environment keeps its shape, so {shapes} shapes need that many, not {num_envs}.")
        num_envs = -(-shapes // workers) * workers
    seed = training_seed(defaults.seed, agent, seed)
    ending = {"max_iterations": max_iterations or agent.max_iterations, "until": until or agent.until}
    check_until(task, agent := agent.model_copy(update={"seed": seed, **ending}))
    if not is_first_worker():
        yield Plan(task.portable, agent, num_envs, device, out or Path()), workers
        return
    run = RunFolder.create(out, agent.experiment_name or task.id, agent.run_name)
    with run.locked():
        run.write_settings(task, agent, num_envs, workers, device, initial, recorded, taught)
        try:
            # From the run's own copy, which no edit of the originals can change.
            yield Plan(run.task().portable, agent, num_envs, device, run.path), workers
        except Exception:
            run.clear_if_untrained()
            raise


def resume(
    folder: Path,
    *,
    device: str | None = None,
    max_iterations: int | None = None,
    until: float | None = None,
    workers: int | None = None,
    eval_episodes: int = DEFAULT_EPISODES,
) -> TrainingResult:
    """Continue a run from its latest checkpoint to its total, which ``max_iterations`` may raise."""
    run = RunFolder(folder)
    info, task, agent = run.info, run.task(), run.agent()
    device, num_envs, workers = place_again(info, device, workers)
    with run.locked() if is_first_worker() else contextlib.nullcontext():
        if max_iterations or until:
            done, total = run.saved_updates, max_iterations or agent.max_iterations
            if total < done:
                raise UserError(f"{folder} already has {done} updates, and --max_iterations counts them too.")
            if until and total == done:
                raise UserError(f"{folder} has had all its {done} updates. Give --until a higher --max_iterations.")
            # A finished run that is given more updates would otherwise stop at the rate that it already has.
            ending = {"max_iterations": total, "until": until or (agent.until if done < agent.max_iterations else None)}
            check_until(task, agent := agent.model_copy(update=ending))
            if is_first_worker():
                run.change_agent(**ending)
        plan = Plan(task.portable, agent, num_envs, device, folder, run.latest_checkpoint())
        return _carry_out(plan, workers, eval_episodes)


def _carry_out(plan: Plan, workers: int, eval_episodes: int) -> TrainingResult:
    run, is_first = RunFolder(plan.folder), is_first_worker()
    is_unfinished = updates_in(plan.checkpoint) < plan.agent.max_iterations
    try:
        if is_unfinished:
            _train_teacher(plan, workers)
            if is_first:
                logger.info(
                    "Training into %s: %d environments on %s, %d worker(s).",
                    run.path,
                    plan.num_envs,
                    plan.device,
                    workers,
                )
            _run(plan, workers)
        evaluation, advice = None, ""
        if is_first and eval_episodes:
            diagnosis = Diagnosis((trained := select(run.path)).task)
            evaluation = evaluate(trained, eval_episodes, device=plan.device, watch=diagnosis.watch)
            save_evaluation(run, evaluation)
            advice = diagnosis.advice(evaluation)
            if (until := plan.agent.until) and (evaluation.success_rate or 0) < until:
                advice = f"This is below the {until:.1%} of --until. {advice}".strip()
    except (KeyboardInterrupt, WorkerError, OSError, UserError) as error:
        checkpoint = is_first and run.latest_checkpoint()
        if checkpoint or (is_first and isinstance(error, KeyboardInterrupt)):
            saved = f"{checkpoint} is saved. " if checkpoint else ""
            error.add_note(f"{saved}Continue with: rltask train --resume {shlex.quote(str(run.path))}")
        raise
    return TrainingResult(run, evaluation, advice)


def _train_teacher(plan: Plan, workers: int) -> None:
    """Unless the run has its teacher, or needs none. That training is a run of its own within this one."""
    cloning, folder = plan.agent.cloning, plan.folder / TEACHER_RUN
    if not (cloning and updates_in(plan.checkpoint) < cloning.updates) or isinstance(plan.task, str):
        return
    if (
        not (task := registry.read_task(plan.task)).has_teacher
        or (plan.folder / TEACHER).is_file()
        or is_under_torchrun()
    ):
        return
    if any(folder.glob("model_*.pt")):
        resume(folder, device=plan.device, workers=workers, eval_episodes=0)
    else:
        logger.info("First a teacher learns from the state.")
        shutil.rmtree(folder, ignore_errors=True)
        taught = state_task(task)
        place_of = {"device": plan.device, "workers": workers, "seed": plan.agent.seed, "num_envs": plan.num_envs}
        train(Selection(taught, taught.agent()), out=folder, eval_episodes=0, **place_of)
    save_checkpoint(plan.folder / TEACHER, read_teacher(folder, task))


def _run(plan: Plan, workers: int) -> None:
    if workers > 1 and not is_under_torchrun():
        from rltask.training.launcher import launch_workers

        return launch_workers(plan, workers)
    try:
        work(plan, join_workers(plan.device))
    except RuntimeError as error:
        if isinstance(error, dist.DistError) or "gloo" in str(error):
            raise WorkerError("Another worker has died or cannot be reached, so this one stops.") from error
        raise
    return dist.destroy_process_group() if dist.is_initialized() else None
