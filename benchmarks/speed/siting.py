"""Siting.

On one core, beside HiGHS on the textbook model and spopt. A peer is stopped after 2 s on a
p-median, and after 10 s on a maximal covering of generated towns. Times are to the proof, unless a
gap is given.
"""

import os
from functools import partial
from statistics import geometric_mean

import numpy as np
import pandas as pd
from scipy.sparse import csr_array
from scipy.spatial.distance import cdist
from sklearn.neighbors import radius_neighbors_graph

import submod
from benchmarks.measuring import apart, duration, once, row, table
from benchmarks.siting_problems import highs_covering, highs_median, read_pmed, town

MEDIAN_SECONDS, COVERING_SECONDS = 2, 10

# Points, seed, the rural share, k and the radius.
TOWNS = [(1000, 0, 0.3, 10, 1000), (1000, 3, 0.3, 50, 600), (5000, 2, 1, 100, 400)]


def spopt_covering(lengths, weights, k, radius):
    import pulp
    from spopt.locate import MCLP

    built = MCLP.from_cost_matrix(lengths.T, weights, service_radius=radius, p_facilities=k)
    built.problem.solve(pulp.HiGHS(msg=False, gapRel=0, threads=1))
    return built.problem.objective.value(), built.problem.sol_status == pulp.LpSolutionOptimal


def seconds_to_prove(solve, limit):
    """A peer's time, or None. Its `solve` returns a value and whether that is proved."""
    seconds, (_, proved) = apart(partial(once, solve), limit) or (None, (None, False))
    return seconds if proved else None


def our_cell(solve):
    seconds, plan = once(solve)
    return duration(seconds) + ("" if plan.optimal else f", gap {plan.gap:.1%}")


def medians(folder):
    times, leads, proved = [], [], 0
    for name, optimum in pd.read_csv(folder / "optima.csv").itertuples(index=False):
        lengths, k = read_pmed(folder / f"{name}.txt")
        seconds, plan = once(partial(submod.p_median, lengths, k, time_limit=10))
        highs = partial(highs_median, lengths, k, MEDIAN_SECONDS)
        times.append(seconds)
        leads.append((seconds_to_prove(highs, MEDIAN_SECONDS) or MEDIAN_SECONDS) / seconds)
        proved += plan.optimal and plan.value == optimum
    print(
        f"\nOf {len(times)} of OR-Library's p-medians, {proved} are proved optimal, each within "
        f"{duration(max(times))}:\nat least {geometric_mean(leads):.0f} times as fast as HiGHS, "
        "in the geometric mean."
    )


def coverings():
    table("Clients", "k", "Ours", "HiGHS", "spopt")
    solve = partial(submod.maximal_covering_location, time_limit=COVERING_SECONDS)
    for count, seed, rural, k, radius in TOWNS:
        points, people = town(count, seed, rural)
        near = csr_array(radius_neighbors_graph(points, radius, include_self=True))
        peers = [
            partial(highs_covering, near, people, k, COVERING_SECONDS),
            partial(spopt_covering, cdist(points, points), people, k, radius),
        ]
        theirs = (seconds_to_prove(peer, COVERING_SECONDS) for peer in peers)
        ours = our_cell(partial(solve, submod.Points(points), k, radius=radius, weights=people))
        row(f"{count:,}", k, ours, *(duration(each) if each else "stopped" for each in theirs))
    points, people = town(100_000, 1)
    country = submod.Points(points[:10_000], points)
    ours = our_cell(partial(solve, country, 100, radius=300, weights=people))
    row("100,000", 100, ours, "not run", "not run")


def main(data):
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
    # Imports are not timed for anyone.
    submod.maximal_covering_location(submod.Points(town(50, 0)[0]), 3, radius=2000)
    highs_median(np.eye(2), 1, 1)
    spopt_covering(np.eye(2), np.ones(2), 1, 0.5)
    medians(data / "coverage/pmed")
    coverings()
