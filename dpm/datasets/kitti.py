"""KITTI: one text file an image, with a line of fifteen fields for each object."""

from pathlib import Path

from dpm.datasets.annotations import ANY_LABEL, Annotation, Dataset
from dpm.datasets.reading import (
    annotate,
    child,
    files_in,
    files_of_split,
    images_by_stem,
    split_lists,
    starts_like,
)
from dpm.errors import InputError
from dpm.io.documents import parse_lines
from dpm.io.fields import corners, finite_number

_FIELDS = 15


def recognizes(root: Path) -> bool:
    """Whether there is a `label_2` folder, or a `labels` folder whose lines start with a word."""
    base = _base(root)
    files = files_in(child(base, "labels"), ".txt")[:20]
    line = rb"(?m)^[A-Za-z]\S*([ \t]+[-+.\deE]+){14}"
    return child(base, "label_2") is not None or any(starts_like(file, line) for file in files)


def read(root: Path, split: str | None) -> Dataset:
    """Read the frames that `ImageSets/<split>.txt` lists, or all that are annotated."""
    base = _base(root)
    files = {file.stem: file for file in files_in(child(base, "label_2", "labels"), ".txt")}
    files = files_of_split(root, None if split == "training" else split, files)
    folder = child(base, "image_2", "images") or base / "image_2"
    names = images_by_stem(folder)
    images = []
    for id, file in files.items():
        path = folder / names.get(id, [f"{id}.png"])[0]
        images.append(annotate(path, id, list(parse_lines(_object, file))))
    return Dataset(images, files=[*files.values(), *split_lists(root)])


def _base(root: Path) -> Path:
    return child(root, "training") or root


def _object(line: str) -> Annotation:
    label, *values = line.split()
    if len(values) + 1 not in (_FIELDS, _FIELDS + 1):  # results add a score
        raise InputError(f"a KITTI line has {_FIELDS} fields, not {len(values) + 1}")
    box = corners(values[3:7])
    if label.lower() == "dontcare":
        return Annotation(ANY_LABEL, box, crowd=True)
    truncation, occlusion = map(finite_number, values[:2])
    beyond_hard = box[3] - box[1] < 25 or occlusion > 2 or truncation > 0.5
    return Annotation(label, box, difficult=beyond_hard, truncated=truncation > 0)
