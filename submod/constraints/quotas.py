"""Limits on the number of items from each group."""

from typing import Any

import numpy as np

from submod.constraints.base import Constraint, Inequalities
from submod.errors import InputError
from submod.functions.base import Function
from submod.inputs.values import as_count, in_order


class Quotas(Constraint):
    """At most so many items from each group.

    Args:
        groups: The group of each item: a sequence, a mapping from labels, a Series or the name of a
            node attribute.
        most: One number for all groups, or a mapping from groups.
    """

    def __init__(self, groups: Any, most: Any) -> None:
        self.groups, self.most = groups, most

    def rows(self, function: Function) -> Inequalities:
        size, groups = function.size, function.per_item(self.groups, "groups")
        number: dict[Any, int] = {}
        try:
            labels = groups.tolist() if isinstance(groups, np.ndarray) else groups
            rows = [number.setdefault(label, len(number)) for label in labels]
            if any(label != label for label in number):
                raise TypeError("one is NaN")
        except TypeError as error:
            raise InputError(f"groups must hold a hashable label for each item: {error}") from None
        if len(rows) != size:
            raise InputError(f"groups must hold {size} labels, not {len(rows)}")
        return Inequalities(rows, np.arange(size), _for_each(self.most, list(number)))


def _for_each(quotas: Any, groups: list[Any]) -> list[int]:
    if isinstance(quotas, list | tuple | np.ndarray):
        quotas = dict(enumerate(quotas))
    each = in_order(quotas, groups, "quotas") if hasattr(quotas, "keys") else [quotas] * len(groups)
    return [as_count(quota, "a quota") for quota in each]
