import pickle

import numpy as np
import pytest
from scipy import sparse
from sklearn.base import clone
from sklearn.datasets import make_blobs
from sklearn.metrics import pairwise_distances
from sklearn.utils.estimator_checks import estimator_checks_generator

import submod
from submod import InputError, SubsetSelector

X, Y = make_blobs(300, centers=4, cluster_std=0.3, random_state=0)


@pytest.mark.filterwarnings("ignore::submod.ResultWarning")
@pytest.mark.parametrize(
    "selector", [SubsetSelector(), SubsetSelector(3), SubsetSelector(3, metric="precomputed")]
)
def test_estimator_checks(selector):
    checks = list(estimator_checks_generator(selector))
    assert len(checks) > 30
    for estimator, check in checks:
        if check.func.__name__ != "check_array_api_input":  # needs a switch in the environment
            check(estimator)


@pytest.mark.parametrize("form", [np.asarray, sparse.coo_array, np.ndarray.tolist, np.float32])
def test_one_row_of_each_cluster(form):
    rows, labels = SubsetSelector(4, improve=True).fit_resample(form(X), Y)
    assert sorted(labels) == [0, 1, 2, 3]
    assert np.shape(rows) == (4, 2)


def test_no_stale_state_after_a_second_fit_a_clone_or_a_pickle():
    used = SubsetSelector(5).fit(np.eye(3)).fit(X)
    fresh = clone(used)
    assert not hasattr(fresh, "indices_")
    for other in [fresh.fit(X), pickle.loads(pickle.dumps(used))]:
        assert other.indices_.tolist() == used.indices_.tolist()
        assert np.array_equal(other.transform(X), used.transform(X))


def test_precomputed_distances_give_the_same_rows_and_stay_unchanged():
    distances = pairwise_distances(X)
    given = SubsetSelector(4, metric="precomputed").fit(distances)
    assert np.array_equal(distances, pairwise_distances(X))
    assert np.allclose(given.transform(distances), SubsetSelector(4).fit_transform(X), atol=1e-6)


@pytest.mark.parametrize("weights", [None, [1, 2, 1, 1]])
def test_a_copy_of_a_pick_is_not_picked(weights):
    with pytest.warns(submod.ResultWarning, match="picked 2 rows, not 3: all others are copies"):
        selector = SubsetSelector(3).fit([[0], [0], [5], [5]], sample_weight=weights)
    assert sorted(selector.exemplars_.ravel()) == [0, 5]
    assert len(selector.gains_) == len(selector.weights_) == 2


def test_another_function():
    selector = SubsetSelector(2, function=submod.ConcaveFeatures)
    assert selector.fit_resample([[9, 0], [8, 0], [0, 4]]) == [[9, 0], [0, 4]]
    assert (selector.gains_.tolist(), selector.value_) == ([3, 2], 5)


@pytest.mark.parametrize(
    "options",
    [{"n_exemplars": 0}, {"n_exemplars": 1.5}, {"function": "features"}, {"metric": "none"}],
)
def test_bad_parameters(options):
    with pytest.raises(InputError, match=next(iter(options))):
        SubsetSelector(**options).fit(X)
