"""Each function beside its definition in plain NumPy, on small random problems."""

from itertools import combinations

import numpy as np
from hypothesis import strategies as st

import submod

seeds = st.integers(0, 2**32)


def random_matrix(random, rows=None, columns=None):
    """Values from 0 to 1, with many zeros and, half of the time, many ties."""
    shape = (rows or random.integers(1, 7), columns or random.integers(1, 20))
    values = random.random(shape) if random.random() < 0.5 else random.integers(1, 5, shape) / 4
    return values * (random.random(shape) < random.uniform(0.2, 1))


def best(W, A):
    return W[A].max(axis=0, initial=0)


def scaled_edges(W, sigma, A):
    offers = [sigma[a] * np.minimum(W[a], W) for a in A]
    covered = np.max([np.zeros_like(W), *offers], axis=0)
    covered[A] = W[A]
    return covered.sum(axis=0)


def bipartite_cases(random, store):
    W = random_matrix(random)
    n, m = W.shape
    w, b, sigma = random.integers(0, 4, m) / 2, random.random(m) / 2, random.random(n)
    X = store(W)
    return {
        "facility": lambda: (submod.FacilityLocation(X), lambda A: best(W, A).sum()),
        "background": lambda: (
            submod.FacilityLocation(X, weights=w, background=b),
            lambda A: w @ np.maximum(b, best(W, A)),
        ),
        "set cover": lambda: (submod.SetCover(X, w), lambda A: w @ (best(W, A) > 0)),
        "probabilistic": lambda: (
            submod.ProbabilisticCover(X, w),
            lambda A: w @ (1 - (1 - W[A]).prod(axis=0)),
        ),
        "saturated": lambda: (
            submod.SaturatedCover(X, 3 * b, weights=w),
            lambda A: w @ np.minimum(3 * b, W[A].sum(axis=0)),
        ),
        "saturated share": lambda: (
            submod.SaturatedCover(X, fraction=0.4),
            lambda A: np.minimum(0.4 * W.sum(axis=0), W[A].sum(axis=0)).sum(),
        ),
        "sqrt": lambda: (submod.ConcaveFeatures(X, weights=w), lambda A: w @ W[A].sum(0) ** 0.5),
        "log": lambda: (submod.ConcaveFeatures(X, "log"), lambda A: np.log1p(W[A].sum(0)).sum()),
        "power": lambda: (submod.ConcaveFeatures(X, 0.3), lambda A: (W[A].sum(0) ** 0.3).sum()),
        "4.3": lambda: (
            submod.EdgeCoverage.counting(X),
            lambda A: (W[:, best(W, A) > 0] > 0).sum(),
        ),
        "4.9": lambda: (
            submod.EdgeCoverage(X, weights=w),
            lambda A: w @ np.minimum(W, best(W, A)).sum(axis=0),
        ),
        "4.19": lambda: (
            submod.EdgeCoverage(X, sigma, weights=w),
            lambda A: w @ scaled_edges(W, sigma, A),
        ),
        "4.19 above 1": lambda: (
            submod.EdgeCoverage(X, 1 + sigma),
            lambda A: scaled_edges(W, 1 + sigma, A).sum(),
        ),
        "edge sum": lambda: (
            submod.EdgeCoverage(X, combine="sum"),
            lambda A: np.minimum(W, W[A].sum(axis=0)).sum(),
        ),
    }


def other_cases(random, store):
    n = int(random.integers(1, 7))
    S, W, values = random_matrix(random, n, n), random_matrix(random, n + 2), random.normal(size=n)
    K = (root := random.normal(size=(n, 2))) @ root.T
    f, g = submod.FacilityLocation(store(W[:n])), submod.FacilityLocation(store(W))
    extra = [n, n + 1]

    def location(A):
        return best(W, list(A)).sum()

    def cut(penalty):
        return (
            submod.GraphCut(store(S), penalty),
            lambda A: S[A].sum() - penalty * S[np.ix_(A, A)].sum(),
        )

    def log_det(ridge):
        return (
            submod.LogDeterminant(store(K), ridge),
            lambda A: np.linalg.slogdet(ridge * np.eye(len(A)) + K[np.ix_(A, A)])[1],
        )

    return {
        "cut": lambda: cut(1),
        "mild cut": lambda: cut(0.3),
        "log det": lambda: log_det(1),
        "small ridge": lambda: log_det(0.2),
        "modular": lambda: (submod.Modular(values), lambda A: values[A].sum()),
        "sum": lambda: (f + 2 * cut(1)[0], lambda A: location(A) + 2 * cut(1)[1](A)),
        "truncated": lambda: (submod.Truncated(f, 2), lambda A: min(location(A), 2)),
        "truncated signed": lambda: (
            submod.Truncated(submod.Modular(values), 0.1),
            lambda A: min(values[A].sum(), 0.1),
        ),
        "penalized": lambda: (submod.Penalized(f, 0.7), lambda A: location(A) - 0.7 * len(A)),
        "restricted": lambda: (submod.Restricted(g, range(n)), location),
        "conditioned": lambda: (
            submod.Conditioned(g, extra),
            lambda A: location(A + extra) - location(extra),
        ),
        "information": lambda: (
            submod.MutualInformation(g, extra),
            lambda A: location(A) + location(extra) - location(A + extra),
        ),
        "callable": lambda: (
            submod.SetFunction(location, n, monotone=True, submodular=True),
            location,
        ),
    }


def all_cases(random, store):
    return bipartite_cases(random, store) | other_cases(random, store)


KINDS = list(all_cases(np.random.default_rng(0), np.asarray))
SIGNED = ["4.19 above 1", "cut", "mild cut", "small ridge", "modular", "sum", "penalized"]
SUBMODULAR = [kind for kind in KINDS if kind != "truncated signed"]
MONOTONE = [kind for kind in SUBMODULAR if kind not in SIGNED]
LINEAR = ["facility", "background", "set cover", "saturated", "4.9", "restricted", "conditioned"]


def case(kind, seed, store=np.asarray):
    """A function and its definition, which takes a list of items."""
    return all_cases(np.random.default_rng(seed), store)[kind]()


def subsets(n):
    return [list(A) for size in range(n + 1) for A in combinations(range(n), size)]
