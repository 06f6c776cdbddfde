"""What the subcommands print: progress bars, tables and names."""

import sys
from collections.abc import Iterable, Sequence
from typing import TypeVar

Item = TypeVar("Item")


def progress(
    items: Iterable[Item], total: int, description: str, unit: str = "image"
) -> Iterable[Item]:
    """Show a progress bar over `items` on a terminal, and nothing on a pipe."""
    if total < 2 or not sys.stderr.isatty():
        return items
    from tqdm import tqdm

    return tqdm(items, description, total, leave=False, unit=unit)


def one_line(value: object) -> str:
    """Text with line breaks, terminal escapes and undecodable bytes spelled out."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in str(value))


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """An aligned table that is also valid Markdown."""
    cells = [[one_line(cell) for cell in row] for row in (header, *rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    cells.insert(1, ["-" * width for width in widths])
    return "\n".join(f"| {' | '.join(map(str.ljust, row, widths))} |" for row in cells)
