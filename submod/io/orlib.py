"""OR-Library set cover files, in the layout of the scp problems or of the rail problems."""

import re

import numpy as np

from submod.applications.networks.network import Network
from submod.errors import AmbiguousInputError, InputError
from submod.inputs.values import Numbered
from submod.io.source import MAX_NODES


def resembles_orlib(text: str) -> bool:
    """Whether the text starts with two sizes, above numbers that do not form a table."""
    lines = [line.split() for line in text[:4096].split("\n")[:-1] if line.strip()]
    if len(lines) < 2 or len(lines[0]) != 2 or re.search(r"[^\d\s.]", text[:4096]):
        return False
    return len(lines[1]) > 3 or (len(lines[1]) == 3 and len(set(map(len, lines[1:]))) > 1)


def parse_orlib(text: str, layout: str | None) -> Network:
    """The file's columns are the candidates and its rows the elements, both named from "1"."""
    try:
        numbers = np.loadtxt([text.replace("\n", " ").strip() or "0"], comments=None, ndmin=1)
    except ValueError as error:
        raise InputError("an OR-Library file holds nothing but numbers") from error
    if len(numbers) < 2 or not _are_counts(numbers[:2], 1, MAX_NODES):
        raise InputError(f"an OR-Library file starts with two sizes from 1 to {MAX_NODES:,}")
    rows, columns = map(int, numbers[:2])
    scp = None if layout == "rail" else _lists(numbers[2 + columns :], rows, 0, columns)
    rail = None if layout == "scp" else _lists(numbers[2:], columns, 1, rows)
    if scp and rail:
        question = "which of OR-Library's layouts is this?"
        raise AmbiguousInputError(question, {"format": "scp"}, {"format": "rail"})
    if scp:
        costs, (targets, sources, _) = numbers[2 : 2 + columns], scp
    elif rail:
        sources, targets, costs = rail
    else:
        problem = f"is not a whole OR-Library problem of {rows} rows and {columns} columns"
        raise AmbiguousInputError(f"{problem}; is it an edge list?", {"format": "edges"})
    reading = f"OR-Library set cover in the {'scp' if scp else 'rail'} layout"
    sides = Numbered(columns), Numbered(rows)
    return Network(*sides, sources, targets, costs=costs, reading=reading)


def _are_counts(numbers: np.ndarray, lowest: int, highest: int) -> bool:
    return bool(np.all((numbers >= lowest) & (numbers <= highest) & (numbers == numbers.round())))


def _lists(numbers: np.ndarray, count: int, lead: int, highest: int) -> tuple | None:
    """Split into `count` records of `lead` numbers, a length and that many members.

    Gives each member's record, each member from 0, and each record's first number; or None if
    the numbers are not exactly that.
    """
    starts: list[int] = []
    at = 0
    while at + lead < len(numbers) and len(starts) < count:
        length = numbers.item(at + lead)
        if not length.is_integer() or length < 0:
            return None
        starts.append(at)
        at += lead + 1 + int(length)
    if len(starts) < count or at != len(numbers):
        return None
    heads = np.add.outer(starts, range(lead + 1))
    members = np.delete(numbers, heads.ravel())
    if not _are_counts(members, 1, highest):
        return None
    owners = np.repeat(np.arange(count), numbers[heads[:, -1]].astype(np.intp))
    return owners, members.astype(np.intp) - 1, numbers[starts]
