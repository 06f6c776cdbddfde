"""Branch and bound for any function and any constraints."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from submod.constraints.limits import Limits
from submod.errors import InputError
from submod.exact.goals import OVERHEAD, Goal
from submod.exact.incumbent import Incumbent

NODES_BETWEEN_PROOFS = 64
CHECKED_SUBSETS = 20


@dataclass
class Prefix:
    """Some picks. Child `i` adds `items[i]`, and may go on with the items after that."""

    picks: list[int]
    items: np.ndarray
    bounds: np.ndarray
    next: int = 0

    def bound(self) -> float:
        """The most that the children not yet tried can hold."""
        return float(self.bounds[self.next :].max(initial=-math.inf))


def branch(goal: Goal, best: Incumbent) -> Iterator[float]:
    """Search all allowed sets depth first, and yield the work of each step."""
    function, limits = goal.function, goal.limits
    entries = function.entries / max(function.size, 1) + 200
    _check_subsets(limits, best.picks)
    best.offer(limits.required)
    others = np.setdiff1d(np.flatnonzero(limits.usable), limits.required)
    path, nodes = [_expand(goal, best, limits.required, others, math.inf)], 0
    while path:
        node = path[-1]
        if node.bound() <= best.cutoff:
            path.pop()
            continue
        if nodes % NODES_BETWEEN_PROOFS == 0:
            best.prove(max(each.bound() for each in path))
        at, node.next = node.next, node.next + 1
        if node.bounds[at] > best.cutoff:
            picks, candidates = [*node.picks, int(node.items[at])], node.items[at + 1 :]
            path.append(_expand(goal, best, picks, candidates, node.bounds[at]))
            nodes += 1
            yield OVERHEAD + entries * (len(picks) + len(candidates))
    best.prove(best.value)
    yield 0


def _check_subsets(limits: Limits, picks: list[int]) -> None:
    """The search skips all that lies beyond a refused set, so look for a test that forbids that."""
    for pick in picks[:CHECKED_SUBSETS] if limits.others else ():
        if not limits.admits([other for other in picks if other != pick]):
            raise InputError(
                f"a constraint allows a set, but not without {limits.function.ground[pick]!r}; "
                "every subset of an allowed set must be allowed too"
            )


def _expand(
    goal: Goal, best: Incumbent, picks: list[int], candidates: np.ndarray, bound: float
) -> Prefix:
    """Find the candidates' gains after the picks, and offer the best set that one of them makes."""
    function, limits = goal.function, goal.limits
    if len(picks) >= limits.k or not len(candidates):
        return Prefix(picks, candidates[:0], np.zeros(0))
    state, ledger, value = function.fresh_state(), limits.start(), function.empty_value
    for index in picks:
        value += state.gain(index)
        state.add(index)
        if ledger is not None:
            ledger.add(index)
    if ledger is not None:
        candidates = np.fromiter(filter(ledger.admits, candidates.tolist()), np.intp)
    gains = np.fromiter(map(state.gain, candidates.tolist()), float)
    order, values, bounds = goal.children(picks, value, candidates, gains)
    items = candidates[order]
    if len(picks) + 1 >= limits.least:
        for at in np.argsort(-values, kind="stable").tolist():
            if values[at] <= best.value or best.offer([*picks, items[at]]):
                break
    last = len(picks) + 1 == limits.k
    return Prefix(picks, items, bounds[:0] if last else np.minimum(bounds, bound))
