"""Maximization in one pass over the items."""

import math
from dataclasses import dataclass, field

from submod.maximizers._search import Search
from submod.maximizers.greedy import GreedyRuns
from submod.state import State


@dataclass
class Sieve:
    """Takes every item that gains at least `threshold`, until it is full."""

    threshold: float
    state: State
    value: float = 0.0
    picks: list[int] = field(default_factory=list)


def sieve_streaming(greedy: GreedyRuns, epsilon: float) -> Search:
    """See each item once, in order, and hold `O(k / epsilon)` of them.

    Sieve-Streaming++ (Kazemi et al., 2019): `1/2 - epsilon`, if monotone and submodular.
    """
    function, k = greedy.function, greedy.limits.k
    empty, ratio = function.fresh_state(), math.log1p(epsilon)
    sieves: dict[int, Sieve] = {}
    best, largest, changed = Sieve(0.0, empty), 0.0, False
    for index in range(function.size if k else 0):
        alone = empty.gain(index)
        greedy.evaluations += 1
        if alone > largest or changed:
            largest, changed = max(largest, alone), False
            low = math.floor((math.log(max(largest, best.value)) - math.log(2 * k)) / ratio)
            sieves = {
                level: sieves.get(level) or Sieve(math.exp(level * ratio), function.fresh_state())
                for level in range(low, math.floor(math.log(largest) / ratio) + 1)
            }
        for sieve in sieves.values():
            if function.submodular and sieve.threshold > alone:
                break
            if len(sieve.picks) == k:
                continue
            gain = sieve.state.gain(index)
            greedy.evaluations += 1
            if gain >= max(sieve.threshold, greedy.least_gain):
                sieve.state.add(index)
                sieve.picks.append(index)
                sieve.value += gain
                if sieve.value > best.value:
                    best, changed = sieve, True
        greedy.on_pick()
    return greedy.begin(best.picks)[0]
