"""Create ML, as labelImg and Roboflow write it: JSON lists, with boxes by their centre."""

from pathlib import Path
from typing import Any

from dpm.datasets.annotations import AnnotatedImage, Annotation, Dataset
from dpm.datasets.reading import ImageFinder, annotate, files_in, find_split, starts_like
from dpm.datasets.shapes import around
from dpm.errors import InputError
from dpm.io.documents import read_json, reading
from dpm.io.fields import four_numbers


def recognizes(path: Path) -> bool:
    """Whether this is or holds a JSON list of images with their annotations."""
    return bool(_files(path))


def read(path: Path, split: str | None) -> Dataset:
    """Read one file, or all of a folder's."""
    if split is not None:
        find_split(path, split, ())
    files = _files(path)
    find = ImageFinder([files[0].parent, files[0].parent / "images"])
    images: dict[Path, AnnotatedImage] = {}
    for file in files:
        entries = read_json(file)
        with reading(file):
            for entry in entries:
                if (image := find(entry["image"])) in images:
                    raise InputError(f"{image} is annotated twice")
                images[image] = annotate(image, image.stem, map(_object, entry["annotations"]))
    return Dataset(images.values(), files=files)


def _files(path: Path) -> list[Path]:
    files = [path] if path.is_file() else files_in(path, ".json")
    start = rb'\A[^\[{]*\[\s*\{\s*"image"\s*:[^{]*"annotations"\s*:\s*\['
    return [file for file in files if starts_like(file, start)]


def _object(entry: dict[str, Any]) -> Annotation:
    fields = (entry["coordinates"][key] for key in ("x", "y", "width", "height"))
    x, y, width, height = four_numbers(fields)
    return Annotation(entry["label"], around(x, y, width / 2, height / 2))
