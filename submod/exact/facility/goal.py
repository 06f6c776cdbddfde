"""Facility location, with or without a cost for each item, as a goal of the search."""

from collections.abc import Iterator
from functools import partial
from itertools import pairwise

import numpy as np

from submod.constraints.limits import Limits
from submod.exact._covering import nested
from submod.exact.facility._offers import Offers
from submod.exact.facility.part import BARRED, FREE, GIVEN, Subproblem, anneal, climb, settled
from submod.exact.goals import DUAL_STEPS, STEP_WORK, Core, MostValue
from submod.exact.highs import ROOT_WORK
from submod.exact.incumbent import WORK_A_SECOND, Incumbent
from submod.exact.tree import Tree
from submod.functions.base import Function
from submod.functions.combinators import without_costs

# The bound's steps, as shares of Polyak's: from new multipliers, from good ones, and once settled.
STEP_SIZE, LATER_STEP_SIZE, SETTLED_STEP_SIZE = 0.25, 0.02, 1e-3
# The bound takes this many steps between two looks at what it has settled.
STEPS = 30
# After these looks, swaps start from the bound's own picks, which often lead to the optimum.
EARLY_CLIMBS = (3, 6, 12)
# The root is cut down once this share of its items is settled, unless its tree has done more work.
WORTH_CUTTING, YOUNG = 0.2, 1e8
# At a node, more steps must promise to close this share of what is left of its gap.
PROGRESS = 0.25
# The first annealing tries this many items for each pick, and each later one this factor more.
FIRST_TRIES, LONGER = 200, 1.2
# The rows of the limits are kept dense, so they may hold no more numbers than this.
MAX_TABLE = 5_000_000
# The most work for finding the items that cover only a part of what another does.
NESTING_WORK = 2e8
# Sums of offers are trusted to this share of the most that the elements can get.
ROUNDING = 1e-14

# The status of each item of the root, and multipliers to start from.
Node = tuple[np.ndarray, np.ndarray]


