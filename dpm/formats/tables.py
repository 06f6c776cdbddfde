"""CSV: tables with a row for each box, as datasets and as results, and tables of counts.

The header says what each column means. TensorFlow, Roboflow, DeepForest and makesense.ai write such
datasets.
"""

import codecs
import csv
import io
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cache, lru_cache
from itertools import chain, islice
from operator import itemgetter
from pathlib import Path
from typing import Any

from dpm.datasets import Annotation, Dataset
from dpm.errors import InputError
from dpm.formats.objects import as_flag
from dpm.formats.records import ClassNumber, ImageKey, ImageResult, ResultRow, image_key
from dpm.formats.tools import Entry, Tool
from dpm.io.documents import Parsed, number_speller, parse_each, read_text, reading
from dpm.io.fields import corners, finite_number, from_xywh, whole_number
from dpm.io.files import atomic_write

CORNERS = ("x1", "y1", "x2", "y2")
_CORNER_AND_SIZE = ("x", "y", "width", "height")
_SYNONYMS = {
    "file_name": ("file", "filepath", "image", "imagename", "imagepath", "path"),
    "label": ("class", "classname", "classid", "category", "name", "labelname"),
    "confidence": ("score", "conf"),
    "crowd": ("iscrowd",),
    "x1": ("xmin",), "y1": ("ymin",), "x2": ("xmax",), "y2": ("ymax",),
    "x": ("bboxx",), "y": ("bboxy",), "width": ("w", "bboxwidth"), "height": ("h", "bboxheight"),
}  # fmt: skip
_OTHERS = "image_id", "frame", "category_id", "image_width", "image_height", "difficult"
_ROLES = {role.replace("_", ""): role for role in (*_SYNONYMS, *_OTHERS)}
_ROLES |= {name: role for role, names in _SYNONYMS.items() for name in names}

# A spreadsheet takes a cell that starts so for a formula, unless an apostrophe comes first.
# That also keeps white space at the start.
_FORMULA = re.compile(r"'*[=+\-@\s]")

Rows = Sequence[tuple[int, list[str]]]

_HEADER = ("file_name", "image_id", "label", "category_id", "confidence", *CORNERS)


class BoxTable:
    """Numbered `rows` of text under a `header`. A column's role is its usual name, such as `x1`.

    Attributes:
        columns: The place of each role that the table has.
        to_box: Converts the cells of the `box_roles`.
    """

    def __init__(self, header: list[str], rows: Rows, delimiter: str = ",") -> None:
        self._width, self._rows, self._delimiter = len(header), rows, delimiter
        for number, cells in rows:
            if any(cells[self._width :]):
                raise InputError(f"line {number}: more cells than the {self._width} of the header")
            cells += [""] * (self._width + 1 - len(cells))  # the last stands for absent columns
        self.columns = {role: _choose(role, header, rows) for role in map(_role, header) if role}
        has_corners = self.columns.keys() >= set(CORNERS)
        self.box_roles = CORNERS if has_corners else _CORNER_AND_SIZE
        self.to_box = corners if has_corners else from_xywh

    def texts(self, *roles: str) -> Callable[[list[str]], tuple[str, ...]]:
        """What takes the cells of two or more roles from a row. An absent one is blank."""
        return itemgetter(*(self.columns.get(role, self._width) for role in roles))

    def numbers(self, *roles: str) -> Callable[[list[str]], Sequence[str]]:
        """`texts` for numbers, which come spelled as Python reads them."""
        take = self.texts(*roles)
        plain = number_speller((take(cells) for _, cells in self._rows), self._delimiter)
        return lambda cells: plain(take(cells))

    def each(self, parse: Callable[[list[str]], Parsed]) -> Iterator[Parsed]:
        """Yield `parse` of each row."""
        return parse_each(parse, self._rows, "line")


def read_table(path: Path) -> BoxTable:
    """Read the rows under the header, which also shows whether commas, semicolons or tabs part."""
    lines = io.StringIO(read_text(path), newline="").readlines()
    with reading(path):
        start, delimiter, header = _find_header(lines)
        roles = list(map(_role, header))

        def is_data(cells: list[str]) -> bool:
            is_blank = not any(cells[1:]) and (not any(cells) or cells[0].startswith("#"))
            # Joined files repeat the header. Most rows differ from it in their first cell.
            return not (is_blank or (_role(cells[0]) == roles[0] and [*map(_role, cells)] == roles))

        reader = csv.reader(lines[start + 1 :], delimiter=delimiter, skipinitialspace=True)
        data = filter(is_data, (list(map(str.strip, row)) for row in reader))
        return BoxTable(header, [(start + 1 + reader.line_num, row) for row in data], delimiter)


def of_records(records: list[dict[str, Any]]) -> BoxTable:
    """The table that has a JSON object for each row."""
    header = list(dict.fromkeys(chain(*records)))
    rows = (["" if r.get(key) is None else str(r[key]).strip() for key in header] for r in records)
    return BoxTable(header, list(enumerate(rows, 1)))


def is_header(cells: list[str]) -> bool:
    """Whether these names include an image's and a box's."""
    roles = set(map(_role, cells))
    has_box = roles >= set(CORNERS) or roles >= set(_CORNER_AND_SIZE)
    return has_box and not roles.isdisjoint(("file_name", "image_id", "frame"))


def as_cell(text: str) -> str:
    """Text that a spreadsheet will not take for a formula."""
    return f"'{text}" if _FORMULA.match(text) else text


def from_cell(cell: str) -> str:
    """The inverse of `as_cell`."""
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell[1:]) else cell


