"""A robot does not fold through itself, and parts that touch by design do not fight."""

import numpy as np
import pytest
from models import hold, joint, link, task, urdf
from support import running


def folding_arm(folder):
    """Two rods that fold back onto a post, and a collar that always overlaps the post two joints away."""
    return urdf(
        folder,
        link("post", (0.1, 0.1, 0.6), (0, 0, 0.3), mass=5),
        link("hub", shapes=""),
        link("upper", (0.4, 0.04, 0.04), (0.2, 0, 0), mass=1),
        link("lower", (0.5, 0.04, 0.04), (0.25, 0, 0), mass=1),
        joint("pan", "post", "hub", (0, 0, 1), (-1, 1), (0, 0, 0.5)),
        joint("lift", "hub", "upper", (0, 1, 0), (-0.1, 0.1)),
        joint("elbow", "upper", "lower", (0, 1, 0), (0, 3.1), (0.4, 0, 0), effort=5),
    )


@pytest.mark.parametrize(
    ("robot", "version", "is_stopped"), [({}, 2, True), ({"self_collision": False}, 2, False), ({}, 1, False)]
)
def test_the_elbow_stops_where_its_rod_meets_the_post(tmp_path, robot, version, is_stopped):
    data = task({"fpath": folding_arm(tmp_path), **robot}, {"JointPositionAction": {}}, physics_version=version)
    with running(data, 5) as env:
        hold(env, [0.5 * (not is_stopped), 0, 3.1], 50)
        pan, lift, elbow = env.state.joint_pos().T
        # The rod's corner is 0.35 m from the elbow: 0.5 cos(a) + 0.02 sin(a), for the angle a that is left.
        left = np.arccos(0.35 / np.hypot(0.5, 0.02)) + np.arctan2(0.02, 0.5)
        np.testing.assert_allclose(elbow, np.pi - left if is_stopped else 3.1, atol=0.03)
        np.testing.assert_allclose(
            lift, 0, atol=0.02, err_msg="the upper rod, which starts inside the post, is left alone"
        )
        np.testing.assert_allclose(pan, 0.5 * (not is_stopped), atol=0.02)
