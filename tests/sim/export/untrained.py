"""Actors with random weights and a normaliser that is far from the identity."""

import torch
from rsl_rl import models

from rltask.env.agent_cfg import runner_settings
from rltask.runs.run_folder import RunFolder, save_checkpoint


def random_actor(agent, sizes, actions):
    torch.manual_seed(0)
    batch = {group: torch.randn(64, size) * 0.5 + torch.randn(size) for group, size in sizes.items()}
    settings = runner_settings(agent, "", list(sizes), "cpu")
    kind = getattr(models, settings["actor"].pop("class_name"))
    actor = kind(batch, settings["obs_groups"], "actor", actions, **settings["actor"])
    actor.update_normalization(batch)
    # Large enough for some actions to be clipped.
    for weights in actor.mlp.parameters():
        torch.nn.init.normal_(weights, std=0.4)
    return actor.eval()


def save_run(folder, task, agent, actor):
    RunFolder.create(folder, "").write_settings(task, agent, 1, 1, "cpu")
    save_checkpoint(folder / "model_0.pt", {"actor_state_dict": actor.state_dict(), "iter": 0, "infos": None})
    return folder
