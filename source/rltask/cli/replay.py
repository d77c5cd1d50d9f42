"""``rltask replay``."""

import os
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from rltask.cli.filming import FilmOnly, Video, VideoCamera, VideoEpisodes, VideoWidth, prepare_film
from rltask.cli.options import AsJson, ChangedTerms, Device, Seed, Terms, console, print_json, reserved_output


def replay(
    file: Annotated[Path, typer.Argument(metavar="FILE.hdf5", help="A trajectory from `rltask record`.")],
    episode: Annotated[int | None, typer.Option("--episode", min=0, help="Only this one. The first is 0.")] = None,
    mode: Annotated[
        Literal["dynamic", "kinematic", "control"],
        typer.Option("--mode", help="Step the actions and measure the outcome, or only write states or joint targets."),
    ] = "dynamic",
    task: Annotated[
        str | None, typer.Option("--task", metavar="FILE_OR_RUN", help="Your copy of a task that uses asset files.")
    ] = None,
    seed: Seed = None,
    device: Device = None,
    video: Video = None,
    video_episodes: VideoEpisodes = None,
    video_width: VideoWidth = None,
    video_camera: VideoCamera = None,
    only: FilmOnly = None,
    force: Annotated[bool, typer.Option("--force", help="Replace the video if it exists.")] = False,
    as_json: AsJson = False,
    _terms: Terms = None,
    _changed_terms: ChangedTerms = False,
) -> None:
    """Replay a trajectory and say whether it was reproduced. Exits with 1 if an outcome differs."""
    # Each episode's line appears as it is replayed, on the real standard output.
    with os.fdopen(os.dup(1), "w") as output, reserved_output():
        from rltask.recording.trajectory import Trajectory

        # Refuse an unreadable file before the seconds that importing the simulator takes.
        film = prepare_film(Trajectory(file).task(task), video, video_episodes, only, video_width, force, video_camera)
        from rltask.recording import replay as workflow

        def show(report: Any) -> None:
            print(_describe(report), file=output, flush=True)

        summary = workflow.replay(
            file,
            episode,
            mode,
            seed=seed or 0,
            device=device,
            task=task,
            on_episode=None if as_json else show,
            watch=film.watch_replay if film else None,
        ).summary()
    print_json(summary) if as_json else console.print(_conclusion(summary))
    if film is not None:
        with reserved_output():
            film.write()
    if summary["mismatches"]:
        raise typer.Exit(1)


def _describe(episode: Any) -> str:
    report, parts = episode.summary(), []
    if report["measured"] is None:
        parts.append("played, outcome not measured")
    else:
        verdict = "match" if report["outcome_match"] else "MISMATCH"
        parts.append(f"{verdict}, recorded {episode.recorded}, measured {episode.measured}")
    error = "not finite" if report["max_state_error"] is None else f"{report['max_state_error']:.2g}"
    parts.append(f"largest error {error}" + (f" ({report['max_error_in']})" if report["max_error_in"] else ""))
    if report["first_divergent_step"] is not None:
        parts.append(f"diverges at step {report['first_divergent_step']} ({report['first_divergent_in']})")
    return f"episode {report['episode']}: {'; '.join(parts)}"


def _conclusion(summary: dict[str, Any]) -> str:
    count, matches = summary["episodes"], summary["outcome_matches"]
    outcomes = "no outcome measured" if matches is None else f"{matches} of {count} outcomes match"
    text = f"{summary['task']}, {summary['mode']} replay: {outcomes}; {summary['diverged']} of {count} diverge"
    listed = ", ".join(map(str, summary["mismatches"]))
    return f"{text} by over 1 mm or 1 mrad." + (f" Mismatched episodes: {listed}." if listed else "")
