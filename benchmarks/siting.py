"""The siting problems beside HiGHS on the textbook model, and beside spopt, on one thread.

python -m benchmarks.siting medians DATA [SECONDS]
python -m benchmarks.siting towns DATA [SECONDS]
python -m benchmarks.siting cities [SECONDS]
python -m benchmarks.siting country

SECONDS caps each run of a peer. The defaults keep each table to about two minutes.
"""

import multiprocessing
import os
import resource
import sys
import time
from functools import partial
from pathlib import Path
from statistics import geometric_mean

import numpy as np
import pandas as pd
from scipy.sparse import csr_array
from scipy.spatial.distance import cdist
from sklearn.neighbors import radius_neighbors_graph

import submod
from benchmarks.siting_problems import highs_covering, highs_median, read_pmed, town

# Points, seed, the rural share, k and the radius.
TOWNS = [
    (1000, 0, 0.3, 10, 1000),
    (1000, 1, 0.3, 20, 800),
    (1000, 2, 0.3, 30, 800),
    (1000, 3, 0.3, 50, 600),
    (1000, 4, 1, 20, 1200),
]
CITIES = [(5000, 2, 1, 100, 400), (5000, 0, 0.3, 50, 500), (20_000, 0, 0.3, 100, 300)]
COUNTRIES = [(1, 500, 200), (1, 100, 500), (0.3, 500, 120), (0.3, 100, 300), (0.3, 20, 900)]


def timed(work):
    start = time.perf_counter()
    outcome = work()
    return time.perf_counter() - start, outcome


def apart(work, seconds):
    """The time and the outcome of work in its own process, which is ended after these seconds."""
    ours, theirs = multiprocessing.Pipe()
    process = multiprocessing.get_context("fork").Process(target=lambda: theirs.send(timed(work)))
    process.start()
    found = ours.recv() if ours.poll(seconds) else (seconds, (None, False))
    process.kill()
    process.join()
    return found


def with_spopt(model, lengths, weights, seconds, **arguments):
    import pulp

    built = model.from_cost_matrix(lengths.T, weights, **arguments)
    built.problem.solve(pulp.HiGHS(msg=False, gapRel=0, threads=1, timeLimit=seconds))
    found = built.problem.sol_status in (pulp.LpSolutionOptimal, pulp.LpSolutionIntegerFeasible)
    value = built.problem.objective.value() if found else None
    return value, built.problem.sol_status == pulp.LpSolutionOptimal


def cell(seconds, outcome):
    value, proved = outcome
    if value is None:
        return f"nothing in {seconds:.3g} s"
    return f"{value:,.0f}{', proved,' if proved else ''} in {seconds:.3g} s"


def ours(seconds, plan):
    return cell(seconds, (plan.value, plan.optimal)) + (
        "" if plan.optimal else f", gap {plan.gap:.2%}"
    )


