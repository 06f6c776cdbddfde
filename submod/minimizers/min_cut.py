"""A cut plus a modular function, by SciPy's maximum flow (Picard and Ratliff, 1975).

Items of negative value are sources and the others sinks. The values plus what any flow takes out of
each item are a base, and the items that a maximum flow can still reach are a set of least value.

SciPy's capacities are 32-bit integers. So each round sends a flow in whole units, and the next
sends what is left in finer ones.
"""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from submod.functions.base import Cut
from submod.minimizers.duality import Step

# An edge's capacity and that of its reverse must add up to a 32-bit integer.
CAPACITY_BITS = 29


def min_cut_steps(cut: Cut) -> Iterator[Step]:
    """Ever finer flows, until rounding allows no finer one."""
    values, edges = cut
    flow = 0 * edges
    step = Step(np.zeros(0, np.intp), 0.0, values, float(abs(values).sum()))
    yield step
    before = math.inf
    while 0 < step.gap < before / 2:
        before = step.gap
        # No more than the gap can still flow, so an edge of twice that is never filled.
        more, inside = _maximum_flow(step.base, edges - flow + flow.T, 2 * step.gap)
        # Whatever the solver gave, this is a flow within the capacities.
        flow = (flow - flow.T + more).maximum(0).minimum(edges)
        leaving, arriving = flow.sum(axis=1), flow.sum(axis=0)
        value = values @ inside + inside @ (edges @ ~inside)
        magnitude = abs(values).sum() + 2 * leaving.sum()
        step = Step(np.flatnonzero(inside), value, values + leaving - arriving, magnitude)
        yield step


def _maximum_flow(base: np.ndarray, room: Any, most: float) -> tuple[Any, np.ndarray]:
    """The net flow between the items, and whether each can still be reached from the source."""
    from scipy import sparse
    from scipy.sparse.csgraph import breadth_first_order, maximum_flow

    size = len(base)
    source, sink, items, room = size, size + 1, np.arange(size), room.tocoo()
    tails = np.r_[room.row, np.where(base < 0, source, items)].astype(np.int32)
    heads = np.r_[room.col, np.where(base < 0, items, sink)].astype(np.int32)
    capacities = np.r_[room.data, abs(base)].clip(0, most)
    # A power of two, so that whole numbers need only one round.
    unit = math.ldexp(1, max(math.frexp(capacities.max())[1] - CAPACITY_BITS, -1074))
    units = (capacities / unit).astype(np.int32)
    network = sparse.csr_array((units, (tails, heads)), shape=(size + 2, size + 2))
    flow = maximum_flow(network, source, sink).flow
    reached = breadth_first_order(network - flow > 0, source, return_predecessors=False)
    return unit * flow[:size, :size], np.isin(items, reached)
