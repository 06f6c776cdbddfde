"""Tables with a row for each box, whose header says what each column means."""

import csv
import io
import re
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from operator import itemgetter
from pathlib import Path

from dpm.errors import InputError
from dpm.io.documents import Parsed, number_speller, parse_each, read_text, reading
from dpm.io.fields import corners, from_xywh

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
