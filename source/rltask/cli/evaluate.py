"""``rltask eval``."""

import shlex
from pathlib import Path
from typing import Annotated, Any

import typer

from rltask.cli.filming import FilmOnly, Video, VideoCamera, VideoEpisodes, VideoWidth, prepare_film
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
    Vary,
    console,
    print_json,
    reserved_output,
)
from rltask.cli.robustness import plot_variants, print_variants
from rltask.errors import UserError
from rltask.files import check_destination
from rltask.rollout.scores import DEFAULT_EPISODES, DEFAULT_SEED, MAX_EPISODES
from rltask.runs.overrides import refuse_unused
from rltask.runs.selection import select
from rltask.view.report.episode_table import write_csv

SHOWN_SHAPES = 20


def evaluate(
    source: RunOrTask,
    overrides: Overrides = None,
    episodes: Annotated[int, typer.Option("--episodes", min=1, max=MAX_EPISODES)] = DEFAULT_EPISODES,
    num_envs: NumEnvs = None,
    seed: Seed = None,
    device: Device = None,
    policy: PolicyOption = None,
    vary: Vary = None,
    plot: Annotated[Path | None, typer.Option("--plot", metavar="FILE.png", help="Draw what --vary finds.")] = None,
    csv: Annotated[Path | None, typer.Option("--csv", metavar="FILE.csv", help="Write one row per episode.")] = None,
    video: Video = None,
    video_episodes: VideoEpisodes = None,
    video_width: VideoWidth = None,
    video_camera: VideoCamera = None,
    only: FilmOnly = None,
    force: Annotated[bool, typer.Option("--force", help="Replace the files if they exist.")] = False,
    as_json: AsJson = False,
    _terms: Terms = None,
    _changed_terms: ChangedTerms = False,
) -> None:
    """Measure the success rate: deterministic actions, no noise, and a fixed quota of episodes per environment."""
    refuse_unused(overrides)
    seed = DEFAULT_SEED if seed is None else seed
    if vary:
        if any((csv, video, video_episodes, video_width, video_camera, only)):
            raise UserError("A CSV file or a video is of one setting. Give it as KEY=VALUE, without --vary.")
        if plot is not None:
            check_destination(plot, force, "a plot", [".png", ".svg", ".pdf"])
        with reserved_output():
            from rltask.rollout.robustness import evaluate_variants

            variants = evaluate_variants(source, overrides or (), vary, episodes, num_envs, seed, device, policy)
        summaries = [variant.summary() for variant in variants]
        print_json({"variants": summaries}) if as_json else print_variants(summaries)
        if plot is not None:
            plot_variants(summaries, plot, force)
        return
    if plot is not None:
        raise UserError("--plot draws the settings of --vary. For a run's curves, use `rltask report`.")
    with reserved_output():
        selection = select(source, overrides or ())
        if csv is not None:
            check_destination(csv, force, "a table", [".csv"])
        film = prepare_film(selection.task, video, video_episodes, only, video_width, force, video_camera)
        from rltask.rollout import evaluation

        watch = film.watch_evaluation if film else None
        result = evaluation.evaluate(selection, episodes, num_envs, seed, device, policy, watch)
    print_json(result.summary()) if as_json else print_summary(result.summary())
    with reserved_output():
        if csv is not None:
            write_csv(csv, result, force)
        if film is not None:
            film.write()


def print_summary(summary: dict[str, Any]) -> None:
    count = summary["episodes"]
    trained = f" after {summary['train_transitions']:,} transitions" if summary["train_transitions"] else ""
    console.print(f"{summary['task']}, policy {summary['policy']}{trained}: {count} episodes, seed {summary['seed']}")
    lines = {"fingerprint": summary["fingerprint"] or "none", "overrides": shlex.join(summary["overrides"]) or "none"}
    lines |= {"changed terms": ", ".join(summary["changed_terms"])} if summary["changed_terms"] else {}
    if summary["accepted"] is not None:
        low, high = summary["ci95"]
        lines["accepted success"] = (
            f"{summary['success_rate']:.1%} ({summary['accepted']}), 95% interval {low:.1%} to {high:.1%}"
        )
        lines["physical success"] = f"{summary['physical_success_rate']:.1%} ({summary['physical_success']})"
        lines["success at end"] = f"{summary['success_at_end_rate']:.1%} ({summary['success_at_end']})"
    lines |= {f"ended by {cause}": f"{ended / count:.1%} ({ended})" for cause, ended in summary["causes"].items()}
    lines |= {"mean steps": f"{summary['mean_steps']:.1f}", "mean return": f"{summary['mean_return']:.3f}"}
    lines |= {
        f"final {name}": "not finite" if mean is None else f"{mean:.4g}"
        for name, mean in summary["final_metrics"].items()
    }
    for uid, group in summary["shapes"].items():
        lines[f"shapes of {uid}"] = {"held_out": "held out from training", "training": "those of training"}.get(
            group, group
        )
        rates = list(summary["by_shape"].get(uid, {}).items())
        for name, own in rates[:SHOWN_SHAPES]:
            lines[f"  {uid}: {name}"] = f"{own['success_rate']:.1%} ({own['accepted']} of {own['episodes']})"
        if len(rates) > SHOWN_SHAPES:
            lines[f"  {uid}: {len(rates) - SHOWN_SHAPES} others"] = "at least as good; --json and --csv list them"
    width = max(map(len, lines))
    for label, value in lines.items():
        console.print(f"  {label:<{width}}  {value}")
