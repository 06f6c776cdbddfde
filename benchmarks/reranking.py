"""How often `rerank` and maximal marginal relevance (MMR) return a copy of an earlier result.

    python -m benchmarks.reranking

Each search has 40 different results in 384 dimensions. The best three are stored three times,
exactly or with some noise. All results share a direction, as text embeddings do.
"""

from itertools import product

import numpy as np

import submod

SEARCHES, K = 50, 5


def unit(vectors):
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)


def search(seed, shared, noise):
    """The relevance, the embedding and the original of each result."""
    random = np.random.default_rng(seed)
    common, topic = unit(random.normal(size=(2, 384)))
    match = np.sort(0.1 + 0.7 * random.random(40) ** 3)[::-1, None]
    own = match * topic + np.sqrt(1 - match**2) * unit(random.normal(size=(40, 384)))
    originals = np.r_[np.arange(40), 0, 0, 1, 1, 2, 2]
    own = unit(own[originals] + noise * unit(random.normal(size=(46, 384))))
    vectors, query = (unit(shared**0.5 * common + (1 - shared) ** 0.5 * v) for v in (own, topic))
    return vectors @ query, vectors, originals


def mmr(relevance, vectors, k):
    picks = [int(relevance.argmax())]
    while len(picks) < k:
        scores = relevance - (vectors @ vectors[picks].T).max(axis=1)
        scores[picks] = -np.inf
        picks.append(int(scores.argmax()))
    return picks


def rerank(relevance, vectors, k):
    return submod.rerank(relevance, vectors, k).indices


def judge(method, shared, noise, searches=SEARCHES):
    """A search's mean number of copies, and its relevance without them as a share of the best."""
    scores = []
    for seed in range(searches):
        relevance, vectors, originals = search(seed, shared, noise)
        kept = np.unique(originals[method(relevance, vectors, K)])
        worth = relevance[:40] - relevance[:40].min()
        scores.append([K - len(kept), worth[kept].sum() / np.sort(worth)[-K:].sum()])
    return np.mean(scores, axis=0)


if __name__ == "__main__":
    print("| Shared | Noise | Copies | MMR's | Relevance | MMR's |\n|---|---|---|---|---|---|")
    for shared, noise in product([0, 0.7, 0.99], [0, 0.3]):
        figures = np.transpose([judge(method, shared, noise) for method in (rerank, mmr)]).ravel()
        print(f"| {shared} | {noise} | " + " | ".join(f"{each:.2f}" for each in figures) + " |")
