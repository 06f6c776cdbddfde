import numpy as np
import pytest
from scipy import sparse

import submod
from submod import InputError, maximize


@pytest.mark.parametrize("store", [np.asarray, np.asfortranarray, sparse.csr_array])
def test_the_factor_survives_growing(store):
    random = np.random.default_rng(0)
    root = random.normal(size=(90, 50)) * (random.random((90, 50)) < 0.1)
    K = root @ root.T
    result = maximize(submod.LogDeterminant(store(K)), k=40)
    chosen = K[np.ix_(result.items, result.items)]
    assert result.value == pytest.approx(np.linalg.slogdet(np.eye(40) + chosen)[1])


@pytest.mark.parametrize("store", [np.asarray, sparse.csr_array])
def test_only_rounding_may_break_the_symmetry(store):
    K = np.eye(300)
    K[3, 299] = 1e-6
    assert submod.LogDeterminant(store(K))([3]) == pytest.approx(np.log(2))
    K[3, 299] = K[299, 7] = K[7, 3] = 1e-4  # Each row still adds up to the same as its column.
    with pytest.raises(InputError, match="symmetric"):
        submod.LogDeterminant(store(K))


@pytest.mark.parametrize("ridge", [1, 1e-9])
def test_a_singular_kernel(ridge):
    result = maximize(submod.LogDeterminant(np.full((5, 5), 2.0), ridge), k=5)
    count = len(result.items)
    assert result.value == pytest.approx(np.log((ridge + 2 * count) * ridge ** (count - 1)))


@pytest.mark.parametrize("K", [[[1, 2], [2, 1]], [[1, 0], [1, 1]], [[1, 0]], [[-1]]])
def test_what_is_not_a_kernel_is_refused(K):
    with pytest.raises(InputError, match="K must be"):
        submod.LogDeterminant(K)


def test_a_tiny_kernel_keeps_its_digits():
    result = maximize(submod.LogDeterminant(np.diag([1e-20, 3e-20])), k=2)
    assert (result.items, result.gains.tolist()) == ([1, 0], [3e-20, 1e-20])
