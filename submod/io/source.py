"""Getting a file's content, within a limit."""

import gzip
import io
import os
import re
import sys
import unicodedata
import zlib
from codecs import BOM_UTF8, BOM_UTF16_BE, BOM_UTF16_LE
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Any

from submod.errors import AmbiguousInputError, InputError

StrPath = str | os.PathLike[str]

FORMATS = ("edges", "matrix", "mtx", "graphml", "orlib", "scp", "rail")
KINDS = ("bipartite", "directed", "undirected")
MAX_BYTES = 2**31 - 1
MAX_NODES = 10_000_000  # that a file may declare without listing them
# How files of other formats start. As text, they would fail with advice that cannot help.
OTHER_FORMATS = {
    "GeoJSON": rb'(?s)\{\s*".*"Feature(Collection)?"',
    "JSON": rb'\{\s*"|\[\s*[\[{]',
    "XML or HTML": rb"(?i)<(\?xml|!doctype|html|table|gexf|kml|osm)\b",
    "GML": rb'(Creator ".*\s+(Version .*\s+)?)?graph\s+\[',
    "Graphviz DOT": rb"(strict )?(di)?graph\b[^\n,;]*\s*\{\s",
    "Pajek": rb"(?i)\*(vertices|network)\s",
    "a spreadsheet or an archive": rb"PK\x03\x04|\xd0\xcf\x11\xe0|\xfd7zXZ|BZh\d1AY",
    "gzip under a name without .gz": rb"\x1f\x8b",
    "Parquet or Arrow": rb"PAR1\x15|ARROW1\0",
    "a shapefile, GeoPackage or database": rb"\0\0\x27\x0a|SQLite format",
    "a NumPy, pickle, MATLAB or HDF5 file": rb"\x93NUMPY|\x80[\x02-\x05]|MATLAB \d|\x89HDF",
    "a picture or a PDF": rb"\x89PNG|\xff\xd8\xff|II\*\0|MM\0\*|%PDF-",
}


def read_bytes(path: StrPath) -> bytes:
    """The content of a file, unpacked if its name ends in .gz. "-" is the standard input."""
    opened: Any = gzip.open if Path(path).suffix.lower() == ".gz" else open
    try:
        with nullcontext(sys.stdin.buffer) if str(path) == "-" else opened(path, "rb") as file:
            content = io.BytesIO()
            # In pieces, because one read reserves all the memory that it is allowed.
            while content.write(file.read(2**22)):
                if content.tell() > MAX_BYTES:
                    raise InputError(f"the limit for one file is {MAX_BYTES:,} bytes")
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(getattr(error, "strerror", None) or str(error)) from error
    return content.getvalue()


def decode(content: bytes, encoding: str) -> str:
    """The text, with every line ending as a line feed and every accent written in one way."""
    start = content[:4096].removeprefix(BOM_UTF8).lstrip()
    for name, pattern in OTHER_FORMATS.items():
        if re.match(pattern, start):
            raise InputError(f"is {name}, which cannot be read here; save the table as CSV")
    if encoding == "utf-8" and content.startswith((BOM_UTF16_LE, BOM_UTF16_BE)):
        encoding = "utf-16"  # Excel's "Unicode text"
    try:
        text = io.TextIOWrapper(io.BytesIO(content), encoding).read()
        if "\0" in text:
            raise UnicodeError("text holds no NUL")
    except (UnicodeError, LookupError) as error:
        likely = {"encoding": "utf-16-le" if b"\0" in content else "cp1252"}
        raise AmbiguousInputError(f"is not {encoding} text; what is it?", likely) from error
    return unicodedata.normalize("NFC", text.replace("\ufeff", ""))


@contextmanager
def naming(path: StrPath) -> Iterator[None]:
    """Put the file's name before the message of any `InputError`."""
    try:
        yield
    except InputError as error:
        error.args = (f"{path}: {error.args[0]}", *error.args[1:])
        raise
