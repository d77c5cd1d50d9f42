"""Checks an episode against an environment, and puts its start and its interval events there."""

import numpy as np
import torch
from torch import Tensor

from rltask.errors import UserError
from rltask.recording import format as names
from rltask.recording.format import Arrays, under
from rltask.recording.properties import OF_SHAPES, Properties
from rltask.recording.quantities import DRIVE_TARGETS, SceneQuantities
from rltask.recording.trajectory import RecordedEpisode, is_pose
from rltask.simulation.protocol import Env

ROUNDING = 2e-5
"""In radians or metres."""


class Playback:
    """One episode on the environment's device. Steps count from 1, and line k of ``states`` follows step k."""

    def __init__(
        self, env: Env, scene: SceneQuantities, properties: Properties, episode: RecordedEpisode, path: object
    ) -> None:
        self._env, self._scene, self._properties = env, scene, properties
        self._owner = f"Episode {episode.index} of {path}"
        self.episode, self.length = episode, len(episode.actions)
        self.actions = self._tensor(
            self._fitted("actions", episode.actions, (self.length, *env.action_space.shape[1:]))
        )
        states = np.zeros((self.length + 1, scene.width), np.float32)
        for quantity in scene.all:
            if quantity.path in episode.states or quantity.name not in names.OMITTED_IF_ZERO:
                found, shape = episode.states.get(quantity.path), (self.length + 1, quantity.width)
                states[:, quantity.columns] = self._fitted(f"{names.STATES}/{quantity.path}", found, shape, False)
            if quantity.name == "root_pose" and not abs(np.linalg.norm(states[0, quantity.columns][3:]) - 1) < 1e-2:
                raise UserError(f"{self._owner} is damaged: the quaternion of {quantity.uid} is not of length 1.")
        self.states = self._tensor(states)
        self._targets = {
            key: self._tensor(values) for key, values in (episode.targets or {}).items() if is_pose(values)
        }
        self._physics = self._properties_under(names.PHYSICS, ())
        self._read_events(states)

    def restore(self, env_ids: Tensor) -> None:
        """The physical scene, then the targets."""
        self._properties.restore(env_ids, self._physics)
        self.place(env_ids, torch.zeros_like(env_ids))
        for key, target in self._targets.items():
            self._env.targets.allocate(key)[env_ids] = target

    def place(self, env_ids: Tensor, steps: Tensor) -> None:
        lines = self.states[steps]
        for quantity in self._scene.all:
            self._scene.write(quantity, env_ids, lines)

    def drive(self, env_ids: Tensor, steps: Tensor) -> None:
        """Set the joint targets that held during these steps."""
        for quantity in self._scene.all:
            if quantity.name in DRIVE_TARGETS:
                self._scene.write(quantity, env_ids, self._before_events[steps])

    def undo_rounding(self, steps: Tensor) -> None:
        """Take the recorded joint targets where the actions gave the same but for rounding.

        torch rounds a product of matrices differently in one environment than in many, and so does an action that
        solves IK.
        """
        present, recorded = self._scene.read(), self._before_events[steps]
        for quantity in (quantity for quantity in self._scene.all if quantity.name in DRIVE_TARGETS):
            error = (present - recorded)[:, quantity.columns].abs().amax(dim=1)
            if len(env_ids := ((error > 0) & (error <= ROUNDING)).nonzero()[:, 0]):
                self._scene.write(quantity, env_ids, recorded[env_ids])

    def apply_events(self, steps: Tensor, before: Tensor) -> None:
        """Make the change that the recorded events made, in place of what events have done since ``before``.

        The recorded state is not simply written: whatever error the replay has is carried along, not wiped out.
        """
        was, became = self._before_events[steps], self.states[steps]
        recorded = (was != became) & was.isfinite()
        wanted = torch.where(recorded, became + (before - was), before)
        # Writing a pose clears PhysX's contact cache, so only what an event wrote may be written.
        differs = recorded | ((self._scene.read() != wanted) & wanted.isfinite())
        for quantity in self._scene.all:
            if len(env_ids := differs[:, quantity.columns].any(dim=1).nonzero()[:, 0]):
                self._scene.write(quantity, env_ids, wanted[env_ids])
        for env_id, step in enumerate(steps.tolist()):
            if step in self._event_physics:
                self._properties.restore(steps.new_tensor([env_id]), self._event_physics[step])
        self._env.store.flush()

    def _read_events(self, states: np.ndarray) -> None:
        arrays = self.episode.arrays
        steps = arrays.get(names.EVENT_STEPS, np.zeros(0, int))
        if steps.ndim != 1 or steps.dtype.kind not in "iu" or (steps < 1).any():
            raise UserError(f"{self._owner} is damaged: '{names.EVENT_STEPS}' is not a list of steps.")
        before, played = states.copy(), steps <= self.length
        for quantity in self._scene.all:
            if (path := f"{names.BEFORE_EVENTS}/{quantity.path}") in arrays:
                values = self._fitted(path, arrays[path], (len(steps), quantity.width), False)
                before[steps[played], quantity.columns] = values[played]
        self._before_events = self._tensor(before)
        physics = self._properties_under(names.EVENT_PHYSICS, (len(steps),))
        self._event_physics = {
            step: {path: values[index] for path, values in physics.items()} for index, step in enumerate(steps.tolist())
        }

    def _properties_under(self, group: str, leading: tuple[int, ...]) -> Arrays:
        found = under(self.episode.arrays, group)
        if unknown := found.keys() - self._properties.known.keys():
            raise UserError(f"{self._owner} sets '{group}/{min(unknown)}', which this scene or backend does not have.")
        return {
            path: self._fitted(
                f"{group}/{path}",
                self._own_colliders(path, found[path], present, len(leading)),
                leading + present.shape[1:],
                "limits" not in path,
            )
            for path, present in self._properties.read(found).items()
        }

    def _own_colliders(self, path: str, values: np.ndarray, present: np.ndarray, axis: int) -> np.ndarray:
        """Among other shapes, a property of colliders has room for as many as the shape with most has."""
        uid, name = self._properties.known[path]
        is_padded = uid in self._env.shape_ids and name in OF_SHAPES and values.ndim > axis
        return values[(slice(None),) * axis + (slice(present.shape[1]),)] if is_padded else values

    def _fitted(self, path: str, values: np.ndarray | None, shape: tuple[int, ...], finite: bool = True) -> np.ndarray:
        if values is None or values.shape != shape:
            found = "is missing" if values is None else f"has the shape {values.shape}, and the task needs {shape}"
            raise UserError(f"{self._owner} is damaged: '{path}' {found}.")
        if finite and not np.isfinite(values.astype(np.float32)).all():
            raise UserError(f"{self._owner} is damaged: '{path}' is not finite.")
        return values.astype(np.float32)

    def _tensor(self, values: np.ndarray) -> Tensor:
        return torch.from_numpy(values.astype(np.float32)).to(self._env.device)
