"""Nodes that a file counts but does not name."""

from typing import Self

MAX_NODES = 10_000_000  # that a file may declare without listing them


class Numbered(tuple[str, ...]):
    """The names "1", "2", ... of a file's rows or columns."""

    @classmethod
    def up_to(cls, count: int) -> Self:
        return cls(map(str, range(1, count + 1)))
