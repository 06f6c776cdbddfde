"""What the subcommands print: progress bars, tables and names."""

import re
import sys
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypeVar

import click

import dpm
from dpm.errors import some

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


def with_flags(message: object, context: click.Context | None = None) -> str:
    """A library's message in one line, with the running subcommand's flags for Python's names.

    A name is known by its backticks, by an underscore in it, or by starting "... must".
    """
    command = (context or click.get_current_context()).meta.get("dpm.command")
    flags = {
        name: option.opts[0]
        for option in (command.params if command else ())
        if isinstance(option, click.Option)
        for name in (option.name, option.opts[0][2:].replace("-", "_"))
    }
    names = r"`(\w+)`|(?<![^\s(])([a-z]+_\w+)(?=[,;)]?(?:\s|$))|(?:^|(?<=: ))(\w+)(?= must )"
    return re.sub(names, lambda m: flags.get(m[m.lastindex or 0], m[0]), one_line(message))


def note(text: str) -> None:
    """Tell the user something that is no part of the result."""
    echo(f"Note: {one_line(text)}", err=True)


def note_reduced(
    models: Iterable[object], sizes: Mapping[Any, tuple[int, int]], min_size: float | None
) -> None:
    """Name the images, given with their sizes, that a model scales down without being asked."""
    kinds = [model.features for model in models if isinstance(model, dpm.Model) and not min_size]
    hogs = [kind for kind in kinds if isinstance(kind, dpm.features.Hog)]  # others always resize
    zooms = {
        size: min((hog.zoom(size) / (hog.scale or 1) for hog in hogs), default=1)
        for size in set(sizes.values())
    }
    if reduced := [name for name, size in sizes.items() if zooms[size] < 1]:
        note(
            f"{some(reduced)}: scanned at a reduced size, down to {min(zooms.values()):.0%}, so "
            "small objects may be missed; --min-size sets the smallest to find"
        )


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


def tally(name: object, found: dpm.Detections) -> str:
    """How many of each label an image has, in one line."""
    counts = Counter(found.label.tolist()).most_common()
    return one_line(f"{name}: {', '.join(f'{n} {label}' for label, n in counts) or 0}")


def describe(name: object, found: dpm.Detections) -> str:
    """An image's detections, one a line."""
    lines = [f"{one_line(name)}: {count(len(found), 'detection')}"]
    for label, confidence, box in zip(found.label, found.confidence, found.xyxy, strict=True):
        corners = " ".join(f"{value:5.0f}" for value in box)
        lines.append(f"  {one_line(label):<12} {confidence:6.3f}  at {corners}")
    return "\n".join(lines)
