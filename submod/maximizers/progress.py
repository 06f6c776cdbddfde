"""A progress bar that costs nothing on a short run."""

import sys
import time
from typing import Any, Self

from submod.result import relative_gap

SECONDS_BEFORE_A_BAR = 2.0


class ProgressBar:
    """Counts steps. `show=None` shows a bar once a run on a terminal has taken two seconds."""

    def __init__(
        self, show: bool | None, total: int | None = None, unit: str | None = "pick"
    ) -> None:
        self.show, self.total, self.unit = show, total, unit
        self.count = 0
        self.bar: Any = None
        self.due = time.monotonic() + (0 if show else SECONDS_BEFORE_A_BAR)

    def advance(self) -> None:
        """Count one step."""
        self.count += 1
        if self.bar is not None:
            self.bar.update()
        elif self.show is not False and time.monotonic() >= self.due:
            self._open()

    def show_gap(self, value: float, bound: float) -> None:
        """Show the best answer and the bound, in place of a count."""
        if self.bar is None and self.show is not False and time.monotonic() >= self.due:
            self._open()
        if self.bar is not None:
            gap = relative_gap(value, bound)
            self.bar.set_description_str(f"best {value:g}, bound {bound:g}, gap {gap:.2%}", False)
            self.bar.update()

    def _open(self) -> None:
        from tqdm import tqdm

        self.bar = tqdm(
            total=self.total,
            initial=self.count,
            unit=self.unit or "",
            bar_format=None if self.unit else "{desc} [{elapsed}]",
            miniters=None if self.unit else 1,
            file=sys.stderr,
            leave=bool(self.show),
            disable=False if self.show else None,
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self.bar is not None:
            self.bar.close()
