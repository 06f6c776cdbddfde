"""The VOC devkit's results: one text file a class, with 1-based inclusive corners."""

import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack
from pathlib import Path

from dpm.datasets import Dataset
from dpm.datasets.voc import from_voc, to_voc
from dpm.errors import InputError
from dpm.io.documents import parse_each, read_text
from dpm.io.fields import finite_number
from dpm.io.files import atomic_write
from dpm.results.records import Entry, ImageResult

_DEVKIT_NAME = re.compile(r"(?:^|_)det_[^_]+_(.+)")
_BLANK_OR_COMMENT = re.compile(r"\s*(#(?!.*( [-+.\de]+){5}$).*)?")


def files(path: Path, labels: Iterable[str]) -> dict[str, Path]:
    """The file of each label: `path` itself if it ends in `.txt`, or else one inside it."""
    names = {label: _in_a_name(label) for label in labels}
    if len(set(names.values())) < len(names):
        raise InputError(f"{path}: two labels would have one VOC file; choose another format")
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
        stems: dict[str, str] = {}
        for result in results:
            id = " ".join(result.stem.splitlines())
            if stems.setdefault(id, result.stem) != result.stem:
                raise InputError(f"{path}: two images would be called {id!r}; write JSON or CSV")
            for label, confidence, box in result.rows():
                line = f"{id} {confidence} {' '.join(to_voc(box))}\n"
                opened[label].write(line.encode(errors="backslashreplace"))


def is_named(path: Path) -> bool:
    """Whether a file has the devkit's kind of name, `comp3_det_test_<label>.txt`."""
    return bool(_DEVKIT_NAME.search(path.stem))


def read(path: Path, dataset: Dataset, is_alone: bool = True) -> Iterator[Entry]:
    """Read one file, whose name gives the label. A file that is alone need not name it."""
    named = _DEVKIT_NAME.search(path.stem)
    name = named[1] if named else path.stem
    spelled = (label for label in dataset.labels if _in_a_name(label) == name)
    label = dataset.matching_label(name) or next(spelled, name if named or not is_alone else "")

    def parse(line: str) -> Entry:
        id, *values = line.rsplit(maxsplit=5)
        if len(values) != 5:
            raise InputError("expected an image id, a confidence and four corners")
        return ("either", id), label, finite_number(values[0]), from_voc(values[1:])

    # An image's name may start with a space, or like a comment.
    lines = enumerate(read_text(path).splitlines(), 1)
    rows = (row for row in lines if not _BLANK_OR_COMMENT.fullmatch(row[1]))
    return parse_each(parse, rows, f"{path}, line")


def _in_a_name(label: str) -> str:
    return re.sub(r"[^\w .-]", "_", label)
