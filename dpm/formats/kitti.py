"""KITTI: one text file an image, with a line of fifteen fields an object. Results add a score."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from dpm.datasets import ANY_LABEL, Annotation, Dataset, IgnoreRules
from dpm.errors import InputError
from dpm.formats.finding import child, files_in, images_by_stem, starts_like, warn_of_unannotated
from dpm.formats.objects import annotate
from dpm.formats.records import ResultRow
from dpm.formats.splits import files_of_split, split_lists
from dpm.io.documents import parse_lines
from dpm.io.fields import corners, finite_number

_FIELDS = 15
_LABELS = {"Car", "Van", "Truck", "Pedestrian", "Person_sitting", "Cyclist", "Tram", "Misc", "*"}

# Those of the benchmark's "hard" level.
_RULES = IgnoreRules(25, {"car": ["van"], "pedestrian": ["person_sitting"]})


def recognizes(root: Path) -> bool:
    """Whether there is a `label_2` folder, or a `labels` folder whose lines start with a word."""
    base = _base(root)
    files = files_in(child(base, "labels"), ".txt")[:20]
    return child(base, "label_2") is not None or any(map(is_kitti_file, files))


def is_kitti_file(file: Path) -> bool:
    """Whether a text file has a line of a label and fourteen numbers."""
    return starts_like(file, rb"(?m)^[A-Za-z]\S*([ \t]+[-+.\deE]+){14}")


def read_dataset(root: Path, split: str | None) -> Dataset:
    """Read the frames that `ImageSets/<split>.txt` lists, or all that are annotated."""
    base = _base(root)
    files = {file.stem: file for file in files_in(child(base, "label_2", "labels"), ".txt")}
    folder = child(base, "image_2", "images") or base / "image_2"
    names = images_by_stem(folder)
    if split in (None, "training"):
        warn_of_unannotated(folder / f"{id}.png" for id in files)
    else:
        files = files_of_split(root, split, files)
    rows = {id: list(parse_lines(_row, file)) for id, file in files.items()}
    # Labelling tools borrow the format, for other classes and without sizes in metres.
    every = [row for each in rows.values() for row in each]
    is_kitti = any(has_3d for _, has_3d in every) or {o.label for o, _ in every} <= _LABELS
    images = []
    for id, each in rows.items():
        objects = (one if is_kitti else one._replace(difficult=False) for one, _ in each)
        image = annotate(folder / names.get(id, [f"{id}.png"])[0], id, objects)
        images.append(replace(image, rules=_RULES if is_kitti else None))
    return Dataset(images, files=[*files.values(), *split_lists(root)])


def _base(root: Path) -> Path:
    return child(root, "training") or root


def _row(line: str) -> tuple[Annotation, bool]:
    """An object, and whether it has a size in metres."""
    label, *values = line.split()
    while values and values[0].isalpha():  # CVAT leaves the spaces in a label
        label += f" {values.pop(0)}"
    if len(values) + 1 not in (_FIELDS, _FIELDS + 1):  # results add a score
        raise InputError(f"a KITTI line has {_FIELDS} fields, not {len(values) + 1}")
    box = corners(values[3:7])
    if label.lower() == "dontcare":
        return Annotation(ANY_LABEL, box, crowd=True), False
    truncation, occlusion = map(finite_number, values[:2])
    beyond_hard = box[3] - box[1] <= _RULES.min_height or occlusion > 2 or truncation > 0.5
    each = Annotation(label, box, difficult=beyond_hard, truncated=truncation > 0)
    return each, finite_number(values[7]) > 0


def read_results(path: Path) -> Iterator[ResultRow]:
    """Read one image's file."""

    def parse(line: str) -> ResultRow:
        label, *values = line.rsplit(maxsplit=15)
        if len(values) != 15:
            raise InputError("expected KITTI's fifteen fields and a score")
        return ("name", path.stem), label, finite_number(values[-1]), corners(values[3:7])

    return parse_lines(parse, path)
