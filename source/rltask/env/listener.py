"""Lets a recorder or a replay take part in an environment's step and reset."""

import numpy as np
from torch import Tensor

from rltask.env.endings import Endings


class Listener:
    """Append one to ``env.listeners``. Within a call, ``env.state`` is the state that the call's name describes."""

    def after_reset_events(self, env_ids: Tensor) -> None:
        """The reset events have run. State and targets that are written now are what the episode starts from."""

    def after_reset(self, envs: np.ndarray) -> None:
        """These environments have begun an episode, and ``env.obs_buf`` holds their first observation."""

    def before_physics(self) -> None:
        """The actions have set their joint targets."""

    def before_interval_events(self) -> None:
        """Physics has run."""

    def after_interval_events(self, touched: np.ndarray | None) -> None:
        """``touched`` masks the environments in which an event ran. State that is written now is what gets measured."""

    def after_outcome(self, reward: Tensor, endings: Endings) -> None:
        """``env.outcome`` is final, and the ended environments are not yet reset."""

    def after_verdicts(self, endings: Endings) -> None:
        """A task program has finished these episodes, and they are not yet reset."""

    def after_unmeasured_step(self) -> None:
        """A kinematic or control replay has moved the scene by one step."""
