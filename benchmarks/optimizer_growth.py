"""How time and memory grow with ten times the items and edges, and with ten times the picks."""

from functools import partial

import numpy as np

import submod
from benchmarks.optimizer_tables import row, table, timed
from benchmarks.optimizer_workloads import random_edges
from submod import FacilityLocation, SetCover, cover, maximize
from tests.measuring import peak_bytes

ITEMS, PICKS = 20_000, 100


def kernel(size):
    """About 21 entries a row, below 1 and positive definite, so that every function takes it."""
    W = random_edges(size, size, 10 * size)
    W = (W + W.T) / 100
    W.setdiag(0.5 + np.random.default_rng(0).random(size) / 2)
    return W


def costs(W):
    return 0.5 + np.random.default_rng(1).random(W.shape[0])


FUNCTIONS = {
    "FacilityLocation": FacilityLocation,
    "SetCover": SetCover,
    "ProbabilisticCover": submod.ProbabilisticCover,
    "SaturatedCover": partial(submod.SaturatedCover, fraction=0.1),
    "ConcaveFeatures": submod.ConcaveFeatures,
    "EdgeCoverage": submod.EdgeCoverage,
    "EdgeCoverage, sigma": partial(submod.EdgeCoverage, sigma=0.5),
    "EdgeCoverage, sum": partial(submod.EdgeCoverage, combine="sum"),
    "EdgeCoverage.counting": submod.EdgeCoverage.counting,
    "GraphCut": submod.GraphCut,
    "LogDeterminant": submod.LogDeterminant,
    "Modular": lambda W: submod.Modular(costs(W)),
    "SetFunction": lambda W: submod.SetFunction(len, W.shape[0], submodular=True),
    "Sum": lambda W: FacilityLocation(W) + 0.01 * SetCover(W),
    "Truncated": lambda W: submod.Truncated(FacilityLocation(W), 1e6),
    "Penalized": lambda W: submod.Penalized(FacilityLocation(W), costs(W) / 10),
    "Restricted": lambda W: submod.Restricted(FacilityLocation(W), range(0, W.shape[0], 2)),
    "Conditioned": lambda W: submod.Conditioned(FacilityLocation(W), range(50)),
    "MutualInformation": lambda W: submod.MutualInformation(FacilityLocation(W), range(2000)),
}


def facility(**options):
    return lambda W, k: maximize(FacilityLocation(W), k, **options)


def by_groups(W, k):
    return maximize(FacilityLocation(W), groups=np.arange(W.shape[0]) % (k // 2), quotas=2)


# Each job is called with the matrix and k.
JOBS = {
    **{name: lambda W, k, f=f: maximize(f(W), k) for name, f in FUNCTIONS.items()},
    "naive, a tenth of k": lambda W, k: maximize(FacilityLocation(W), k // 10, method="naive"),
    "budget": lambda W, k: maximize(FacilityLocation(W), budget=k, costs=costs(W)),
    "groups": by_groups,
    "picks": lambda W, k: list(zip(range(k), submod.picks(FacilityLocation(W)), strict=False)),
    "stochastic": facility(method="stochastic"),
    "random": facility(method="random"),
    "sieve": facility(method="sieve"),
    "improve=True": facility(improve=True),
    "upper_bound, 20 steps": lambda W, k: maximize(FacilityLocation(W), k).upper_bound(20),
    "upper_bound of SetCover": lambda W, k: maximize(SetCover(W), k).upper_bound(20),
    "upper_bound of ConcaveFeatures": lambda W, k: maximize(
        submod.ConcaveFeatures(W), k
    ).upper_bound(20),
}
# These take no k, and pick ten times as much from ten times the items.
UNLIMITED_JOBS = {
    "double, GraphCut": lambda W: maximize(submod.GraphCut(W), method="double"),
    "cover": lambda W: cover(SetCover(W), costs(W)),
    "cover, fraction=0.5": lambda W: cover(FacilityLocation(W), fraction=0.5),
    "cover, improve=True": lambda W: cover(SetCover(W), costs(W), improve=True),
    "cover, fraction, improve=True": lambda W: cover(
        SetCover(W), costs(W), fraction=0.5, improve=True
    ),
    "lower_bound, 20 steps": lambda W: cover(SetCover(W), costs(W)).lower_bound(20),
}


def growth():
    small, large = kernel(ITEMS), kernel(10 * ITEMS)
    table(
        f"Job, k={PICKS}",
        f"{ITEMS:,} items, {round(small.nnz, -4):,} edges: seconds",
        "Ten times both: time ratio",
        "Memory ratio",
        "Ten times k: time ratio",
    )
    for name, job in (JOBS | UNLIMITED_JOBS).items():
        if name in JOBS:
            runs = [
                partial(job, W, k) for W, k in [(small, PICKS), (large, PICKS), (small, 10 * PICKS)]
            ]
        else:
            runs = [partial(job, small), partial(job, large)]
        less, more = map(peak_bytes, runs[:2])
        base, *others = (timed(run, patience=0.4)[0] for run in runs)
        more_items, more_picks, *_ = *(f"{seconds / base:.1f}" for seconds in others), ""
        row(name, f"{base:.3g}", more_items, f"{more / less:.1f}", more_picks)
