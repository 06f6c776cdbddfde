"""Minimization, and the methods with stronger guarantees.

CPU time on one thread, from the user's graph or arrays to the answer. Grids have random edges and
pulls. The maximizers run on facility location of random points, with k a twentieth of them.
"""

import math
import time
from functools import partial

import networkx as nx
import numpy as np
from scipy.spatial.distance import cdist
from threadpoolctl import threadpool_limits

import submod
from benchmarks.measuring import best_time, duration, row, table
from submod import FacilityLocation, Modular, maximize, minimize

timed = partial(best_time, clock=time.process_time)


def grids():
    table("Grid", "`minimize`", "networkx's `minimum_cut`", "Lead")
    for name, draw in [("real", np.asarray), ("whole", lambda x: np.round(10 * x))]:
        random, grid = np.random.default_rng(0), nx.grid_2d_graph(100, 100)
        weights = draw(random.random(grid.number_of_edges())).tolist()
        nx.set_edge_attributes(grid, dict(zip(grid.edges, weights, strict=True)), "weight")
        pull = dict(zip(grid, draw(random.normal(size=len(grid))).tolist(), strict=True))
        network = grid.to_directed()
        for node, value in pull.items():
            network.add_edge(*(("in", node) if value > 0 else (node, "out")), weight=abs(value))

        def solve(grid=grid, pull=pull):
            return minimize(submod.GraphCut.from_networkx(grid) - Modular(pull))

        ours, least = timed(solve)
        theirs, (cut, _) = timed(partial(nx.minimum_cut, network, "in", "out", capacity="weight"))
        assert least.optimal
        assert math.isclose(least.value, cut - sum(max(value, 0) for value in pull.values()))
        row(f"100 x 100, {name} weights", duration(ours), duration(theirs), f"{theirs / ours:.0f}x")


def roots():
    table("A root of a sum, less prices", "Proved in")
    for count in (1000, 10_000):
        sizes, prices = np.random.default_rng(1).random((2, count))
        prices *= 1.6 / math.sqrt(count)  # so that about two thirds of the items are chosen
        functions = {"`ConcaveFeatures`": submod.ConcaveFeatures(sizes[:, None])}
        if count == 1000:

            def root(items, size=sizes.tolist()):  # noqa: B008
                return math.sqrt(sum(map(size.__getitem__, items)))

            functions["a Python callable"] = submod.SetFunction(root, count, submodular=True)
        for name, function in functions.items():
            seconds, least = timed(partial(minimize, function - Modular(prices)))
            assert least.optimal
            row(f"{count:,} items, {name}", duration(seconds))


def jobs(count):
    """Each job, and plain greedy on the same problem."""
    random, k = np.random.default_rng(2), count // 20
    points = random.random((count, 2))
    W = np.exp(-k * cdist(points, points, "sqeuclidean"))
    f, quotas = FacilityLocation(W), {"groups": np.arange(count) % (k // 2), "quotas": 2}
    net, cut = f - Modular(random.uniform(1, 9, count)), submod.GraphCut(W)
    scenarios = [FacilityLocation(W, weights=random.random(count) ** 20) for _ in range(5)]

    def with_method(method, function, **limits):
        plain = maximize(function, **limits).value
        return partial(maximize, function, method=method, **limits), plain

    for_the_mean = maximize(sum(scenarios), k).items
    return {
        "distorted": with_method("distorted", net, k=k),
        "sampling, on a cut": with_method("sampling", cut, **quotas),
        "continuous": with_method("continuous", f, **quotas),
        "`maximize_worst` of 5": (
            partial(submod.maximize_worst, scenarios, k),
            min(scenario(for_the_mean) for scenario in scenarios),
        ),
    }


def main(_):
    threadpool_limits(1)
    grids()
    roots()
    table("Method", "Points", "Time", "Value over plain greedy's")
    for count in (200, 2000):
        for name, (job, plain) in jobs(count).items():
            seconds, result = timed(job)
            row(name, f"{count:,}", duration(seconds), f"{result.value / plain:.3f}")
