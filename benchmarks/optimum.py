"""Hard set covers after ten seconds, beside HiGHS on the textbook model.

python -m benchmarks.optimum COVERAGE_FOLDER

The folder holds orlib_hard/ (OR-Library's files with best_known.csv).
"""

import sys
import time
from pathlib import Path

import numpy as np
from scipy.optimize import milp
from threadpoolctl import threadpool_limits

import submod
from benchmarks.optimizer_quality import orlib
from benchmarks.optimizer_tables import row, table

SECONDS = 10


def highs(f, costs):
    covered = (f.matrix.edges().T, 1, np.inf)
    options = {"time_limit": SECONDS}
    return milp(costs, constraints=covered, integrality=1, bounds=(0, 1), options=options).fun


def timed(solve, *arguments, **options):
    start = time.perf_counter()
    return solve(*arguments, **options), f"{time.perf_counter() - start:.1f}"


def main(folder):
    table(
        "Instance",
        "Best known",
        "Greedy",
        "improve=True",
        "time_limit",
        "Its bound",
        "Seconds",
        "HiGHS",
        "Seconds",
    )
    excess = []
    for name, f, costs, best in orlib(folder / "orlib_hard", "best_known.csv"):
        ours, our_time = timed(submod.cover, f, costs, time_limit=SECONDS)
        theirs, their_time = timed(highs, f, costs)
        excess.append([ours.cost / best - 1, (theirs or np.inf) / best - 1])
        found = f"{theirs:g}" if theirs else "none"
        quick = [submod.cover(f, costs, improve=improve).cost for improve in (False, True)]
        ours = (f"{cost:g}" for cost in (best, *quick, ours.cost, ours.bound))
        row(name, *ours, our_time, found, their_time)
    ours, theirs = (f"{mean:+.2%}" for mean in np.mean(excess, axis=0))
    row("Mean against the best known", "", "", "", ours, "", "", theirs, "")


if __name__ == "__main__":
    with threadpool_limits(1):
        main(Path(sys.argv[1]))
