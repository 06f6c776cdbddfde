"""Limits on the number of items from each group."""

import math
from collections.abc import Collection, Hashable
from typing import Any

import numpy as np

from submod.constraints.base import Constraint, Inequalities
from submod.errors import InputError
from submod.functions.base import Function
from submod.inputs.values import as_count, as_labels, in_order, listed

SEQUENCE, FLOAT = (list, tuple, np.ndarray), (float, np.floating)


class Quotas(Constraint):
    """At least and at most so many items from each group.

    On a monotone submodular function greedy reaches 1/2 of the optimum, with or without a limit on
    the number of items. If an item can be in `p` groups it reaches `1 / (p + 1)`, and has no
    guarantee if there are lower quotas too.

    Args:
        groups: The group of each item: a sequence, a mapping from labels, a Series or the name of a
            node attribute. An item in several groups, or in none, has a set or list of them. A
            tuple or a frozenset is the name of one group.
        most: One number for all groups, or a mapping from every group to a number, to None for no
            limit, or to a pair of the least and the most.
        least: One number for all groups, or a mapping from some of them.

    Example:
        >>> f = Modular([9, 8, 7, 1])
        >>> maximize(f, 2, constraints=[Quotas(["n", "n", "n", "s"], least=1)]).items
        [3, 0]
    """

    def __init__(self, groups: Any, most: Any = None, *, least: Any = None) -> None:
        if most is None and least is None:
            raise InputError("give most, least or both")
        self.groups, self.most, self.least = groups, _by_group(most), _by_group(least)

    def rows(self, function: Function) -> Inequalities:
        rows, items, number = _members(function.per_item(self.groups, "groups"), function.size)
        most, least = self.most, self.least
        if hasattr(most, "keys") or hasattr(least, "keys"):
            groups, pairs = self._each(number)
        else:
            groups, pairs = list(number), [_pair(most, least)] * len(number)
        low, high = zip(*pairs, strict=True) if pairs else ((), ())
        names = [f"group {group!r}" for group in groups]
        return Inequalities(rows, items, high, least=low if any(low) else None, names=names)

    def _each(self, present: Collection[Hashable]) -> tuple[list[Any], list[tuple[float, float]]]:
        """All the groups, the present ones first, and the least and the most for each."""
        most = self.most if hasattr(self.most, "keys") else dict.fromkeys(present, self.most)
        least = self.least if hasattr(self.least, "keys") else dict.fromkeys(present, self.least)
        try:
            most = {group: most[group] for group in present} | dict(most)
        except KeyError as error:
            raise InputError(
                f"quotas has no entry for {error.args[0]!r}; map every group to a number, "
                "to a pair of the least and the most, or to None for no limit"
            ) from None
        # A group without items counts too, as nothing can meet its lower quota.
        groups = list({**most, **least})
        return groups, [_pair(most.get(group), least.get(group)) for group in groups]


def _by_group(quotas: Any) -> Any:
    if isinstance(quotas, SEQUENCE):
        return dict(enumerate(quotas))
    if not hasattr(quotas, "iloc"):
        return quotas
    if quotas.shape[1:] not in ((), (1,)):
        raise InputError("quotas must be one column; give Quotas one for most and one for least")
    groups = as_labels(quotas.index, "the index of quotas")
    return dict(zip(groups, listed(in_order(quotas, groups, "quotas")), strict=True))


def _members(groups: Any, size: int) -> tuple[list[int], Any, dict[Hashable, int]]:
    """The group and the item of each membership, and the number of each group."""
    if getattr(groups, "ndim", 1) != 1:
        raise InputError("groups must be flat; give one Quotas for each column")
    number: dict[Hashable, int] = {}
    try:
        labels = listed(groups)
        if len(labels) != size:
            raise InputError(f"groups must hold {size} labels, not {len(labels)}")
        items: Any = np.arange(size)
        if several := {kind for kind in set(map(type, labels)) if kind.__hash__ is None}:
            each = [dict.fromkeys(listed(own) if type(own) in several else [own]) for own in labels]
            items, labels = items.repeat(list(map(len, each))), [g for own in each for g in own]
        rows = [number.setdefault(label, len(number)) for label in labels]
        if any(label != label for label in number):
            raise TypeError("one is NaN; an item without a group has an empty set")
    except TypeError as error:
        raise InputError(f"groups must hold a hashable label for each item: {error}") from None
    return rows, items, number


def _pair(most: Any, least: Any) -> tuple[float, float]:
    if isinstance(most, SEQUENCE) and len(most) == 2:
        return max(_count(least, 0), _count(most[0], 0)), _count(most[1], math.inf)
    return _count(least, 0), _count(most, math.inf)


def _count(quota: Any, default: float) -> float:
    if quota is None:
        return default
    if isinstance(quota, FLOAT) and (quota == math.inf or quota.is_integer()):
        # as in a column of a data frame
        return default if quota == math.inf else as_count(int(quota), "a quota")
    return as_count(quota, "a quota")
