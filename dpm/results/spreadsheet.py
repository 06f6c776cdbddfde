"""Results as CSV, with one row for each detection."""

import csv
import io
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cache, lru_cache
from itertools import chain, islice
from operator import itemgetter
from pathlib import Path

from dpm.datasets import Dataset
from dpm.errors import InputError
from dpm.io.documents import parse_each, plain_numbers, read_text, reading
from dpm.io.fields import corners, finite_number, from_xywh, whole_number
from dpm.io.files import atomic_write
from dpm.results.records import ClassNumber, Entry, ImageKey, ImageResult, image_key

_CORNERS = ("x1", "y1", "x2", "y2")
_CORNER_AND_SIZE = ("x", "y", "width", "height")
_HEADER = ("file_name", "image_id", "label", "category_id", "confidence", *_CORNERS)
_SPELLINGS = {
    **{column.replace("_", ""): column for column in (*_HEADER, *_CORNER_AND_SIZE, "frame")},
    **dict(zip(("xmin", "ymin", "xmax", "ymax"), _CORNERS, strict=True)),
    **dict.fromkeys(("file", "image", "imagename", "imagepath", "path"), "file_name"),
    **dict.fromkeys(("class", "classname", "category", "name"), "label"),
    **dict.fromkeys(("score", "conf"), "confidence"),
    **{"classid": "label", "w": "width", "h": "height"},
}
# A spreadsheet takes a cell that starts so for a formula, unless an apostrophe comes first.
# That also keeps white space at the start.
_FORMULA = re.compile(r"'*[=+\-@\s]")


def write(results: Iterable[ImageResult], path: Path, label_ids: Mapping[str, int]) -> None:
    """Write comma-separated UTF-8 with a header."""
    with atomic_write(path) as file:
        text = io.TextIOWrapper(file, "utf-8", "backslashreplace", newline="")
        writer = csv.writer(text)
        first = list(islice(results := iter(results), 1))
        has_frames = any(result.frame for result in first)
        writer.writerow((*_HEADER, *(("frame", "time") if has_frames else ())))
        for result in chain(first, results):
            if result.frame and not has_frames:
                raise InputError(f"{path}: give the frames of videos before any photos")
            moment = (result.frame, result.time) if has_frames else ()
            image = _as_text(result.name), _as_text(str(result.id))
            for label, confidence, box in result.rows():
                numbers = label_ids[label], confidence, *(round(value, 4) for value in box)
                writer.writerow((*image, _as_text(label), *numbers, *moment))
        text.detach()


def read(path: Path, dataset: Dataset) -> Iterator[Entry]:
    """Read the rows under the header, which also shows whether commas, semicolons or tabs part."""
    lines = io.StringIO(read_text(path), newline="").readlines()
    start, delimiter, header = _find_header(path, lines)
    roles = _columns(header)
    reader = csv.reader(lines[start + 1 :], delimiter=delimiter, skipinitialspace=True)

    def is_data(cells: list[str]) -> bool:
        is_blank = not any(cells[1:]) and (not any(cells) or cells[0].startswith("#"))
        # Files that were joined repeat the header. Most rows differ from it in their first cell.
        return not is_blank and not (_column(cells[0]) == roles[0] and _columns(cells) == roles)

    with reading(path):
        data = filter(is_data, (list(map(str.strip, row)) for row in reader))
        rows = [(start + 1 + reader.line_num, row) for row in data]
        columns = {role: _choose(role, header, rows) for role in filter(None, roles)}
        yield from parse_each(_parser(columns, len(header), delimiter, dataset), rows, "line")


def _choose(role: str, header: list[str], rows: list[tuple[int, list[str]]]) -> int:
    """The column that has a role. Of several, their order never decides."""
    columns = [at for at, name in enumerate(header) if _column(name) == role]
    columns = [at for at in columns if _squeezed(header[at]) == _squeezed(role)] or columns
    if len(columns) > 1:
        cells = {at: tuple("".join(row[at : at + 1]) for _, row in rows) for at in columns}
        if role == "label":  # a class's name says more than its number
            columns = [at for at in columns if not "".join(cells[at]).isdecimal()] or columns
        if len({cells[at] for at in columns}) > 1:
            names = " and ".join(sorted(header[at] for at in columns))
            raise InputError(f"{names} could each be the {role}; call the right one, alone, {role}")
    return columns[0]


def _as_text(cell: str) -> str:
    return f"'{cell}" if _FORMULA.match(cell) else cell


def _from_text(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell[1:]) else cell


def _squeezed(name: str) -> str:
    return re.sub(r"[\W_]", "", name.lower())


@lru_cache
def _column(cell: str) -> str:
    return _SPELLINGS.get(_squeezed(cell), "")


def _columns(cells: list[str]) -> list[str]:
    return list(map(_column, cells))


def _find_header(path: Path, lines: list[str]) -> tuple[int, str, list[str]]:
    for number, line in enumerate(lines[:100]):
        for delimiter in ",;\t|":
            with reading(path):
                header = next(csv.reader([line], delimiter=delimiter))
            names = set(_columns(header))
            has_box = names >= set(_CORNERS) or names >= set(_CORNER_AND_SIZE)
            if has_box and "confidence" in names and names & {"file_name", "image_id", "frame"}:
                return number, delimiter, header
    raise InputError(
        f"{path}: no header with the columns file_name (or image_id), confidence, x1, y1, x2, y2"
    )


def _parser(
    columns: dict[str, int], width: int, delimiter: str, dataset: Dataset
) -> Callable[[list[str]], Entry]:
    """A function from a row's cells to its entry. `columns` has the place of each role."""

    def cells_of(*roles: str) -> Callable[[list[str]], tuple[str, ...]]:
        return itemgetter(*(columns.get(role, width) for role in roles))  # a blank one past the end

    has_corners = columns.keys() >= set(_CORNERS)
    numbers_of = cells_of("confidence", *(_CORNERS if has_corners else _CORNER_AND_SIZE))
    image_of, class_of = (
        cells_of("file_name", "frame", "image_id"),
        cells_of("label", "category_id"),
    )
    to_box = corners if has_corners else from_xywh

    @cache
    def image(name: str, frame: str, id: str) -> ImageKey:
        if not (name or id or frame):
            raise InputError("the row names no image")
        return image_key(_from_text(name), frame, {"image_id": _from_text(id)})

    @cache
    def label(text: str, category: str) -> str | ClassNumber:
        if text.isdecimal() and text not in dataset.label_ids:
            return "index", whole_number(text)
        return ("category", whole_number(category)) if category and not text else _from_text(text)

    def parse(cells: list[str]) -> Entry:
        if any(cells[width:]):
            raise InputError(f"more cells than the {width} of the header")
        cells += [""] * (width + 1 - len(cells))
        numbers = plain_numbers(numbers_of(cells), delimiter)
        confidence, box = finite_number(numbers[0]), to_box(numbers[1:])
        return image(*image_of(cells)), label(*class_of(cells)), confidence, box

    return parse
