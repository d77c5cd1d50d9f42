"""Gathers a task's files for a copy that stands alone."""

import os
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML

from rltask.assets.packing import pack
from rltask.declaration.paths import ASSETS, AssetBundle, names_an_asset
from rltask.declaration.shape_sets import mesh_files


def round_trip_yaml() -> YAML:
    yaml = YAML()
    yaml.width, yaml.preserve_quotes = 4096, True
    yaml.indent(mapping=2, sequence=4, offset=2)
    return yaml


class Copier:
    """Gathers a file with its comments, its components, and the models and meshes that it names."""

    def __init__(self) -> None:
        self.documents: dict[Path, Any] = {}
        self.assets = AssetBundle()
        self._anchored: set[int] = set()

    def copy(self, source: Path, target: Path) -> Any:
        document = self.documents[target] = round_trip_yaml().load(source)
        self._relink(document, source.parent, target.parent)
        return document

    def _relink(self, node: Any, old: Path, new: Path) -> None:
        # An alias is the same object again, and its paths must be rewritten once.
        if not isinstance(node, dict | list) or id(node) in self._anchored:
            return
        self._anchored.add(id(node))
        for merged in getattr(node, "merge", ()):
            self._relink(merged, old, new)
        for key, value in list(getattr(node, "non_merged_items", lambda: enumerate(node))()):
            if not (names_an_asset(key, value) or (key == "component" and isinstance(value, str))):
                self._relink(value, old, new)
                continue
            file = (old / value).resolve()
            if key == "component":
                self.copy(file, target := self._unused(Path("components", file.name)))
            elif file.is_dir():
                target = self._copy_folder(file)
            else:
                target = Path(self.assets.add(file))
            node[key] = os.path.relpath(target, new)

    def _copy_folder(self, folder: Path) -> Path:
        """Its meshes keep their places in it, since those give the shapes their names."""
        packed = {mesh: pack(mesh) for mesh in mesh_files(folder)}
        target = Path(ASSETS, folder.name)
        if any(Path(name).is_relative_to(target) for name in self.assets.files):
            target = target.with_name(f"{folder.name}_{len(self.assets.files)}")
        for mesh, own in packed.items():
            home = target / mesh.relative_to(folder).parent
            self.assets.files |= {str(home / Path(name).name): content for name, content in own.files.items()}
        return target

    def _unused(self, path: Path) -> Path:
        return self._unused(path.with_stem(f"{path.stem}_2")) if path in self.documents else path
