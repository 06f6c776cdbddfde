"""The front door for maximization."""

import numpy as np

from submod.functions.base import Function, check_function
from submod.inputs.values import as_count
from submod.maximizers._search import Queue, Search
from submod.result import Result


def maximize(function: Function, k: int, *, min_gain: float | None = None) -> Result:
    """Pick ``k`` items greedily. With ``min_gain``, stop once no item gains more than that."""
    k = as_count(k, "k")
    search = Search(
        check_function(function).start(), function.empty_value, bool(function.submodular)
    )
    queue = Queue(search)
    while len(search.picks) < k and (best := queue.best()) >= 0:
        if search.gain(best) < 0 or (min_gain is not None and search.gain(best) <= min_gain):
            break
        search.add(best)
    picks = search.picks
    items = [function.ground[at] for at in picks]
    return Result(
        items,
        np.array(picks, dtype=np.intp),
        np.array(search.gains),
        search.value,
        len(picks),
        search.evaluations,
    )
