"""LabelMe, and X-AnyLabeling after it: a JSON file for each image, with shapes as points."""

import math
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from dpm.datasets import ANY_LABEL, Annotation
from dpm.formats.objects import around, as_flag, bounds
from dpm.formats.tools import Entry, Tool
from dpm.io.documents import read_json
from dpm.io.fields import four_numbers

_WITHOUT_AREA = ("point", "points", "line", "linestrip", "cuboid")


def _entries(file: Path) -> Iterator[Entry]:
    content = read_json(file)
    objects: dict[object, list[dict[str, Any]]] = {}
    unread = []
    for at, shape in enumerate(content["shapes"]):
        kind, group = shape.get("shape_type") or "polygon", shape.get("group_id")
        if kind in _WITHOUT_AREA:
            unread.append(kind)
        else:  # the polygons of a group are the visible pieces of one object
            is_piece = kind == "polygon" and group is not None
            objects.setdefault((shape["label"], group) if is_piece else at, []).append(shape)
    # Pairs of files are often renamed after annotation, which leaves imagePath stale.
    stated = content["imagePath"].replace("\\", "/")
    namesake = file.with_suffix(Path(stated).suffix)
    size = content.get("imageWidth"), content.get("imageHeight")
    name = namesake.name if namesake.is_file() else stated
    yield Entry(name, [*map(_object, objects.values()), *unread], size)


def _object(pieces: list[dict[str, Any]]) -> Annotation:
    shape, box = pieces[0], _box(pieces)
    if shape["label"] == "__ignore__":
        return Annotation(ANY_LABEL, box, crowd=True)
    difficult = shape.get("difficult") or (shape.get("flags") or {}).get("difficult")
    return Annotation(shape["label"], box, as_flag(difficult))


def _box(pieces: list[dict[str, Any]]) -> Sequence[float]:
    values = [value for piece in pieces for point in piece["points"] for value in point]
    if pieces[0].get("shape_type") != "circle":
        return bounds(values)
    x, y, *on_it = four_numbers(values)
    radius = math.dist((x, y), on_it)
    return around(x, y, radius, radius)


LABELME = Tool((".json",), rb'(?s)\A[^\[{]*\{.*"(shapes"\s*:\s*\[|imageData"\s*:)', _entries)