def _find_header(lines: list[str]) -> tuple[int, str, list[str]]:
    for number, line in enumerate(lines[:100]):
        for delimiter in ",;\t|":
            if is_header(header := next(csv.reader([line], delimiter=delimiter))):
                return number, delimiter, header
    raise InputError(
        "no header with the columns file_name (or image_id) and x1, y1, x2, y2 "
        "(or x, y, width, height)"
    )


def _choose(role: str, header: list[str], rows: Rows) -> int:
    """The column that has a role. Of several, their order never decides."""
    columns = [at for at, name in enumerate(header) if _role(name) == role]
    columns = [at for at in columns if _squeezed(header[at]) == _squeezed(role)] or columns
    if len(columns) > 1:
        cells = {at: tuple(row[at] for _, row in rows) for at in columns}
        if role == "label":  # a class's name says more than its number
            columns = [at for at in columns if not "".join(cells[at]).isdecimal()] or columns
        if len({cells[at] for at in columns}) > 1:
            names = " and ".join(sorted(header[at] for at in columns))
            raise InputError(f"{names} could each be the {role}; call the right one, alone, {role}")
    return columns[0]


def _squeezed(name: str) -> str:
    return re.sub(r"[\W_]", "", name.lower())


@lru_cache
def _role(cell: str) -> str:
    return _ROLES.get(_squeezed(cell), "")


def _entries(file: Path) -> Iterator[Entry]:
    """Each file is a split. A row without a box lists an image without objects."""
    table = read_table(file)
    if "confidence" in table.columns:
        raise InputError("holds confidences, as results do; to use it as truth, delete that column")
    texts_of = table.texts("file_name", "image_id", "label", "category_id", "difficult", "crowd")
    box_of, size_of = table.numbers(*table.box_roles), table.numbers("image_width", "image_height")
    has_labels = not table.columns.keys().isdisjoint(("label", "category_id"))
    objects: dict[tuple[str, ...], list[Annotation]] = defaultdict(list)

    def add(cells: list[str]) -> None:
        name, id, label, category, difficult, crowd = texts_of(cells)
        if not (name or id):
            raise InputError("the row names no image")
        own = objects[from_cell(name or id), *filter(None, size_of(cells))]
        if any(box := box_of(cells)):
            if has_labels and not (label or category):
                raise InputError("the row has a box, but no label")
            label = from_cell(label or category) or "object"
            own.append(Annotation(label, table.to_box(box), as_flag(difficult), as_flag(crowd)))

    for _ in table.each(add):
        pass
    for (name, *size), own in objects.items():
        yield Entry(name, own, size, file.stem)


# A header with a box, and without the confidence of a results file that lies among the photos.
_START = (
    rb"(?im)^(?!.*\b(score|conf|confidence)\b)"
    rb"((?=.*\bx[ _-]?(1|min)\b).*\by[ _-]?(2|max)\b|(?=.*(\b|_)x\b).*(\b|_)(h|height)\b)"
)
BOX_CSV = Tool((".csv", ".tsv"), _START, _entries)


def write_results(results: Iterable[ImageResult], path: Path, label_ids: Mapping[str, int]) -> None:
    """Write comma-separated UTF-8 with a header."""
    with _csv_writer(path) as writer:
        first = list(islice(results := iter(results), 1))
        has_frames = any(result.frame for result in first)
        writer.writerow((*_HEADER, *(("frame", "time") if has_frames else ())))
        for result in chain(first, results):
            if result.frame and not has_frames:
                raise InputError(f"{path}: give the frames of videos before any photos")
            moment = (result.frame, result.time) if has_frames else ()
            image = as_cell(result.name), as_cell(str(result.id))
            for label, confidence, box in result.rows():
                numbers = label_ids[label], confidence, *(round(value, 4) for value in box)
                writer.writerow((*image, as_cell(label), *numbers, *moment))


def read_results(
    path: Path, dataset: Dataset, table: BoxTable | None = None
) -> Iterator[ResultRow]:
    """Read a CSV file, or else the `table` that another kind of file holds."""
    table = table or read_table(path)
    image_of = table.texts("file_name", "frame", "image_id")
    class_of = table.texts("label", "category_id")
    numbers_of, to_box = table.numbers("confidence", *table.box_roles), table.to_box

    @cache
    def image(name: str, frame: str, id: str) -> ImageKey:
        if not (name or id or frame):
            raise InputError("the row names no image")
        return image_key(from_cell(name), frame, {"image_id": from_cell(id)})

    @cache
    def label(text: str, category: str) -> str | ClassNumber:
        if text.isdecimal() and text not in dataset.label_ids:
            return "index", whole_number(text)
        return ("category", whole_number(category)) if category and not text else from_cell(text)

    def parse(cells: list[str]) -> ResultRow:
        numbers = numbers_of(cells)
        confidence, box = finite_number(numbers[0]), to_box(numbers[1:])
        return image(*image_of(cells)), label(*class_of(cells)), confidence, box

    with reading(path):
        if "confidence" not in table.columns:
            raise InputError("has no column of confidences; call it confidence or score")
        yield from table.each(parse)


def write_counts(results: Iterable[ImageResult], path: Path, label_ids: Mapping[str, int]) -> None:
    """Write a row for each photo or frame, and a column for each label. Photos have no `frame`."""
    with _csv_writer(path) as writer:
        writer.writerow(["file_name", "frame", "time", *map(as_cell, label_ids)])
        for result in results:
            found = Counter(map(str, result.detections.label.tolist()))
            counts = [found[label] for label in label_ids]
            writer.writerow([as_cell(result.name), result.frame, result.time, *counts])


@contextmanager
def _csv_writer(path: Path) -> Iterator[Any]:
    with atomic_write(path) as file:
        yield csv.writer(codecs.getwriter("utf-8")(file, "backslashreplace"))
