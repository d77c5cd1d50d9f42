"""This package's entries in Gymnasium's registry, and those of other packages."""

from importlib.metadata import entry_points

import gymnasium as gym
from gymnasium.envs.registration import get_env_id, parse_env_id

from rltask.errors import UserError

BASELINE = "PushCubeRL"
ENV_CLASS = "rltask.env.task_env:TaskEnv"


def factory(kind: str, task_id: str) -> str:
    return f"rltask.env.factories:{kind}({task_id})"


def register(task_id: str, entry_point: str = ENV_CLASS) -> None:
    if (spec := gym.registry.get(task_id)) is not None:
        if spec.entry_point != entry_point:
            raise UserError(f"The id '{task_id}' is already registered, by {spec.entry_point}. Choose another id.")
        return
    try:
        if (stored := get_env_id(*parse_env_id(task_id))) != task_id:
            raise UserError(f"Gymnasium would store the id '{task_id}' as '{stored}'. Write it so.")
        gym.register(
            task_id,
            entry_point=entry_point,
            disable_env_checker=True,
            # Without wrappers, gym.make returns the environment itself, with its targets and queries.
            order_enforce=False,
            kwargs={
                "task_id": task_id,
                "env_cfg_entry_point": factory("env_cfg", task_id),
                "rsl_rl_cfg_entry_point": factory("agent_cfg", task_id),
                "skrl_cfg_entry_point": factory("skrl_cfg", task_id),
                "sb3_cfg_entry_point": factory("sb3_cfg", task_id),
                "default_agent": "rsl_rl",
            },
        )
    except gym.error.Error as error:
        raise UserError(f"Gymnasium refuses the id '{task_id}': {error}") from None


def require_free(task_id: str) -> None:
    """Refuse an id that could not be registered beside Gymnasium's, Isaac Lab's and its extensions' tasks."""
    # Their import takes seconds, and all of Isaac Lab's own ids start alike.
    if task_id.startswith("Isaac") or entry_points(group="isaaclab.tasks").names - {"rltask"}:
        import_python_tasks()
    is_new = task_id not in gym.registry
    register(task_id)
    if is_new:
        del gym.registry[task_id]


def import_python_tasks() -> None:
    import isaaclab_tasks  # noqa: F401
    from isaaclab.cli import load_external_tasks

    load_external_tasks()
