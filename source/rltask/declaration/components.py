"""Merges a task file's environment and embodiment components into it."""

from collections.abc import Iterable

from rltask.declaration.documents import Items, Table, is_file, read_document
from rltask.declaration.fingerprint import RUN_TIME_KEYS
from rltask.declaration.paths import no_such_file
from rltask.declaration.scene import Scene
from rltask.declaration.terms import TERM_SECTIONS
from rltask.errors import DeclarationError, Problem, suggest

SCENE_KEYS = tuple(key for key in Scene.model_fields if key not in ("robot", "robots"))
SHARED_KEYS = ("physics", "physics_config", "max_episode_steps", "env", "ground")
COMPONENT_KEYS = {
    "environment": ("environment_id", "simulation", *SHARED_KEYS, *RUN_TIME_KEYS),
    "embodiment": ("embodiment_id", "simulation", "sensor"),
}
ROBOT_OVERRIDES = ("uid", "init_pos", "init_rot", "init_qpos")
HOMES = {
    **dict.fromkeys(
        ("id", "physics_version", "rl_task", "task_program", "demonstration", "robots"), "It belongs in the task file."
    ),
    **dict.fromkeys(SCENE_KEYS, "It belongs in the task file, or under `simulation` in an environment component."),
    "robot": "It belongs in the task file, or is the `simulation` of an embodiment component.",
    "physics": "It belongs in the task file, or at the top of an environment component.",
}
MERGED_BY_KEY = {("env",), *(("env", section) for section in (*TERM_SECTIONS, "extensions"))}


class ComponentMerger:
    """Moves the keys of each component into the task file. ``problems`` and ``files`` say what it met."""

    def __init__(self, root: Table) -> None:
        self.root = root
        self.problems: list[Problem] = []
        self.files = [root.place.file]

    def merge(self) -> None:
        """Raises if a component cannot be read, since every later finding would follow from that."""
        unreadable: list[Problem] = []
        for kind in COMPONENT_KEYS:
            if kind in self.root:
                try:
                    self._merge_component(kind)
                except DeclarationError as error:
                    unreadable += error.problems
        if unreadable:
            raise DeclarationError(unreadable + self.problems)

    def _merge_component(self, kind: str) -> None:
        place, reference = self.root.places[kind], self.root.pop(kind)
        if not isinstance(reference, Table) or not isinstance(reference.get("component"), str):
            raise DeclarationError([place.problem(kind, f"expected `{kind}: {{component: PATH}}`.")])
        self._keep_only(reference, ("component", "overrides") if kind == "embodiment" else ("component",), f"{kind}.")
        place = reference.places["component"]
        path = place.folder / reference["component"]
        if not is_file(path):
            raise DeclarationError([place.problem(f"{kind}.component", no_such_file(path))])
        component = read_document(path.resolve())
        self.files.append(component.place.file)
        if inner := next((key for key in COMPONENT_KEYS if key in component), None):
            message = f"{place.file} uses this file as a component, and a component cannot name another or be circular."
            raise DeclarationError([component.places[inner].problem(inner, message)])
        if other := next((key for key in COMPONENT_KEYS if key != kind and f"{key}_id" in component), None):
            message = f"{path} is an {other} component. Name it under `{other}`."
            raise DeclarationError([place.problem(f"{kind}.component", message)])
        self._keep_only(component, COMPONENT_KEYS[kind], "")
        if isinstance(component.pop(label := f"{kind}_id", None), Table | Items):
            message = "expected a name. What is indented below this key would be lost."
            self.problems.append(component.places[label].problem(label, message))
        simulation = self._take_table(component, "simulation")
        if kind == "environment":
            self._keep_only(simulation, SCENE_KEYS, "simulation.")
            self._adopt(component, simulation, ())
        else:
            overrides = self._take_table(reference, "overrides")
            self._keep_only(overrides, ROBOT_OVERRIDES, "embodiment.overrides.")
            for key, value in overrides.items():
                simulation.put(key, value, overrides.places[key])
            component.put("robot", simulation, simulation.place)
        self._adopt(self.root, component, ())

    def _take_table(self, parent: Table, key: str) -> Table:
        value = parent.pop(key, None)
        if isinstance(value, Table):
            return value
        if value is not None:
            self.problems.append(parent.places[key].problem(key, "expected a mapping of `key: value`."))
        return Table(parent.place)

    def _keep_only(self, table: Table, keys: Iterable[str], prefix: str) -> None:
        for key in [key for key in table if key not in keys]:
            reason = HOMES.get(key) or suggest(key, keys)
            self.problems.append(table.places[key].problem(f"{prefix}{key}", f"unknown key here. {reason}"))
            del table[key]

    def _adopt(self, owner: Table, component: Table, path: tuple[str, ...]) -> None:
        """Put the component's keys in front of the owner's."""
        own = dict(owner)
        owner.clear()
        for key, value in component.items():
            owner[key] = value
            if key not in own or (own[key] is None and (*path, key) in MERGED_BY_KEY):
                own.pop(key, None)
                owner.places[key] = component.places[key]
            elif (*path, key) in MERGED_BY_KEY and isinstance(own[key], Table) and isinstance(value, Table | None):
                self._adopt(own[key], value or Table(component.place), (*path, key))
            elif path or key not in RUN_TIME_KEYS:
                other = component.places[key]
                message = f"{other.file}:{other.line} sets this key too. A key has one owner: remove it from one file."
                self.problems.append(owner.places[key].problem(".".join((*path, str(key))), message))
        owner.update(own)
