import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from submod.inputs.grouping import group, to_csr

PLACES = st.integers(-1, 3)


@given(st.lists(PLACES))
def test_a_group_is_a_stable_sort(keys):
    starts, order = group(keys, 4)
    groups = [[at for at, key in enumerate(keys) if key == each] for each in range(4)]
    assert [part.tolist() for part in np.split(order, starts[1:-1])] == groups


@given(st.lists(st.tuples(PLACES, PLACES, st.integers(0, 9))), st.sampled_from([sum, max]))
def test_entries_are_sorted_and_merged(entries, merge):
    matrix = to_csr(*np.reshape(entries, (-1, 3)).T, (4, 4), add=merge is sum)
    rows = np.repeat(range(4), np.diff(matrix.indptr))
    assert list(zip(rows, matrix.indices, matrix.data, strict=True)) == [
        (*place, merge(each[2] for each in entries if each[:2] == place))
        for place in sorted({each[:2] for each in entries if -1 not in each})
    ]


def test_a_key_out_of_range_is_refused():
    with pytest.raises(IndexError, match="4 is not below 4"):
        group([4], 4)
