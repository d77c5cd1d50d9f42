"""Which contact sensors a scene has, and which columns of each belong to which body."""

from rltask.declaration.scene import Scene

ANY_BODY = ""
"""Stands for the one body of a rigid object."""


def bodies_of(layout: Scene, uid: str) -> list[str]:
    return layout.jointed[uid].description.body_names if uid in layout.jointed else [ANY_BODY]


def sensor_name(uid: str, body: str) -> str:
    return f"contacts:{uid}:{body}"


def partners(layout: Scene, uid: str) -> list[tuple[str, str]]:
    """The bodies of all other entities, in the order of a sensor's columns."""
    others = [other for other in (*layout.jointed, *layout.objects) if other != uid]
    return [(other, body) for other in others for body in bodies_of(layout, other)]
