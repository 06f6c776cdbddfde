"""Reading text, JSON, YAML and XML files within limits, with errors that name the file."""

import configparser
import csv
import gc
import json
import os
import re
from codecs import BOM_UTF16_BE, BOM_UTF16_LE
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, TypeVar
from xml.etree import ElementTree

from dpm.errors import InputError
from dpm.io.files import StrPath, open_file

Item = TypeVar("Item")
Parsed = TypeVar("Parsed")

MAX_DOCUMENT_BYTES = 2**30
MAX_XML_BYTES = 2**26
MAX_XML_DEPTH = 32
MAX_YAML_BYTES = 2**20

_THOUSANDS = re.compile(r"-?[1-9]\d{0,2}[,.]\d{3}")


@contextmanager
def reading(place: StrPath) -> Iterator[None]:
    """Turn what goes wrong while taking a document apart into an error that starts with `place`."""
    try:
        yield
    except OSError as error:
        raise InputError(f"{place}: {error.strerror or error}") from error
    except UnicodeDecodeError as error:
        raise InputError(f"{place}: not UTF-8 text; save it as UTF-8") from error
    except RecursionError as error:
        raise InputError(f"{place}: nested too deeply") from error
    except KeyError as error:
        raise InputError(f"{place}: {error} is missing") from error
    except configparser.Error as error:
        raise InputError(f"{place}: {' '.join(str(error).split())}") from error
    except (TypeError, AttributeError) as error:
        raise InputError(f"{place}: unexpected structure ({error})") from error
    except (ValueError, ArithmeticError, LookupError, csv.Error, ElementTree.ParseError) as error:
        if str(error).startswith(f"{place}: "):  # an inner reader has named it
            raise
        raise InputError(f"{place}: {error}") from error


@contextmanager
def collector_paused() -> Iterator[None]:
    """While a large document is read, Python's search for cycles would take half of the time."""
    was_running = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_running:
            gc.enable()


def read_text(path: StrPath, limit: int = MAX_DOCUMENT_BYTES) -> str:
    """The text of a file of at most `limit` bytes: UTF-8, or UTF-16 if its first two say so."""
    with reading(path):
        content = _read_bytes(path, limit)
        is_wide = content.startswith((BOM_UTF16_LE, BOM_UTF16_BE))
        return content.decode("utf-16" if is_wide else "utf-8-sig")


def parse_each(
    parse: Callable[[Item], Parsed], numbered: Iterable[tuple[int, Item]], place: str
) -> Iterator[Parsed]:
    """Yield `parse(item)` for each item. An error starts with `place` and the item's number."""
    for number, item in numbered:
        try:
            yield parse(item)
        except Exception:
            with reading(f"{place} {number}"):  # entering it for every item would double the time
                raise


def parse_lines(parse: Callable[[str], Parsed], path: StrPath) -> Iterator[Parsed]:
    """`parse_each` on the lines of a file that are neither blank nor a `#` comment."""
    lines = enumerate(map(str.strip, read_text(path).splitlines()), 1)
    return parse_each(parse, (x for x in lines if x[1] and x[1][0] != "#"), f"{path}, line")


def number_speller(
    rows: Iterable[Sequence[str]], delimiter: str
) -> Callable[[Sequence[str]], Sequence[str]]:
    """For `rows` of numbers that a spreadsheet saved: what spells one with points and hyphens."""
    text = "".join(map("".join, rows))
    if "," not in text and text.isascii():
        return lambda cells: cells
    # Beside a 0,5 anywhere in the file, 1.200 may be twelve hundred; beside a 0.5, so may 1,200.
    is_doubtful = {",": delimiter == "," or "." in text, ".": "," in text}

    def plain(cells: Sequence[str]) -> list[str]:
        for cell in cells:
            if _THOUSANDS.fullmatch(cell) and is_doubtful[cell[-4]]:
                raise InputError(f"{cell} may have a decimal mark or a thousands separator")
        points = (cell if "." in cell else cell.replace(",", ".") for cell in cells)
        return [cell.replace("\N{MINUS SIGN}", "-") for cell in points]

    return plain


def read_json(path: StrPath) -> Any:
    """The content of a JSON file."""
    with reading(path):
        return json.loads(_read_bytes(path, MAX_DOCUMENT_BYTES))


def read_yaml(path: StrPath) -> Any:
    """The content of a YAML file, every scalar as text: a class called `no` is not False."""
    import yaml

    text = read_text(path, MAX_YAML_BYTES)
    with reading(path):
        try:
            return yaml.load(text, yaml.BaseLoader)
        except yaml.YAMLError as error:
            raise InputError(" ".join(str(error).split())) from error


def read_xml(path: StrPath) -> ElementTree.Element:
    """The root of an XML file that declares no entities and is not deeply nested."""
    with reading(path):
        parser = ElementTree.XMLParser(target=_TreeWithoutDoctype())
        root = ElementTree.fromstring(_read_bytes(path, MAX_XML_BYTES).lstrip(), parser)
        level = [root]
        for _ in range(MAX_XML_DEPTH):
            if not (level := [child for parent in level for child in parent]):
                return root
        raise InputError(f"nested more than the limit of {MAX_XML_DEPTH} elements deep")


def _read_bytes(path: StrPath, limit: int) -> bytes:
    with open_file(path) as file:
        if os.fstat(file.fileno()).st_size > limit:
            raise InputError(f"larger than the limit of {limit >> 20} MiB")
        return file.read()


class _TreeWithoutDoctype(ElementTree.TreeBuilder):
    def doctype(self, name: str, pubid: str | None, system: str | None) -> None:
        raise InputError("XML with a DOCTYPE or entities of its own is not read")
