"""Labels for nodes that a file counts but does not name."""

from collections.abc import Iterator, Sequence
from typing import Any


class Numbered(Sequence[str]):
    """The labels "1", "2", ... up to `count`, which take no memory until they are asked for."""

    def __init__(self, count: int) -> None:
        self.numbers = range(1, count + 1)

    def __len__(self) -> int:
        return len(self.numbers)

    def __iter__(self) -> Iterator[str]:
        return map(str, self.numbers)

    def __getitem__(self, at: Any) -> Any:
        found = self.numbers[at]
        return list(map(str, found)) if isinstance(found, range) else str(found)
