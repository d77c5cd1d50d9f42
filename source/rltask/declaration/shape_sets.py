"""An object that has another shape in each environment, and which of its shapes are kept for evaluation."""

import hashlib
import itertools
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import numpy as np
from pydantic import AfterValidator, Field

from rltask.assets.meshes import MESH_SUFFIXES
from rltask.declaration.fields import Number, Patterns, either
from rltask.declaration.patterns import match_names
from rltask.declaration.shapes import MAX_SHAPES, Shape, is_range

DEFAULT_COUNT = 16
ShapeGroup = Literal["training", "held_out", "all"]


def mesh_files(folder: Path) -> list[Path]:
    """Those in its subfolders too, without hidden ones."""
    visible = (file for file in folder.rglob("*") if not re.search(r"(^|/)\.", file.relative_to(folder).as_posix()))
    meshes = (file for file in visible if file.suffix.lower() in MESH_SUFFIXES and file.is_file())
    if not (found := sorted(itertools.islice(meshes, MAX_SHAPES + 1))):
        raise ValueError(f"the folder '{folder}' holds no mesh ({', '.join(MESH_SUFFIXES)}).")
    if len(found) > MAX_SHAPES:
        raise ValueError(f"the folder '{folder}' holds more than the limit of {MAX_SHAPES} meshes.")
    return found


def _ranges(shape: Shape) -> dict[str, Any]:
    given = dict(shape)
    lists = [key for key in ("radius", "height") if isinstance(given[key], list)]
    return {key: np.array(given[key]) for key in (*lists, *(key for key in ("size", "scale") if is_range(given[key])))}


def _is_folder(shape: Shape) -> bool:
    return shape.fpath is not None and Path(shape.fpath).is_dir()


def _members(shape: Shape) -> Iterator[Shape]:
    """Sizes go in even steps from one end of their range to the other, all together."""
    ranges, path, sources = _ranges(shape), Path(shape.fpath or shape.shape_type.lower()), {}
    if shape.count and not ranges:
        raise ValueError("`count` says how many sizes a range gives. Write a range, or remove it.")
    for file in mesh_files(path) if _is_folder(shape) else [path]:
        own = file.relative_to(path).with_suffix("").as_posix() if file != path else ""
        label = re.sub(r"[./\\:\x00-\x1f]|^_+", "_", "_".join(filter(None, (shape.name, own))) or path.stem)
        sources[str(file) if shape.fpath else None] = label[-90:]
    count = shape.count or (DEFAULT_COUNT if ranges and not _is_folder(shape) else 1)
    shares = iter(np.linspace(0, 1, count * len(sources)))
    for (file, name), number in itertools.product(sources.items(), range(count)):
        share = next(shares)
        sizes = {key: (low + share * (high - low)).round(12).tolist() for key, (low, high) in ranges.items()}
        name = f"{name}_{number}" if count > 1 else name
        yield shape.model_copy(update={"fpath": file, "name": name, "count": None, **sizes})


def _expand(given: Shape | list[Shape]) -> Shape | list[Shape]:
    if isinstance(given, Shape) and not (_ranges(given) or _is_folder(given) or given.count):
        if given.name is not None:
            raise ValueError("`name` tells the shapes of a list apart. Remove it.")
        return given
    members = itertools.chain.from_iterable(map(_members, given if isinstance(given, list) else [given]))
    if len(shapes := list(itertools.islice(members, MAX_SHAPES + 1))) > MAX_SHAPES:
        raise ValueError(f"this gives more than the limit of {MAX_SHAPES} shapes.")
    uses, taken = Counter(shape.name for shape in shapes), {shape.name for shape in shapes}
    for index, shape in enumerate(shapes):
        if uses[shape.name] > 1:
            name = next(name for number in itertools.count() if (name := f"{shape.name}_{number}") not in taken)
            shapes[index] = shape.model_copy(update={"name": name})
            taken.add(name)
    return shapes


def held_out_names(chosen: float | list[str], shapes: Shape | list[Shape]) -> list[str]:
    """A share goes by a hash of the names, so it is the same on every machine and for every seed."""
    if isinstance(shapes, Shape):
        raise ValueError("this object has one shape. Give `shape` a list, a folder or a range of sizes.")
    names = [str(shape.name) for shape in shapes]
    if isinstance(chosen, list):
        exact = [re.escape(pattern) if pattern in names else pattern for pattern in chosen]
        held = match_names(exact, names, "shape")
    else:
        shuffled = sorted(names, key=lambda name: hashlib.sha256(name.encode()).digest())
        held = shuffled[: max(1, round(chosen * len(names)))]
    if len(held) == len(names):
        raise ValueError("this leaves no shape for training.")
    return [name for name in names if name in held]


if TYPE_CHECKING:
    Shapes = Shape | list[Shape]
    HeldOut = list[str]
else:
    Shapes = Annotated[either(Shape, Annotated[list[Shape], Field(min_length=1)], list), AfterValidator(_expand)]
    HeldOut = either(Annotated[Number, Field(gt=0, lt=1)], Patterns, list | str)
