"""The event manager: intervals count each environment's own steps, and no event waits for the device."""

import itertools
from typing import Any

import numpy as np
import torch
from isaaclab.managers import EventManager, ManagerTermBase
from torch import Tensor

from rltask.env.managers.cfgs import is_builtin
from rltask.simulation import internals


def to_device(envs: np.ndarray, device: str) -> Tensor:
    return torch.from_numpy(envs).to(device, non_blocking=True)


class StepEventManager(internals.ManagerHooks, EventManager):
    mode = "startup"
    """That of the events that are running."""

    def run(self, mode: str, env_ids: Tensor) -> None:
        """Run the ``startup`` or ``reset`` events in file order."""
        for term in internals.event_terms(self).get(mode, ()):
            self._run_term(term, env_ids)
        self.env.store.flush()

    def run_due(self, steps: np.ndarray) -> np.ndarray | None:
        """Run the interval events, given each environment's step.

        Returns a mask of the environments that any ran in.
        """
        touched = None
        for term in internals.event_terms(self).get("interval", ()):
            due = steps % term.interval_step == 0
            if due.any():
                self._run_term(term, to_device(np.flatnonzero(due), self.device))
                touched = due if touched is None else touched | due
        self.env.store.flush()
        return touched

    def apply(self, mode: str, env_ids: Any = None, dt: Any = None, global_env_step_count: Any = None) -> None:
        self.run(mode, self.env.select_envs(env_ids))

    def reset(self, env_ids: Any = None) -> dict[str, float]:
        for term in itertools.chain(*internals.event_terms(self).values()):
            if isinstance(term.func, ManagerTermBase):
                term.func.reset(env_ids=env_ids)
        return {}

    def _run_term(self, term: Any, env_ids: Tensor) -> None:
        store, self.mode = self.env.store, term.mode
        bypasses_state = not is_builtin(term.func) or hasattr(term.func, "changes_properties")
        if bypasses_state:
            store.forget()
        term.func(self.env, env_ids, **term.params)
        if bypasses_state:
            store.forget()
