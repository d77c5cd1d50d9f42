"""Finds the ``sequence`` conditions of a task from the names of its metrics."""

from collections.abc import Collection

from rltask.mdp.combinators import OWN_METRICS


def find_sequences(metrics: Collection[str]) -> dict[str, list[str]]:
    """The stages of each sequence, in order, by its name. The metric ``NAME.stage`` counts those that are passed."""
    split = [name.rpartition(".")[::2] for name in metrics]
    return {
        sequence: [last for owner, last in split if owner == sequence and last not in OWN_METRICS]
        for sequence, metric in split
        if metric == "stage" and f"{sequence}.advanced" in metrics
    }
