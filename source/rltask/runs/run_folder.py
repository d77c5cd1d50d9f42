"""The folder that a training writes: settings, checkpoints and logs."""

import contextlib
import fcntl
import io
import os
import pickle
import re
import shutil
import zipfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from importlib.metadata import version
from pathlib import Path
from typing import Any, Self

from pydantic import BaseModel, ValidationError

from rltask.declaration.agent import Agent, load_agent
from rltask.declaration.documents import read_document
from rltask.declaration.fingerprint import fingerprint
from rltask.declaration.migration import first_fingerprint
from rltask.declaration.paths import ASSETS, AssetBundle, asset_paths, with_assets
from rltask.env import registry
from rltask.env.task import DeclaredTask, Task, require_user_terms
from rltask.errors import UserError
from rltask.files import to_yaml, write_atomically, write_tree

FORMAT_VERSION = 1
PACKAGES = ("rltask", "isaaclab", "ovphysx", "rsl-rl-lib", "torch", "gymnasium")
INITIAL_WEIGHTS, DEMOS, TEACHER, TEACHER_RUN = "initial.pt", "demos.pt", "teacher.pt", "teacher"
EXPERIMENT = "experiment.json"
ALLOW_CHANGED_TERMS = "RLTASK_ALLOW_CHANGED_TERMS"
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
    term_hashes: dict[str, str] = {}
    """Empty in a run from before 0.3.0."""
    initial_weights: dict[str, Any] | None = None
    """Which checkpoint the training began with."""


def dated_folder(name: str, suffix: str = "") -> Path:
    """Makes a new folder under ``runs/NAME``."""
    stamp, attempt = "_".join(filter(None, (datetime.now().strftime("%Y-%m-%d_%H-%M-%S"), suffix))), 0
    (parent := DEFAULT_ROOT / name).mkdir(parents=True, exist_ok=True)
    while True:
        attempt += 1
        with contextlib.suppress(FileExistsError):
            (path := parent / (stamp if attempt == 1 else f"{stamp}_{attempt}")).mkdir()
            return path


@dataclass(frozen=True)
class RunFolder:
    """``run.json`` comes first, empty, to claim the folder, and is filled once the other settings are whole."""

    path: Path

    @classmethod
    def create(cls, path: Path | None, name: str, suffix: str = "") -> Self:
        """Claim an empty folder. Without a path, make a new one under ``runs/NAME``."""
        path = path or dated_folder(name, suffix)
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
            for unfinished in self.path.glob(".*.partial.*"):
                unfinished.unlink()
            yield

    def write_settings(
        self,
        task: Task,
        agent: Agent,
        num_envs: int,
        workers: int,
        device: str,
        initial: dict[str, Any] | None = None,
        demos: dict[str, Any] | None = None,
        teacher: dict[str, Any] | None = None,
    ) -> None:
        if not self._is_only_claimed():
            raise self._taken()
        if task.fingerprint:
            resolved = (bundle := AssetBundle()).add_task(task.declared("saved").portable)
            write_tree(self.path, bundle.files)
            write_atomically(self.path / "deployment.yaml", to_yaml(resolved))
        for name, content in ((INITIAL_WEIGHTS, initial), (DEMOS, demos), (TEACHER, teacher)):
            (self.path / name).unlink(missing_ok=True)
            if content is not None:
                save_checkpoint(self.path / name, content)
        self._write_agent(agent.model_copy(update={"deployment": "deployment.yaml" if task.fingerprint else task.id}))
        info = RunInfo(
            task=task.id,
            fingerprint=task.fingerprint,
            user_terms=list(task.user_terms),
            seed=agent.seed or 0,
            num_envs=num_envs,
            workers=workers,
            device=device,
            versions={package: version(package) for package in PACKAGES},
            term_hashes=task.term_hashes,
            initial_weights=initial and initial["infos"],
        )
        # In place, since the lock is on this file. It is one small write, which a kill cannot split.
        with (self.path / "run.json").open("r+b", buffering=0) as file:
            file.write(info.model_dump_json(indent=2).encode() + b"\n")
            os.fsync(file.fileno())

    def change_agent(self, **values: Any) -> None:
        self._write_agent(self.agent().model_copy(update=values))

    def _write_agent(self, agent: Agent) -> None:
        write_atomically(self.path / "agent.yaml", to_yaml(agent.model_dump(mode="json")))

    def clear_if_untrained(self) -> None:
        """After a start that failed, so that the same folder can be used again."""
        if self.latest_checkpoint() is None and not any(self.path.glob(f"{TEACHER_RUN}/model_*.pt")):
            shutil.rmtree(self.path / TEACHER_RUN, ignore_errors=True)
            shutil.rmtree(self.path / ASSETS, ignore_errors=True)
            for pattern in (
                "events.out.tfevents.*",
                "agent.yaml",
                "deployment.yaml",
                INITIAL_WEIGHTS,
                DEMOS,
                TEACHER,
                "run.json",
            ):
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
        """The task as it was trained. One that has changed since is refused."""
        info = self.info
        task = registry.find(info.task, overrides) if info.fingerprint is None else self._stored_task(info, overrides)
        if (changed := self.changed_terms(task)) and not os.environ.get(ALLOW_CHANGED_TERMS):
            raise UserError(
                f"The code of {', '.join(changed)} has changed since {self.path} was trained. Supply the module as it "
                f"was, or go on with --allow_changed_terms ({ALLOW_CHANGED_TERMS}=1 from Python)."
            )
        return task

    def changed_terms(self, task: Task) -> list[str]:
        present = task.term_hashes
        return [name for name, then in self.info.term_hashes.items() if present.get(name, then) != then]

    def _stored_task(self, info: RunInfo, overrides: Sequence[str]) -> DeclaredTask:
        require_user_terms(info.user_terms, f"The run {self.path}")
        stored = read_document(file := self.path / "deployment.yaml")
        task = registry.read_task(file, overrides)
        # From what is stored, since loading it fills in the keys of later releases.
        with contextlib.suppress(LookupError, TypeError, AttributeError, OSError):
            if info.fingerprint == first_fingerprint(stored):
                is_covered = not (overrides or asset_paths(stored))
                return replace(task, stored_fingerprint=info.fingerprint if is_covered else None)
            if info.fingerprint == fingerprint(with_assets(stored, lambda _, name: str(self.path / name))):
                return task
        if info.versions.get("rltask") == "0.1.0":
            # Its fingerprint depended on the code that loaded the task, so it cannot always be computed again.
            return task
        raise UserError(
            f"{file} or a file in {ASSETS}/ has changed since the training: it no longer has the fingerprint "
            f"{info.fingerprint}. Restore it, and give changes as KEY=VALUE, which an evaluation states."
        )

    def agent(self, overrides: Sequence[str] = ()) -> Agent:
        return load_agent(read_document(self.path / "agent.yaml"), overrides)

    def latest_checkpoint(self) -> Path | None:
        numbered = {
            int(match[1]): path
            for path in self.path.iterdir()
            if (match := re.fullmatch(r"model_(\d+)\.pt", path.name))
        }
        return numbered[max(numbered)] if numbered else None

    @property
    def saved_updates(self) -> int:
        return updates_in(self.latest_checkpoint())

    def _is_only_claimed(self) -> bool:
        return self.is_run(self.path) and not (self.path / "run.json").stat().st_size and not self.latest_checkpoint()

    def _taken(self) -> UserError:
        return UserError(f"{self.path} is not an empty folder. Choose another --out, or continue a run with --resume.")


