"""Timing submod beside what a user would write without it."""

import heapq

from benchmarks import measuring
from benchmarks.measuring import best_time, duration


def header():
    measuring.table("Call", "Input", "Ours", "Baseline", "Lead", "Our value / theirs")


def row(task, size, ours, baseline_name, baseline):
    (mine, value), (theirs, their_value) = best_time(ours), best_time(baseline)
    values = f"{value:.6g} / {their_value:.6g}"
    measuring.row(task, size, duration(mine), baseline_name, f"{theirs / mine:.1f}x", values)


def lazy_greedy(gain, add, first_gains, k=None):
    """The value and size of the textbook answer. Without `k`, it picks until nothing gains."""
    heap = [(-first, each) for each, first in first_gains.items()]
    heapq.heapify(heap)
    value = count = 0
    while heap and count != k:
        each = heapq.heappop(heap)[1]
        now = gain(each)
        if heap and now < -heap[0][0]:
            heapq.heappush(heap, (-now, each))
        elif now > 0:
            add(each)
            value, count = value + now, count + 1
    return value, count


def cover_sets(sets, k=None):
    covered = set()
    sizes = {at: len(members) for at, members in sets.items()}
    return lazy_greedy(
        lambda at: len(sets[at] - covered), lambda at: covered.update(sets[at]), sizes, k
    )


def neighbourhoods(graph):
    return {node: {node, *near} for node, near in graph.adjacency()}
