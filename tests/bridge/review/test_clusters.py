import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.cluster.hierarchy import fclusterdata
from scipy.spatial.distance import pdist

from bridge.review.clusters import cluster_patches
from dpm import InputError


def together(clusters):
    return np.equal.outer(clusters, clusters)


@pytest.mark.parametrize("threshold", [0.02, 0.1, 0.3])
def test_is_complete_linkage_on_the_cosine_distance(threshold):
    patches = np.random.default_rng(0).random((300, 6))
    expected = fclusterdata(patches, threshold, "distance", "cosine", method="complete")
    clusters = cluster_patches(patches, np.zeros(300, int), threshold)
    assert (together(clusters) == together(expected)).all()


def test_close_patches_need_not_share_a_cluster():
    assert together(cluster_patches([[1, 0], [4, 3], [0, 1]], [0, 0, 0], 0.5))[1].tolist() == [
        True,
        True,
        False,
    ]


def test_kinds_and_border_patches_stay_apart_and_repeats_join():
    patches = [[1, 2], [2, 4], [1, 2], [0, 0], [0, 0], [0, 0]]
    clusters = cluster_patches(patches, [0, 0, 1, 0, 0, 1], 1.0)
    assert (together(clusters) == together([0, 0, 1, 2, 2, 3])).all()


@given(st.integers(0, 99), st.integers(1, 40), st.floats(0, 0.5))
def test_blocks_never_join_far_patches(seed, block, threshold):
    patches = np.random.default_rng(seed).integers(1, 5, (60, 3))
    clusters = cluster_patches(patches, np.zeros(60, int), threshold, block=block)
    assert set(clusters) == set(range(clusters.max() + 1))
    for number in set(clusters):
        assert pdist(patches[clusters == number], "cosine").max(initial=0) <= threshold + 1e-12
    repeats = (patches[:, None] == patches).all(axis=2)
    assert together(clusters)[repeats].all()


def test_no_patches():
    assert cluster_patches(np.empty((0, 4)), [], 0.1).shape == (0,)


@pytest.mark.parametrize(
    ("patches", "kinds", "threshold"),
    [([[1, np.nan]], [0], 0.1), ([1, 2], [0, 0], 0.1), ([[1]], [0, 1], 0.1), ([[1]], [0], -1)],
)
def test_bad_input(patches, kinds, threshold):
    with pytest.raises(InputError):
        cluster_patches(patches, kinds, threshold)
