"""The options with which ``eval`` and ``replay`` make a video."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from rltask.env.task import Task
from rltask.errors import UserError
from rltask.rollout.scores import Only
from rltask.view.video.request import DEFAULT_EPISODES, MAX_EPISODES, MAX_WIDTH, MIN_WIDTH, VideoRequest

if TYPE_CHECKING:
    from rltask.view.video.film import Film

Video = Annotated[
    Path | None, typer.Option("--video", metavar="FILE.mp4", help="Film episodes, as .mp4 or .gif. No GPU is needed.")
]
VideoEpisodes = Annotated[
    int | None,
    typer.Option("--video_episodes", min=1, max=MAX_EPISODES, help=f"How many to film. By default {DEFAULT_EPISODES}."),
]
VideoWidth = Annotated[
    int | None,
    typer.Option("--video_width", min=MIN_WIDTH, max=MAX_WIDTH, help="In pixels. By default 960, and 640 for a GIF."),
]
VideoCamera = Annotated[
    str | None,
    typer.Option("--video_camera", metavar="UID|X,Y,Z:X,Y,Z", help="Film from a camera, or from an eye to a target."),
]
FilmOnly = Annotated[Only | None, typer.Option("--only", help="Film only accepted episodes, or only others.")]


def prepare_film(
    task: Task,
    path: Path | None,
    episodes: int | None,
    only: Only | None,
    width: int | None,
    force: bool,
    camera: str | None,
) -> "Film | None":
    if path is None:
        given = {"--only": only, "--video_episodes": episodes, "--video_width": width, "--video_camera": camera}
        for option, value in given.items():
            if value is not None:
                raise UserError(f"{option} applies to a video. Add --video FILE.mp4.")
        return None
    request = VideoRequest(path, episodes or DEFAULT_EPISODES, only, width, force, camera)
    # Refuse now, before the seconds that the import takes.
    request.check(task)
    from rltask.view.video.film import Film

    return Film(request, task)
