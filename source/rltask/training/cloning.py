"""PPO whose first updates copy a demonstration or recorded episodes.

A copy of the demonstration's own episodes fails as soon as it strays from them. So the policy soon acts itself, and the
demonstration says what it would do in each state that the policy reaches (DAgger; Ross, Gordon and Bagnell, 2011).
"""

from collections.abc import Iterator
from typing import Any

import torch
from tensordict import TensorDict
from torch import Tensor

from rltask.declaration.agent import Cloning
from rltask.rollout.demonstration import Demonstration
from rltask.rollout.pixels import image_groups
from rltask.training.later_gamma import LaterGammaPPO
from rltask.training.teacher import Teacher

Samples = dict[str, Tensor]
"""The actor's observation groups, and under ``ACTIONS`` what to do."""
ACTIONS = "actions"
HANDED_OVER = 0.6
"""The share of the cloning updates after which the policy acts alone."""
SAVED_SAMPLES, SAVED_BYTES = 32_768, 2**26
KEPT_BYTES = 2**31
"""Of all samples in one worker. Beyond it, a random part of them is dropped."""
BINARY_NOISE, LOGIT_SCALE, BINARY_WEIGHT = 2.0, 2.0, 0.3
"""For values of which only the sign counts: noise relative to the others', logit per unit, and weight in the loss."""


class CloningPPO(LaterGammaPPO):
    """Call :meth:`prepare` before the first step."""

    def prepare(
        self,
        settings: Cloning,
        update: int,
        teacher: Demonstration | Teacher | None,
        samples: Samples | None,
        is_binary: Tensor,
    ) -> None:
        """``samples`` are recorded episodes, or what a resumed training had gathered."""
        self._settings, self._update, self._teacher, self._is_binary = settings, update, teacher, is_binary
        self._samples = samples and {key: values.to(self.device) for key, values in samples.items()}
        self._labels: list[Tensor] = []
        self._strides = teacher.strides() if teacher else torch.ones_like(is_binary, dtype=torch.float32)
        learnt = [weights for name, weights in self.actor.named_parameters() if not name.startswith("distribution.")]
        self._copier = torch.optim.Adam([*learnt, *self.critic.parameters()], fused=True)
        self._groups = [*self.actor.obs_groups, *image_groups(self.actor)]
        if update == 0:
            self._scale_noise()
        self._follow_phase()

    @property
    def is_cloning(self) -> bool:
        return self._update < self._settings.updates

    @property
    def teachers_share(self) -> float:
        """Of the actions that are taken."""
        return max(0, 1 - self._update / (HANDED_OVER * self._settings.updates)) if self._teacher else 0

    def saved_samples(self) -> Samples | None:
        """Enough of what has been gathered for a resumed training to go on from."""
        if not (self.is_cloning and self._teacher and self._samples):
            return None
        size = sum(values.nbytes for values in self._samples.values())
        step = max(-(-len(self._samples[ACTIONS]) // SAVED_SAMPLES), -(-size // SAVED_BYTES))
        return {key: values[::step].clone() for key, values in self._samples.items()}

    def act(self, obs: TensorDict) -> Tensor:
        actions = super().act(obs)
        if self._teacher is None:
            return actions
        own = self.actor.output_mean
        # Some environments have no noise, since noise hides the states in which the policy would stand still.
        noise = (actions - own) * torch.linspace(-0.5, 1.5, len(own), device=self.device).clamp(0, 1).unsqueeze(1)
        self._labels.append(label := self._teacher.action())
        return torch.where(torch.rand_like(label[:, :1]) < self.teachers_share, label, own) + noise

    def _learn(self) -> dict[str, float]:
        losses = self._copy() if self.is_cloning else super()._learn()
        self._update += 1
        self._follow_phase()
        return losses

    def _scale_noise(self) -> None:
        """The agent's ``init_std`` counts in steps at full speed, whatever the units of the actions."""
        factors = self._strides * torch.where(self._is_binary, BINARY_NOISE, 1.0)
        with torch.no_grad():
            for name, std in self.actor.distribution.named_parameters():  # pyright: ignore[reportOptionalMemberAccess]
                std.add_(factors.log()) if name.startswith("log") else std.mul_(factors)

    def _follow_phase(self) -> None:
        if not self.is_cloning:
            if self._teacher is not None:
                self._teacher.close()
            self._teacher = self._samples = None
            # Moving its normaliser would change what the copy does.
            for network in (self.actor, self.critic):
                network.obs_normalizer.until = 0  # pyright: ignore[reportArgumentType]

    def _copy(self) -> dict[str, float]:
        """The critic learns the value of the episodes meanwhile, so that PPO's first advantages mean something."""
        seen, returns = self.storage.observations.flatten(0, 1), self.storage.returns.flatten(0, 1)
        if self._labels:
            fresh = {group: seen[group] for group in self._groups} | {ACTIONS: torch.cat(self._labels)}
            self._samples = {
                key: torch.cat([self._samples[key], new] if self._samples else [new]) for key, new in fresh.items()
            }
            self._labels.clear()
            if (share := KEPT_BYTES / sum(values.nbytes for values in self._samples.values())) < 1:
                kept = torch.rand(len(self._samples[ACTIONS]), device=self.device) < share
                self._samples = {key: values[kept] for key, values in self._samples.items()}
        samples: Any = self._samples
        self.actor.update_normalization(seen if self._teacher else samples)
        self.critic.update_normalization(seen)
        totals = torch.zeros(2, device=self.device)
        for step, rate in enumerate(self._rates()):
            self._copier.param_groups[0]["lr"] = rate
            self._copier.zero_grad()
            chosen = torch.randint(len(samples[ACTIONS]), (self._settings.batch_size,), device=self.device)
            batch: Any = {key: values[chosen] for key, values in samples.items()}
            loss = self._copying_loss(self.actor(batch), batch[ACTIONS])
            totals[0] = loss.detach()
            if step % 5 == 0:
                chosen = torch.randint(len(returns), (self._settings.batch_size,), device=self.device)
                loss = loss + (value_loss := (self.critic(seen[chosen]) - returns[chosen]).square().mean())
                totals[1] = value_loss.detach()
            loss.backward()
            if self.is_multi_gpu:
                self.reduce_parameters()
            self._copier.step()
        self.storage.clear()
        return dict(zip(("cloning", "value"), totals.tolist(), strict=True))

    def _rates(self) -> Iterator[float]:
        """Falling within each update, so that the policy that acts next has settled."""
        count = self._settings.gradient_steps
        return (self._settings.learning_rate * min(1.0, 2 * (1 - step / count)) for step in range(count))

    def _copying_loss(self, actions: Tensor, labels: Tensor) -> Tensor:
        wrong_sign = torch.nn.functional.softplus(-LOGIT_SCALE * actions * labels.sign())
        distance = ((actions - labels) / self._strides).square()
        return torch.where(self._is_binary, BINARY_WEIGHT * wrong_sign, distance).mean()
