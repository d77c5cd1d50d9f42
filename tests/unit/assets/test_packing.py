"""A model is packed with all that it names, under a hash of its content."""

import shutil

import pytest
from models import boxes, joint, link, shape, urdf

from rltask import UserError
from rltask.assets.packing import pack
from rltask.files import write_tree

MJCF = """<mujoco><asset><mesh name="rod" file="parts/rod.stl"/></asset><worldbody><body name="foot"><geom size="0.1"/>
<body name="rod"><joint name="swing" range="-9 9"/><geom type="mesh" mesh="rod"/></body></body></worldbody></mujoco>"""
XACRO = '<robot name="model" xmlns:xacro="http://www.ros.org/wiki/xacro"><xacro:include filename="{}"/></robot>'
USD = '#usda 1.0\ndef Xform "model" (references = @parts/rod.usda@</rod>) {}\n'


def write_model(folder, kind, length=0.2):
    (folder / "parts").mkdir(parents=True, exist_ok=True)
    boxes(((length, 0.02, 0.02), (0, 0, 0))).export(folder / "parts" / "rod.stl")
    (folder / "parts" / "rod.usda").write_text(f'#usda 1.0\ndef Cube "rod" {{\n double size = {length}\n}}\n')
    (folder / "parts" / "rod.mtl").write_text("newmtl paint\nmap_Kd paint.png\n")
    (folder / "parts" / "paint.png").write_bytes(str(length).encode())
    rod = link("rod", shapes=shape('<mesh filename="parts/rod.stl"/>'))
    tree = urdf(folder, link("foot"), rod, joint("swing", "foot", "rod", (0, 1, 0), (-1, 1)))
    texts = {"xml": MJCF, "xacro": XACRO.format(tree), "usda": USD, "obj": "mtllib parts/rod.mtl\nv 0 0 0\n"}
    (path := folder / f"model.{kind}").write_text(texts.get(kind) or (folder / tree).read_text())
    return path


@pytest.mark.parametrize("kind", ["urdf", "xacro", "xml", "usda", "obj"])
def test_the_hash_follows_the_content_and_a_copy_needs_no_original(tmp_path, kind):
    first, same = (pack(write_model(tmp_path / name, kind)) for name in ("first", "second"))
    assert first.digest == same.digest != pack(write_model(tmp_path / "longer", kind, 0.3)).digest
    write_tree(copy := tmp_path / "copy", first.files)
    shutil.rmtree(tmp_path / "first")
    assert pack(copy / first.path, inside=copy).digest == first.digest
    assert not any(str(tmp_path).encode() in content for content in first.files.values())


@pytest.mark.parametrize("kind", ["urdf", "usda", "obj"])
def test_a_strangers_model_may_not_name_a_file_outside_its_folder(tmp_path, kind):
    model, theirs = write_model(tmp_path, kind), tmp_path / "theirs"
    write_tree(theirs, {model.name: model.read_bytes().replace(b"parts/", b"../parts/")})
    with pytest.raises(UserError, match="which it does not hold"):
        pack(theirs / model.name, inside=theirs)
