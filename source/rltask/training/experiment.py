"""A folder of runs that cover every combination of some settings and seeds."""

import re
import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from pydantic import BaseModel, ValidationError

from rltask.errors import UserError
from rltask.files import write_atomically
from rltask.rollout.comparison import OverSeeds
from rltask.rollout.saved_evaluation import load_evaluation
from rltask.runs.overrides import refuse_outranked
from rltask.runs.run_folder import EXPERIMENT, RunFolder, dated_folder
from rltask.runs.selection import select
from rltask.runs.variations import settings_of
from rltask.training.slots import find_slots, pinned
from rltask.training.train import new_run

FORMAT_VERSION = 1
MAX_RUNS = 1024
LONGEST_NAME = 40


class Manifest(BaseModel):
    """``experiment.json``."""

    format_version: int = FORMAT_VERSION
    eval_episodes: int
    settings: dict[str, list[str]]
    """For each setting, the folders of its runs, relative to this file."""


@dataclass(frozen=True)
class Experiment:
    path: Path
    manifest: Manifest

    @classmethod
    def create(
        cls,
        source: str,
        overrides: Sequence[str],
        variations: Sequence[str],
        seeds: Sequence[int | None],
        out: Path | None,
        eval_episodes: int,
        **options: Any,
    ) -> Self:
        """Writes every run's settings at once, so that a mistake shows now, and a later edit changes none of them."""
        settings = settings_of(variations, overrides)
        refuse_outranked([*overrides, *variations], {"agent.run_name": "", "agent.experiment_name": ""})
        if len(set(seeds)) < len(seeds):
            raise UserError("--seeds names a seed twice, and the same run twice is no more evidence than once.")
        if (count := len(settings) * len(seeds)) > MAX_RUNS:
            raise UserError(f"These are {count:,} runs, and the limit is {MAX_RUNS:,}.")
        selections = {setting: select(source, [*overrides, *setting]) for setting in settings}
        if out is not None and out.exists() and (not out.is_dir() or any(out.iterdir())):
            raise UserError(f"{out} is not an empty folder. Choose another --out, or continue with --resume.")
        path = out or dated_folder(selections[settings[0]].task.id, "experiment")
        slot = find_slots(count, options["device"], options["workers"])[0]
        manifest = Manifest(eval_episodes=eval_episodes, settings={})
        options["workers"] = options["workers"] or slot.gpu_count
        try:
            for index, (setting, selection) in enumerate(selections.items(), 1):
                folders = [_folder(index, setting, seed) for seed in seeds]
                manifest.settings[" ".join(setting) or selection.task.id] = folders
                for seed, folder in zip(seeds, folders, strict=True):
                    # On its own cores, so that its workers fit them.
                    with pinned(slot.cores), new_run(selection, seed=seed, out=path / folder, **options):
                        pass
            write_atomically(path / EXPERIMENT, manifest.model_dump_json(indent=2) + "\n")
        except BaseException:
            for folders in manifest.settings.values():
                for folder in folders:
                    shutil.rmtree(path / Path(folder).parts[0], ignore_errors=True)
            raise
        return cls(path, manifest)

    @classmethod
    def open(cls, path: Path) -> Self:
        try:
            manifest = Manifest.model_validate_json((path / EXPERIMENT).read_bytes())
        except ValidationError as error:
            raise UserError(f"{path / EXPERIMENT} is damaged: {error.errors()[0]['msg']}.") from None
        if manifest.format_version != FORMAT_VERSION:
            raise UserError(f"{path} has format version {manifest.format_version}. Upgrade rltask to read it.")
        return cls(path, manifest)

    @property
    def runs(self) -> list[RunFolder]:
        """Every setting's first seed comes first, so that an unfinished experiment already compares them."""
        by_seed = zip(*self.manifest.settings.values(), strict=True)
        return [RunFolder(self.path / folder) for folders in by_seed for folder in folders]

    def results(self) -> dict[str, OverSeeds]:
        """Of the finished runs. The values are returns unless every run measures success."""
        found = {
            name: [load_evaluation(run) for folder in folders if is_finished(run := RunFolder(self.path / folder))]
            for name, folders in self.manifest.settings.items()
        }
        summaries = {name: [each.summary() for each in own if each] for name, own in found.items() if own}
        has_rates = all(each["success_rate"] is not None for own in summaries.values() for each in own)
        return {
            name: OverSeeds([each["success_rate"] for each in own], min(each["episodes"] for each in own))
            if has_rates
            else OverSeeds([each["mean_return"] for each in own])
            for name, own in summaries.items()
        }


def is_finished(run: RunFolder) -> bool:
    return run.saved_updates >= run.agent().max_iterations and load_evaluation(run) is not None


def _folder(index: int, setting: Sequence[str], seed: int | None) -> str:
    words = "_".join(f"{key.rpartition('.')[2]}-{value}" for key, _, value in (each.partition("=") for each in setting))
    parts = [f"{index}_{re.sub(r'[^A-Za-z0-9.-]+', '_', words)[:LONGEST_NAME]}"] if setting else []
    return "/".join(parts if seed is None else [*parts, f"seed_{seed}"])
