"""What `improve`, `time_limit` and `method="exact"` allow, and what they promise."""

import math
import warnings
from collections.abc import Callable
from typing import Any

from submod.constraints.limits import Limits
from submod.errors import InputError, ResultWarning
from submod.exact.incumbent import Effort, Finished, Incumbent
from submod.inputs.values import as_number
from submod.maximizers._search import Search
from submod.maximizers.greedy import GreedyRuns

# `method="exact"` gives up after this long, and at once if it had more sets than this to try.
EXACT_SECONDS, MAX_SETS = 300, 10**8
# The work of `improve=True`: a seventh of a second, and this many passes over the function.
IMPROVE_WORK, IMPROVE_PASSES = 1.5e8, 100


def effort_of(time_limit: Any, method: str | None) -> Effort | None:
    """The effort that a user's arguments ask for. Its clock starts now."""
    if isinstance(time_limit, Effort):
        return time_limit
    if time_limit is None:
        return Effort(EXACT_SECONDS) if method == "exact" else None
    return Effort(as_number(time_limit, "time_limit"))


def run_in_time(
    run: Callable[[GreedyRuns], Search | list[int]], greedy: GreedyRuns, effort: Effort | None
) -> tuple[Search | list[int], bool]:
    """Greedy's picks, and whether they are whole: Ctrl-C or the deadline may cut them short."""
    if effort is None:
        return run(greedy), True

    def watch() -> None:
        if effort.overdue:
            raise Finished

    greedy.watch = watch
    try:
        return run(greedy), True
    except (Finished, KeyboardInterrupt):
        if greedy.first is None:
            raise
        effort.interrupted = True
        return greedy.first, False
    finally:
        greedy.watch = None


def check_searchable(limits: Limits) -> None:
    """For `method="exact"`: refuse at once what only trying every set could prove."""
    function = limits.function
    blind = limits.only_count and not (function.submodular or function.monotone)
    if blind and math.comb(limits.size, min(limits.k, limits.size // 2, 40)) > MAX_SETS:
        raise InputError(
            "method='exact' would have to try too many sets, as the function is not known to be "
            "submodular or monotone; declare that, or give a time_limit"
        )


def check_finished(best: Incumbent, method: str) -> None:
    """Without a time limit, a search that ended early must not pass off its answer."""
    if best.optimal:
        return
    if method == "exact" and best.effort.interrupted:
        warnings.warn("interrupted before the optimum was proved", ResultWarning, stacklevel=3)
    elif best.effort.interrupted:
        raise KeyboardInterrupt
    elif method == "exact":
        raise InputError(
            f"method='exact' proved no optimum in {EXACT_SECONDS} seconds; "
            "give a time_limit to get the best answer found, with its bound"
        )
