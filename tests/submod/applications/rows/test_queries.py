"""Targeted selection, re-ranking and farthest points."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.datasets import load_digits

import submod
from benchmarks import reranking as searches
from submod import InputError
from submod.applications.rows import farthest, queries
from submod.applications.rows.farthest import farthest_points
from submod.applications.rows.queries import rerank, similar_rows

X, Y = load_digits(return_X_y=True)
RANDOM = np.random.default_rng(0)


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
@pytest.mark.parametrize("seed", range(5))
def test_nines_find_nines(metric, seed):
    query = np.random.default_rng(seed).choice(np.flatnonzero(Y == 9), 10, replace=False)
    rest = np.delete(np.arange(len(X)), query)
    assert (Y[rest][similar_rows(X[rest], X[query], 10, metric=metric).indices] == 9).sum() >= 9


def test_unlike_keeps_the_picks_away():
    eights, ones = X[Y == 8][:3], X[Y == 1][:30]
    plain, steered = (similar_rows(X, eights, 200, unlike=u).indices for u in (None, ones))
    assert (Y[steered] == 1).sum() < (Y[plain] == 1).sum() / 2
    assert similar_rows(X, eights, 200, unlike=[]).items == plain.tolist()


def test_diversity_spreads_the_picks_over_the_queries():
    rows, query = [[0.1], [0.2], [0.3], [14], [30], [40], [50]], [[0], [10]]
    assert similar_rows(rows, query, 3, diversity=0).items == [0, 1, 2]
    assert similar_rows(rows, query, 3, diversity=1).items == [0, 3, 1]
    assert len(similar_rows(rows, [0], 99).items) == 7


def test_no_other_rows_are_more_similar():
    result = similar_rows(RANDOM.random((12, 2)), RANDOM.random((3, 2)), 4, diversity=0.6)
    assert result.value == pytest.approx(max(map(result.function, combinations(range(12), 4))))


def test_a_query_in_any_form():
    frame = pd.DataFrame([[0, 9], [9, 0]], index=["up", "right"], columns=["x", "y"])
    for query in [8, 1], pd.Series({"y": 1, "x": 8}), pd.DataFrame({"y": [1], "x": [8]}):
        assert similar_rows(frame, query, 1).items == ["right"]
    assert similar_rows(sparse.csr_array(frame), sparse.csr_array([[8, 1]]), 1).items == [1]
    for query, message in ([], "at least one"), ([[1, 2, 3]], "2 columns"), ([[np.nan, 1]], "nan"):
        with pytest.raises(InputError, match=message):
            similar_rows(frame, query, 1)


@pytest.mark.parametrize("store", [np.asarray, sparse.csr_array, sparse.csr_matrix])
def test_reranking_is_greedy_on_relevance_and_a_determinant(store):
    scores, vectors = RANDOM.normal(size=60), RANDOM.normal(size=(60, 5))
    cosines = 1 - cdist(vectors, vectors, "cosine")
    nats = queries.RELEVANCE_NATS * 0.3 / 0.7 * (scores - min(scores)) / np.ptp(scores)
    roots = np.sqrt(np.expm1(queries.FLOOR_NATS + nats) / (1 - cosines.mean()))
    variety = submod.LogDeterminant(roots[:, None] * cosines * roots)
    right = submod.maximize(variety * (0.7 / queries.RELEVANCE_NATS), 20)
    found = rerank(1e6 * scores - 5, store(vectors), 20, diversity=0.7)
    assert found.items == right.items
    assert found.value == pytest.approx(right.value, rel=1e-4)


@pytest.mark.parametrize("shared", [0, 0.7, 0.99])
@pytest.mark.parametrize("noise", [0, 0.2])
def test_reranking_does_as_well_as_mmr_however_high_the_cosines(shared, noise):
    ours, theirs = (
        searches.judge(way, shared, noise, 5) for way in (searches.rerank, searches.mmr)
    )
    assert ours[0] == 0
    assert ours[1] >= theirs[1]


@pytest.mark.parametrize("diversity", [0, 0.2, 0.5, 1])
@pytest.mark.parametrize("best", [[0, 1], [0, 0]])
def test_the_first_result_is_the_most_relevant(diversity, best):
    assert rerank([0.1, 0.9, 0.8], [[1, 0], best, [1, 1]], 2, diversity=diversity).items[0] == 1


def test_a_budget_goes_to_relevant_results_and_not_to_cheap_ones_or_copies():
    vectors = np.eye(40)[[0, 0, *range(1, 39)]]
    relevance, tokens = [1, 1, 0.9, 0.8] + [0] * 36, [100, 100, 100, 100] + [25] * 36
    result = rerank(relevance, vectors, budget=330, costs=tokens)
    assert (result.items, result.cost) == ([0, 2, 3, 4], 325)
    assert result.gains.sum() == pytest.approx(result.value)
    assert rerank(relevance, vectors, budget=9999, costs=tokens).items == [0, *range(2, 40)]
    assert rerank(relevance, vectors, 2, budget=9999, costs=tokens).items == [0, 2]


def test_a_budget_goes_to_similar_rows_and_not_to_cheap_ones():
    nines = np.flatnonzero(Y == 9)
    ink = np.where(Y == 9, 3, 2)
    result = similar_rows(X[nines[10] :], X[nines[:10]], budget=30, costs=ink[nines[10] :])
    assert (Y[nines[10] :][result.indices] == 9).sum() >= 8
    assert 29 <= result.cost <= 30


def test_rows_need_a_limit():
    for call in rerank, similar_rows:
        with pytest.raises(InputError, match=f"{call.__name__} needs k, a budget or both"):
            call([[1]], [[1]])


@pytest.mark.parametrize("vector", [[1, 2], [0, 0], [1e-30, 0], [1e60, 1]])
@pytest.mark.parametrize("k", [0, 3, 9])
def test_exactly_k_results_even_if_all_are_alike(vector, k):
    assert rerank([-3, -1, -2, -4], [vector] * 4, k).items == [1, 2, 0, 3][:k]
    assert len(set(rerank([0] * 4, [vector] * 4, k, diversity=1).items)) == min(k, 4)


def test_reranking_by_label():
    scores = pd.Series({"a": 9, "a again": 8, "b": 7, "c": 0})
    vectors = pd.DataFrame([[1, 0], [1, 0], [0, 1], [1, 1]], index=scores.index)
    assert rerank(scores, vectors[::-1], 2).items == ["a", "b"]
    assert rerank(scores.to_dict(), vectors.to_numpy(), 2).items == ["a", "b"]
    with pytest.raises(InputError, match="relevance has labels, such as 'a', but the rows have"):
        rerank(scores, vectors.to_numpy(), 2)
    assert rerank(scores.to_dict(), vectors.to_numpy(), 2, diversity=0).items == ["a", "a again"]
    column = pd.Series(list(vectors.to_numpy()), scores.index)[::-1]
    assert rerank(scores, column, 2).items == rerank(scores, dict(column), 2).items == ["a", "b"]
    assert rerank([], [], 3).items == []
    with pytest.raises(InputError, match=r"embeddings\[1, 0\] is nan"):
        rerank([1, 2], [[1, 0], [np.nan, 0]], 1)
    with pytest.raises(InputError, match="relevance must hold 4"):
        rerank([1, 2], vectors, 1)


@pytest.mark.parametrize("metric", ["euclidean", "cityblock", "precomputed"])
def test_each_pick_is_the_farthest_row(monkeypatch, metric):
    monkeypatch.setattr(farthest, "SHORTLIST", 16)
    rows = RANDOM.integers(0, 6, (200, 2))
    distances = cdist(rows, rows, "euclidean" if metric == "precomputed" else metric)
    found = farthest_points(distances if metric == "precomputed" else rows, 50, metric=metric)
    levels = np.minimum.accumulate(distances[found.indices])
    for step, level in enumerate(levels[:-1], 1):
        level = np.where(np.isin(np.arange(200), found.items[:step]), -1, level)
        assert (found.items[step], found.distances[step]) == (level.argmax(), level.max())
    assert found.radius == levels[-1].max()


def test_the_radius_is_within_twice_the_best():
    for rows in RANDOM.random((20, 10, 2)):
        distances = cdist(rows, rows)
        best = min(distances[list(some)].min(0).max() for some in combinations(range(10), 3))
        assert best - 1e-12 <= farthest_points(rows, 3).radius <= 2 * best


@pytest.mark.parametrize("metric", ["euclidean", "sqeuclidean"])
@pytest.mark.parametrize("limits", [{}, {"existing": [0]}, {"barred": [1, 2, 3]}])
def test_no_allowed_rows_have_a_radius_below_the_bound(metric, limits):
    for rows in np.random.default_rng(1).random((10, 8, 2)):
        distances = cdist(rows, rows, metric)
        sets = [{*some} for some in combinations(range(8), 3)]
        sets = [some for some in sets if some >= {*limits.get("existing", [])}]
        sets = [some for some in sets if some.isdisjoint(limits.get("barred", []))]
        best = min(distances[list(some)].min(0).max() for some in sets)
        plain, searched = (
            farthest_points(rows, 3, metric=metric, time_limit=time, **limits) for time in (None, 9)
        )
        assert {*searched.items} in sets
        assert searched.value == pytest.approx(distances[searched.indices].min(0).max())
        assert 0 < plain.bound <= searched.bound <= best <= searched.value + 1e-9
        assert searched.value <= plain.value


def test_farthest_points_from_chosen_rows():
    frame = pd.DataFrame({"x": [0, 4, 10]}, index=list("abc"))
    assert farthest_points(frame, 9, chosen=[2]).items == ["a", "b"]
    assert farthest_points(frame, 9, chosen=["c"]).items == ["a", "b"]
    assert farthest_points(frame, 1, chosen=[[-1]]).items == ["c"]
    assert farthest_points(frame, 0).radius == np.inf


def test_chosen_numbers_are_rows_or_labels_but_never_a_guess():
    frame = pd.DataFrame({"x": [0, 1, 9]}, index=[2, 1, 0])
    with pytest.raises(submod.InputError, match="labels of X, or row numbers"):
        submod.farthest_points(frame, 1, chosen=[0])
    assert submod.farthest_points(frame, 1, chosen=np.array([0])).items == [0]
    assert submod.farthest_points(frame, 1, chosen=pd.Index([0])).items == [2]
    assert submod.farthest_points(frame.set_axis([7, 8, 9]), 1, chosen=[9]).items == [7]
