"""Choosing rows, beside MiniBatchKMeans with its centres moved to the nearest rows.

python -m benchmarks.rows              # speed, about two minutes
python -m benchmarks.rows --quality    # classifiers and queries on real data
"""

import sys
from functools import partial

import numpy as np
from sklearn.cluster import MiniBatchKMeans
from sklearn.datasets import load_breast_cancer, load_digits
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import pairwise_distances_argmin
from sklearn.model_selection import train_test_split
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import StandardScaler

import submod
from tests.measuring import best_time, peak_bytes

SIZES = [
    (20_000, 2, (10, 1000)),
    (20_000, 128, (10, 1000)),
    (20_000, 768, (10, 1000)),
    (200_000, 2, (10, 1000)),
    (200_000, 128, (10, 1000)),
    (200_000, 768, (10, 1000)),
    (1_000_000, 128, (10, 1000)),
]
SPLITS = 20


def clustered(count, width):
    """Float32 rows around 300 centres, in clusters of uneven size."""
    random = np.random.default_rng(1)
    centres = random.standard_normal((300, width), np.float32) * (12 if width == 2 else 3)
    shares = random.lognormal(size=300)
    rows = random.standard_normal((count, width), np.float32)
    for block in np.array_split(rows, 100):
        block += centres[random.choice(300, len(block), p=shares / shares.sum())]
    return rows


def mean_distance(rows, picks):
    chosen, total = rows[picks].astype(float), 0
    for block in np.array_split(rows, len(rows) // 2000):
        nearest = ((chosen**2).sum(axis=1) - 2 * block @ chosen.T).argmin(axis=1)
        total += np.linalg.norm(block - chosen[nearest], axis=1).sum()
    return total / len(rows)


def ours(rows, k):
    return submod.SubsetSelector(k).fit(rows).indices_


def k_means(rows, k):
    centres = MiniBatchKMeans(k, random_state=0).fit(rows).cluster_centers_
    return pairwise_distances_argmin(centres, rows)


def speed():
    print("| Rows | Columns | k | Ours | MiniBatchKMeans | Lead | Mean distance | Theirs |")
    print("|---|---|---|---|---|---|---|---|")
    for count, width, ks in SIZES:
        rows = clustered(count, width)
        for k in ks:
            runs = [
                best_time(partial(way, rows, k), most=7, patience=0.5, budget=0.5)
                for way in (ours, k_means)
            ]
            (own, _), (theirs, _) = runs
            distances = " | ".join(f"{mean_distance(rows, picks):.3f}" for _, picks in runs)
            times = f"{own:.3g} s | {theirs:.3g} s | {theirs / own:.1f}x"
            print(f"| {count:,} | {width} | {k:,} | {times} | {distances} |", flush=True)
    print(f"\nMemory beyond the last input: {peak_bytes(partial(ours, rows, k)) / 1e6:.0f} MB\n")
    print("| Re-ranking 1,000 results to 10 | float32 | float64 |\n|---|---|---|")
    scores = np.random.default_rng(0).random(1000)
    for width in 384, 768, 1536:
        calls = [
            partial(submod.rerank, scores, clustered(1000, width).astype(kind), 10) for kind in "fd"
        ]
        times = [best_time(call, most=50, patience=1, budget=1)[0] for call in calls]
        print(f"| {width} columns | " + " | ".join(f"{1e3 * t:.2f} ms" for t in times) + " |")


def accuracies(data, model, scaled, seed):
    X, X_test, y, y_test = train_test_split(*data, stratify=data[1], random_state=seed)
    if scaled:
        X, X_test = map(StandardScaler().fit(X).transform, (X, X_test))
    chosen = submod.SubsetSelector(0.05).fit(X).indices_
    drawn = np.random.default_rng(seed).choice(len(X), len(chosen), replace=False)
    return [model.fit(X[rows], y[rows]).score(X_test, y_test) for rows in (chosen, drawn)]


def quality():
    digits, cancer = load_digits(return_X_y=True), load_breast_cancer(return_X_y=True)
    print("| Data | Classifier | Chosen 5% | Random 5% | Difference |\n|---|---|---|---|---|")
    for name, data in ("Digits", digits), ("Breast cancer", cancer):
        for model in LogisticRegression(max_iter=2000), KNeighborsClassifier(1):
            scores = np.array([accuracies(data, model, data is cancer, s) for s in range(SPLITS)])
            lead = scores[:, 0] - scores[:, 1]
            difference = f"{lead.mean():+.3f} ± {2 * lead.std(ddof=1) / np.sqrt(SPLITS):.3f}"
            means = " | ".join(f"{mean:.3f}" for mean in scores.mean(axis=0))
            print(f"| {name} | {type(model).__name__} | {means} | {difference} |")
    X, y = digits
    found = []
    for seed in range(200):
        query = np.random.default_rng(seed).choice(np.flatnonzero(y == 9), 10, replace=False)
        rest = np.delete(np.arange(len(X)), query)
        found.append((y[rest][submod.similar_rows(X[rest], X[query], 10).indices] == 9).sum())
    print(f"\nNines in ten picks, 200 queries: least {min(found)}, mean {np.mean(found):.2f}")


if __name__ == "__main__":
    quality() if "--quality" in sys.argv else speed()
