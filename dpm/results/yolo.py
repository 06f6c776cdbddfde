"""YOLO results: one text file an image, each line a label's line followed by a confidence."""

from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from pathlib import Path

from dpm.datasets.reading import starts_like
from dpm.datasets.yolo_text import (
    CLASS_LIST,
    find_class_list,
    from_yolo,
    label_of,
    read_class_list,
    to_yolo,
)
from dpm.errors import InputError
from dpm.io.documents import parse_lines
from dpm.io.fields import finite_number, whole_number
from dpm.io.files import atomic_write
from dpm.parallel import parallel_map
from dpm.results.records import ClassNumber, Entry, ImageKey, ImageResult

# Each file waits for the disk, and several can wait at once.
_WRITERS = 8


def is_yolo_file(file: Path) -> bool:
    """Whether a text file starts with a class index and four shares of the image's size."""
    return starts_like(file, rb"\A\s*\d+([ \t]+0?\.\d+(e-\d+)?){4}\s")


def files(folder: Path, labels: Iterable[str], stems: Iterable[str]) -> list[Path]:
    """The list of classes, then the file of each image. They may only replace earlier results."""
    classes, paths = folder / CLASS_LIST, [folder / f"{stem}.txt" for stem in stems]
    for path in paths:
        # Annotations have five fields, or more but an odd number.
        if starts_like(path, rb"\S") and not starts_like(path, rb"\A\s*\d+( +[-+.\de]+){5}\s*?\n"):
            raise InputError(f"{path}: holds annotations or other text; will not replace it")
    if classes.is_file() and list(read_class_list(classes).values()) != list(labels):
        raise InputError(f"{classes}: lists other classes; choose another folder")
    return [classes, *paths]


def write(results: Iterable[ImageResult], path: Path, label_ids: Mapping[str, int]) -> None:
    """Write a file for every image, and `classes.txt`, whose lines the class indices count."""
    indices = {label: index for index, label in enumerate(label_ids)}
    with atomic_write(path / CLASS_LIST) as file:
        file.write("".join(f"{label}\n" for label in indices).encode())

    def write_image(result: ImageResult) -> None:
        with atomic_write(path / f"{result.stem}.txt") as file:
            for label, confidence, box in result.rows():
                file.write(f"{to_yolo(indices[label], box, result.size)} {confidence}\n".encode())

    for _ in parallel_map(write_image, results, workers=_WRITERS):
        pass


def read(folder: Path, paths: Iterable[Path]) -> Iterator[Entry]:
    """Read the files at `paths` in `folder`. The boxes stay shares of their image's size."""
    names = read_class_list(find_class_list(folder))

    def parse(image: ImageKey, line: str) -> Entry:
        index, *values = line.split()
        if len(values) == 6 and values[5].isdecimal():  # a track's id
            values.pop()
        elif len(values) == 5 and values[4].isdecimal() and int(values[4]) > 1:
            raise InputError(
                f"{values[4]} looks like a track's id, not a confidence (Ultralytics: "
                f"save_conf=True); if it is one, write it as {values[4]}.0"
            )
        if len(values) != 5:
            raise InputError(
                "expected a class, a centre, a size and a confidence (Ultralytics: save_conf=True)"
            )
        label: str | ClassNumber = (
            label_of(index, names) if names else ("index", whole_number(index))
        )
        return image, label, finite_number(values[4]), from_yolo(values[:4])

    for path in paths:
        stem = path.relative_to(folder).with_suffix("").as_posix()
        yield from parse_lines(partial(parse, ("name", stem)), path)
