"""PPO whose discount changes at one update."""

from typing import Any

from rsl_rl.algorithms import PPO


class LaterGammaPPO(PPO):
    def __init__(self, *args: Any, later_gamma: dict[str, Any] | None = None, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._change = later_gamma
        self._count_updates(0)

    def update(self) -> dict[str, float]:
        losses = self._learn()
        self._count_updates(self._updates + 1)
        return losses

    def load(self, loaded_dict: dict, load_cfg: dict | None, strict: bool) -> bool:
        if resumes := super().load(loaded_dict, load_cfg, strict):
            self._count_updates(loaded_dict["iter"] + 1)
        return resumes

    def _learn(self) -> dict[str, float]:
        return super().update()

    def _count_updates(self, count: int) -> None:
        self._updates = count
        if self._change and count >= self._change["from_iteration"]:
            self.gamma = self._change["gamma"]