class Facility(MostValue):
    """A Lagrangian bound, which settles items, leads the annealing and bounds the tree's nodes.

    Attributes:
        root: The sets that may still beat the best.
        dual: Their bound.
    """

    def __init__(self, function: Function, limits: Limits, root: Subproblem) -> None:
        super().__init__(function, limits)
        self.root = root

    def bounding(self, best: Incumbent) -> Iterator[None]:
        if self.root.decided(best):
            best.finish()
        first, second = climb(self.root, self.root.places(best.picks), best).levels()
        tolls = np.zeros(len(self.root.room))
        self.dual = self.root.dual(np.r_[(first + second) / 2, tolls], STEP_SIZE)
        while True:
            self._descend(best)
            root = np.zeros(len(self.root.items), dtype=np.int8), np.array(self.dual.best)
            split, width = partial(_split, self.root, best), 100 + len(root[1])
            tree = self._tree = Tree(root, self.dual.bound, split, width, best)
            yield
            while tree.work > YOUNG or not self._cut_down(best):
                yield

    def _descend(self, best: Incumbent) -> None:
        """Lower the bound until it has settled."""
        for look in range(1, DUAL_STEPS // STEPS):
            for _ in range(STEPS // 5):
                work = self.dual.descend(5, best.value, best.cutoff)
                best.prove(self.dual.bound)
                best.spend(work)
            if look in EARLY_CLIMBS:
                climb(self.root, self.root.rounded(self.dual), best)
            if not self._cut_down(best) and self.dual.step_size < SETTLED_STEP_SIZE:
                return

    def _cut_down(self, best: Incumbent) -> bool:
        """Take what the bound settles out of the root, if that is enough. Says whether it was."""
        if (status := settled(self.dual, best.cutoff)) is None:
            best.finish()
        if np.count_nonzero(status) <= WORTH_CUTTING * len(status):
            return False
        self.root, multipliers = self.root.restricted(status, np.asarray(self.dual.best))
        if self.root.decided(best):
            best.finish()
        self.dual = self.root.dual(multipliers, max(self.dual.step_size, LATER_STEP_SIZE))
        self.dual.descend(1, best.value, best.cutoff)
        return True

    def exploring(self, best: Incumbent, swaps: Iterator[None]) -> Iterator[None]:
        random, tries = np.random.default_rng(0), float(FIRST_TRIES)
        while True:
            anneal(self.root, self.dual, tries, random, best)
            tries *= LONGER
            yield

    def tree(self, best: Incumbent) -> Tree | None:
        return self._tree

    def core(self, best: Incumbent) -> Core | None:
        """HiGHS has cutting planes, so it proves some small problems on which the tree is stuck."""
        assert self._tree is not None
        stuck = best.spent > 2 * WORK_A_SECOND and self._tree.headway < 0.75
        small = ROOT_WORK * self.root.offers.entries < best.effort.left
        return (self.root.items, self.root.given) if stuck and small else None


def facility_goal(function: Function, limits: Limits, best: Incumbent) -> Facility | None:
    """The problem as facility location, if the function has `offers` and the limits are linear."""
    inner, costs = without_costs(function)
    status = np.where(limits.usable, FREE, BARRED).astype(np.int8)
    status[limits.required] = GIVEN
    if limits.others or (rows := _binding_rows(limits, status)) is None:
        return None
    if (worth := inner.offers()) is None:
        return None
    worth = worth.tocsc()
    worth.eliminate_zeros()
    first = np.unique(worth.indptr).astype(np.intp)  # Elements without an offer drop out.
    top = np.maximum.reduceat(worth.data, first[:-1])
    span = top - np.minimum.reduceat(worth.data, first[:-1])
    item, values = worth.indices.astype(np.int32, copy=False), worth.data if span.any() else None
    if values is not None:
        for begin, end in pairwise(first):
            order = begin + np.argsort(-values[begin:end])
            item[begin:end], values[begin:end] = item[order], values[order]
    elif not (costs.any() or len(rows[1])) and 50 * worth.nnz < NESTING_WORK:
        # Some best set does without such items, and a covering is proved ten times as fast.
        lesser, _, work = nested(worth.tocsr(), 1.0 * (status == BARRED), NESTING_WORK)
        status[lesser & (status == FREE)] = BARRED
        best.spend(work)
    offers = Offers(first, item, values, top, -costs, function.empty_value)

    best.noise = ROUNDING * (top.sum() + abs(function.empty_value))
    numbers = top, costs, function.empty_value, top if values is None else values
    best.whole = best.noise < 0.1 and all(np.all(np.rint(each) == each) for each in numbers)
    best.spend(10 * offers.entries)
    (table, room), span = rows, np.where(span > 0, span, top)
    tolls = (span.sum() or 1) / max(len(best.picks), 1) / np.maximum(np.abs(room), 1)
    items, scale = np.arange(function.size), np.r_[span, tolls]
    root = Subproblem(offers, items, items[:0], limits.k, table, room, scale, best.noise)
    return Facility(function, limits, root.restricted(status, scale)[0] if status.any() else root)


def _binding_rows(limits: Limits, status: np.ndarray) -> tuple[np.ndarray, np.ndarray] | None:
    """The rows that the free items could break, scaled so that their entries are near 1."""
    if limits.only_count:
        return np.zeros((0, limits.size)), np.zeros(0)
    table, room = limits.table
    given, free = status == GIVEN, status == FREE
    left, rising = room - table @ given, table[:, free].maximum(0)
    largest = rising.max(axis=1).toarray().ravel() if free.any() else 0 * room
    binding = np.minimum(rising.sum(axis=1), largest * (limits.k - given.sum())) > left
    if binding.sum() * limits.size > MAX_TABLE:
        return None
    table, room = table[binding].toarray() * (status != BARRED), room[binding]
    typical = np.abs(table).sum(axis=1) / np.maximum(np.count_nonzero(table, axis=1), 1)
    unit = 2.0 ** np.frexp(typical)[1] / 2  # A power of two rounds nothing.
    return table / unit[:, None], room / unit


def _split(root: Subproblem, best: Incumbent, node: Node) -> list[tuple[float, Node]]:
    """Bound a node, settle what that allows, and branch on the item that is most in doubt."""
    part, multipliers = root.restricted(*node)
    best.spend(STEP_WORK + 2 * root.offers.entries)
    if part.decided(best):
        return []
    dual, before = part.dual(multipliers, STEP_SIZE), np.inf
    while dual.bound > best.cutoff:
        best.spend(dual.descend(STEPS, best.value, best.cutoff))
        if before - dual.bound < PROGRESS * (dual.bound - best.cutoff):
            break
        before = dual.bound
    if dual.bound > best.cutoff:
        rounded = part.swaps(part.rounded(dual))
        if rounded.best_value > best.value + part.noise:
            climb(part, rounded.best, best)
    if (found := settled(dual, best.cutoff)) is None:
        return []
    status, places = node[0].copy(), np.flatnonzero(node[0] == FREE)
    status[places] = found
    multipliers = part.lifted(dual.best, node[1])
    if found.all():
        return [(dual.bound, (status, multipliers))]
    item = int(np.where(found == FREE, np.abs(np.asarray(dual.shares) - 0.5), 1).argmin())
    children = []
    for side, bound in (BARRED, dual.if_out[item]), (GIVEN, dual.if_in[item]):
        status = status.copy()
        status[places[item]] = side
        children.append((min(dual.bound, bound), (status, multipliers)))
    return children
