"""The selector's shares, weights, chosen rows, classes and batches."""

import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.datasets import make_blobs

import submod
from submod import InputError, SubsetSelector
from submod.applications.rows import coreset
from tests.measuring import peak_bytes

SIZES = np.array([200, 80, 15, 5])
CENTRES = [[0, 0], [10, 0], [0, 10], [10, 10]]


def blobs(times=1):
    return make_blobs(SIZES * times, centers=CENTRES, cluster_std=0.3, random_state=0)


X, Y = blobs()
any_size = pytest.mark.parametrize("data", [(X, Y), blobs(40)], ids=["few", "many"])


@pytest.mark.parametrize(("share", "count"), [(0.05, 15), (1e-9, 1), (1.0, 300), (1, 1)])
def test_a_share_of_the_rows(share, count):
    assert len(set(SubsetSelector(share).fit(X).indices_)) == count


@any_size
def test_representatives_weights_and_gains(data):
    rows, _ = data
    weights = np.random.default_rng(0).random(len(rows))
    selector = SubsetSelector(7).fit(rows, sample_weight=weights)
    distances = cdist(rows[selector.indices_], rows)
    assert selector.labels_.tolist() == distances.argmin(axis=0).tolist()
    assert selector.predict(rows).tolist() == selector.labels_.tolist()
    assert np.allclose(selector.weights_, np.bincount(selector.labels_, weights))
    assert np.allclose(selector.gains_[1:], -np.diff(np.minimum.accumulate(distances) @ weights))
    whole = submod.FacilityLocation.from_points(rows, weights=weights)
    assert selector.value_ == pytest.approx(whole(selector.indices_), rel=0.05)


@any_size
def test_weights_draw_the_picks_and_zero_leaves_rows_out(data):
    rows, classes = data
    heavy = SubsetSelector(1).fit(rows, sample_weight=np.where(classes == 3, 1000, 1))
    assert classes[heavy.indices_].tolist() == [3]
    assert set(classes[SubsetSelector(9).fit(rows, sample_weight=classes == 2).indices_]) == {2}


@any_size
@pytest.mark.parametrize("form", ["numbers", "mask", "rows"])
def test_picks_add_to_the_rows_already_chosen(data, form):
    rows, classes = data
    have = [int(np.argmin(cdist([centre], rows))) for centre in CENTRES[:2]]
    given = {"numbers": have, "mask": np.isin(np.arange(len(rows)), have), "rows": rows[have]}
    selector = SubsetSelector(2).fit(rows, chosen=given[form])
    assert sorted(classes[selector.indices_]) == [2, 3]
    assert ((selector.labels_ == -1) == (classes < 2)).all()
    assert selector.weights_.sum() == (classes >= 2).sum()


def test_a_chosen_row_is_never_picked_again():
    assert sorted(SubsetSelector(9).fit(np.zeros((4, 2)), chosen={0, 2}).indices_) == [1, 3]
    own = SubsetSelector(1, function=submod.ConcaveFeatures)
    assert own.fit([[9, 0], [8, 0], [0, 4]], chosen=[0]).indices_.tolist() == [2]


@pytest.mark.parametrize("options", [{}, {"neighbors": 20}])
@pytest.mark.parametrize(
    ("balance", "k", "counts"),
    [
        ("equal", 8, [2, 2, 2, 2]),
        ("equal", 30, [9, 8, 8, 5]),
        ("equal", 2, [1, 1, 0, 0]),
        ("proportional", 60, [40, 16, 3, 1]),
        ("proportional", 5, [2, 1, 1, 1]),
    ],
)
def test_balance(balance, k, counts, options):
    names = np.array(["cat", "dog", "emu", "yak"])[Y]
    selector = SubsetSelector(k, balance=balance, **options).fit(X, names)
    assert np.bincount(Y[selector.indices_], minlength=4).tolist() == counts
    represented = np.array(counts)[Y] > 0
    assert (Y[selector.indices_][selector.labels_] == Y)[represented].all()
    assert (selector.labels_[~represented] == -1).all()


def test_balance_among_many_rows_counts_those_already_chosen():
    rows, classes = blobs(40)
    have = np.flatnonzero(classes == 0)[:2]
    picks = SubsetSelector(10, balance="equal").fit(rows, classes, chosen=have).indices_
    assert np.bincount(classes[picks]).tolist() == [1, 3, 3, 3]


