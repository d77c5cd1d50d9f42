"""``rltask bench``."""

from typing import Annotated, Any

import typer
from rich.table import Table

from rltask.cli.options import AsJson, Device, Terms, console, print_json, reserved_output
from rltask.declaration.deployment import MAX_ENVS
from rltask.env.factories import REFERENCE
from rltask.errors import UserError
from rltask.runs.overrides import refuse_unused
from rltask.runs.selection import select

COLUMNS = {
    "workers": ("workers", "d"),
    "steps_per_second": ("steps/s", ",.0f"),
    "frames_per_second": ("frames/s", ",.0f"),
    "train_steps_per_second": ("training", ",.0f"),
    "physx_share": ("in PhysX", ".0%"),
    "outside_physx_ms": ("other ms", ".2f"),
    "torch_operations": ("torch ops", ".0f"),
    "startup_seconds": ("start s", ".1f"),
    "peak_memory_mb": ("peak MB", ",.0f"),
}


def bench(
    words: Annotated[
        list[str] | None, typer.Argument(metavar="[TASK] [KEY=VALUE]...", help=f"Default: {REFERENCE}.")
    ] = None,
    num_envs: Annotated[
        list[int] | None, typer.Option("--num_envs", metavar="N...", help="Environments in all; one or more.")
    ] = None,
    device: Device = None,
    rounds: Annotated[int, typer.Option("--rounds", min=1, help="Turns that each candidate takes.")] = 5,
    seconds: Annotated[float, typer.Option("--seconds", min=0.01, help="The length of a turn.")] = 2.0,
    camera: Annotated[bool, typer.Option("--camera", help="Give the default task and stock the same camera.")] = False,
    race: Annotated[bool, typer.Option("--race", help="Time both to 90% success on PushCube, for each seed.")] = False,
    seeds: Annotated[
        list[int] | None, typer.Option("--seeds", min=0, metavar="S...", help="Of the race. Default: 1 2 3.")
    ] = None,
    as_json: AsJson = False,
    _terms: Terms = None,
) -> None:
    """Time stepping and training. The default task is also timed against the same task on stock Isaac Lab."""
    # An option takes one value, so the rest of `--num_envs 1 64 512` arrives among the arguments.
    words = words or []
    if race:
        if camera or len(num_envs or ()) > 1 or not all(seeds and word.isdecimal() for word in words):
            raise UserError("--race has its own task. It takes --seeds, --device and one --num_envs.")
        with reserved_output():
            from rltask.benchmark.race import race as run_race

            result = run_race(
                [*seeds, *map(int, words)] if seeds else (1, 2, 3), num_envs[0] if num_envs else None, device
            )
        print_json(result) if as_json else _print_race(result)
        return
    if seeds:
        raise UserError("--seeds is for --race.")
    sizes = [*(num_envs or ()), *(int(word) for word in words if word.isdecimal())]
    overrides = [word for word in words if "=" in word]
    tasks = [word for word in words if "=" not in word and not word.isdecimal()] or [REFERENCE]
    if len(tasks) > 1 or not all(1 <= envs <= MAX_ENVS for envs in sizes):
        raise UserError(f"bench takes one task, and environment counts from 1 to {MAX_ENVS:,}.")
    refuse_unused(overrides, ("num_envs", "device"))
    with reserved_output():
        selection = select(tasks[0], overrides)
        from rltask.benchmark.bench import bench as run

        result = run(selection, sizes, device, rounds, seconds, camera)
    print_json(result) if as_json else _print_tables(result)


def _print_race(result: dict[str, Any]) -> None:
    console.print(f"From the command to {result['rate']:.0%} on {result['device']}, {result['cores']} cores")
    table = Table("contender", "seed", "seconds", "transitions", "success", box=None, pad_edge=False)
    for name in result["median_seconds"]:
        for run in result[name]:
            cells = f"{run['seconds']:.0f}", f"{run['transitions']:,}", f"{run['success_rate']:.1%}"
            table.add_row(name, str(run["seed"]), *cells)
    console.print(table)
    console.print(f"By the medians, rltask is {result['time_ratio']:.2f} times sooner than stock.")


def _print_tables(result: dict[str, Any]) -> None:
    console.print(
        f"{result['task']} on {result['device']}, {result['cores']} cores; medians of {result['rounds']} rounds"
    )
    for size in result["sizes"]:
        table = Table(
            f"{size['num_envs']} environments", *(title for title, _ in COLUMNS.values()), box=None, pad_edge=False
        )
        names = {"default_workers": "rltask", "single_process": "rltask", "baseline": "stock"}
        if size["default_workers"]["workers"] == 1:
            del names["single_process"]
        for name in filter(size.__contains__, names):
            cells = (
                "-" if size[name][key] is None else format(size[name][key], spec) for key, (_, spec) in COLUMNS.items()
            )
            table.add_row(names[name], *cells)
        console.print(table)
        if size["step_ratio"] is not None:
            console.print(
                f"Against stock: stepping {size['step_ratio']:.2f}x, training {size['train_ratio']:.2f}x. "
                f"In one process: {size['single_process_step_ratio']:.2f}x "
                f"and {size['single_process_train_ratio']:.2f}x."
            )