def updates_in(checkpoint: Path | None) -> int:
    """rsl_rl names a checkpoint after its last update, from 0."""
    return int(checkpoint.stem.removeprefix("model_")) + 1 if checkpoint else 0


def save_checkpoint(path: Path, content: dict[str, Any]) -> None:
    """With every tensor on the CPU, since Isaac Lab's play script loads each onto the device that it was saved from."""
    import torch
    from torch.utils._pytree import tree_map_only

    # In memory first: torch reports a full disk as an obscure error of its zip writer.
    torch.save(tree_map_only(torch.Tensor, torch.Tensor.cpu, content), buffer := io.BytesIO())
    write_atomically(path, buffer.getvalue())


def load_checkpoint(path: Path) -> dict[str, Any]:
    match content := _load_tensors(path):
        case {"actor_state_dict": dict(), "iter": int(), "infos": dict() | None as infos}:
            return {**content, "infos": infos or {}}
    raise UserError(f"{path} is not a checkpoint of rsl_rl's PPO.")


def load_demos(folder: Path) -> dict[str, Any] | None:
    """The run's own copy of what ``--demos`` gave it."""
    return _load_tensors(folder / DEMOS) if (folder / DEMOS).is_file() else None


def load_teacher(folder: Path) -> dict[str, Any] | None:
    return _load_tensors(folder / TEACHER) if (folder / TEACHER).is_file() else None


def _load_tensors(path: Path) -> Any:
    """Tensors and plain data only, on the CPU, so that a stranger's file cannot run code and a GPU's opens anywhere."""
    import torch

    try:
        # torch does not check the checksums that it writes.
        with zipfile.ZipFile(path) as archive:
            if archive.testzip() is not None:
                raise zipfile.BadZipFile
        return torch.load(path, map_location="cpu", weights_only=True)
    except (pickle.UnpicklingError, zipfile.BadZipFile, RuntimeError, EOFError, OSError, LookupError, ValueError):
        raise UserError(f"{path} is damaged, or holds more than tensors and plain data. It was not loaded.") from None


@contextlib.contextmanager
def fitting_checkpoint() -> Iterator[None]:
    """The block in which a checkpoint's weights go into a network."""
    try:
        yield
    except (RuntimeError, TypeError, KeyError, ValueError) as error:
        detail = str(error).splitlines()[-1].strip()
        raise UserError(f"The checkpoint does not fit this task's observations, actions or network: {detail}") from None
