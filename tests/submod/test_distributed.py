import os
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import submod
from submod import InputError, Shard, distributed_maximize, random_shards
from tests.cluster import dask_cluster, wait_until


def block(number):
    return sparse.random_array((60, 200), density=0.05, rng=number, format="csr")


def stalls_once(number, marker):
    """The first worker to load this shard leaves its process id, and hangs."""
    if not marker.read_text():
        marker.write_text(f"{os.getpid()}\n")
        time.sleep(300)
    return block(number)


def test_every_kind_of_shard_gives_rows_of_the_whole(tmp_path):
    whole = submod.FacilityLocation(sparse.vstack([block(number) for number in range(5)]))
    np.save(tmp_path / "1.npy", block(1).toarray())
    sparse.save_npz(tmp_path / "2.npz", block(2))
    shards = [block(0).tocoo(), tmp_path / "1.npy", str(tmp_path / "2.npz"), partial(block, 3)]
    result = distributed_maximize([*shards, np.zeros((0, 200)), block(4).toarray().tolist()], 8)
    assert result.value == pytest.approx(whole(result.items))
    assert result.gains.sum() == pytest.approx(result.value)
    assert result.value >= 0.97 * submod.maximize(whole, 8).value


@pytest.mark.parametrize("seed", range(5))
def test_ratio_and_bound_hold_against_brute_force(seed, tmp_path):
    matrix = np.random.default_rng(seed).random((12, 20)) < 0.25
    function = partial(submod.SetCover, weights=np.arange(20))
    best = max(map(function(matrix), combinations(range(12), 3)))
    np.save(tmp_path / "all.npy", matrix)
    result, from_file = (
        distributed_maximize(random_shards(source, 3, seed), 3, function=function, workers=workers)
        for source, workers in [(matrix, 1), (tmp_path / "all.npy", 3)]
    )
    assert result.items == from_file.items
    assert 0.7 * best <= function(matrix)(result.items) == result.value <= best
    assert best <= result.upper_bound()


def test_a_shard_that_beats_the_merged_picks_wins():
    halves = Shard([[1, 1, 1, 0, 0, 0], [0, 0, 0, 1, 1, 1]], ["left", "right"])
    result = distributed_maximize([Shard([[0, 1, 1, 1, 1, 0]], ["middle"]), halves], 2)
    assert (result.items, result.value) == (["left", "right"], 6)


@pytest.mark.parametrize(
    ("shards", "message"),
    [
        ([], "no shards"),
        (np.ones((2, 2)), "random_shards"),
        ([[[1, 2]], [[1]]], "same columns"),
        ([[[1]], [[-1]]], r"shard 1: W\[0, 0\]"),
        (["missing.npy"], r"shard 0: .*missing\.npy"),
        ([Shard([[1]], "ab")], "2 labels for 1 rows"),
        ([Shard([[1]], "a"), Shard([[2]], "a")], "'a' twice"),
    ],
)
def test_bad_shards(shards, message):
    with pytest.raises(InputError, match=message):
        distributed_maximize(shards, 1)


def test_a_cluster_that_loses_a_worker_gives_the_local_answer(tmp_path, monkeypatch):
    marker = tmp_path / "pid"
    marker.touch()
    shards = [block(0), block(1), partial(block, 2), partial(stalls_once, 3, marker), block(4)]
    local = distributed_maximize([block(number) for number in range(5)], 6)
    with ThreadPoolExecutor(1) as driver, dask_cluster(tmp_path) as cluster:
        running = driver.submit(distributed_maximize, shards, 6, scheduler=cluster.address)
        wait_until(lambda: running.done() or marker.read_text(), "the stall")
        cluster.kill_worker(int(marker.read_text()))
        result = running.result(timeout=120)
        assert (result.items, result.value) == (local.items, local.value)
        assert result.upper_bound() == local.upper_bound()
        with pytest.raises(InputError, match="shard 1"):
            distributed_maximize([[[1]], [[-1]]], 1, scheduler=cluster.address)
        (tmp_path / "here").mkdir()
        monkeypatch.chdir(tmp_path / "here")
        np.save("rows.npy", [[1, 2]])
        np.save(tmp_path / "rows.npy", [[9, 9]])  # where the workers run
        for relative in [
            ["rows.npy"],
            [submod.Shard("rows.npy", ["a"])],
            [partial(str, "rows.npy")],
            submod.random_shards("rows.npy", 1),
        ]:
            assert distributed_maximize(relative, 1, scheduler=cluster.address).value == 3
        cluster.kill_worker()
        monkeypatch.setattr("submod.distributed.shards.PATIENCE", 0.3)
        with pytest.raises(ConnectionError, match="no workers"):
            distributed_maximize([block(0)], 1, scheduler=cluster.address)


@pytest.mark.parametrize(
    "function", [submod.EdgeCoverage, partial(submod.SaturatedCover, fraction=0.1)]
)
def test_a_function_that_depends_on_the_other_rows_is_refused(function):
    with pytest.raises(InputError, match="only on the picked rows"):
        distributed_maximize([block(0), block(1)], 3, function=function)


def test_data_frames_keep_their_labels_in_any_order():
    frame = pd.DataFrame([[3, 0, 0], [0, 1, 0], [4, 0, 0], [0, 0, 2]], list("abcd"), list("xyz"))
    function = partial(submod.FacilityLocation, weights=pd.Series({"z": 1, "y": 9, "x": 1}))
    for shards in [frame[:2], frame.iloc[2:, ::-1]], random_shards(frame, 3):
        result = distributed_maximize(shards, 2, function=function)
        assert (result.items, result.value, result.upper_bound()) == (["b", "c"], 13, 15)
    with pytest.raises(InputError, match="same columns"):
        distributed_maximize([frame[:2], frame[2:].rename(columns={"x": "w"})], 2)


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("dealt", [False, True])
def test_existing_and_barred_rows_and_constraints_hold_across_shards(seed, dealt):
    random = np.random.default_rng(seed)
    matrix, costs = random.random((30, 40)) ** 6, dict(enumerate(random.integers(1, 5, 30)))
    whole = submod.FacilityLocation(matrix)
    favourites = [item for item in submod.maximize(whole, 5).items if item not in (3, 27)]
    limits = {"existing": [3, 27], "barred": favourites, "constraints": submod.Budget(12, costs)}
    shards = random_shards(matrix, 3) if dealt else np.split(matrix, 3)
    best = submod.maximize(whole, 5, method="exact", **limits).value
    quick, timed = (distributed_maximize(shards, 5, time_limit=t, **limits) for t in (None, 60))
    for result in quick, timed:
        assert {3, 27} <= set(result.items) <= set(range(30)) - set(favourites)
        assert sum(map(costs.get, result.items)) <= 12
        assert result.value == pytest.approx(whole(result.items))
        assert 0.9 * best <= quick.value <= result.value <= best + 1e-9 <= result.bound
    assert dealt or quick.to_frame()["position"].tolist() == quick.items


@pytest.mark.parametrize(
    ("limits", "message"),
    [
        ({"barred": [4]}, "4 is not the label"),
        ({"existing": [1], "barred": [1]}, "both hold 1"),
        ({"existing": [0, 1, 2]}, "existing items at least 3"),
        ({"barred": [True, False, False, False]}, "must list labels"),
        ({"constraints": [submod.Fixed(barred=[0])]}, "give existing and barred"),
        ({"constraints": [submod.Exactly(2)]}, "lower limits"),
    ],
)
def test_bad_limits(limits, message):
    with pytest.raises(InputError, match=message):
        distributed_maximize([np.eye(2), np.eye(2)], 2, **limits)
