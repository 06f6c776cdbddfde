import pickle

import numpy as np
import pytest
from hypothesis import given, settings
from scipy import sparse

import submod
from tests.measuring import peak_bytes
from tests.submod.definitions import KINDS, case, seeds, subsets


@pytest.mark.parametrize("store", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("kind", KINDS)
@settings(max_examples=8)
@given(seeds)
def test_values_and_gains_follow_the_definition(kind, store, seed):
    f, definition = case(kind, seed, store)
    f = f if kind == "callable" else pickle.loads(pickle.dumps(f))
    for A in subsets(f.size):
        assert f(A) == pytest.approx(definition(A), abs=1e-9)
        assert f.gain(0, A) == pytest.approx(definition(sorted({0, *A})) - definition(A), abs=1e-9)
    removing, left = f.start_removing(), list(range(f.size))
    while left:
        gone = left.pop(0)
        assert removing.gain(gone) == pytest.approx(
            definition(left) - definition([gone, *left]), abs=1e-9
        )
        removing.add(gone)


@pytest.mark.parametrize("kind", KINDS)
@settings(max_examples=10)
@given(seeds)
def test_a_function_has_the_properties_it_claims(kind, seed):
    f, definition = case(kind, seed)
    value = {frozenset(A): definition(A) for A in subsets(f.size)}
    for A in value:
        assert not f.nonnegative or value[A] >= f.empty_value - 1e-9
        for a in set(range(f.size)) - A:
            gain = value[A | {a}] - value[A]
            assert not f.monotone or gain >= -1e-9
            later = (value[A | {a, b}] - value[A | {b}] for b in range(f.size) if b != a)
            assert not f.submodular or max(later, default=gain) <= gain + 1e-9


W = np.array([[2, 2, 0, 0], [0, 3, 3, 0], [0, 1, 1, 1]])


@pytest.mark.parametrize(
    ("f", "values"),
    [
        (submod.FacilityLocation(W), [4, 6, 3, 8, 6, 7, 9]),
        (submod.Penalized(submod.FacilityLocation(W), 2), [2, 4, 1, 4, 2, 3, 3]),
        (submod.EdgeCoverage.counting(W), [4, 5, 6, 6, 7, 6, 7]),
        (submod.EdgeCoverage(W), [7, 10, 6, 12, 10, 11, 13]),
        (submod.EdgeCoverage(W, combine="sum"), [7, 10, 6, 12, 11, 11, 13]),
        (submod.EdgeCoverage(W, [1, 0.5, 0.75]), [7, 8, 5.25, 11.5, 9.75, 10, 13]),
    ],
)
def test_an_example_worked_in_exact_fractions(f, values):
    assert [f(A) for A in subsets(3)[1:]] == values


def test_assignment_names_the_best_pick_and_the_earlier_on_a_tie():
    f = submod.FacilityLocation([[2, 3, 0, 0], [0, 3, 3, 0]])
    assert f.assignment([1, 0]).tolist() == [1, 0, 0, -1]
    f = submod.FacilityLocation([[2, 3]], background=[2, 1])
    assert f.assignment([0]).tolist() == [-1, 0]


def test_a_sum_matches_items_by_label():
    total = submod.Modular({"a": 1, "b": 2}) + submod.Modular({"b": 10, "a": 20})
    assert total(["a"]) == 21
    with pytest.raises(submod.InputError, match="'b' is not one"):
        total + submod.Modular({"a": 1, "c": 2})


def test_information_is_not_called_submodular_without_a_proof():
    f = submod.MutualInformation(submod.SaturatedCover(np.ones((3, 1)), caps=2), [2])
    assert [f([0]), f([0, 1])] == [0, 1]
    assert f.submodular is None


@pytest.mark.parametrize(
    "kind", ["4.9", "4.19", "4.19 above 1", "edge sum", "set cover", "probabilistic", "cut"]
)
@settings(max_examples=15)
@given(seeds)
def test_what_a_state_knows_beforehand_hides_no_pick(kind, seed):
    f, definition = case(kind, seed, sparse.csr_array)
    result = submod.maximize(f, min_gain=-np.inf)
    for count in range(f.size):
        before = result.items[:count]
        most = max(definition([*before, item]) for item in result.items[count:])
        assert definition(result.items[: count + 1]) == pytest.approx(most, abs=1e-9)


def test_tied_and_missing_edges_are_covered_as_defined():
    random = np.random.default_rng(0)
    votes = random.integers(0, 9, (30, 70)) * (random.random(70) < 0.7)
    f = submod.EdgeCoverage(votes)
    assert [f([a]) for a in range(30)] == [np.minimum(votes, row).sum() for row in votes]


@pytest.mark.parametrize("neighbors", [None, 4])
@pytest.mark.parametrize("metric", ["euclidean", "sqeuclidean", "manhattan", "cosine"])
def test_from_points_picks_one_point_of_each_cluster(metric, neighbors):
    noise = np.random.default_rng(0).normal(size=(12, 3)) / 100
    points = np.repeat(np.eye(3), 4, axis=0) + noise
    f = submod.FacilityLocation.from_points(points, metric, neighbors=neighbors and neighbors + 1)
    assert sorted(item // 4 for item in submod.maximize(f, k=3).items) == [0, 1, 2]


def test_from_points_is_exact_far_from_the_origin():
    points = np.array([[0.0], [1], [3]])
    assert submod.FacilityLocation.from_points(points + 1e9)([1]) == 2 + 3 + 1


def test_from_points_leaves_precomputed_distances_alone():
    distances = 1 - np.eye(200)
    assert submod.FacilityLocation.from_points(distances, "precomputed")([0]) == 1
    assert distances[0, :2].tolist() == [0, 1]


@pytest.mark.parametrize("store", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize(("metric", "value"), [("euclidean", 10 + 5), ("sqeuclidean", 100 + 75)])
def test_from_points_subtracts_each_distance_from_the_largest(metric, value, store):
    points = store(np.array([[0, 0], [3, 4], [6, 8]]))
    assert submod.FacilityLocation.from_points(points, metric)([0]) == value


def test_a_sum_of_very_many_terms():
    one = submod.Modular([1, 2])
    assert submod.Sum([one] * 150_000)([1]) == 300_000
    total = one
    for _ in range(200):
        total = 1 * total + one
    assert total([1]) == 402


@pytest.mark.parametrize("store", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("filled", [0.03, 1])
@pytest.mark.parametrize(
    "kind", [submod.FacilityLocation, submod.ConcaveFeatures, lambda W: submod.EdgeCoverage(W, 0.5)]
)
def test_taking_items_out_of_a_thin_or_a_full_matrix(kind, filled, store):
    random = np.random.default_rng(0)
    f = kind(store(random.random((40, 50)) * (random.random((40, 50)) < filled)))
    removing, left = f.start_removing(), random.permutation(40).tolist()
    while left:
        gone = left.pop()
        assert removing.gain(gone) == pytest.approx(f(left) - f([gone, *left]), abs=1e-9)
        removing.add(gone)


def test_double_greedy_does_not_copy_a_full_matrix():
    W = np.random.default_rng(0).random((30, 10_000))
    f = submod.FacilityLocation(W)
    peak = peak_bytes(lambda: submod.maximize(f, method="double"))
    assert peak < W.nbytes / 2
