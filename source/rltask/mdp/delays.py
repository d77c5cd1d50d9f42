"""Built-in events that delay actions and observations, as a real robot's buses and cameras do."""

from __future__ import annotations

from typing import Annotated, Any

from pydantic import AfterValidator, Field

from rltask.declaration.fields import Index, ordered_range, sized
from rltask.mdp.functor import Functor, known_for
from rltask.mdp.params import Env, torch

MAX_DELAY = 100
Steps = Annotated[list[Annotated[Index, Field(le=MAX_DELAY)]], *sized(2), AfterValidator(ordered_range)]


def _holds_its_actions(_params: dict[str, Any], deployment: Any, _terms: Any) -> None:
    if any(term.func.startswith("isaaclab.") for term in deployment.env.actions.values()):
        raise ValueError("one of Isaac Lab's actions cannot be delayed. Use a built-in action.")


class _Delay(Functor):
    setting = ""

    def __init__(self, cfg: Any, env: Env) -> None:
        super().__init__(cfg, env)
        self._steps = env.settings.allocate_delay(self.setting, cfg.params["steps_range"][1])

    def __call__(self, env: Env, env_ids: torch.Tensor, steps_range: Steps) -> None:
        low, high = steps_range
        self._steps[env_ids] = torch.randint(low, high + 1, (len(env_ids), 1), device=env.device).float()


@known_for(check_in_task=_holds_its_actions, changes_settings=True, reads_params_once=True)
class randomize_action_delay(_Delay):
    """Each action takes effect this many control steps late, ends included. Until then the episode's first one acts."""

    setting = "action_delay"


@known_for(changes_settings=True, reads_params_once=True, is_for_student=True)
class randomize_observation_delay(_Delay):
    """The policy sees its vector and its images this many control steps late, ends included. The critic does not."""

    setting = "observation_delay"