def row(*cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def heading(*names):
    row(*names)
    row(*["---"] * len(names))


def medians(data, seconds=3):
    from spopt.locate import PMedian

    folder, seconds = Path(data, "coverage", "pmed"), float(seconds)
    heading("Problem", "Nodes", "k", "Optimum", "submod", "HiGHS", "spopt")
    ratios, optimal, proved = [], 0, 0
    for name, optimum in pd.read_csv(folder / "optima.csv").itertuples(index=False):
        lengths, k = read_pmed(folder / f"{name}.txt")
        took, plan = timed(partial(submod.p_median, lengths, k, time_limit=10))
        ones = np.ones(len(lengths))
        peers = [
            apart(partial(highs_median, lengths, k, seconds), seconds),
            apart(partial(with_spopt, PMedian, lengths, ones, seconds, p_facilities=k), seconds),
        ]
        row(name, len(lengths), k, optimum, ours(took, plan), *(cell(*each) for each in peers))
        ratios.append([each[0] / took for each in peers])
        optimal, proved = optimal + (plan.value == optimum), proved + plan.optimal
    highs, spopt = map(geometric_mean, zip(*ratios, strict=True))
    print(
        f"\n{optimal} optimal and {proved} proved. To the proof, in the geometric mean, at least "
        f"{highs:.0f} times as fast as HiGHS and {spopt:.0f} times as fast as spopt."
    )


def covering_row(name, source, near, lengths, weights, k, radius, seconds, *, tenth=False):
    from spopt.locate import MCLP

    # HiGHS looks at its clock only now and then.
    highs = apart(partial(highs_covering, near, weights, k, seconds), 1.2 * seconds)
    spopt = "not run: it needs all pairs"
    if lengths is not None:
        arguments = {"service_radius": radius, "p_facilities": k}
        model = partial(with_spopt, MCLP, lengths, weights, seconds, **arguments)
        spopt = cell(*apart(model, seconds))
    # A tenth of HiGHS's time, less what it takes to return.
    limit = 0.09 * min(highs[0], seconds) if tenth else None
    solve = partial(submod.maximal_covering_location, source, k, radius=radius, weights=weights)
    row(name, k, radius, ours(*timed(partial(solve, time_limit=limit))), cell(*highs), spopt)


def town_rows(problems, seconds, *, tenth):
    for count, seed, rural, k, radius in problems:
        points, people = town(count, seed, rural)
        near = csr_array(radius_neighbors_graph(points, radius, include_self=True))
        lengths = cdist(points, points) if count <= 5000 else None
        name = f"{count:,} points, {'even' if rural == 1 else 'clustered'}"
        source = submod.Points(points)
        covering_row(name, source, near, lengths, people, k, radius, seconds, tenth=tenth)


def towns(data, seconds=15):
    heading("Problem", "k", "Radius", "submod, by default", "HiGHS", "spopt")
    trips = pd.read_csv(next(Path(data, "coverage", "san_francisco").glob("SF_network*")))
    lengths = trips.pivot(index="name", columns="DestinationName", values="distance").to_numpy()
    people = trips.groupby("DestinationName").demand.first().to_numpy()
    near = csr_array(1.0 * (lengths <= 5000))
    for k in 2, 4, 6:
        covering_row("San Francisco", lengths, near, lengths, people, k, 5000, float(seconds))
    town_rows(TOWNS, float(seconds), tenth=False)


def cities(seconds=20):
    heading("Problem", "k", "Radius", "submod, in a tenth of HiGHS's time", "HiGHS", "spopt")
    town_rows(CITIES, float(seconds), tenth=True)


def country():
    heading("100,000 clients, 10,000 sites", "k", "Radius", "Covered", "Gap", "Time", "Memory")
    for rural, k, radius in COUNTRIES:
        points, people = town(100_000, 1, rural)

        def solve(points=points, people=people, k=k, radius=radius):
            source = submod.Points(points[:10_000], points)
            plan = submod.maximal_covering_location(
                source, k, radius=radius, weights=people, time_limit=9.5
            )
            return plan.share, plan.gap, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6

        took, (share, gap, memory) = apart(solve, 100)
        kind = "even" if rural == 1 else "clustered"
        row(kind, k, radius, f"{share:.0%}", f"{gap:.2%}", f"{took:.1f} s", f"{memory:.2f} GB")


if __name__ == "__main__":
    tables = {each.__name__: each for each in (medians, towns, cities, country)}
    if len(sys.argv) < 2 or sys.argv[1] not in tables:
        sys.exit(__doc__)
    os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
    # Imports are not timed for anyone.
    submod.maximal_covering_location(submod.Points(town(50, 0)[0]), 3, radius=2000)
    if sys.argv[1] != "country":
        from spopt.locate import PMedian

        highs_median(np.eye(2), 1, 1)
        with_spopt(PMedian, np.eye(2), np.ones(2), 1, p_facilities=1)
    tables[sys.argv[1]](*sys.argv[2:])
