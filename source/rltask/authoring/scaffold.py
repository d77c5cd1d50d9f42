"""Starts a task folder as a copy of another task."""

import io
import json
import os
import re
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError

from rltask.authoring.copier import Copier, round_trip_yaml
from rltask.authoring.schema import json_schema
from rltask.declaration.agent import load_agent
from rltask.declaration.documents import Place, Table, read_document
from rltask.declaration.fields import Identifier, explain
from rltask.env import gym_ids, registry
from rltask.env.task import SUFFIXES, DeclaredTask
from rltask.errors import UserError
from rltask.files import write_tree
from rltask.runs.selection import select

DEPLOYMENT, AGENT, SCHEMA = Path("env.yaml"), Path("agents/ppo.yaml"), Path("rltask.schema.json")
AGENT_KEYS = ("num_steps_per_env", "max_iterations", "clip_actions", "actor", "critic", "algorithm")
"""What a new agent file spells out, beside whatever its source changes."""


def create_task(folder: Path, source: str, task_id: str | None = None) -> list[Path]:
    """Write the folder, which must be new or empty. Returns its files, the task file first."""
    if folder.suffix in SUFFIXES:
        raise UserError(f"A task is a folder with env.yaml in it. Give a folder, such as {folder.with_suffix('')}.")
    if os.path.lexists(folder) and (not folder.is_dir() or any(folder.iterdir())):
        raise UserError(f"{folder} exists, and nothing is overwritten. Name a new or empty folder.")
    task_id = _checked_id(task_id or _id_from(folder))
    examples = {read_document(path).get("id"): path for path in registry.CONFIG.glob("examples/*/env.yaml")}
    selection = select(examples.get(source, source))
    if not isinstance(task := selection.task, DeclaredTask) or task.file is None:
        raise UserError(f"{source} has no task file to copy. See `rltask list`.")

    copier = Copier()
    copier.copy(task.file, DEPLOYMENT)["id"] = task_id
    usual = load_agent(Table(Place("the default agent")), (), task.observation_groups, task.copying)
    agent = selection.agent.model_dump(exclude_defaults=True)
    agent |= selection.agent.model_dump(include=set(AGENT_KEYS), exclude_none=True)
    agent |= {"clip_actions": selection.agent.clip_actions}
    # What follows from the task's observations is left out, so that it follows them when they are edited.
    for network in ("actor", "critic"):
        if agent[network]["class_name"] == getattr(usual, network).class_name:
            del agent[network]["class_name"]
    if selection.agent.obs_groups == usual.obs_groups:
        agent.pop("obs_groups", None)
    if task.copying == "none" or selection.agent != usual:
        copier.documents[AGENT] = {"deployment": f"../{DEPLOYMENT}"} | {
            key: value for key, value in agent.items() if key not in ("deployment", "experiment_name", "run_name")
        }
    texts = {path: _with_hint(path, document) for path, document in copier.documents.items()}
    texts[SCHEMA] = json.dumps(json_schema(task.terms))
    files = {str(path): text.encode() for path, text in texts.items()} | copier.assets.files
    write_tree(folder, files)
    return [folder / path for path in files]


def _id_from(folder: Path) -> str:
    words = re.findall(r"[^\W_]+", folder.resolve().name)
    return "".join(word[0].upper() + word[1:] for word in words) + "-v1"


def _checked_id(task_id: str) -> str:
    try:
        TypeAdapter(Identifier).validate_python(task_id)
    except ValidationError as error:
        raise UserError(f"The id {explain(error.errors()[0], ())} Choose one with --id.") from None
    if task_id in registry.ids():
        raise UserError(f"The id '{task_id}' is taken. Choose another with --id.")
    try:
        gym_ids.require_free(task_id)
    except UserError as error:
        raise UserError(f"{error} Use --id.") from None
    return task_id


def _with_hint(path: Path, document: Any) -> str:
    round_trip_yaml().dump(document, text := io.StringIO())
    # The opening comment describes the source, and may name its schema.
    body = re.sub(r"\A(#.*\n|\n)+", "", text.getvalue())
    return f"# yaml-language-server: $schema={os.path.relpath(SCHEMA, path.parent)}\n{body}"
