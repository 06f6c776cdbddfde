"""Functions and maximizers.

On one thread, with k=100 where there is a k, on a random sparse matrix of 21 entries a row.
Building the function is included. Covers make ten times the picks on the larger one.
"""

from functools import partial

import numpy as np
from threadpoolctl import threadpool_limits

import submod
from benchmarks.measuring import small_and_large
from benchmarks.optimizer_workloads import random_edges
from submod import FacilityLocation, SetCover, cover, maximize

SIZES, PICKS = (5000, 50_000), 100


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
    "bound": lambda W, k: maximize(FacilityLocation(W), k).bound,
    "bound of ConcaveFeatures": lambda W, k: maximize(submod.ConcaveFeatures(W), k).bound,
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
    "cover, bound": lambda W: cover(SetCover(W), costs(W)).bound,
}


def jobs(size):
    W = kernel(size)
    limited = {name: partial(job, W, PICKS) for name, job in JOBS.items()}
    return limited | {name: partial(job, W) for name, job in UNLIMITED_JOBS.items()}


def main(_):
    threadpool_limits(1)
    small_and_large(["Job", *(f"{size:,} items" for size in SIZES)], *map(jobs, SIZES))
