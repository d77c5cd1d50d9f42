"""Runs a task program, which its own validators judge."""

from torch import Tensor

from rltask.env.endings import Endings
from rltask.env.registry import task_of
from rltask.env.task import DeclaredTask
from rltask.errors import UserError
from rltask.rollout.buffer import to_host
from rltask.rollout.route import Route
from rltask.rollout.validators import VERDICTS, Validators
from rltask.simulation.protocol import Env


class ProgramRunner(Route):
    """Make it before the first reset, step the environment with :meth:`action`, and reset where it has finished."""

    def __init__(self, env: Env, task: DeclaredTask | None = None) -> None:
        env = env.unwrapped
        task = task or task_of(env)
        if (program := task.deployment.task_program) is None:
            raise UserError(f"{task.id} has no `task_program`.")
        self.validators = Validators(env, task)
        super().__init__(env, task, program.segments, program.part_name, program.damping)

    @property
    def accepted(self) -> Tensor:
        """The finished environments in which every validator holds."""
        return self.finished & self.validators.accepted

    def unmet(self, env_id: int) -> list[str]:
        """The validators that a finished environment fails, or else the segment that it is in."""
        if not self.finished[env_id]:
            return [self._name(int(self._segment[env_id]))]
        return [name for name, satisfied in self.validators.satisfied.items() if not satisfied[env_id]]

    def verdicts(self) -> Endings | None:
        """The episodes whose last segment has ended, if there are any."""
        if not len(env_ids := self.finished.nonzero()[:, 0]):
            return None
        envs, accepted, steps = map(to_host, (env_ids, self.accepted[env_ids], self._env.episode_step[env_ids]))
        return Endings.of_verdicts(envs, accepted, steps, VERDICTS)
