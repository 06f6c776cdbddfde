"""A CSV file of boxes, as TensorFlow, Roboflow, DeepForest and makesense.ai write it."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from dpm.datasets.annotations import Annotation
from dpm.datasets.box_table import from_cell, read_table
from dpm.datasets.reading import as_flag
from dpm.datasets.tools import Entry, Tool
from dpm.errors import InputError


def _entries(file: Path) -> Iterator[Entry]:
    """Each file is a split. A row without a box lists an image without objects."""
    table = read_table(file)
    if "confidence" in table.columns:
        raise InputError("holds confidences, as results do; to use it as truth, delete that column")
    texts_of = table.texts("file_name", "image_id", "label", "category_id", "difficult", "crowd")
    box_of, size_of = table.numbers(*table.box_roles), table.numbers("image_width", "image_height")
    has_labels = not table.columns.keys().isdisjoint(("label", "category_id"))
    objects: dict[tuple[str, ...], list[Annotation]] = defaultdict(list)

    def add(cells: list[str]) -> None:
        name, id, label, category, difficult, crowd = texts_of(cells)
        if not (name or id):
            raise InputError("the row names no image")
        own = objects[from_cell(name or id), *filter(None, size_of(cells))]
        if any(box := box_of(cells)):
            if has_labels and not (label or category):
                raise InputError("the row has a box, but no label")
            label = from_cell(label or category) or "object"
            own.append(Annotation(label, table.to_box(box), as_flag(difficult), as_flag(crowd)))

    for _ in table.each(add):
        pass
    for (name, *size), own in objects.items():
        yield Entry(name, own, size, file.stem)


# A header with a box, and without the confidence of a results file that lies among the photos.
_START = (
    rb"(?im)^(?!.*\b(score|conf|confidence)\b)"
    rb"((?=.*\bx[ _-]?(1|min)\b).*\by[ _-]?(2|max)\b|(?=.*(\b|_)x\b).*(\b|_)(h|height)\b)"
)
BOX_CSV = Tool((".csv", ".tsv"), _START, _entries)
