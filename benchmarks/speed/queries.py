"""Queries on rows.

`rerank` beside maximal marginal relevance (MMR) in NumPy, on generated float32 embeddings of 768
columns; and the calls that have no peer, on the same rows.
"""

from functools import partial

import numpy as np

import submod
from benchmarks.inputs import clustered_rows
from benchmarks.measuring import best_time, duration, row, table
from benchmarks.reranking import mmr, unit

K, BUDGET = 10, 4000


def main(_):
    table("Rows", "rerank", "MMR", "Under a budget", "similar_rows, budget", "farthest_points")
    for count in 100, 1000, 20_000:
        vectors, random = clustered_rows(count, 768), np.random.default_rng(0)
        scores, tokens = random.random(count), random.integers(50, 500, count)
        calls = [
            partial(submod.rerank, scores, vectors, K),
            lambda scores=scores, vectors=vectors: mmr(scores, unit(vectors), K),
            partial(submod.rerank, scores, vectors, budget=BUDGET, costs=tokens),
            partial(submod.similar_rows, vectors, vectors[:3], budget=BUDGET, costs=tokens),
            partial(submod.farthest_points, vectors, K),
        ]
        row(f"{count:,}", *(duration(best_time(call)[0]) for call in calls))
