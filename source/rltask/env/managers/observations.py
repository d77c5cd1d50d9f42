"""The observation manager, which can also show the entries before noise and history."""

import contextlib
import functools
from collections.abc import Iterator
from typing import Any

import torch
from isaaclab.managers import ObservationManager
from torch import Tensor

from rltask.mdp.images import camera_image
from rltask.simulation import internals

Observations = dict[str, Tensor]
COEFFICIENTS = ("A", "B")
"""Of a digital filter. They are not per environment, though their length may equal the number of environments."""


class EntryObservationManager(internals.ManagerHooks, ObservationManager):
    @functools.cached_property
    def _delays(self) -> dict[str, Any]:
        return {group: self.env.settings.delay_line("observation_delay") for group in ("policy", *self.env.cfg.images)}

    def observe(self) -> Observations:
        """The next observation. An invalid environment that does not end, or noise on it, must not reach the policy."""
        groups: Any = self.compute(update_history=True)
        groups = {group: values.nan_to_num(0.0, 0.0, 0.0) for group, values in groups.items()}
        groups |= {group: camera_image(self.env, **params) for group, params in self.env.cfg.images.items()}
        return groups | {group: delayed(groups[group]) for group, delayed in self._delays.items() if delayed}

    def peek(self) -> Observations:
        """What :meth:`observe` would give, leaving histories, filters and the random stream as they are."""
        every = torch.arange(self.num_envs, device=self.device)
        with self.unchanged(every), torch.random.fork_rng([every.device] if every.is_cuda else []):
            return self.observe()

    def entries(self) -> dict[str, Tensor]:
        """Each entry's present value, by name. This draws no noise and advances no history."""
        return {name: term.func(self.env, **term.params) for name, term in internals.observation_terms(self).items()}

    @contextlib.contextmanager
    def unchanged(self, envs: Tensor) -> Iterator[None]:
        """Put back these environments' histories and filter states.

        Isaac Lab can only advance all environments together.
        """
        saved = [
            (holder, name, value[envs])
            for holder in internals.observation_memories(self)
            for name, value in vars(holder).items()
            if isinstance(value, Tensor) and value.shape[:1] == (self.num_envs,) and name not in COEFFICIENTS
        ]
        yield
        for holder, name, values in saved:
            setattr(holder, name, getattr(holder, name).index_copy(0, envs, values))
