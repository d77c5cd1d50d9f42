"""Checks an agent's networks against the images of a task, before anything is trained."""

from collections.abc import Iterator

from rltask.declaration.agent import Agent, Cnn
from rltask.declaration.deployment import Deployment
from rltask.errors import UserError


def check_networks(agent: Agent, deployment: Deployment) -> None:
    images = {name: deployment.cameras[term.params["camera"]] for name, term in deployment.env.images.items()}
    for role in ("actor", "critic"):
        network, groups = getattr(agent, role), (agent.obs_groups or {}).get(role, [])
        seen = [group for group in groups if group in images]
        if bool(seen) != (network.class_name == "CNNModel"):
            reads = f"the image '{seen[0]}'" if seen else "no image"
            raise UserError(
                f"The {role} is a {network.class_name} and reads {reads}. Images need a CNNModel, and it needs them. "
                "Leave `class_name` out of the agent, and take --init only from a run that saw the same images."
            )
        least = _least_side(network.cnn_cfg or Cnn())
        for camera in (images[group] for group in seen if min(images[group].width, images[group].height) < least):
            raise UserError(
                f"The {role}'s convolutions need {least} pixels a side, and the camera '{camera.uid}' has "
                f"{camera.width} x {camera.height}. Enlarge it, or change `{role}.cnn_cfg`."
            )


def unseen_images(agent: Agent, deployment: Deployment) -> Iterator[str]:
    read = (agent.obs_groups or {}).get("actor", [])
    for name in (name for name in deployment.env.images if name not in read):
        yield f"The actor does not see the image '{name}', since the agent's `obs_groups` leaves it out."


def _least_side(cnn: Cnn) -> int:
    side = 1
    for kernel, stride in zip(reversed(cnn.kernel_size), reversed(cnn.stride), strict=True):
        side = (side - 1) * stride + kernel
    return side
