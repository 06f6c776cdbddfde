import pytest

import dpm
from dpm.io.fields import corners, finite_number, from_xywh, whole_number


@pytest.mark.parametrize("value", [-1, "-1", " 1e3\n", "1_0", "\uff10.\uff15", "\xa02", b"7", True])
def test_a_number_is_what_python_reads(value):
    assert finite_number(value) == float(value)


def test_a_large_id_keeps_every_digit():
    assert [whole_number(2**63 + 1), whole_number("3.0")] == [2**63 + 1, 3]


@pytest.mark.parametrize(
    ("read", "values", "message"),
    [
        (corners, range(9), "4 numbers, not 9"),
        (corners, [], "4 numbers, not 0"),
        (corners, [0, 0, None, 1], "None is not a finite number"),
        (corners, [0, 0, "inf", 1], "'inf' is not a finite number"),
        (from_xywh, [5, 5, -1, 1], "negative width"),
        (from_xywh, [1e308, 0, 1e308, 1], "far outside"),
    ],
)
def test_bad_boxes(read, values, message):
    with pytest.raises(dpm.InputError, match=message):
        read(values)
