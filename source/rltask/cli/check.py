"""``rltask check``."""

from pathlib import Path
from typing import Annotated, Any

import typer

from rltask.cli.options import (
    AsJson,
    ChangedTerms,
    Device,
    NumEnvs,
    Overrides,
    Seed,
    TaskArgument,
    Terms,
    console,
    print_json,
    reserved_output,
)
from rltask.cli.trial_report import print_trial
from rltask.declaration.documents import locate, read_document
from rltask.declaration.terms import TERM_SECTIONS
from rltask.env import gym_ids
from rltask.env.task import DeclaredTask
from rltask.errors import DeclarationError, UserError
from rltask.runs.overrides import refuse_unused
from rltask.runs.selection import select


def check(
    task: TaskArgument,
    overrides: Overrides = None,
    sim: Annotated[bool, typer.Option("--sim", help="Also run a short trial, and warn of what it finds.")] = False,
    gamma: Annotated[float | None, typer.Option("--gamma", help="The trial's discount. Default: the agent's.")] = None,
    images: Annotated[
        Path | None, typer.Option("--images", metavar="DIR", help="Save what each camera sees in the trial.")
    ] = None,
    num_envs: NumEnvs = None,
    seed: Seed = None,
    device: Device = None,
    as_json: AsJson = False,
    _terms: Terms = None,
    _changed_terms: ChangedTerms = False,
) -> None:
    """Check a task's files without a simulator. Exits with 2 and lists every problem."""
    given = {"gamma": gamma, "envs": num_envs, "seed": seed, "device": device, "images": images}
    options: dict[str, Any] = {key: value for key, value in given.items() if value is not None}
    if options and not sim:
        raise UserError("--gamma, --images, --num_envs, --seed and --device are for the trial. Add --sim.")
    if sim:
        refuse_unused(overrides)
    if gamma is not None and not 0 <= gamma <= 1:
        raise UserError(f"--gamma must be from 0 to 1, not {gamma}.")
    with reserved_output():
        selection = select(task, overrides or ())
    if not isinstance(selected := selection.task, DeclaredTask):
        if sim:
            raise UserError(f"{selected.id} is written in Python, and --sim is for declared tasks. Use `rltask eval`.")
        message = f"{selected.id} is written in Python, so it has no file to check."
        return print_json({"task": selected.id, "valid": None}) if as_json else console.print(message)
    _check_id(selected)
    summary = _summary(selected)
    if not as_json:
        _print_summary(summary)
    if sim:
        with reserved_output():
            from rltask.authoring.trial import run_trial

            summary["trial"] = run_trial(selection, **options)
    if as_json:
        return print_json(summary)
    return print_trial(summary["trial"]) if sim else None


def _check_id(task: DeclaredTask) -> None:
    try:
        with reserved_output():
            gym_ids.require_free(task.id)
    except UserError as error:
        if task.file is None or (document := read_document(task.file)).get("id") != task.id:
            raise
        raise DeclarationError([locate(document, ["id"], str(error))]) from None


def _summary(task: DeclaredTask) -> dict[str, Any]:
    deployment = task.deployment
    groups = {name: getattr(deployment.env, name) for name in TERM_SECTIONS}
    groups |= {name: terms for name, terms in deployment.rl_task or () if isinstance(terms, dict)}
    return {
        "task": deployment.id,
        "valid": True,
        "fingerprint": task.fingerprint,
        "physics": deployment.physics,
        "control_rate_hz": 1 / deployment.step_dt,
        "physics_dt": deployment.physics_config.physics_dt,
        "sim_steps_per_control": deployment.env.sim_steps_per_control,
        "max_episode_steps": deployment.max_episode_steps,
        "joints": deployment.robot_joint_names,
        "shapes": {
            uid: {"count": len(entity.shapes), "held_out": entity.held_out or []}
            for uid, entity in deployment.varied.items()
        },
        "notes": [
            f"Newton does not enforce the max_velocity of '{uid}'."
            for uid, entity in deployment.jointed.items()
            if deployment.physics == "newton" and entity.joint_drive_props.max_velocity is not None
        ]
        + task.unread_cameras,
        "warnings": task.blind_spots,
        "demonstration": [step.kind for step in deployment.demonstration or ()],
        "terms": {name: list(terms) for name, terms in groups.items() if terms},
    }


def _print_summary(summary: dict[str, Any]) -> None:
    rate, steps = summary["control_rate_hz"], summary["max_episode_steps"]
    console.print(f"{summary['task']} is valid. Fingerprint {summary['fingerprint']}.")
    lines = {
        "control rate": f"{rate:g} Hz: {summary['sim_steps_per_control']} x {summary['physics_dt']:g} s",
        "time limit": f"{steps} steps, {steps / rate:g} s",
        "joints": ", ".join(summary["joints"]),
    }
    if shapes := [
        f"{uid}: {own['count']}, of which {len(own['held_out'])} held out" for uid, own in summary["shapes"].items()
    ]:
        lines["shapes"] = "; ".join(shapes)
    for label, text in (lines | {name: ", ".join(terms) for name, terms in summary["terms"].items()}).items():
        console.print(f"  {label:<13}  {text}")
    if summary["demonstration"]:
        console.print(f"  {'demonstration':<13}  {', '.join(summary['demonstration'])}")
    for warning in summary["warnings"]:
        console.print(f"Warning: {warning}")
    for note in summary["notes"]:
        console.print(f"Note: {note}")
