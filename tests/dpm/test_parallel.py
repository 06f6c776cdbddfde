import itertools
import threading

import pytest

import dpm


def test_results_keep_their_order_when_a_later_one_finishes_first():
    second_done = threading.Event()

    def work(number):
        if number == 0:
            assert second_done.wait(30)
        second_done.set()
        return -number

    assert list(dpm.parallel_map(work, range(50), workers=2)) == [-n for n in range(50)]


def test_only_a_few_items_are_taken_ahead():
    numbers = itertools.count()
    results = dpm.parallel_map(str, numbers, workers=2)
    assert next(results) == "0"
    results.close()
    assert next(numbers) == 8


def test_an_error_comes_at_its_turn():
    results = dpm.parallel_map(int, ["1", "x", "3"])
    assert next(results) == 1
    with pytest.raises(ValueError, match="'x'"):
        next(results)


@pytest.mark.parametrize(
    "arguments", [{"workers": 0}, {"workers": 1, "scheduler": "x"}, {"scheduler": "no://such"}]
)
def test_bad_arguments(arguments):
    with pytest.raises(dpm.InputError):
        list(dpm.parallel_map(str, [1], **arguments))
