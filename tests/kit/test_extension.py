"""The manifest in NVIDIA's real Kit kernel, which has no omni.ui and no physics."""

import importlib.util
import json
import os
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


def test_the_manifest_has_the_projects_version_and_names_files_that_exist():
    manifest, project = (tomllib.loads((ROOT / name).read_text()) for name in ("extension.toml", "pyproject.toml"))
    assert manifest["package"]["version"] == project["project"]["version"]
    (module,) = manifest["python"]["module"]
    files = [manifest["package"]["readme"], manifest["package"]["changelog"]]
    files.append(f"{module['path']}/{module['name'].replace('.', '/')}.py")
    assert [name for name in files if not (ROOT / name).is_file()] == []


@pytest.mark.kit
def test_the_extension_starts_in_the_kernel_and_lists_the_tasks(tmp_path):
    if os.environ.get("OMNI_KIT_ACCEPT_EULA", "").lower() not in ("y", "yes", "1"):
        pytest.skip("NVIDIA's Omniverse licence has not been accepted. If you accept it, set OMNI_KIT_ACCEPT_EULA=yes.")
    if importlib.util.find_spec("omni.kit_app") is None:
        pytest.skip("The Kit kernel, omniverse-kit, is not installed. See docs/isaac-sim.md.")
    # Kit names an extension after its folder.
    (tmp_path / "extensions").mkdir()
    (tmp_path / "extensions" / "rltask").symlink_to(ROOT)
    (tmp_path / "mine.yaml").write_text("id: Mine-v0")
    arguments = ["--ext-folder", tmp_path / "extensions", "--enable", "rltask", "--portable-root", tmp_path / "kit"]
    arguments += ["--/app/extensions/registryEnabled=false", "--/app/extensions/fsWatcherEnabled=false"]
    variables = {"OMNI_KIT_ALLOW_ROOT": "1", "RLTASK_PATH": str(tmp_path / "mine.yaml"), "TMPDIR": str(tmp_path)}
    kit = subprocess.run(
        [sys.executable, Path(__file__).with_name("inside_kit.py"), *arguments],
        cwd=tmp_path,
        env=os.environ | variables,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=240,
    )
    assert kit.returncode == 0 and "[Error]" not in kit.stdout and "still alive" not in kit.stdout, kit.stdout
    seen = json.loads((tmp_path / "seen.json").read_text())
    assert seen["enabled"] and seen["package"]["title"] == "rltask"
    assert {"RLTask-PushCube-v1", "Mine-v0"} <= set(seen["tasks"])
    assert seen["imported"] == []
    assert seen["step"] == "Load a task first."
    assert "needs Isaac Sim" in seen["load"]
    assert seen["training"].startswith("Training failed") and "'NoSuchTask-v0' is not a file" in seen["training"]
    assert seen["stopped"] and seen["tasks again"] == seen["tasks"]
