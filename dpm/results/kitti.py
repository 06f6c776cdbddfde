"""KITTI's results: one text file an image, each line a label's line followed by a score."""

from collections.abc import Iterator
from pathlib import Path

from dpm.errors import InputError
from dpm.io.documents import parse_lines
from dpm.io.fields import corners, finite_number
from dpm.results.records import Entry


def read(path: Path) -> Iterator[Entry]:
    """Read one image's file."""

    def parse(line: str) -> Entry:
        label, *values = line.rsplit(maxsplit=15)
        if len(values) != 15:
            raise InputError("expected KITTI's fifteen fields and a score")
        return ("name", path.stem), label, finite_number(values[-1]), corners(values[3:7])

    return parse_lines(parse, path)
