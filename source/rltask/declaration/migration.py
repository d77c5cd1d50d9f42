"""Reads a task that an earlier release has stored as that release did."""

from typing import Any

from rltask.declaration.documents import Table
from rltask.declaration.fingerprint import digest, ordered

WRITTEN_BY_FIRST_RELEASES = {
    (): "robot rigid_object articulation background sensor rigid_object_group light ground id physics physics_config "
    "max_episode_steps num_envs seed device arena_space max_episodes env rl_task task_program",
    ("robot",): "uid fpath fix_base init_qpos joint_drive_props material_props disable_gravity self_collision "
    "robot_type urdf_cfg control_parts solver_cfg",
    ("physics_config",): "enhanced_determinism num_substeps solver_iterations max_contacts",
}
"""Releases up to 0.2.0 stored a task with every one of these keys, which nobody writes by hand."""


def keep_stored_physics(root: Table) -> None:
    """It goes by content, so that the task of a run or a trajectory stays the same wherever it is copied."""
    blocks = {path: root.get(path[0]) if path else root for path in WRITTEN_BY_FIRST_RELEASES}
    if "physics_version" not in root and all(
        isinstance(block, dict) and block.keys() >= set(WRITTEN_BY_FIRST_RELEASES[path].split())
        for path, block in blocks.items()
    ):
        root.put("physics_version", 1, root.place)


def first_fingerprint(stored: dict[str, Any]) -> str:
    """What releases up to 0.2.0 wrote into ``run.json``. It covers the paths of assets, and not their content."""

    def without_unset_axes(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: without_unset_axes(item) for key, item in value.items() if (key, item) != ("axes_cfg", None)}
        return list(map(without_unset_axes, value)) if isinstance(value, list) else value

    return digest(without_unset_axes(ordered(stored)))
