"""``rltask view``."""

from typing import Annotated

import typer

from rltask.cli.options import ChangedTerms, Device, Overrides, PolicyOption, Seed, Terms


def view(
    source: Annotated[
        str,
        typer.Argument(
            metavar="RUN_OR_TASK_OR_TRAJECTORY",
            help="A run folder, a checkpoint in one, a task id, a task's file, or a FILE.hdf5 from `rltask record`.",
        ),
    ],
    overrides: Overrides = None,
    num_envs: Annotated[int | None, typer.Option("--num_envs", help="Environments to pick from. By default 8.")] = None,
    seed: Seed = None,
    device: Device = None,
    policy: PolicyOption = None,
    episode: Annotated[int | None, typer.Option("--episode", min=0, help="A trajectory's episode to start at.")] = None,
    task: Annotated[
        str | None,
        typer.Option("--task", metavar="FILE_OR_RUN", help="Your copy of a trajectory's task that uses asset files."),
    ] = None,
    host: Annotated[str, typer.Option("--host", help="The address to listen on. The page has no login.")] = "127.0.0.1",
    port: Annotated[int, typer.Option("--port", min=0, max=65535, help="0 takes any free port.")] = 8080,
    _terms: Terms = None,
    _changed_terms: ChangedTerms = False,
) -> None:
    """Watch episodes in a browser, with their goal, conditions and rewards. Ctrl+C stops."""
    from rltask.view.browser.serve import serve
    from rltask.view.session import Options

    serve(source, Options(overrides or (), num_envs, seed, device, policy, episode, task), host, port)
