"""`from_points` and the selector on points of any number, place and metric."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.datasets import make_blobs

import submod
from submod import InputError, SubsetSelector, maximize
from submod.applications.rows.medoids import function, search
from submod.inputs.points import as_points

from_points = submod.FacilityLocation.from_points
RANDOM = np.random.default_rng(0)
BLOBS = make_blobs(1500, 20, centers=12, random_state=0)[0]


@pytest.fixture
def large(monkeypatch):
    """Lets a few hundred points take the way of very many."""
    for module in function, search:
        monkeypatch.setattr(module, "ALL_PAIRS_UP_TO", 100)


def mean_distance(points, picks, metric="euclidean"):
    return cdist(points[picks], points, metric).min(axis=0).mean()


def greedy(points, k, metric="euclidean", **limits):
    distances = cdist(points, points, metric)
    return maximize(submod.FacilityLocation(distances.max() - distances), k, **limits).indices


def test_one_point_more_than_the_matrix_holds():
    points = make_blobs(10_001, 2, centers=10, random_state=0)[0]
    for picks in maximize(from_points(points), 10).indices, SubsetSelector(10).fit(points).indices_:
        assert mean_distance(points, picks) < 1.27  # greedy leaves 1.29, and chance 2.75


@pytest.mark.parametrize("k", [1, 12, 50, 700])
@pytest.mark.parametrize("metric", ["euclidean", "sqeuclidean", "cosine", "cityblock"])
def test_samples_are_as_good_as_greedy_on_all_pairs(large, metric, k):
    points = BLOBS[:, :6] if k < 700 or metric != "cityblock" else BLOBS[:750, :6]
    picks = maximize(from_points(points, metric), k).indices
    assert len(set(picks)) == k
    best = mean_distance(points, greedy(points, k, metric), metric)
    assert mean_distance(points, picks, metric) < 1.05 * best


@pytest.mark.parametrize("form", [sparse.csr_array, np.asfortranarray, np.float32, "precomputed"])
def test_any_form_of_many_points(large, form):
    metric = "precomputed" if form == "precomputed" else "euclidean"
    f = from_points(cdist(BLOBS, BLOBS) if form == "precomputed" else form(BLOBS), metric)
    picks = maximize(f, 12).indices
    assert mean_distance(BLOBS, picks) < 1.01 * mean_distance(BLOBS, greedy(BLOBS, 12))


def test_a_heap_of_copies_and_a_few_rare_points_are_both_served():
    points = np.r_[np.zeros((30_000, 2)), RANDOM.normal(5, 0.1, (3000, 2)), [[900, 0], [0, -900]]]
    picks = maximize(from_points(points), 4).indices
    assert sorted(np.searchsorted([30_000, 33_000, 33_001], picks, "right")) == [0, 1, 2, 3]


@pytest.mark.parametrize("k", [0, 5, 200, 999])
def test_fewer_distinct_points_than_picks(large, k):
    points = np.tile(np.eye(3), (70, 1))
    result = maximize(from_points(points), k)
    assert len(set(result.items)) == len(result.items) == min(k, 210)
    assert not k or mean_distance(points, result.indices) == 0


def test_values_gains_and_bounds_count_every_point(large):
    points, weights, background = BLOBS[:400, :2], RANDOM.random(400), 20 * RANDOM.random(400)
    f = from_points(points, weights=weights, background=background)
    distances = cdist(points, points)
    assert f.largest == pytest.approx(distances.max())
    whole = submod.FacilityLocation(f.largest - distances, weights=weights, background=background)
    result = maximize(f, 3)
    assert result.value == pytest.approx(whole(result.items))
    assert result.gains == pytest.approx(whole.gains_along(result.items))
    assert f.assignment(result.items).tolist() == whole.assignment(result.items).tolist()
    assert result.guarantee is None
    best = maximize(whole, 3, improve=True).value
    assert best <= result.upper_bound() < whole(range(400))
    assert result.value <= maximize(f, 3, improve=True).value
    assert maximize(f, 3, method="lazy").items == maximize(whole, 3).items


def test_other_limits_on_many_points():
    points, groups = make_blobs(10_001, 2, centers=6, cluster_std=0.1, random_state=0)
    costs = np.where(np.arange(10_001) % 50, 9, 1)
    result = maximize(from_points(points), budget=6, costs=costs)
    assert result.cost == 6
    assert sorted(groups[result.indices]) == list(range(6))


@pytest.mark.parametrize("metric", ["euclidean", "sqeuclidean", "manhattan"])
@pytest.mark.parametrize("far", [1e9, -1e20, 9.97e36])
@pytest.mark.parametrize("place", [0, 150, 300])
def test_a_far_point_changes_nothing_for_the_others(metric, far, place):
    points = BLOBS[:300, :3]
    alone = points[maximize(from_points(points, metric), 6).indices]
    more = np.insert(points, place, far, axis=0)
    picks = SubsetSelector(7, metric=metric).fit(more).indices_
    assert more[picks[picks != place]].tolist() == alone.tolist()


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("far", [1e7, 1e30])
def test_a_far_point_among_many(large, dtype, far):
    more = np.insert(BLOBS, 0, far, axis=0).astype(dtype)
    picks = maximize(from_points(more), 41).indices
    assert 0 in picks
    others = picks[picks > 0] - 1
    assert mean_distance(BLOBS, others) < 1.03 * mean_distance(BLOBS, greedy(BLOBS, 40))


@pytest.mark.parametrize("scale", [1e-30, 1, 1e30])
@pytest.mark.parametrize("width", [2, 53])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_distances_keep_their_digits_in_tight_groups_far_apart(dtype, width, scale):
    table = scale * (RANDOM.normal(size=(300, width)) + 1e5 * RANDOM.integers(0, 3, (300, 1)))
    table = table.astype(dtype)
    points, rows, true = as_points(table, "euclidean", "X"), np.arange(300), cdist(table, table)
    assert np.allclose(points.all_pairs(rows), true, rtol=1e-6, atol=0)
    assert np.allclose(points.distances_from(rows, rows), true, rtol=0.05, atol=0)
    for count in 5, 90:
        found = points.nearest(None, points.take(rows[:count]))
        assert found.owner.tolist() == true[:, :count].argmin(axis=1).tolist()
        assert np.allclose(found.distance, true[:, :count].min(axis=1), rtol=1e-6, atol=0)
    saved = points.savings(rows, points.take(rows), np.full(300, 9 * scale, dtype=float)).toarray()
    assert np.allclose(saved / scale, np.maximum(9 - true / scale, 0), atol=1e-5)


@pytest.mark.parametrize(
    "places", [[[51.5, -0.1], [48.9, 2.4]], [[1.3, 103.8], [1.4, 103.9]], [[0.5, 0.1], [-2, 0.1]]]
)
def test_degrees_are_not_taken_for_radians(places):
    fitted = SubsetSelector(1, metric="haversine").fit(np.radians(places))
    for use in fitted.transform, fitted.fit, lambda given: from_points(given, "haversine"):
        with pytest.raises(InputError, match=r"degrees, give numpy\.radians"):
            use(places)


def test_longitude_is_not_taken_for_latitude():
    places = pd.DataFrame({"Longitude": [0.1, 0.2], "Latitude": [0.9, 0.8]})
    for use in SubsetSelector(1, metric="haversine").fit, lambda X: from_points(X, "haversine"):
        with pytest.raises(InputError, match="latitude and then longitude"):
            use(places)


@pytest.mark.parametrize("store", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize(
    "metric", ["mahalanobis", "seuclidean", "cosine", "correlation", "chebyshev", "sqeuclidean"]
)
def test_new_rows_are_measured_as_the_fitted_ones_were(metric, store):
    points = BLOBS[:60, :4]
    learned = {
        "mahalanobis": {"VI": np.linalg.inv(np.cov(points.T))},
        "seuclidean": {"V": points.var(axis=0, ddof=1)},
    }
    selector = SubsetSelector(3, metric=metric).fit(store(points))
    right = cdist(BLOBS[60:62, :4], points[selector.indices_], metric, **learned.get(metric, {}))
    assert np.allclose(selector.transform(store(BLOBS[60:62, :4])), right)


@pytest.mark.filterwarnings("error")
def test_sets_as_rows_of_booleans(large):
    kinds = np.arange(300) % 3
    sets = np.repeat(np.eye(3, dtype=bool), 8, axis=1)[kinds] ^ (RANDOM.random((300, 24)) < 0.05)
    assert sorted(kinds[maximize(from_points(sets, "jaccard"), 3).indices]) == [0, 1, 2]


@pytest.mark.parametrize("count", [60, 150])
def test_a_data_frame_keeps_its_labels(large, count):
    frame = pd.DataFrame(BLOBS[:count, :2], index=[f"shop {n}" for n in range(count)])
    visits = pd.Series(np.arange(count) ** 3, index=frame.index)
    plain = maximize(from_points(frame.to_numpy(), weights=visits.to_numpy()), 3)
    named = maximize(from_points(frame, weights=visits[::-1]), 3)
    assert named.items == frame.index[plain.indices].tolist()
    distances = pd.DataFrame(cdist(frame, frame), frame.index, frame.index)
    shuffled = from_points(distances.iloc[:, ::-1], "precomputed", weights=visits[::-1])
    assert shuffled(named.items) == pytest.approx(named.value)
    assert from_points(frame, candidates=frame.index[::-1], weights=visits)(named.items) == (
        pytest.approx(named.value)
    )


@pytest.mark.parametrize("store", [np.asarray, sparse.csr_array])
def test_a_missing_number_is_named(store):
    points = BLOBS.copy()
    points[700, 3] = np.nan
    with pytest.raises(InputError, match=r"points\[700, 3\] is nan"):
        from_points(store(points))
