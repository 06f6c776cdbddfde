"""How good chosen rows are, for classifiers and queries on real data.

python -m benchmarks.rows
"""

import numpy as np
from sklearn.datasets import load_breast_cancer, load_digits
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import train_test_split
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import StandardScaler

import submod

SPLITS = 20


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
    quality()
