"""Answers on public instances whose optima are known."""

import numpy as np
from scipy.spatial.distance import cdist
from sklearn.datasets import load_digits

import submod
from benchmarks.optimizer_quality import orlib, records, san_francisco


def test_or_library_covers_are_near_optimal_and_above_their_bounds(data):
    excess = []
    for _, f, costs, best in orlib(data / "coverage/orlib"):
        result = submod.cover(f, costs, improve=True)
        assert result.uncovered == []
        assert 0.7 * best <= result.lower_bound() <= best <= result.cost
        excess.append(result.cost / best - 1)
    assert len(excess) == 13
    assert np.mean(excess) < 0.01


def test_san_francisco_is_solved_for_every_number_of_sites(data):
    folder = data / "coverage/san_francisco"
    f, optima = san_francisco(folder, 5000), records(folder / "optima_computed.csv")
    found = [submod.maximize(f, k=int(record["p"]), improve=True).value for record in optima]
    assert found == [float(record["optimum"]) for record in optima]


def test_the_certificates_are_tight_on_digits():
    digits = load_digits().data
    for f in (submod.FacilityLocation.from_points(digits), submod.ConcaveFeatures(digits)):
        result = submod.maximize(f, k=100)
        assert result.value / result.upper_bound() > 0.98


def test_improving_solves_a_covering_of_a_grid():
    grid = np.indices((18, 18)).reshape(2, -1).T
    f = submod.SetCover(cdist(grid, grid) <= 3)
    best = submod.maximize(f, 9, improve=True)
    assert best.optimal
    assert best.value > submod.maximize(f, 9).value
