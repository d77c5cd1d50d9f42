"""The event manager: intervals count each row's own steps, and no event waits for the device."""

from typing import Any

import numpy as np
import torch
from isaaclab.managers import EventManager
from torch import Tensor

from rltask.managers.cfgs import is_builtin


def to_device(rows: np.ndarray, device: str) -> Tensor:
    return torch.from_numpy(rows).to(device, non_blocking=True)


class StepEventManager(EventManager):
    _env: Any

    def run(self, mode: str, env_ids: Tensor) -> None:
        """Run the ``startup`` or ``reset`` events in file order."""
        for term in self._mode_term_cfgs.get(mode, ()):
            self._run_term(term, env_ids)
        self._env.store.flush()

    def run_due(self, steps: np.ndarray) -> np.ndarray | None:
        """Run the interval events, given each row's step. Returns a mask of the rows that any ran in."""
        touched = None
        for term in self._mode_term_cfgs.get("interval", ()):
            due = steps % term.interval_step == 0  # pyright: ignore[reportAttributeAccessIssue]
            if due.any():
                self._run_term(term, to_device(np.flatnonzero(due), self.device))
                touched = due if touched is None else touched | due
        self._env.store.flush()
        return touched

    def apply(self, mode: str, env_ids: Any = None, dt: Any = None, global_env_step_count: Any = None) -> None:
        self.run(mode, self._env.row_ids(env_ids))

    def reset(self, env_ids: Any = None) -> dict[str, float]:
        for terms in self._mode_class_term_cfgs.values():
            for term in terms:
                term.func.reset(env_ids=env_ids)  # pyright: ignore[reportFunctionMemberAccess]
        return {}

    def _run_term(self, term: Any, env_ids: Tensor) -> None:
        store = self._env.store
        bypasses_state = not is_builtin(term.func) or hasattr(term.func, "changes_properties")
        if bypasses_state:
            store.forget()
        term.func(self._env, env_ids, **term.params)
        if bypasses_state:
            store.forget()
