"""A run's learning curves from its TensorBoard logs, and their band over seeds."""

import struct
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from google.protobuf.message import DecodeError
from tensorboard.compat.proto.event_pb2 import Event  # pyright: ignore[reportAttributeAccessIssue]

SUCCESS, RETURN = "Metrics/success_rate", "Train/mean_reward"
EVERY_UPDATE = "Perf/total_fps"
SMOOTHING = 0.015
"""A point is the mean over this share of the updates on each side."""
POINTS = 300


@dataclass(frozen=True)
class Curve:
    transitions: np.ndarray
    values: np.ndarray


@dataclass(frozen=True)
class Band:
    """Each point is over the runs that have reached it."""

    transitions: np.ndarray
    low: np.ndarray
    mean: np.ndarray
    high: np.ndarray


def read_updates(folder: Path) -> dict[int, dict[str, float]]:
    """The logged values of each update. A resumed run has gone back to a checkpoint, and what came after is dropped."""
    updates: dict[int, dict[str, float]] = {}
    files = [list(_events(file)) for file in folder.glob("events.out.tfevents.*")]
    for events in sorted(filter(None, files), key=lambda events: events[0].wall_time):
        updates = {step: values for step, values in updates.items() if step < events[0].step}
        for event in events:
            updates.setdefault(event.step, {}).update({value.tag: value.simple_value for value in event.summary.value})
    return updates


def curve(updates: dict[int, dict[str, float]], tag: str, per_update: int) -> Curve | None:
    points = np.array(
        [(step + 1, values[tag]) for step, values in updates.items() if np.isfinite(values.get(tag, np.nan))]
    )
    if not len(points):
        return None
    steps, values = points.T
    # The window narrows at both ends, so that it stays centred.
    index = np.unique(np.linspace(0, len(values) - 1, POINTS).round().astype(int))
    reach = np.minimum(int(SMOOTHING * len(values)), np.minimum(index, len(values) - 1 - index))
    sums = np.concatenate([[0], values.cumsum()])
    return Curve(steps[index] * per_update, (sums[index + reach + 1] - sums[index - reach]) / (2 * reach + 1))


def band(curves: list[Curve]) -> Band:
    transitions = np.unique(np.concatenate([curve.transitions for curve in curves]))
    transitions = np.union1d(transitions[:: len(transitions) // POINTS + 1], transitions[-1:])
    table = np.array([np.interp(transitions, curve.transitions, curve.values, np.nan, np.nan) for curve in curves])
    return Band(transitions, np.nanmin(table, axis=0), np.nanmean(table, axis=0), np.nanmax(table, axis=0))


def _events(file: Path) -> Iterator[Any]:
    """TensorBoard's own reader sums every record's checksum in Python, and most records are of no use here."""
    data, start = file.read_bytes(), 0
    tags = [tag.encode() for tag in (SUCCESS, RETURN, EVERY_UPDATE)]
    # A record is its length, a checksum, the event and another checksum. The last may be cut short.
    while start + 12 <= len(data) and (end := start + 12 + struct.unpack_from("<Q", data, start)[0]) <= len(data):
        record, start = data[start + 12 : end], end + 4
        if any(tag in record for tag in tags):
            try:
                event = Event.FromString(record)
            except DecodeError:
                return
            # rsl_rl logs the return a second time, against seconds.
            if any(value.tag.encode() in tags for value in event.summary.value):
                yield event
