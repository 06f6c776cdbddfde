"""Results as CSV, with one row for each detection."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from pathlib import Path

from dpm.errors import InputError
from dpm.io.documents import parse_each, read_text, reading
from dpm.io.fields import corners, finite_number, from_xywh
from dpm.io.files import atomic_write
from dpm.results.lookup import Lookup
from dpm.results.records import Entry, ImageResult

_CORNERS = ("x1", "y1", "x2", "y2")
_CORNER_AND_SIZE = ("x", "y", "width", "height")
_HEADER = ("file_name", "image_id", "label", "category_id", "confidence", *_CORNERS)
_SPELLINGS = {
    **{column.replace("_", ""): column for column in (*_HEADER, *_CORNER_AND_SIZE)},
    **dict(zip(("xmin", "ymin", "xmax", "ymax"), _CORNERS, strict=True)),
    **dict.fromkeys(("file", "image", "imagename", "imagepath", "path"), "file_name"),
    **dict.fromkeys(("class", "classname", "category", "name"), "label"),
    **dict.fromkeys(("score", "conf"), "confidence"),
    **{"classid": "category_id", "w": "width", "h": "height"},
}
# A spreadsheet takes a cell that starts so for a formula, unless an apostrophe comes first.
_FORMULA = re.compile(r"[\s']*[=+\-@]|[\t\r]")


def write(results: Iterable[ImageResult], path: Path, label_ids: Mapping[str, int]) -> None:
    """Write comma-separated UTF-8 with a header."""
    with atomic_write(path) as file:
        text = io.TextIOWrapper(file, "utf-8", "backslashreplace", newline="")
        writer = csv.writer(text)
        writer.writerow(_HEADER)
        for result in results:
            image = _as_text(result.name), _as_text(str(result.id))
            for label, confidence, box in result.rows():
                numbers = label_ids[label], confidence, *(round(value, 4) for value in box)
                writer.writerow((*image, _as_text(label), *numbers))
        text.detach()


def read(path: Path, lookup: Lookup) -> Iterator[Entry]:
    """Read the rows under the header, which also shows whether commas, semicolons or tabs part."""
    lines = io.StringIO(read_text(path), newline="").readlines()
    start, delimiter, columns = _find_header(path, lines)
    rows = csv.reader(lines[start + 1 :], delimiter=delimiter, skipinitialspace=True)

    def parse(cells: list[str]) -> Entry:
        if any(cells[len(columns) :]):
            raise InputError(f"more cells than the {len(columns)} of the header")
        return _entry(dict(zip(columns, cells, strict=False)), delimiter, lookup)

    def is_data(cells: list[str]) -> bool:
        is_blank = not any(cells[1:]) and (not any(cells) or cells[0].startswith("#"))
        # Files that were joined repeat the header. Most rows differ from it in their first cell.
        return not is_blank and not (_column(cells[0]) == columns[0] and _columns(cells) == columns)

    data = filter(is_data, (list(map(str.strip, row)) for row in rows))
    with reading(path):
        yield from parse_each(parse, ((start + 1 + rows.line_num, row) for row in data), "line")


def _as_text(cell: str) -> str:
    return f"'{cell}" if _FORMULA.match(cell) else cell


def _from_text(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell[1:]) else cell


@lru_cache
def _column(cell: str) -> str:
    return _SPELLINGS.get(re.sub(r"[\W_]", "", cell.lower()), "")


def _columns(cells: list[str]) -> list[str]:
    return list(map(_column, cells))


def _find_header(path: Path, lines: list[str]) -> tuple[int, str, list[str]]:
    for number, line in enumerate(lines[:100]):
        for delimiter in ",;\t|":
            with reading(path):
                columns = _columns(next(csv.reader([line], delimiter=delimiter)))
            names = set(columns)
            has_box = names >= set(_CORNERS) or names >= set(_CORNER_AND_SIZE)
            if has_box and "confidence" in names and names & {"file_name", "image_id"}:
                return number, delimiter, columns
    raise InputError(
        f"{path}: no header with the columns file_name (or image_id), confidence, x1, y1, x2, y2"
    )


def _entry(row: dict[str, str], delimiter: str, lookup: Lookup) -> Entry:
    def number(column: str) -> str:
        text = row[column]
        if "," in text and delimiter == "," and re.fullmatch(r"[1-9]\d{0,2},\d{3}", text):
            raise InputError(f"{text} may have a decimal comma or a thousands separator")
        return text.replace(",", ".").replace("\N{MINUS SIGN}", "-")

    name, label = _from_text(row.get("file_name", "")), _from_text(row.get("label", ""))
    if not (name or row.get("image_id")):
        raise InputError("the row names no image")
    if label.isdecimal() and label not in lookup.dataset.label_ids:
        label = lookup.label(label)
    return (
        lookup.by_name(name) if name else lookup.by_id(_from_text(row["image_id"])),
        label or (lookup.label(row["category_id"]) if row.get("category_id") else ""),
        finite_number(number("confidence")),
        corners(map(number, _CORNERS)) if "x2" in row else from_xywh(map(number, _CORNER_AND_SIZE)),
    )
