"""What a user's USD model looks like."""

import numpy as np
import pytest

from rltask.view.usd_meshes import read_parts

MODEL = """#usda 1.0
(defaultPrim = "model")
def Xform "model" {
    def Xform "base" (prepend apiSchemas = ["PhysicsRigidBodyAPI"]) {
        double3 xformOp:translate = (5, 0, 0)
        double3 xformOp:scale = (2, 2, 2)
        uniform token[] xformOpOrder = ["xformOp:translate", "xformOp:scale"]
        def Mesh "square" {
            int[] faceVertexCounts = [4]
            int[] faceVertexIndices = [0, 1, 2, 3]
            point3f[] points = [(0, 0, 0), (1, 0, 0), (1, 1, 0), (0, 1, 0)]
            color3f[] primvars:displayColor = [(0, 0, 1)]
        }
        def Sphere "collider" {
            uniform token purpose = "guide"
        }
        def Xform "arm" (prepend apiSchemas = ["PhysicsRigidBodyAPI"]) {
            def Capsule "collider" {
                uniform token purpose = "guide"
                uniform token axis = "X"
                double height = 1
                double radius = 0.25
            }
        }
    }
}
"""


def test_a_body_shows_its_own_visible_shapes_or_else_its_colliders(tmp_path):
    (tmp_path / "model.usda").write_text(MODEL)
    parts = read_parts(tmp_path / "model.usda", {"base": "base", "arm": "base/arm"})
    (square,), (capsule,) = parts["base"], parts["arm"]
    assert square.vertices.tolist() == [[0, 0, 0], [2, 0, 0], [2, 2, 0], [0, 2, 0]]
    assert (square.faces.tolist(), square.color) == ([[0, 1, 2], [0, 2, 3]], (0, 0, 1))
    assert (square.normals == (0, 0, 1)).all()
    assert np.ptp(capsule.vertices, axis=0) == pytest.approx([3, 1, 1], abs=0.02)
