"""Labelled items, and the arguments that name them or give a value for each."""

import reprlib
from collections.abc import Hashable, Iterable, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from submod.errors import InputError
from submod.inputs.graphs import attribute_values
from submod.inputs.values import as_costs, as_labels, as_vector, in_order, listed


class Items:
    """The labels in `ground`, and their `node_data` if they are the nodes of a graph."""

    node_data: Sequence[dict[str, Any]] | None = None

    def __init__(self, ground: int | Iterable[Hashable]) -> None:
        self.ground = as_labels(ground, "ground")

    @property
    def size(self) -> int:
        """The number of items."""
        return len(self.ground)

    def positions(self, items: Iterable[Hashable]) -> list[int]:
        """Where these items are in `ground`, in the order given and without repeats."""
        if not isinstance(items, Iterable):
            raise InputError(f"expected a collection of items, not {items!r}")
        numbered = isinstance(self.ground, range)
        if isinstance(items, str) and not numbered and items in self._position:
            return [self._position[items]]  # "12" is not the items "1" and "2".
        find = self.ground.index if numbered else self._position.__getitem__
        found: dict[int, None] = {}
        for item in listed(items) if isinstance(items, np.ndarray) else items:
            try:
                # A range finds a Python int at once, but searches for a numpy one.
                found[at := find(int(item) if isinstance(item, np.integer) else item)] = None
            except (KeyError, ValueError, TypeError):
                hint = "; give labels or row numbers" if isinstance(item, list | np.ndarray) else ""
                message = f"{reprlib.repr(item)} is not one of the function's items{hint}"
                raise InputError(message) from None
            if isinstance(item, bool | np.bool_) and not isinstance(self.ground[at], bool):
                raise InputError("expected items, not a mask; give numpy.flatnonzero(mask)")
        return list(found)

    @cached_property
    def _position(self) -> dict[Hashable, int]:
        return {label: position for position, label in enumerate(self.ground)}

    def per_item(self, values: Any, name: str) -> Any:
        """`values` in the order of `ground`, if they are labelled. Errors call them `name`."""
        if not isinstance(values, str):
            return in_order(values, self.ground, name)
        if self.node_data is None:
            raise InputError(f"{name}={values!r} names a node attribute, but there is no graph")
        return attribute_values(self.node_data, self.ground, values)

    def item_numbers(self, values: Any, name: str) -> np.ndarray:
        """`per_item` for `values`, called `name`, that must be finite and not negative."""
        return as_vector(self.per_item(values, name), self.ground, name)

    def item_costs(self, costs: Any) -> np.ndarray:
        """`item_numbers` for costs, which are 1 unless given."""
        if costs is None:
            return np.ones(self.size)
        return as_costs(self.per_item(costs, "costs"), self.ground)

    def __repr__(self) -> str:
        return f"<{type(self).__name__} of {self.size} items>"
