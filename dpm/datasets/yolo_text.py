"""The lines of YOLO's label files and class lists, which its datasets and results share."""

from collections.abc import Sequence
from operator import truediv
from pathlib import Path

from dpm.datasets.reading import MAX_SHARE, child, files_in, starts_like
from dpm.datasets.shapes import around, bounds
from dpm.errors import InputError
from dpm.io.documents import read_json, read_text, reading
from dpm.io.fields import four_numbers, whole_number

CLASS_LIST = "classes.txt"


def from_yolo(values: Sequence[object]) -> Sequence[float]:
    """Convert a centre and a size to corners, still as shares of the image."""
    x, y, width, height = shares = four_numbers(values)
    if max(shares) > MAX_SHARE:
        raise InputError("YOLO coordinates are shares of the image's size, from 0 to 1")
    return around(x, y, width / 2, height / 2)


def to_yolo(index: int, xyxy: Sequence[float], size: tuple[int, int]) -> str:
    """A line of a label file, without its end."""
    x1, y1, x2, y2 = map(truediv, xyxy, size * 2)
    return f"{index} {(x1 + x2) / 2:.7f} {(y1 + y2) / 2:.7f} {x2 - x1:.7f} {y2 - y1:.7f}"


def find_class_list(*folders: Path | None) -> Path | None:
    """The first `classes.txt`, `.names` or `.labels` file of the folders."""
    each = (
        [child(f, CLASS_LIST), *files_in(f, ".names", ".labels")] for f in filter(None, folders)
    )
    return next((file for files in each for file in files if file), None)


def read_class_list(file: Path | None) -> dict[int, str]:
    """The names in a file that has one on each line, by index."""
    names = [line.strip() for line in read_text(file).rstrip().splitlines()] if file else []
    if "" in names:  # some tools count it, and others do not
        raise InputError(
            f"{file}, line {names.index('') + 1}: a blank line leaves the later classes' "
            "numbers in doubt; remove it, or give its class a name"
        )
    return (file and _noted_numbers(file.with_name("notes.json"), names)) or dict(enumerate(names))


def _noted_numbers(notes: Path, names: list[str]) -> dict[int, str] | None:
    """Label Studio's users can number the classes, and then only its notes have the numbers."""
    if not starts_like(notes, rb'"categories"'):
        return None
    content = read_json(notes)
    with reading(notes):
        noted = {whole_number(each["id"]): each["name"].strip() for each in content["categories"]}
    return noted if list(noted.values()) == names else None


def label_of(index: str, names: dict[int, str]) -> str:
    """The name of a class index, or the index itself if there are no names."""
    number = whole_number(index)
    if number < 0 or (names and number not in names):
        raise InputError(f"class {number} is not among the {len(names)} named classes")
    return names.get(number, str(number))


def annotated_box(values: list[str], has_points: bool) -> Sequence[float]:
    """The box of a line, which may go on with a confidence or key points, or be a polygon."""
    if len(values) in (4, 5) or (len(values) > 4 and (has_points or _are_points(values[4:]))):
        return from_yolo(values[:4])
    if len(values) < 6 or len(values) % 2:
        raise InputError("expected a class index, then centre x, centre y, width and height")
    x1, y1, x2, y2 = bounds(values)
    return from_yolo([(x1 + x2) / 2, (y1 + y2) / 2, x2 - x1, y2 - y1])


def _are_points(values: list[str]) -> bool:
    """Label Studio declares no key points. Each is `x y 2`, or `0.0 0.0 0` if it is absent."""
    points = [values[at : at + 3] for at in range(0, len(values), 3)]
    return all(point[2:] == ["2"] or point == ["0.0", "0.0", "0"] for point in points)
