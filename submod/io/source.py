"""Getting a file's content, within a limit."""

import gzip
import io
import os
import sys
import zlib
from codecs import BOM_UTF16_BE, BOM_UTF16_LE
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from typing import Any

from submod.errors import AmbiguousInputError, InputError

StrPath = str | os.PathLike[str]

MAX_BYTES = 2**31 - 1
MAX_NODES = 10_000_000  # that a file may declare without listing them


def read_bytes(path: StrPath) -> bytes:
    """The content of a file, unpacked if its name ends in .gz. "-" is the standard input."""
    try:
        size = 0 if str(path) == "-" else Path(path).stat().st_size
        if size <= MAX_BYTES:
            with _open(path) as file:
                # In pieces, because one read reserves all the memory that it is allowed.
                pieces: list[bytes] = []
                while sum(map(len, pieces)) <= MAX_BYTES:
                    if not (piece := file.read(max(size, 2**22))):
                        return b"".join(pieces)
                    pieces.append(piece)
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(getattr(error, "strerror", None) or str(error)) from error
    raise InputError(f"the limit for one file is {MAX_BYTES:,} bytes")


def _open(path: StrPath) -> AbstractContextManager[Any]:
    if str(path) == "-":
        return nullcontext(sys.stdin.buffer)
    return gzip.open(path) if Path(path).suffix.lower() == ".gz" else Path(path).open("rb")


def decode(content: bytes, encoding: str) -> str:
    """The text, with every line ending as a line feed."""
    if encoding == "utf-8" and content.startswith((BOM_UTF16_LE, BOM_UTF16_BE)):
        encoding = "utf-16"  # Excel's "Unicode text"
    try:
        text = io.TextIOWrapper(io.BytesIO(content), encoding).read()
    except (UnicodeError, LookupError) as error:
        raise AmbiguousInputError(
            f"is not {encoding} text; what is it?", {"encoding": "cp1252"}
        ) from error
    if "\0" in text:
        raise AmbiguousInputError(
            "holds a NUL character; is it UTF-16 text?", {"encoding": "utf-16-le"}
        )
    return text.removeprefix("\ufeff")


def read_text(path: StrPath, encoding: str) -> str:
    """`read_bytes`, decoded."""
    return decode(read_bytes(path), encoding)


@contextmanager
def naming(path: StrPath) -> Iterator[None]:
    """Put the file's name before the message of any `InputError`."""
    try:
        yield
    except InputError as error:
        error.args = (f"{path}: {error.args[0]}", *error.args[1:])
        raise
