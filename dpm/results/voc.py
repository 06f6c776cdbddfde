"""The VOC devkit's results: one text file a class, with 1-based inclusive corners."""

import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack
from pathlib import Path

from dpm.datasets.voc import from_voc, to_voc
from dpm.errors import InputError
from dpm.io.documents import parse_lines
from dpm.io.fields import finite_number
from dpm.io.files import atomic_write
from dpm.results.lookup import Lookup
from dpm.results.records import Entry, ImageResult


def files(path: Path, labels: Iterable[str]) -> dict[str, Path]:
    """The file of each label: `path` itself if it ends in `.txt`, or else one inside it."""
    names = {label: re.sub(r"[^\w .-]", "_", label) for label in labels}
    if path.suffix.lower() != ".txt":
        return {label: path / f"comp3_det_test_{name}.txt" for label, name in names.items()}
    if len(names) > 1:
        raise InputError(f"{path}: a VOC results file holds one label; give a folder for several")
    return dict.fromkeys(names, path)


def write(results: Iterable[ImageResult], path: Path, label_ids: Mapping[str, int]) -> None:
    """Write `id confidence x1 y1 x2 y2` lines."""
    with ExitStack() as stack:
        opened = {
            k: stack.enter_context(atomic_write(v)) for k, v in files(path, label_ids).items()
        }
        for result in results:
            id = " ".join(result.stem.splitlines())
            for label, confidence, box in result.rows():
                line = f"{id} {confidence} {' '.join(to_voc(box))}\n"
                opened[label].write(line.encode(errors="backslashreplace"))


def read(path: Path, lookup: Lookup) -> Iterator[Entry]:
    """Read one file. The end of its name gives the label, if it is one of the dataset's."""
    words = path.stem.split("_")
    endings = ("_".join(words[start:]) for start in range(len(words)))
    labels = filter(None, map(lookup.dataset.matching_label, endings))
    label = next(labels, words[-1] if "_det_" in path.stem else "")

    def parse(line: str) -> Entry:
        id, *values = line.rsplit(maxsplit=5)
        if len(values) != 5:
            raise InputError("expected an image id, a confidence and four corners")
        return lookup.by_id(id), label, finite_number(values[0]), from_voc(values[1:])

    return parse_lines(parse, path)
