"""Create ML, as Apple, labelImg and Roboflow write it: JSON lists, with boxes by their centre."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from dpm.datasets import Annotation
from dpm.formats.objects import around
from dpm.formats.tools import Entry, Tool
from dpm.io.documents import read_json
from dpm.io.fields import four_numbers


def _entries(file: Path) -> Iterator[Entry]:
    for image in read_json(file):
        name = image.get("imagefilename") or image.get("imageFilename") or image["image"]
        boxes = image["annotation" if "annotation" in image else "annotations"]
        yield Entry(name, list(map(_object, boxes)))


def _object(box: dict[str, Any]) -> Annotation:
    fields = (box["coordinates"][key] for key in ("x", "y", "width", "height"))
    x, y, width, height = four_numbers(fields)
    return Annotation(box["label"], around(x, y, width / 2, height / 2))


_START = rb'(?s)\A[^\[{]*\[\s*\{[^{]*"annotations?"\s*:\s*\[\s*(\]|\{[^{]*"coordinates")'
CREATE_ML = Tool((".json",), _START, _entries)
