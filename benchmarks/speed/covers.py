"""Hard set covers.

The costs found on OR-Library's files. `time_limit` and HiGHS, on the textbook model, each get 10 s
on a core of their own.
"""

from concurrent.futures import ProcessPoolExecutor

import numpy as np
from scipy.optimize import milp
from threadpoolctl import threadpool_limits

import submod
from benchmarks.measuring import row, table
from benchmarks.optimizer_quality import orlib

SECONDS = 10


def highs(edges, costs):
    covered = (edges.T, 1, np.inf)
    options = {"time_limit": SECONDS}
    return milp(costs, constraints=covered, integrality=1, bounds=(0, 1), options=options).fun


def main(data):
    table(
        "Instance", "Best known", "Greedy", "`improve=True`", "`time_limit`", "Its bound", "HiGHS"
    )
    with threadpool_limits(1), ProcessPoolExecutor(1) as other_core:
        for name, f, costs, best in orlib(data / "coverage/orlib_hard", "best_known.csv"):
            peer = other_core.submit(highs, f.matrix.edges(), costs)
            ours = submod.cover(f, costs, time_limit=SECONDS)
            quick = [submod.cover(f, costs, improve=improve).cost for improve in (False, True)]
            found = (best, *quick, ours.cost, ours.bound, peer.result() or np.inf)
            row(name, *(f"{cost:g}" for cost in found))
