"""YOLO results: one text file an image, each line a label's line followed by a confidence."""

from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from operator import mul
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
from dpm.io.fields import finite_number
from dpm.io.files import atomic_write
from dpm.parallel import parallel_map
from dpm.results.lookup import Lookup
from dpm.results.records import Entry, ImageResult

# Each file waits for the disk, and several can wait at once.
_WRITERS = 8


def files(folder: Path, labels: Iterable[str], stems: Iterable[str]) -> list[Path]:
    """The list of classes, then the file of each image. They may only replace earlier results."""
    classes, paths = folder / CLASS_LIST, [_file(folder, stem) for stem in stems]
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
        with atomic_write(_file(path, result.stem)) as file:
            for label, confidence, box in result.rows():
                file.write(f"{to_yolo(indices[label], box, result.size)} {confidence}\n".encode())

    for _ in parallel_map(write_image, results, workers=_WRITERS):
        pass


def read(folder: Path, paths: Iterable[Path], lookup: Lookup) -> Iterator[Entry]:
    """Read the files at `paths` in `folder`. Without a `classes.txt` the dataset names classes."""
    names = read_class_list(find_class_list(folder))

    def parse(image: int | None, size: tuple[int, int], line: str) -> Entry:
        index, *values = line.split()
        if len(values) != 5:
            raise InputError("expected a class, a centre, a size and a confidence")
        label = label_of(index, names) if names else lookup.label(index)
        box = tuple(map(mul, from_yolo(values[:4]), size * 2))
        return image, label, finite_number(values[4]), box

    for path in paths:
        image = lookup.by_name(path.relative_to(folder).with_suffix("").as_posix())
        size = (1, 1) if image is None else lookup.dataset[image].size
        yield from parse_lines(partial(parse, image, size), path)


def _file(folder: Path, stem: str) -> Path:
    if f"{stem}.txt" == CLASS_LIST:
        raise InputError(f"YOLO results need the name {CLASS_LIST}; rename the image called so")
    return folder / f"{stem}.txt"
