"""Choose 50 handwritten digits worth labelling, and compare them with 50 drawn at random."""

import numpy as np
from sklearn.datasets import load_digits
from sklearn.model_selection import train_test_split
from sklearn.neighbors import KNeighborsClassifier

from submod import SubsetSelector

X, X_test, y, y_test = train_test_split(*load_digits(return_X_y=True), random_state=0)


def accuracy(rows):
    return KNeighborsClassifier(1).fit(X[rows], y[rows]).score(X_test, y_test)


chosen = SubsetSelector(50).fit(X).indices_  # the labels play no part in the choice
draws = [np.random.default_rng(seed).choice(len(X), 50, replace=False) for seed in range(5)]

print(f"selected: {accuracy(chosen):.3f}")
print(f"random: {np.mean([accuracy(rows) for rows in draws]):.3f}")
