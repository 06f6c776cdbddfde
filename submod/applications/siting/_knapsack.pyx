"""Many small 0/1 knapsacks, by depth-first search (Horowitz and Sahni, 1974)."""

import numpy as np

cdef enum:
    # After going back this often it settles for the bound, as near ties can take exponential time.
    MAX_RETURNS = 200


def knapsacks(
    const Py_ssize_t[::1] first,
    const double[::1] profit,
    const double[::1] weight,
    const double[::1] capacity,
):
    """A bound on each knapsack's profit, which is mostly exact, and the best items found.

    Knapsack `i` has the items from `first[i]` to `first[i + 1]`, by falling profit per weight.
    """
    cdef double[::1] bounds = np.zeros(capacity.shape[0])
    cdef unsigned char[::1] taken, held
    taken, held = np.zeros((2, profit.shape[0]), dtype=np.uint8)
    cdef Py_ssize_t sack, start, end, at, item, _returns
    cdef double room, value, best
    for sack in range(capacity.shape[0]):
        start, end = first[sack], first[sack + 1]
        at, room, value, best = start, capacity[sack], 0, 0
        for _returns in range(MAX_RETURNS):
            while at < end and value + room * profit[at] / weight[at] > best:
                if weight[at] <= room:
                    held[at], room, value = True, room - weight[at], value + profit[at]
                elif not bounds[sack]:  # With a share of the first that does not fit (Dantzig).
                    bounds[sack] = value + room * profit[at] / weight[at]
                at += 1
            if value > best:
                best = value
                for item in range(start, end):
                    taken[item] = held[item]
            while at > start and not held[at - 1]:
                at -= 1
            if at == start or not bounds[sack]:
                bounds[sack] = best
                break
            held[at - 1], room, value = False, room + weight[at - 1], value - profit[at - 1]
    return np.asarray(bounds), np.asarray(taken).view(bool)
