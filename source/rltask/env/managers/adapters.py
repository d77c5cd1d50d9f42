"""Terms that wrap other terms, so that Isaac Lab's managers can run what a file declares."""

from functools import cached_property
from typing import Any

import torch
from isaaclab.managers import ManagerTermBase, ManagerTermBaseCfg
from torch import Tensor

from rltask.env.managers.cfgs import is_builtin
from rltask.env.managers.rewind import Rewind
from rltask.errors import UserError
from rltask.mdp.functor import Functor
from rltask.mdp.result import ConditionResult
from rltask.simulation.protocol import Env


def _reset(term: ManagerTermBaseCfg, env_ids: Tensor | None) -> None:
    # Isaac Lab resets observation terms once, with no environments, while it builds them.
    if env_ids is not None and (reset := getattr(term.func, "reset", None)):
        reset(env_ids=env_ids)


def per_env(env: Env, value: Any, label: str) -> Tensor:
    if not isinstance(value, Tensor) or value.shape[:1] != (env.num_envs,):
        found = f"shape {tuple(value.shape)}" if isinstance(value, Tensor) else type(value).__name__
        raise UserError(f"The {label} returned {found}, not a tensor with one environment for each of {env.num_envs}.")
    return value


class observation_entry(Functor):
    """One entry of the observation: a term and its ``modify`` terms, flattened. Groups share one evaluation.

    All environments are observed again after any is reset. A user's term is first put back as it was, so that its state
    advances once in each step.
    """

    def __init__(self, cfg: Any, env: Env) -> None:
        super().__init__(cfg, env)
        self._step: int | None = None

    @cached_property
    def _rewind(self) -> Rewind:
        terms = (term.func for term in self.cfg.params["chain"])
        return Rewind([term for term in terms if isinstance(term, ManagerTermBase) and not is_builtin(term)])

    def reset(self, env_ids: Tensor | None = None) -> None:
        self._rewind.undo()
        for term in self.cfg.params["chain"]:
            _reset(term, env_ids)

    def __call__(self, env: Env, name: str, chain: list[Any]) -> Tensor:
        return env.store.remember(("observation", name), lambda: self._compute_once(env, name, chain))

    def _compute_once(self, env: Env, name: str, chain: list[Any]) -> Tensor:
        if not self._rewind.terms:
            return self._compute(env, name, chain)
        if self._step == env.common_step_counter:
            self._rewind.undo()
        self._step = env.common_step_counter
        with self._rewind.recording():
            # The term may return its own state.
            return self._compute(env, name, chain).clone()

    def _compute(self, env: Env, name: str, chain: list[Any]) -> Tensor:
        value = chain[0].func(env, **chain[0].params)
        for modifier in chain[1:]:
            value = modifier.func(env, value, **modifier.params)
        value = per_env(env, value, f"observation '{name}'")
        return (value if value.dim() == 2 else value.reshape(env.num_envs, -1)).float()


def _holds(env: Env, gate: Any, combine: str) -> Tensor:
    """A gate is a condition's name, a mapping with ``all`` or ``any``, or a list that ``combine`` joins."""
    if isinstance(gate, str):
        return env.measurement(gate)
    if isinstance(gate, dict):
        combine = "all" if gate["all"] else "any"
        gate = gate[combine]
    return getattr(torch.stack([_holds(env, part, combine) for part in gate]), combine)(0)


class gated_reward(Functor):
    """A reward that is paid only where all of ``when`` hold and none of ``unless``, optionally once per episode."""

    def __init__(self, cfg: Any, env: Env) -> None:
        super().__init__(cfg, env)
        self._paid = torch.zeros(env.num_envs, dtype=torch.bool, device=env.device)

    def reset(self, env_ids: Tensor | None = None) -> None:
        self._paid.zero_() if env_ids is None else self._paid.index_fill_(0, env_ids, False)
        _reset(self.cfg.params["term"], env_ids)

    def __call__(self, env: Env, term: Any, when: Any, unless: Any, once: bool) -> Tensor:
        gate = _holds(env, when, "all") if when else torch.ones_like(self._paid)
        if unless:
            gate = gate & ~_holds(env, unless, "any")
        if once:
            gate = gate & ~self._paid
            self._paid |= gate
        value = per_env(env, term.func(env, **term.params), f"reward {term.func.__name__}")
        # The reward manager names the term if the shape is wrong.
        return torch.where(gate, value, 0.0) if value.dim() == 1 else value


class mask_condition(Functor):
    """One of Isaac Lab's termination terms as a condition."""

    def reset(self, env_ids: Tensor | None = None) -> None:
        _reset(self.cfg.params["term"], env_ids)

    def __call__(self, env: Env, term: Any) -> ConditionResult:
        mask = term.func(env, **term.params)
        return ConditionResult(mask, torch.ones_like(mask))


def over_sensors(env: Env, term: Any, sensors: list[Any], combine: str) -> Tensor:
    """One of Isaac Lab's contact terms over several bodies, each of which has a sensor of its own."""
    values = torch.stack([term.func(env, **term.params, sensor_cfg=sensor) for sensor in sensors])
    return getattr(values, combine)(0)


def outcome_mask(env: Env, name: str) -> Tensor:
    """A termination term: a mask or a condition of the step's one outcome."""
    if name == "invalid":
        return ~env.outcome.valid
    return env.outcome.conditions[name].satisfied if "." in name else getattr(env.outcome, name)
