"""The images that a policy takes, and the cameras that a robot needs for them."""

from typing import Any

from rltask.assets.transforms import transform
from rltask.declaration.cameras import Camera
from rltask.env.task import DeclaredTask, Task
from rltask.env.term_cfgs import TermAssembler
from rltask.rollout.pixels import MEAN, SCALE
from rltask.simulation.entity import entity_key


def describe_cameras(task: Task, groups: list[str]) -> dict[str, Any]:
    """``groups`` are the actor's images, in the order of the model's inputs."""
    if not (isinstance(task, DeclaredTask) and groups):
        return {}
    deployment, images = task.deployment, []
    for name in groups:
        params = deployment.env.images[name].params
        camera, kind = deployment.cameras[params["camera"]], params["kind"]
        image = {"name": name, "camera": camera.uid, "kind": kind, "dtype": "uint8"}
        image["shape"] = [3 if kind == "color" else 1, camera.height, camera.width]
        image["values"] = {
            "color": "RGB",
            "depth": {"metres_at_255": params["max_depth"]},
            "mask": deployment.mask_names,
        }[kind]
        images.append(image | {"scaled_in_model": {"subtract": MEAN, "divide": SCALE}})
    return {"images": images, "cameras": {uid: _camera(task, camera) for uid, camera in deployment.cameras.items()}}


def _camera(task: DeclaredTask, camera: Camera) -> dict[str, Any]:
    fx, fy, cx, cy = camera.lens
    uid, link, pose = None, None, camera.extrinsics.matrix()
    if camera.extrinsics.parent is not None:
        uid, frame, offset = entity_key(TermAssembler(task.deployment, task.terms).argument(camera.extrinsics.parent))
        pose = transform(offset[:3], offset[3:]) @ pose if offset else pose
        if frame is not None:
            link, on_link = (found := task.deployment.jointed[uid].frames[frame]).body, found.offset
            pose = on_link @ pose
    matrix = [[fx, 0.0, cx], [0.0, fy, cy], [0.0, 0.0, 1.0]]
    return {
        "width": camera.width,
        "height": camera.height,
        "intrinsics": matrix,
        "entity": uid,
        "link": link,
        "pose": pose,
    }
