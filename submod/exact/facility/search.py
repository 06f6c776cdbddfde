"""The order of work in solving a facility location problem or a maximum coverage."""

import numpy as np

from submod.constraints._allowance import ROUNDING
from submod.constraints.limits import Limits
from submod.exact._subsets import nested
from submod.exact.facility._dual import Dual
from submod.exact.facility._offers import offers_of
from submod.exact.facility.explorer import Explorer
from submod.exact.facility.local import climb
from submod.exact.facility.part import BARRED, FREE, GIVEN, Subproblem, settled
from submod.exact.facility.tree import Tree
from submod.exact.incumbent import Incumbent
from submod.functions.base import Function

PACE, LATER_PACE, SETTLED_PACE = 0.2, 0.02, 1e-3
STEPS, MAX_STEPS = 25, 600
ROUNDED_AFTER = (100, 200, 400)
# A part is cut down once this share of its items is settled.
WORTH_CUTTING = 0.2
# After a better answer, a tree that has done less work than this is begun again on a smaller root.
YOUNG = 1e8
STUCK = 0.02
# HiGHS has cutting planes, so it proves some small problems on which the tree makes no headway.
PATIENCE, PATIENCE_AN_ENTRY, ENTRIES_A_SECOND = 2e9, 2e4, 2500
NESTING_WORK = 2e8
MAX_TABLE = 5_000_000  # numbers in the rows of the limits, which are kept dense


def solve_facility(
    function: Function, limits: Limits, best: Incumbent
) -> tuple[np.ndarray, np.ndarray] | None:
    """Improve an allowed answer and its bound until they meet, or until the effort is spent.

    It does nothing unless the function has `offers` and the limits are linear.

    Returns:
        If it is time for HiGHS to try: the items still in doubt, and those in every better set.
    """
    if limits.others or best.value == -np.inf:
        return None
    status = np.where(limits.usable, FREE, BARRED).astype(np.int8)
    status[limits.required] = GIVEN
    if (rows := _binding_rows(limits, status)) is None or (worth := function.offers()) is None:
        return None
    worth.eliminate_zeros()
    offers = offers_of(worth, function.empty_value)
    if offers.flat and not len(rows[1]) and 50 * offers.entries < NESTING_WORK:
        # Some best set does without the items that cover only part of what another does.
        lesser, _, work = nested(worth, 1.0 * (status == BARRED), NESTING_WORK)
        status[lesser & (status == FREE)] = BARRED
        best.spend(work)
    del worth
    part = Subproblem.whole(offers, limits.k, *rows, len(best.picks))
    best.whole = offers.whole and part.noise < 1e-7
    best.spend(10 * offers.entries)
    if status.any():
        part = part.restricted(status, part.scale)[0]
    if part.decided(best):
        best.prove(best.value)
        return None
    core = search(part, best)
    return None if core is None else (core.items, core.given)


def _binding_rows(limits: Limits, status: np.ndarray) -> tuple[np.ndarray, np.ndarray] | None:
    """The rows that the free items could break, scaled so that their entries are near 1."""
    if limits.only_count:
        return np.zeros((0, limits.size)), np.zeros(0)
    table, room = limits.table()
    given, free = status == GIVEN, status == FREE
    left, rising = room - table @ given, table[:, free].maximum(0)
    largest = rising.max(axis=1).toarray().ravel() if free.any() else 0 * room
    binding = np.minimum(rising.sum(axis=1), largest * (limits.k - given.sum())) > left
    if binding.sum() * limits.size > MAX_TABLE:
        return None
    table, room = table[binding].toarray() * (status != BARRED), room[binding]
    room = room + 2 * ROUNDING * np.abs(room) * (table != table.round()).any(axis=1)
    typical = np.abs(table).sum(axis=1) / np.maximum(np.count_nonzero(table, axis=1), 1)
    unit = 2.0 ** np.frexp(typical)[1] / 2  # A power of two rounds nothing.
    return table / unit[:, None], room / unit


def search(part: Subproblem, best: Incumbent) -> Subproblem | None:
    """Bound, explore and branch in turn. Returns what is left, if it is time for HiGHS."""
    first, second = climb(part, part.places(best.picks), best).levels()
    multipliers = np.concatenate([(first + second) / 2, np.zeros(len(part.room))])
    explorer, pace = Explorer(best), PACE
    while (tightened := _tighten(part, multipliers, pace, best)) is not None:
        (part, dual), pace = tightened, LATER_PACE
        multipliers = np.array(dual.best)
        explorer.aim(part, dual)
        tree, top, steps = Tree(part, multipliers, dual.bound, best), dual.bound, 0
        while tree.work > YOUNG or not _settles_more(part, dual, best):
            before = best.spent
            explorer.explore()
            # The tree gets more of the work as it shows that it can close the gap.
            closed = (top - tree.bound) / max(top - best.value, part.noise)
            work = (0.15 + 4 * closed**2) * (best.spent - before)
            if closed < STUCK and tree.work > YOUNG and steps < MAX_STEPS:
                # A tree that gets nowhere leaves its turn to the bound of its root.
                steps += _lower_further(part, dual, 2 * work, best)
                continue
            tree.grow(work)
            best.prove(tree.bound)
            if not tree.open:
                return None
            if closed < 0.75 and _time_for_highs(part, best):
                return part
    best.prove(best.value)
    return None


def _lower_further(part: Subproblem, dual: Dual, work: float, best: Incumbent) -> int:
    """Spend this work on a bound that has settled, and return the number of steps."""
    until, steps = best.spent + work, 0
    while best.spent < until:
        dual.pace = LATER_PACE if dual.pace < SETTLED_PACE / 3 else dual.pace
        done = dual.descend(5, best.value, part.cutoff(best))
        best.prove(dual.bound if dual.bound > part.cutoff(best) else best.value)
        best.spend(done)
        steps += 5
    return steps


def _settles_more(part: Subproblem, dual: Dual, best: Incumbent) -> bool:
    status = settled(dual, part.cutoff(best))
    return status is None or int(np.count_nonzero(status)) > WORTH_CUTTING * len(status)


def _time_for_highs(part: Subproblem, best: Incumbent) -> bool:
    entries = part.offers.entries
    waited = best.spent > PATIENCE + PATIENCE_AN_ENTRY * entries
    timed = best.effort.work == np.inf
    return timed and waited and entries < ENTRIES_A_SECOND * best.effort.seconds


def _tighten(
    part: Subproblem, multipliers: np.ndarray, pace: float, best: Incumbent
) -> tuple[Subproblem, Dual] | None:
    """Lower the bound, and cut away what it settles. None if no better set is left."""
    dual, steps = part.dual(multipliers, pace), 0
    while True:
        for _ in range(STEPS // 5):
            work = dual.descend(5, best.value, part.cutoff(best))
            best.prove(dual.bound)
            best.spend(work)
        if (steps := steps + STEPS) in ROUNDED_AFTER:
            climb(part, part.rounded(dual), best)
        if (status := settled(dual, part.cutoff(best))) is None:
            return None
        if _settles_more(part, dual, best):
            part, multipliers = part.restricted(status, np.asarray(dual.best))
            if part.decided(best):
                return None
            dual = part.dual(multipliers, max(dual.pace, LATER_PACE))
        elif dual.pace < SETTLED_PACE or steps >= MAX_STEPS:
            return part, dual
