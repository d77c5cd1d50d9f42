"""A user's terms that the tests steer and watch through attributes of the environment."""

from collections import Counter

import torch
from isaaclab.managers import SceneEntityCfg

from rltask import ConditionResult, Functor


def _all_valid(mask, **metrics):
    return ConditionResult(mask, torch.ones_like(mask), metrics)


class scripted(Functor):
    """Holds on the step ``env.script[name][environment]`` of an episode. ``env.tamper`` may replace its result."""

    def __init__(self, cfg, env):
        super().__init__(cfg, env)
        vars(env).setdefault("calls", Counter())
        vars(env).setdefault("script", {})
        env.tamper = None

    def __call__(self, env, name: str):
        env.calls[name] += 1
        mask = env.episode_step == torch.as_tensor(env.script.get(name, -1))
        result = _all_valid(mask, step=env.episode_step.float())
        return env.tamper(result) if env.tamper and name == "fail" else result


class age(Functor):
    """Counts its own calls in each environment."""

    def __init__(self, cfg, env):
        super().__init__(cfg, env)
        self.entity = cfg.params["entity_cfg"]
        self.count = torch.zeros(env.num_envs)

    def reset(self, env_ids=None):
        self.count[env_ids] = 0

    def __call__(self, env, entity_cfg: SceneEntityCfg):
        self.count += 1
        return _all_valid(self.count < 0, count=self.count)


class needs_a_heavy_object(Functor):
    def __init__(self, cfg, env):
        super().__init__(cfg, env)
        if env.state.mass(cfg.params["entity_cfg"]).min() < 100:
            raise ValueError("the object is too light")

    def __call__(self, env, entity_cfg: SceneEntityCfg):
        raise AssertionError


def lift(env, env_ids, entity_cfg: SceneEntityCfg):
    """Raises the cube in the environments of ``env.lifted``, through Isaac Lab's own writer."""
    envs = env_ids[torch.isin(env_ids, torch.tensor(getattr(env, "lifted", []), dtype=torch.long))]
    pose = env.scene[entity_cfg.name].data.root_link_pose_w.torch[envs]
    pose[:, 2] = 2.0
    env.scene[entity_cfg.name].write_root_link_pose_to_sim_index(root_pose=pose, env_ids=envs)


def spoil_target(env, env_ids):
    if spoil := getattr(env, "spoil_target", None):
        spoil(env.targets, env_ids)


def seen_outcome(env):
    outcome = env.outcome
    return torch.stack([outcome.accepted, outcome.conditions["success.goal"].satisfied, outcome.steps], dim=1)


def knob(env, name: str):
    """The value of ``env.knobs[name]``."""
    return torch.zeros(env.num_envs) + torch.as_tensor(getattr(env, "knobs", {}).get(name, 0.0))


def timed(env, steps: list[int]):
    """Holds on a fixed step of each episode, which the environments take in turn from ``steps``."""
    return _all_valid(env.episode_step == torch.tensor(steps)[torch.arange(env.num_envs) % len(steps)])