def test_series_are_matched_to_a_frame_by_label():
    frame = pd.DataFrame(X, index=np.arange(300)[::-1], columns=["east", "north"])
    classes, weights = pd.Series(Y, frame.index), pd.Series(1.0 + 99 * (Y == 2), frame.index)
    rows, labels = SubsetSelector(4, balance="equal").fit_resample(frame, classes.sort_index())
    assert labels.index.equals(rows.index)
    assert sorted(labels) == [0, 1, 2, 3]
    assert Y[SubsetSelector(1).fit(frame, sample_weight=weights.sort_index()).indices_] == [2]
    have = rows[labels < 3]
    for chosen in have.index, have[["north", "east"]]:
        assert Y[SubsetSelector(1).fit(frame, chosen=chosen).indices_] == [3]


@pytest.mark.parametrize("store", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("balance", [None, "equal"])
def test_batches_in_the_worst_order(monkeypatch, store, balance):
    monkeypatch.setattr(coreset, "KEPT_ROWS", 400)
    rows, classes = blobs(10)
    order = np.argsort(-classes)
    rows, classes, buffer = rows[order], classes[order], np.empty((250, 2))
    selector = SubsetSelector(8, balance=balance)
    for start in range(0, 3000, 250):
        buffer[:] = rows[start : start + 250]
        selector.partial_fit(store(buffer), classes[start : start + 250])
        selector = pickle.loads(pickle.dumps(selector))
    assert len(pickle.dumps(selector)) < 60_000
    assert np.array_equal(sparse.csr_array(selector.exemplars_).toarray(), rows[selector.indices_])
    assert np.bincount(classes[selector.indices_], selector.weights_) == pytest.approx(
        10 * SIZES, rel=0.3
    )
    assert selector.weights_.sum() == pytest.approx(3000)
    at_once = SubsetSelector(8, balance=balance).fit(rows, classes)
    assert selector.transform(rows).min(1).mean() < 1.05 * at_once.transform(rows).min(1).mean()
    assert not hasattr(selector, "labels_")


def test_batches_go_on_from_a_fit_and_a_fit_starts_afresh():
    selector = SubsetSelector(2).fit([[0], [0], [0], [0], [1]]).partial_fit([[9], [9]])
    assert (sorted(selector.indices_), sorted(selector.weights_)) == ([0, 5], [2, 5])
    assert selector.fit([[5]]).indices_.tolist() == [0]


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
def test_a_mapped_file_is_read_in_place(tmp_path, metric):
    np.save(tmp_path / "rows.npy", np.random.default_rng(0).random((60_000, 200), np.float32))
    rows = np.load(tmp_path / "rows.npy", mmap_mode="r")
    assert peak_bytes(lambda: SubsetSelector(5, metric=metric).fit(rows)) < rows.nbytes / 2
    function = submod.FacilityLocation.from_points(rows, metric)
    assert peak_bytes(lambda: submod.maximize(function, 5)) < rows.nbytes / 2


@pytest.mark.parametrize(
    ("options", "arguments", "message"),
    [
        ({"balance": "equal"}, {}, "requires y"),
        ({"balance": True}, {"y": Y}, "balance must be"),
        ({"balance": "equal"}, {"y": X[:, 0]}, "bins"),
        ({"balance": "equal"}, {"y": np.where(Y == 3, np.nan, Y)}, "needs a class"),
        ({"balance": "equal"}, {"y": Y, "chosen": X[:2]}, "row numbers"),
        ({}, {"sample_weight": -Y}, "sample_weight"),
        ({}, {"sample_weight": pd.Series(Y).sort_values()}, "by position or by its index"),
        ({}, {"chosen": [300]}, "300 rows"),
        ({}, {"chosen": [0.5, 1.5]}, "row numbers"),
        ({}, {"chosen": [[1, 2, 3]]}, "2 columns"),
        ({"function": submod.ConcaveFeatures}, {"sample_weight": Y}, "sample_weight"),
    ],
)
def test_bad_arguments(options, arguments, message):
    with pytest.raises(InputError, match=message):
        SubsetSelector(**options).fit(X, **arguments)


def test_batches_have_no_share():
    with pytest.raises(InputError, match="whole number with batches"):
        SubsetSelector(0.1).partial_fit(X)
