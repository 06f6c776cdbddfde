"""What the subcommands print: progress bars, tables and names."""

import sys
from collections.abc import Iterable, Sequence
from typing import TypeVar

import click

from dpm.boxes.detections import Detections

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


def echo(text: str, *, err: bool = False) -> None:
    """Print a line without tearing a progress bar."""
    if sys.stderr.isatty():
        from tqdm import tqdm

        tqdm.write(text, sys.stderr if err else sys.stdout)
    else:
        click.echo(text, err=err)


def count(number: int, noun: str) -> str:
    """`1 image`, `2 images`."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def describe(name: object, found: Detections) -> str:
    """An image's detections, one a line."""
    lines = [f"{one_line(name)}: {count(len(found), 'detection')}"]
    for label, confidence, box in zip(found.label, found.confidence, found.xyxy, strict=True):
        corners = " ".join(f"{value:5.0f}" for value in box)
        lines.append(f"  {one_line(label):<12} {confidence:6.3f}  at {corners}")
    return "\n".join(lines)
