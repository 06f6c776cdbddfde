"""Dense facility location, small and column-major.

CPU time on one thread, from the array to the picks. A cell is our lead over dfs-solver-rs, which
rounds to float32: the geometric mean and the range over four kinds of matrix.
"""

import time
from functools import partial
from statistics import geometric_mean

import dfs_solver
import numpy as np
from scipy.spatial.distance import cdist
from threadpoolctl import threadpool_limits

import submod
from benchmarks.measuring import best_time, duration, row, table


def seconds(work, *arguments):
    return best_time(partial(work, *arguments), budget=0.02, clock=time.process_time)[0]


def ours(W, k):
    # The peer stops once nothing gains.
    return submod.maximize(submod.FacilityLocation(W), k, min_gain=0)


def theirs(W, k):
    return dfs_solver.select_portfolio(W, mode="excess", line=0.0, n_select=k)


def nearness(random, count):
    points = random.normal(size=(count, 16))
    distances = cdist(points, points)
    return distances.max() - distances


def matrices(count):
    random = np.random.default_rng(7)
    points, (left, right) = random.random((count, 3)), random.random((2, count, 20))
    kernel = np.exp(-10 * cdist(points, points, "sqeuclidean"))
    return [nearness(random, count), kernel, left @ right.T, random.random((count, count))]


def main(_):
    threadpool_limits(1)
    table("Rows", "Type", "k a fiftieth of them", "A tenth", "Half")
    for count in (200, 500, 1000, 2000):
        for dtype in ("float64", "float32"):
            kinds, cells = [W.astype(dtype) for W in matrices(count)], []
            for k in (count // 50, count // 10, count // 2):
                leads = [seconds(theirs, W, k) / seconds(ours, W, k) for W in kinds]
                cells.append(f"{geometric_mean(leads):.2f}x ({min(leads):.1f}-{max(leads):.1f})")
            row(f"{count:,}", dtype, *cells)
    table("10,000 rows, k=1000", "Ours", "dfs-solver-rs")
    W = nearness(np.random.default_rng(7), 10_000)
    for name, layout in [("row-major", W), ("column-major", W.T)]:
        row(name, *(duration(seconds(solve, layout, 1000)) for solve in (ours, theirs)))
