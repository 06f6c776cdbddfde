"""Claims about the similarity of votes (5.1.1), true and false."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bridge.review.clusters import cluster_patches
from submod import strategies as some

PATCHES = some.matrices((1, 8), 3).map(lambda patches: patches + np.array([1 / 4, 0, 0]))


def cosine_distances(patches):
    unit = patches / np.linalg.norm(patches, axis=1, keepdims=True)
    return 1 - unit @ unit.T


def test_5_1_with_a_root_over_the_norms_is_no_distance():
    p = q = np.array([4.0])
    assert 1 - p @ q / np.sqrt(np.linalg.norm(p) * np.linalg.norm(q)) == -3
    assert list(cluster_patches([[4, 0], [40, 0], [0, 4]], [0, 0, 0], 0)) in ([0, 0, 1], [1, 1, 0])


@given(PATCHES)
def test_5_1_no_cosine_distance_of_hog_patches_exceeds_one(patches):
    assert not cluster_patches(patches, np.zeros(len(patches), int), 1).any()


@given(PATCHES, st.floats(0, 1), st.data())
def test_5_2_patches_of_one_cluster_are_of_one_kind_and_close(patches, limit, data):
    kinds = data.draw(some.vectors(len(patches), st.integers(0, 1)))
    clusters = cluster_patches(patches, kinds, limit)
    together = clusters[:, None] == clusters
    assert (kinds[:, None] == kinds)[together].all()
    assert cosine_distances(patches)[together].max() <= limit + 1e-6


def test_5_1_1_close_patches_need_not_share_a_cluster():
    patches = np.array([[1, 0], [4, 3], [0, 1]])
    assert cosine_distances(patches)[[0, 1, 0], [1, 2, 2]] == pytest.approx([1 / 5, 2 / 5, 1])
    first, second, third = cluster_patches(patches, [0, 0, 0], 1 / 2)
    assert first == second != third
