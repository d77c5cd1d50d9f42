"""What docs/containers.md promises, read from the files. No Docker engine is needed."""

import re
import shlex
import subprocess
from pathlib import Path

import pytest
import typer.main
from ruamel.yaml import YAML

from rltask.cli.app import app

ROOT = Path(__file__).parents[3]
DOCKER = ROOT / "docker"
SERVICES = YAML(typ="safe").load(DOCKER / "compose.yaml")["services"]
IMAGES = sorted(DOCKER.glob("Dockerfile*"))


def instructions(image, name):
    return re.findall(rf"^{name} (.*)", image.read_text().replace("\\\n", " "), re.M)


def with_defaults(text):
    return re.sub(r"\$\{\w+:-(.*?)\}", r"\1", text)


def test_each_server_is_published_on_loopback_only():
    ports = {name: list(map(with_defaults, block["ports"])) for name, block in SERVICES.items() if "ports" in block}
    assert ports == {"tensorboard": ["127.0.0.1:6006:6006"], "viewer": ["127.0.0.1:8080:8080"]}
    for name, (port,) in ports.items():
        assert SERVICES[name]["command"][-2:] == ["--port", port.rpartition(":")[2]]
    assert not any("network_mode" in service for service in SERVICES.values())


@pytest.mark.parametrize("name", SERVICES)
def test_a_service_is_not_root_and_owns_its_volumes(name):
    service = SERVICES[name]
    image = ROOT / service["build"]["dockerfile"]
    assert instructions(image, "USER")[-1] == "rltask" and not service.keys() & {"user", "privileged"}
    assert with_defaults(service["build"]["args"]["UID"]) == "1000"
    (owned,) = [line.split() for line in instructions(image, "RUN") if "useradd" in line]
    assert {with_defaults(volume).split(":")[1] for volume in service["volumes"]} <= set(owned)


def test_only_the_gpu_services_reserve_gpus():
    reserved = {
        name: [device["capabilities"] for device in service["deploy"]["resources"]["reservations"]["devices"]]
        for name, service in SERVICES.items()
        if "deploy" in service
    }
    assert reserved == {"train": [["gpu"]], "isaac-sim": [["gpu"]]}


@pytest.mark.parametrize("name", ["train", "train-cpu", "viewer"])
def test_rltask_takes_the_services_arguments(name):
    command, *arguments = map(with_defaults, SERVICES[name]["command"])
    context = typer.main.get_command(app).commands[command].make_context(command, arguments)
    assert "RLTask-PushCube-v1" in context.params.values() and not context.params.get("overrides")


def test_no_licence_is_accepted():
    assert [service["environment"] for service in SERVICES.values() if "environment" in service] == [["ACCEPT_EULA"]]
    for file in DOCKER.iterdir():
        assert not re.search(r"(EULA|CONSENT)\w*(\s*[=:]|\s+[\"']?(y|1|true))", file.read_text(), re.I), file.name


@pytest.mark.parametrize("variables", [{}, {"ACCEPT_EULA": ""}, {"ACCEPT_EULA": "N"}])
def test_isaac_sim_does_not_start_without_the_users_consent(variables):
    arguments = ["/bin/bash", DOCKER / "isaac-sim-entrypoint.sh", "echo", "started"]
    result = subprocess.run(arguments, capture_output=True, text=True, env=variables)
    assert (result.returncode, result.stdout) == (2, "") and "NVIDIA's licence" in result.stderr


def test_the_builder_gets_what_the_images_copy_and_nothing_else():
    rules = [line for line in (ROOT / ".dockerignore").read_text().splitlines() if not line.startswith("#")]
    lines = [shlex.split(line)[:-1] for image in IMAGES for line in instructions(image, "COPY")]
    copied = {word for line in lines for word in line if not word.startswith("--")}
    assert rules[0] == "*" and copied == {rule[1:] for rule in rules if rule.startswith("!")}
    assert all((ROOT / path).exists() for path in copied)
