"""MOTChallenge's text: one file a sequence, with lines `frame,-1,x,y,width,height,confidence`."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import groupby
from pathlib import Path, PurePosixPath

from dpm.datasets.coco import to_xywh
from dpm.datasets.mot import DETECTIONS, Row, parse_rows
from dpm.datasets.reading import starts_like
from dpm.errors import InputError
from dpm.io.files import atomic_write
from dpm.io.naming import as_number
from dpm.io.video import is_video_name
from dpm.results.records import ClassNumber, Entry, ImageResult, frame_key


def files(path: Path, labels: Iterable[str], names: Iterable[str]) -> list[Path]:
    """`path` itself if it ends in `.txt`, or else a file inside it for each sequence."""
    if len(set(labels)) > 1:
        raise InputError(f"{path}: MOT text holds one label; write JSON or CSV for several")
    paths = [_file(path, sequence) for sequence in dict.fromkeys(map(_sequence, names))]
    if len(set(paths)) < len(paths):
        raise InputError(f"{path}: a MOT file holds one sequence; give a folder for several")
    for file in paths:
        if starts_like(file, rb"\S") and not starts_like(file, DETECTIONS):
            raise InputError(f"{file}: holds annotations or other text; will not replace it")
    return paths


def write(results: Iterable[ImageResult], path: Path, label_ids: Mapping[str, int]) -> None:
    """Write each sequence's lines. Its frames must come together."""
    files(path, label_ids, ())
    written: list[str] = []
    for sequence, frames in groupby(results, lambda result: _sequence(result.name)):
        if _file(path, sequence) in (_file(path, each) for each in written):
            raise InputError(f"{path}: a MOT file holds one sequence, whose frames come together")
        written.append(sequence)
        with atomic_write(_file(path, sequence)) as file:
            for result in frames:
                number = result.frame or as_number(PurePosixPath(result.name).stem)
                for _, confidence, box in result.rows():
                    x, y, width, height = to_xywh(box)
                    line = f"{number},-1,{x + 1:.10g},{y + 1:.10g},{width},{height},{confidence}"
                    file.write(f"{line},-1,-1,-1\n".encode())


def read(path: Path) -> Iterator[Entry]:
    """Read a detector's or a tracker's file, whose name or folder is that of its sequence."""
    sequence = path.absolute().parents[1].name if path.parent.name == "det" else path.stem

    def parse(row: Row) -> Entry:
        if row.confidence is None:
            raise InputError("expected a confidence after the box")
        label: str | ClassNumber = ("category", row.class_number) if row.class_number >= 0 else ""
        return frame_key(sequence, row.frame), label, row.confidence, row.xyxy

    return parse_rows(parse, path)


def _sequence(name: str) -> str:
    """A video's name, or the folder of a frame that is a file."""
    path = PurePosixPath(name)
    if is_video_name(name):
        return str(path.with_suffix(""))
    if not as_number(path.stem):
        raise InputError(f"{name}: for MOT text, frames are named by their number, from 1")
    home = path.parent.parent if path.parent.name == "img1" else path.parent
    return str(home.parent if is_video_name(home.name) and home.parent.name else home)


def _file(path: Path, sequence: str) -> Path:
    name = "frames" if sequence == "." else sequence
    return path if path.suffix.lower() == ".txt" else path / f"{name}.txt"
