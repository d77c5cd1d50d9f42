"""The folder that a training writes: settings, checkpoints and logs."""

import contextlib
import fcntl
import io
import itertools
import os
import pickle
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from importlib.metadata import version
from pathlib import Path
from typing import Any, Self

from pydantic import BaseModel, ValidationError

from rltask.declaration.agent import Agent, load_agent
from rltask.declaration.documents import read_document
from rltask.env import registry
from rltask.env.task import Task, require_user_terms
from rltask.errors import UserError
from rltask.files import partial_path, to_yaml, write_atomically

FORMAT_VERSION = 1
PACKAGES = ("rltask", "isaaclab", "ovphysx", "rsl-rl-lib", "torch", "gymnasium")
DEFAULT_ROOT = Path("runs")


class RunInfo(BaseModel):
    """``run.json``."""

    format_version: int = FORMAT_VERSION
    task: str
    fingerprint: str | None
    """None for a task written in Python."""
    user_terms: list[str]
    seed: int
    num_envs: int
    workers: int
    device: str
    versions: dict[str, str]


@dataclass(frozen=True)
class RunFolder:
    """``run.json`` comes first, empty, to claim the folder, and is filled once the other settings are whole."""

    path: Path

    @classmethod
    def create(cls, path: Path | None, name: str, suffix: str = "") -> Self:
        """Claim an empty folder. Without a path, make a new one under ``runs/NAME``."""
        if path is None:
            stamp = "_".join(filter(None, (datetime.now().strftime("%Y-%m-%d_%H-%M-%S"), suffix)))
            (parent := DEFAULT_ROOT / name).mkdir(parents=True, exist_ok=True)
            for attempt in itertools.count(1):
                try:
                    (path := parent / (stamp if attempt == 1 else f"{stamp}_{attempt}")).mkdir()
                    break
                except FileExistsError:
                    continue
        assert path is not None
        run = cls(path)
        if path.exists() and not run._is_only_claimed() and (not path.is_dir() or any(path.iterdir())):
            raise run._taken()
        path.mkdir(parents=True, exist_ok=True)
        (path / "run.json").open("a").close()
        return run

    @staticmethod
    def is_run(path: Path) -> bool:
        return (path / "run.json").is_file()

    @contextlib.contextmanager
    def locked(self) -> Iterator[None]:
        """Two trainings in one folder would overwrite each other's checkpoints."""
        with (self.path / "run.json").open("r+") as file:
            try:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise UserError(f"Another training is still writing to {self.path}.") from None
            for unfinished in self.path.glob(partial_path(Path("model_*.pt")).name):
                unfinished.unlink()
            yield

    def write_settings(self, task: Task, agent: Agent, num_envs: int, workers: int, device: str) -> None:
        if not self._is_only_claimed():
            raise self._taken()
        if task.fingerprint:
            write_atomically(self.path / "deployment.yaml", to_yaml(task.portable))
        self.write_agent(task, agent)
        info = RunInfo(
            task=task.id,
            fingerprint=task.fingerprint,
            user_terms=list(task.user_terms),
            seed=agent.seed or 0,
            num_envs=num_envs,
            workers=workers,
            device=device,
            versions={package: version(package) for package in PACKAGES},
        )
        # In place, since the lock is on this file. It is one small write, which a kill cannot split.
        with (self.path / "run.json").open("r+b", buffering=0) as file:
            file.write(info.model_dump_json(indent=2).encode() + b"\n")
            os.fsync(file.fileno())

    def write_agent(self, task: Task, agent: Agent) -> None:
        agent = agent.model_copy(update={"deployment": "deployment.yaml" if task.fingerprint else task.id})
        write_atomically(self.path / "agent.yaml", to_yaml(agent.model_dump(mode="json")))

    def clear_if_untrained(self) -> None:
        """After a start that failed, so that the same folder can be used again."""
        if self.latest_checkpoint() is None:
            for pattern in ("events.out.tfevents.*", "agent.yaml", "deployment.yaml", "run.json"):
                for file in self.path.glob(pattern):
                    file.unlink()

    @property
    def info(self) -> RunInfo:
        if not self.is_run(self.path):
            raise UserError(f"{self.path} is not a run folder: it has no run.json.")
        if self._is_only_claimed():
            raise UserError(f"The training in {self.path} has not begun. If it was stopped, repeat its command.")
        document = read_document(self.path / "run.json")
        if document.get("format_version") != FORMAT_VERSION:
            found = document.get("format_version")
            raise UserError(
                f"{self.path} has format version {found}, and this rltask reads {FORMAT_VERSION}. Upgrade it."
            )
        try:
            return RunInfo.model_validate(document)
        except ValidationError as error:
            raise UserError(f"{self.path / 'run.json'} is damaged: check `{error.errors()[0]['loc'][0]}`.") from None

    def task(self, overrides: Sequence[str] = ()) -> Task:
        info = self.info
        if info.fingerprint is None:
            return registry.find(info.task, overrides)
        require_user_terms(info.user_terms, f"The run {self.path}")
        return registry.read_task(self.path / "deployment.yaml", overrides)

    def agent(self, overrides: Sequence[str] = ()) -> Agent:
        return load_agent(read_document(self.path / "agent.yaml"), overrides)

    def latest_checkpoint(self) -> Path | None:
        numbered = {
            int(match[1]): path
            for path in self.path.iterdir()
            if (match := re.fullmatch(r"model_(\d+)\.pt", path.name))
        }
        return numbered[max(numbered)] if numbered else None

    def _is_only_claimed(self) -> bool:
        return self.is_run(self.path) and not (self.path / "run.json").stat().st_size and not self.latest_checkpoint()

    def _taken(self) -> UserError:
        return UserError(f"{self.path} is not an empty folder. Choose another --out, or continue a run with --resume.")


def save_checkpoint(path: Path, content: dict[str, Any]) -> None:
    """With every tensor on the CPU, since Isaac Lab's play script loads each onto the device that it was saved from."""
    import torch
    from torch.utils._pytree import tree_map_only

    # In memory first: torch reports a full disk as an obscure error of its zip writer.
    torch.save(tree_map_only(torch.Tensor, torch.Tensor.cpu, content), buffer := io.BytesIO())
    write_atomically(path, buffer.getvalue())


def load_checkpoint(path: Path) -> dict[str, Any]:
    """Tensors and plain data only, on the CPU, so that a stranger's file cannot run code and a GPU's opens anywhere."""
    import torch

    try:
        content = torch.load(path, map_location="cpu", weights_only=True)
    except (pickle.UnpicklingError, RuntimeError, EOFError, OSError, LookupError, ValueError):
        raise UserError(f"{path} is damaged, or holds more than tensors and plain data. It was not loaded.") from None
    match content:
        case {"actor_state_dict": dict(), "iter": int(), "infos": dict() | None as infos}:
            return {**content, "infos": infos or {}}
    raise UserError(f"{path} is not a checkpoint of rsl_rl's PPO.")


@contextlib.contextmanager
def fitting_checkpoint() -> Iterator[None]:
    """The block in which a checkpoint's weights go into a network."""
    try:
        yield
    except (RuntimeError, TypeError, KeyError, ValueError) as error:
        detail = str(error).splitlines()[-1].strip()
        raise UserError(f"The checkpoint does not fit this task's observations, actions or network: {detail}") from None
