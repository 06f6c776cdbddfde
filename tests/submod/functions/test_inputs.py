"""Every form of an input gives the same answer, and a bad one a clear error."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import submod
from submod import CSR, FacilityLocation, InputError, SetCover, cover, maximize
from tests.measuring import peak_bytes

MATRIX_FUNCTIONS = [
    FacilityLocation,
    SetCover,
    submod.ConcaveFeatures,
    submod.EdgeCoverage,
    submod.GraphCut,
]


def read_only(W):
    W = W.copy()
    W.flags.writeable = False
    return W


def wide_indices(W):
    A = sparse.csr_array(W)
    A.indices, A.indptr = A.indices.astype(np.int64), A.indptr.astype(np.int64)
    return A


def unsorted_and_repeated(W):
    n, m = W.shape
    columns = np.tile(np.r_[np.arange(m)[::-1], np.arange(m)], n)
    halves = np.hstack([W[:, ::-1], W]).ravel() / 2
    return sparse.csr_matrix((halves, columns, np.arange(n + 1) * 2 * m), shape=W.shape)


def plain_arrays(W):
    A = sparse.csr_array(W)
    return CSR(A.indptr.tolist(), A.indices.astype(np.uint16), A.data, A.shape)


def unaligned(W):
    return np.frombuffer(b"x" + W.tobytes(), offset=1).reshape(W.shape)


FORMS = [
    np.asfortranarray,
    read_only,
    wide_indices,
    unsorted_and_repeated,
    plain_arrays,
    unaligned,
    np.ndarray.tolist,
    lambda W: np.repeat(W, 2, axis=1)[:, ::2],
    lambda W: W[::-1, ::-1].copy()[::-1, ::-1],
    lambda W: np.asfortranarray(W, dtype=np.float32),
    lambda W: sparse.csr_array(W, dtype=np.float32),
    *(lambda W, kind=kind: W.astype(kind) for kind in ("f4", "f2", ">f8", "i8", "u1", "g")),
    *(getattr(sparse, f"{name}_array") for name in ("csc", "coo", "lil", "dok", "bsr")),
]


@pytest.mark.parametrize("size", [9, 190])  # The larger one is read in place.
@pytest.mark.parametrize("form", FORMS)
def test_every_form_of_a_matrix_gives_the_same_answer_and_is_left_alone(form, size):
    W = np.random.default_rng(1).integers(-2, 90, (size, size)).clip(0).astype(float)
    X = form(W)
    stored = [np.array(getattr(X, part)) for part in ("indices", "data") if hasattr(X, "indices")]
    for function in MATRIX_FUNCTIONS:
        expected, found = maximize(function(W), k=4), maximize(function(X), k=4)
        assert (found.items, found.value) == (expected.items, expected.value)
    if stored:
        assert np.array_equal(X.indices, stored[0])
        assert np.array_equal(X.data, stored[1])
    elif isinstance(X, np.ndarray):
        assert np.array_equal(X, W)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("order", ["C", "F"])
def test_a_large_array_is_not_copied(dtype, order):
    W = np.asarray(np.random.default_rng(0).random((1000, 4000), dtype=dtype), order=order)
    peak = peak_bytes(lambda: maximize(FacilityLocation(W), k=10))
    assert peak < W.size + W.nbytes / 20  # the sketch takes one byte an entry


@pytest.mark.parametrize("store", [np.asarray, sparse.coo_array])
@pytest.mark.parametrize("function", MATRIX_FUNCTIONS)
@pytest.mark.parametrize("bad", [np.nan, np.inf, -np.inf, -1])
def test_a_bad_entry_is_named(bad, function, store):
    W = np.ones((40, 40))
    W[2, 17] = bad
    with pytest.raises(InputError, match=r"\[2, 17\] is"):
        function(store(W))


@pytest.mark.parametrize("bad", [np.nan, np.inf, -1, None])
def test_a_bad_cost_or_weight_is_named(bad):
    f = SetCover(np.eye(2), candidates="ab")
    with pytest.raises(InputError, match=r"costs\['b'\]"):
        maximize(f, budget=1, costs=[1, bad])
    with pytest.raises(InputError, match=r"costs\['b'\]"):
        cover(f, {"a": 1, "b": bad})
    with pytest.raises(InputError, match=r"weights\[1\]"):
        SetCover(np.eye(2), [1, bad])


def broken(name, part, value):
    A = sparse.csr_array(np.eye(3)).asformat(name)
    getattr(A, part)[1] = value
    return A


@pytest.mark.parametrize(
    "matrix",
    [
        [[1, 2], [3]],
        [["1", "2"]],
        [[1j]],
        [1, 2],
        None,
        [[1e308, 1e308]],
        np.ma.masked_equal([[1, 2]], 2),
        broken("csr", "indices", 10**8),
        broken("csr", "indices", -1),
        broken("csr", "indptr", 10**8),
        broken("csc", "indices", 10**8),
        broken("coo", "row", 10**8),
        CSR([0, 5], [0], [1], (1, 1)),
        CSR([0, 1], [2**32], [1], (1, 2)),
        CSR([0], [0], [1], (1, 1)),
    ],
)
def test_what_is_not_a_matrix_is_refused(matrix):
    with pytest.raises(InputError):
        FacilityLocation(matrix)


def test_changing_the_input_later_does_no_harm():
    small = np.eye(2)
    f = FacilityLocation(small)
    small[:] = 7
    assert f([0]) == 1
    large = sparse.csr_array(np.ones((200, 200)))
    f = FacilityLocation(large)
    large.indices[:] = 10**9
    with pytest.raises(InputError, match="W has changed"):
        maximize(f, k=2)


@pytest.mark.parametrize("function", MATRIX_FUNCTIONS)
@pytest.mark.parametrize("size", [0, 2])
@pytest.mark.filterwarnings("ignore::submod.ResultWarning")
def test_a_matrix_without_edges(function, size):
    f = function(np.zeros((size, size)))
    assert maximize(f, k=1).upper_bound() == 0
    result = cover(f, improve=True)
    assert (result.items, result.lower_bound()) == ([], 0)


@pytest.mark.parametrize("function", MATRIX_FUNCTIONS[:-1])
@pytest.mark.parametrize("top", [10**8, 10**15])
def test_huge_element_ids_cost_nothing(function, top):
    A = sparse.coo_array(([1, 1, 1], ([0, 1, 1], [5, top - 1, top])), shape=(2, top + 1))
    result = maximize(function(A), k=1)
    assert (result.items, result.value) == ([1], 2)
    assert result.upper_bound() < 3
    with pytest.warns(submod.ResultWarning):
        assert cover(function(A), improve=True).uncoverable == top - 2


@pytest.mark.parametrize("item", [-1, 2, 0.5, "a", [0]])
def test_an_unknown_item_is_refused(item):
    with pytest.raises(InputError, match="not one of"):
        FacilityLocation(np.eye(2))([item])


def test_plain_arrays_need_no_heavy_import():
    code = (
        "import sys, submod\n"
        "submod.maximize(submod.FacilityLocation(submod.CSR([0, 1], [0], [1], (1, 1))), k=1)\n"
        "print(*{'scipy', 'sklearn', 'networkx', 'tqdm'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == ""


@pytest.mark.parametrize("store", [np.array, sparse.csr_array])
def test_a_large_matrix_that_was_changed_is_refused(store):
    W = store(np.random.default_rng(0).random((200, 200)))
    f = FacilityLocation(W)
    result = maximize(f, k=2)
    W *= 2
    for use in (lambda: maximize(f, k=2), result.upper_bound, f.to_networkx):
        with pytest.raises(InputError, match="W has changed"):
            use()


@pytest.mark.parametrize("column", [-1, 2**30])
def test_one_changed_column_index_cannot_crash(column):
    A = sparse.csr_array(np.ones((200, 200)))
    f = SetCover(A)
    A.indices[1] = column
    for use in (lambda: f([0]), lambda: f.relaxation([5]), f.to_networkx):
        with pytest.raises(InputError, match=r"has changed|column outside"):
            use()


@pytest.mark.parametrize("position", [-1, 10**9])
def test_a_position_out_of_range_cannot_crash(position):
    f = FacilityLocation(np.eye(2))
    for method in (f.value, f.missed, f.relaxation):
        with pytest.raises(InputError, match="there is no item"):
            method([position])


def test_a_mask_is_not_taken_for_the_items_0_and_1():
    with pytest.raises(InputError, match="mask"):
        submod.Modular([1, 10, 100])(np.array([True, False, True]))


def test_a_series_is_never_matched_to_unlabelled_rows_by_guess():
    f = submod.Modular([1, 10, 100])
    for index in ([0, 1, 2], [4, 5, 6]):
        assert maximize(f, budget=1, costs=pd.Series([1, 5, 5], index)).items == [0]
    with pytest.raises(InputError, match="by position or by its index"):
        maximize(f, budget=1, costs=pd.Series([1, 5, 5], [2, 1, 0]))
    named = submod.Modular({"a": 1, "b": 10})
    assert maximize(named, budget=1, costs=pd.Series({"b": 5, "a": 1})).items == ["a"]


def test_sets_of_any_elements():
    f = SetCover.from_sets({"a": ["x", "y", "x"], "b": {"y"}, "c": ()}, {"y": 5, "z": 1, "x": 2})
    assert (f("a"), f("b"), f("c"), maximize(f, k=1).uncovered) == (7, 5, 0, ["z"])
    assert maximize(SetCover.from_sets([{1}, {10**30, 2}]), k=1).items == [1]
    with pytest.raises(InputError, match="no entry for 2"):
        SetCover.from_sets([{1, 2}], {1: 1})
    with pytest.raises(InputError, match="from_sets"):
        SetCover({"a": {1}})


def test_sizes_that_cannot_work_are_refused():
    with pytest.raises(InputError, match="pairs of points"):
        FacilityLocation.from_points(np.zeros((200_000, 1)), neighbors=200_000)
    with pytest.raises(InputError, match="overflows"):
        SetCover(np.eye(2), 1e308)
