"""Prints the findings of ``rltask check --sim``."""

from typing import Any

from rltask.cli.options import console


def print_trial(trial: dict[str, Any]) -> None:
    resets, policies, overlaps = trial["resets"], trial["policies"], trial["overlaps"]
    console.print(
        f"\nTrial: {trial['num_envs']} environments, seed {trial['seed']}, "
        f"episodes of up to {trial['episode_steps']} steps"
    )
    lines = {}
    if resets["success"] is not None:
        holding = ", ".join(f"{name} in {count}" for name, count in resets["conditions"].items() if count)
        lines["resets"] = f"of {resets['count']}, {resets['success']} succeed and {resets['failure']} fail" + (
            f" after one zero action ({holding})" if holding else " after one zero action"
        )
    for name, score in policies.items():
        success = "" if score["success_rate"] is None else f"success {score['success_rate']:.1%}, "
        causes = ", ".join(f"{cause} {count}" for cause, count in score["causes"].items())
        lines[name if name == "demonstration" else f"{name} actions"] = (
            f"{success}mean return {score['mean_return']:.3f}; ended by {causes}"
        )
    pairs = ", ".join(" and ".join(overlap["bodies"]) for overlap in overlaps or ())
    lines["overlaps"] = "not measured on Newton" if overlaps is None else pairs or "none"
    for uid, shares in (trial["cameras"] or {}).get("by_camera", {}).items():
        lines[f"camera {uid}"] = "at the start it sees " + ", ".join(
            f"{name} in {share:.0%}" for name, share in shares.items()
        )
    lines["waiting"] = _waiting(trial["waiting"])
    for label, text in lines.items():
        console.print(f"  {label:<14}  {text}")
    _print_rewards(policies)
    held = {name: score["conditions"] for name, score in policies.items()}
    _print_table(
        ["held in episodes", *held], {name: [f"{each[name]:.0%}" for each in held.values()] for name in held["zero"]}
    )
    console.print()
    for line in [f"Warning: {warning}" for warning in trial["warnings"]] or ["No warnings."]:
        console.print(line)


def _waiting(waiting: dict[str, Any] | None) -> str:
    if waiting is None:
        return "not compared: success ends no episode, or no sampled state lasts"
    value, break_even = waiting["value"], waiting["break_even_gamma"]
    worth = "without discount" if value is None else f"worth {value:.3g} at gamma {waiting['gamma']:g}"
    verdict = "it pays nothing at any gamma" if break_even is None else f"break-even gamma {break_even:.3f}"
    return f"up to {waiting['reward']:.3g} a step, {worth}, against a bonus of {waiting['bonus']:.3g}; {verdict}"


def _print_rewards(policies: dict[str, Any]) -> None:
    """The least and the most are over all policies."""
    rows = {}
    for name in policies["zero"]["rewards"]:
        sizes = [score["rewards"][name] for score in policies.values()]
        ends = min(size["min"] for size in sizes), max(size["max"] for size in sizes)
        rows[name] = [f"{value:.4f}" for value in (*(size["mean"] for size in sizes), *ends)]
    _print_table(["mean reward per step", *policies, "min", "max"], rows)


def _print_table(titles: list[str], rows: dict[str, list[str]]) -> None:
    table = [titles, *([name, *cells] for name, cells in rows.items())]
    width = max(len(row[0]) for row in table)
    for label, *cells in table if rows else ():
        console.print(f"  {label:<{width}}" + "".join(f"{cell:>15}" for cell in cells))
