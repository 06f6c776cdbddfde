"""The sites or the clients of a problem: their labels, and the arguments that go by label."""

import re
from collections.abc import Hashable, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from submod import InputError
from submod.applications.siting.coordinates import is_geometry
from submod.applications.siting.distances import Distances
from submod.applications.siting.pairs import Pairs
from submod.applications.siting.points import Points
from submod.inputs import as_labels, as_vector, frame_labels, in_order, node_values

MAX_NAMED = 8  # labels in a message


class Side:
    """Those of the "sites" or "clients" of some distances that count: the `given` ones, or all.

    Attributes:
        labels: Their labels.
        positions: Where each is among those of the distances.
        table: The data frame that the user gave for them, if any.
    """

    def __init__(self, distances: Distances, name: str, argument: str, given: Any) -> None:
        self.distances, self.name, self.listed = distances, name, given is not None
        self.table = given if frame_labels(given)[0] is not None else None
        known = getattr(distances, name)
        self.labels: Sequence[Hashable] = known if given is None else labels_of(given, argument)
        self.positions = np.arange(len(known)) if given is None else self._match(known, argument)

    def _match(self, known: Sequence[Hashable], argument: str) -> np.ndarray:
        position = {label: at for at, label in enumerate(known)}
        if strangers := [label for label in self.labels if label not in position]:
            left_out = [label for label in known if label not in self.place]
            # A table of pairs may lack those without a route. Strays on both sides are misspelt.
            if left_out or not self.distances.open_ended:
                raise InputError(
                    f"{argument} holds {named(strangers)}, but the {self.name} of the distances "
                    f"are not called so: they include {named(left_out or known)}"
                )
            position |= {label: at for at, label in enumerate(strangers, len(known))}
        return np.array([position[label] for label in self.labels], dtype=np.intp)

    @cached_property
    def place(self) -> dict[Hashable, int]:
        """Where each label is among these."""
        return {label: at for at, label in enumerate(self.labels)}

    @property
    def geometry(self) -> Any:
        """The GeoSeries of their shapes, if they have any."""
        if is_geometry(self.table):
            return self.table.geometry
        if isinstance(self.distances, Points) and is_geometry(
            own := self.distances.tables[self.name]
        ):
            return own.geometry.iloc[self.positions]
        return None

    def __len__(self) -> int:
        return len(self.labels)

    def values(self, given: Any, argument: str) -> Any:
        """An argument in the order of the labels. A string names a column or a node attribute."""
        if not isinstance(given, str):
            unordered = isinstance(self.distances, Pairs) and not self.listed
            by_place = isinstance(given, list | tuple | np.ndarray) and np.ndim(given) > 0
            if unordered and by_place and not _is_sorted(self.labels):
                raise InputError(
                    f"in which order is {argument}? The pairs name the {self.name} as "
                    f"{named(self.labels)}; give a mapping or a Series by label"
                )
            return in_order(given, self.labels, argument)
        if self.table is not None and given in self.table:
            return self.table[given].to_numpy()
        if self.distances.graph is not None:
            return node_values(self.distances.graph, self.labels, given)
        if (found := self.distances.column(self.name, given, self.positions)) is None:
            hint = f"; for the one that is so called, give [{given!r}]" * (given in self.labels)
            raise InputError(
                f"{argument} names a column, {given!r}, that the {self.name} lack{hint}"
            )
        return found

    def places(self, given: Any, argument: str) -> np.ndarray:
        """Where some labels are among these. A column, mapping or Series may mark them instead."""
        if isinstance(given, str):
            return np.flatnonzero(as_vector(self.values(given, argument), self.labels, argument))
        if isinstance(given, Mapping) or self._is_marks(given):
            if not all(mark in (0, 1) for _, mark in given.items()):
                raise InputError(f"{argument} must map each site to True or False, or to 1 or 0")
            given = [label for label, mark in given.items() if mark]
        wanted = () if given is None else labels_of(given, argument)
        if strangers := [label for label in wanted if label not in self.place]:
            raise InputError(f"{argument} holds {named(strangers)}, not among the candidates")
        return np.array([self.place[label] for label in wanted], dtype=np.intp)

    def _is_marks(self, given: Any) -> bool:
        """Whether this is a Series of ones and zeros that are not the labels of a few sites."""
        if not hasattr(given, "is_unique") or not hasattr(given, "iloc"):
            return False
        if given.hasnans or not set(given) <= {0, 1}:
            return False
        may_be_labels = given.is_unique and set(given) <= self.place.keys()
        return given.dtype.kind == "b" or not may_be_labels or len(given) == len(self)

    def at(self, places: np.ndarray) -> list[Hashable | None]:
        """The labels at these places, and None for -1."""
        return [None if at < 0 else self.labels[at] for at in places.tolist()]


def labels_of(given: Any, argument: str) -> Sequence[Hashable]:
    """A collection of labels, or the index of a data frame."""
    if isinstance(given, str | int | np.integer):
        raise InputError(f"{argument} must be a collection of labels, such as [{given!r}]")
    is_mask = isinstance(given, list | tuple) and any(isinstance(each, bool) for each in given)
    if is_mask or getattr(given, "dtype", None) == np.bool_:
        raise InputError(f"{argument} must hold labels, not a mask")
    return as_labels(given if frame_labels(given)[0] is None else given.index, argument)


def named(labels: Sequence[Any]) -> str:
    """The first few labels, for a message."""
    more = f" and {len(labels) - MAX_NAMED:,} more" if len(labels) > MAX_NAMED else ""
    return ", ".join(map(repr, labels[:MAX_NAMED])) + more


def _is_sorted(labels: Sequence[Hashable]) -> bool:
    """Whether they are in order, as text or by the numbers in them."""
    texts = list(map(str, labels))
    padded = [re.sub(r"\d+", lambda digits: digits[0].zfill(20), text) for text in texts]
    is_text = all(isinstance(label, str) for label in labels)
    return padded == sorted(padded) or (is_text and texts == sorted(texts))
