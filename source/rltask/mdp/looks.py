"""Built-in events that change what cameras show, in each environment."""

from __future__ import annotations

from typing import Annotated, Any

from pydantic import AfterValidator

from rltask.declaration.cameras import CameraName
from rltask.declaration.fields import Box, Color, NonNegativeRange, ordered_range, sized
from rltask.declaration.scene import BACKGROUND, GROUND
from rltask.errors import suggest
from rltask.mdp.events import STILL
from rltask.mdp.functor import Functor, known_for
from rltask.mdp.geometry import uniform
from rltask.mdp.params import Env, lab_math, torch

ColorRange = Annotated[list[Color], *sized(2), AfterValidator(ordered_range)]


def _has_cameras(_params: dict[str, Any], scope: Any) -> None:
    if not scope.cameras:
        raise ValueError("this changes only what cameras see, and the task has none. Add one under `sensor`.")


def _has_one_color(params: dict[str, Any], scope: Any) -> None:
    _has_cameras(params, scope)
    valid = [*(uid for uid, kind in (scope.kinds or {}).items() if kind != "articulation"), GROUND, BACKGROUND]
    if scope.kinds and params["uid"] not in valid:
        raise ValueError(f"expected a rigid object, the ground or the background. {suggest(params['uid'], valid)}")


@known_for(changes_settings=True, is_for_student=True)
class randomize_camera_pose(Functor):
    """Moves a camera from its declared pose, in its own axes. The ranges are in metres and in degrees."""

    def __init__(self, cfg: Any, env: Env) -> None:
        super().__init__(cfg, env)
        self._offsets = env.settings.allocate(f"camera_pose.{cfg.params['camera']}", [0.0] * 6 + [1.0])

    def __call__(
        self,
        env: Env,
        env_ids: torch.Tensor,
        camera: CameraName,
        position_range: Box = STILL,
        rotation_range: Box = STILL,
    ) -> None:
        turn = lab_math.quat_from_euler_xyz(*uniform(env, len(env_ids), rotation_range).deg2rad().unbind(1))
        self._offsets[env_ids] = torch.cat([uniform(env, len(env_ids), position_range), turn], dim=1)


@known_for(check=_has_cameras, changes_settings=True, is_for_student=True)
class randomize_light(Functor):
    """Multiplies the light that cameras see by an intensity, and by a colour between `[[low RGB], [high RGB]]`."""

    def __init__(self, cfg: Any, env: Env) -> None:
        super().__init__(cfg, env)
        self._gains = env.settings.allocate("light", [1.0] * 3)

    def __call__(
        self,
        env: Env,
        env_ids: torch.Tensor,
        intensity_range: NonNegativeRange = [0.6, 1.3],
        color_range: ColorRange = [[0.85, 0.85, 0.85], [1.0, 1.0, 1.0]],
    ) -> None:
        intensity = uniform(env, len(env_ids), [[end] for end in intensity_range])
        self._gains[env_ids] = intensity * uniform(env, len(env_ids), color_range)


@known_for(check=_has_one_color, changes_settings=True, is_for_student=True)
class randomize_color(Functor):
    """Gives a rigid object, the `ground` or the `background` a colour between `[[low RGB], [high RGB]]` for cameras."""

    def __init__(self, cfg: Any, env: Env) -> None:
        super().__init__(cfg, env)
        self._colors = env.settings.allocate(
            f"color.{cfg.params['uid']}", env.cameras.declared_color(cfg.params["uid"])
        )

    def __call__(
        self, env: Env, env_ids: torch.Tensor, uid: str, color_range: ColorRange = [[0.0, 0.0, 0.0], [1.0, 1.0, 1.0]]
    ) -> None:
        self._colors[env_ids] = uniform(env, len(env_ids), color_range)
