"""rsl_rl's logger, with episode counts that are true over all workers."""

import contextlib
import io
import threading
from collections import deque
from collections.abc import Callable, Iterator
from typing import Any
from unittest import mock

import torch
import torch.distributed as dist
from rsl_rl.utils.logger import Logger
from tensorboard.compat.proto.event_pb2 import Event, SessionLog  # pyright: ignore[reportAttributeAccessIssue]
from torch import Tensor

from rltask.env.endings import Endings
from rltask.rollout.milestones import Milestones
from rltask.simulation.protocol import Env
from rltask.training.ledger import EpisodeLedger, Tally

RATE_WINDOW = 500
"""The rate on display covers at least this many of the latest episodes."""


class EpisodeLogger(Logger):
    """``after_update`` runs on every worker at the end of each update, with the same tally."""

    writer: Any
    after_update: Callable[[Tally], None]
    first_update = 0
    stop_requested = False
    """Of this worker. Each update ends by setting ``stop_agreed`` on all workers if any has it."""
    stop_agreed = False

    def __init__(
        self, env: Env, log_dir: str, settings: dict[str, Any], workers: int, rank: int, milestones: Milestones | None
    ) -> None:
        super().__init__(log_dir, settings, env.cfg, env.num_envs, workers > 1, workers, rank, settings["device"])
        self._env, self._ledger = env, EpisodeLedger(env.num_envs, env.max_episode_length)
        self._rewards: list[Tensor] = []
        self._endings: list[Endings] = []
        self._recent: deque[Tally] = deque()
        self._milestones, self._reached = milestones, list[Tensor]()

    @property
    def recent_rates(self) -> dict[str, float]:
        """Of success, and then of its stages or parts."""
        if not (self._recent and self._env.has_success):
            return {}
        counts = {"success": sum(tally.successes for tally in self._recent)}
        for name in self._milestones.headlines if self._milestones else ():
            counts[name] = sum(tally.milestones[name] for tally in self._recent)
        return {name: count / sum(tally.episodes for tally in self._recent) for name, count in counts.items()}

    @contextlib.contextmanager
    def writing(self) -> Iterator[None]:
        """The block of a training. On a full disk TensorBoard's thread dies, and its next call here raises why."""
        usual = threading.excepthook

        def report(death: Any) -> None:
            if not type(death.thread).__module__.startswith("tensorboard."):
                usual(death)

        with mock.patch.object(threading, "excepthook", report):
            try:
                yield
            finally:
                if self.writer is not None:
                    self.writer.close()

    def forget_running_episodes(self) -> None:
        self._ledger = EpisodeLedger(self._env.num_envs, self._env.max_episode_length)

    def init_logging_writer(self) -> None:
        super().init_logging_writer()
        if self.writer is not None:
            # TensorBoard then forgets what a killed training logged after its last checkpoint.
            start = Event(session_log=SessionLog(status=SessionLog.START))
            self.writer.file_writer.add_event(start, step=self.first_update)

    def process_env_step(self, rewards: Tensor, dones: Tensor, extras: dict, intrinsic_rewards: Any = None) -> None:
        assert self._env.endings is not None
        self._endings.append(self._env.endings)
        self._rewards.append(rewards.clone())
        self._reached += [self._milestones.ended] if self._milestones else []
        if self.writer is not None:
            own = ("Endings/", "Metrics/success_rate") if self._env.has_success else ("Endings/",)
            self.ep_extras.append(
                {key: value for key, value in extras.get("log", {}).items() if not key.startswith(own)}
            )

    def log(self, *args: Any, **kwargs: Any) -> None:
        tally = self._tally()
        if tally.episodes:
            sums = {f"Endings/{name}": count for name, count in tally.causes.items()}
            sums |= {f"Conditions/{name}": count for name, count in tally.milestones.items()}
            sums |= {"Train/mean_reward": tally.total_return, "Train/mean_episode_length": tally.total_steps}
            sums |= {"Metrics/success_rate": tally.successes} if self._env.has_success else {}
            self.ep_extras.append({name: total / tally.episodes for name, total in sums.items()})
            self._recent.append(tally)
            while sum(recent.episodes for recent in self._recent) - self._recent[0].episodes >= RATE_WINDOW:
                self._recent.popleft()
        # The stock logger also prints a table.
        with contextlib.redirect_stdout(io.StringIO()):
            super().log(*args, **kwargs)
        self.ep_extras.clear()
        self.after_update(tally)

    def _store_code_state(self) -> list[str]:
        return []

    def _tally(self) -> Tally:
        names = list(self._endings[0].cause_names)
        reached = torch.cat(self._reached).cpu().numpy() if self._reached else None
        sums = self._ledger.settle(torch.stack(self._rewards).cpu().numpy(), self._endings, reached)
        self._rewards, self._endings, self._reached = [], [], []
        combined = torch.tensor([self.stop_requested, *sums], dtype=torch.float64, device=self.device)
        if dist.is_initialized():
            dist.all_reduce(combined)
        stops, *totals = combined.tolist()
        self.stop_agreed = stops > 0
        return Tally.from_sums(totals, names, self._milestones.names if self._milestones else ())
