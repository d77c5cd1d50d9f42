"""Every private name of Isaac Lab that this package uses. A contract test holds each of them to the installed release.

Nothing is imported early, so this module is safe to load before Kit starts.
"""

import contextlib
from collections.abc import Callable
from typing import Any
from unittest import mock

RESOLVED_ACTION_FIELDS = ("_scale", "_offset", "_clip", "_open_command", "_close_command")


class EnvHooks:
    """A base class to list before ``ManagerBasedRLEnv``."""

    _is_closed: bool

    @property
    def is_closed(self) -> bool:
        return self._is_closed

    def starting_physics(self) -> contextlib.AbstractContextManager[None]:
        """Returns the context in which the scene is built and physics starts."""
        raise NotImplementedError

    def _init_sim(self) -> None:
        with self.starting_physics():
            super()._init_sim()  # pyright: ignore[reportAttributeAccessIssue]


class ManagerHooks:
    """A base class to list before a manager of Isaac Lab's."""

    @property
    def env(self) -> Any:
        return vars(self)["_env"]


class PlainTermsHooks(ManagerHooks):
    """For a new manager whose configuration maps names to terms that take the environment."""

    def _prepare_terms(self: Any) -> None:
        for name, term in self.cfg.items():
            self._resolve_common_term_cfg(name, term, min_argc=1)


def term_cfgs(manager: Any) -> dict[str, Any]:
    """The terms of a reward, termination or curriculum manager, by name."""
    return dict(zip(manager._term_names, manager._term_cfgs, strict=True))


def reward_buffers(manager: Any) -> tuple[Any, Any, Any]:
    """Each term's value in this step, its sum over the episode, and the step's total."""
    return manager._step_reward, manager._episode_sum_buf, manager._reward_buf


def termination_masks(manager: Any) -> Any:
    return manager._term_dones


def event_terms(manager: Any) -> dict[str, list[Any]]:
    """The terms of each mode."""
    return manager._mode_term_cfgs


def observation_terms(manager: Any) -> dict[str, Any]:
    """The terms of all groups, by name."""
    groups = manager._group_obs_term_cfgs.items()
    return {name: term for key, terms in groups for name, term in zip(manager.active_terms[key], terms, strict=True)}


def observation_memories(manager: Any) -> list[Any]:
    """The history buffers, filters and noise models, which keep state for each environment."""
    histories = [buffer for group in manager._group_obs_term_history_buffer.values() for buffer in group.values()]
    return [*histories, *manager._group_obs_class_instances]


def resolved_action(term: Any) -> tuple[list[str] | None, dict[str, Any]]:
    """The joints of one of Isaac Lab's actions, and the numbers that it has resolved its configuration to."""
    numbers = {key[1:]: getattr(term, key) for key in RESOLVED_ACTION_FIELDS if hasattr(term, key)}
    return getattr(term, "_joint_names", None), numbers


def substeps_per_call(env: Any) -> int:
    """Some backends run all substeps of a control step in one call."""
    return env.cfg.decimation if env._physics_handles_decimation else 1


def count_substeps(env: Any, count: int) -> int:
    """Add to the environment's count of physics steps, and return it."""
    env._sim_step_counter += count
    return env._sim_step_counter


def count_unwatched_substeps(env: Any, count: int) -> None:
    """Tell the simulation context of steps that ovphysx has taken without it."""
    from isaaclab.physics import PhysicsManager

    env.sim._physics_step_count += count
    PhysicsManager._sim_time += count * env.physics_dt


def move_clock(asset: Any, seconds: float) -> None:
    """Isaac Lab reads an asset's buffers again once its clock has moved."""
    asset.data._sim_timestamp += seconds


def fetched_contact_forces(sensor: Any) -> Any:
    """The buffer that ovphysx's contact sensor fills on every update. None on other backends."""
    return getattr(sensor, "_normal_force_matrix_flat_buf", None)


def newton_shape_labels(sensor: Any) -> list[str]:
    return sensor._get_model_labels("shape")


def import_ovphysx() -> Any:
    from isaaclab_ov import _runtime

    return _runtime.import_ovphysx()


def next_control_ordinal() -> int:
    """Reserve the number under which a change to the running scene is sent to ovphysx."""
    from isaaclab_ov.physics.ovphysx_manager import OvPhysxManager

    OvPhysxManager._next_control_ordinal += 1
    return OvPhysxManager._next_control_ordinal - 1


def cloning_natively(serialize_on_cpu: Callable[[Any, Any, Any], Any]) -> contextlib.AbstractContextManager[Any]:
    """Where Isaac Lab would parse every environment, this function gets its serialiser, the stage and the recipes."""
    from isaaclab_ov.physics import ovphysx_manager

    stock = ovphysx_manager._serialize_stage

    def serialize(stage: Any, recipes: Any, parses_all: bool, plan: Any) -> Any:
        if parses_all and not ovphysx_manager.OvPhysxManager._requires_full_stage:
            return serialize_on_cpu(stock, stage, recipes)
        return stock(stage, recipes, parses_all, plan)

    return mock.patch.object(ovphysx_manager, "_serialize_stage", serialize)
