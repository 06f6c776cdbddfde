"""`bound` and `optimal` against brute force, on numbers of any size that nearly tie."""

import itertools
import math
import subprocess
import sys
import threading
from _thread import interrupt_main

import numpy as np
import pytest
from scipy.sparse import csr_array

import submod
from submod.exact import Effort, Program, solve_program
from submod.exact.goals import Goal

ITEMS, ELEMENTS = 8, 9
SETS = np.array(list(itertools.product([0, 1], repeat=ITEMS)))
KINDS = ["set cover", "facility", "saturated", "flow", "modular"]
SEEDS = range(12)

pytestmark = pytest.mark.filterwarnings("ignore:this is not a full cover")


def awkward(random, count):
    """Whole numbers that are small, or huge and a few units apart, or of all sizes."""
    sizes = [1, 10 ** random.integers(6, 12), 10 ** random.integers(0, 10, count)]
    return sizes[random.integers(3)] * random.integers(1, 3, count) + random.integers(0, 20, count)


def problem(kind, seed):
    """A function, the value of each of `SETS`, costs, and the random numbers to go on with."""
    random = np.random.default_rng([seed, KINDS.index(kind)])
    near = random.random((ITEMS, ELEMENTS)) < 0.35
    near[random.integers(ITEMS, size=ELEMENTS), range(ELEMENTS)] = True
    weights, worth = awkward(random, ELEMENTS), near * random.integers(1, 4, near.shape)
    f = {
        "set cover": lambda: submod.SetCover(near, weights),
        "facility": lambda: submod.FacilityLocation(near * awkward(random, ITEMS)[:, None]),
        "saturated": lambda: submod.SaturatedCover(worth, 4, weights=weights),
        "flow": lambda: submod.CapacitatedLocation(
            near, random.choice(weights, ITEMS) + random.integers(0, 3, ITEMS), weights
        ),
        "modular": lambda: submod.Modular(weights[:ITEMS]),
    }[kind]()
    values = np.array([f.value(np.flatnonzero(picks).tolist()) for picks in SETS])
    return f, values, awkward(random, ITEMS), random


@pytest.fixture(params=["our own search", "HiGHS"])
def must_prove(request, monkeypatch):
    """Small problems never reach HiGHS, unless our own pieces are taken away."""
    if request.param == "HiGHS":
        monkeypatch.setattr("submod.exact.search.FEW_ITEMS", 0)
        monkeypatch.setattr(Goal, "tree", lambda *_: None)
        monkeypatch.setattr(Goal, "exploring", lambda *_: iter(()))
        monkeypatch.setattr("submod.exact.set_cover.SetCovering.exploring", lambda *_: iter(()))
        monkeypatch.setattr("submod.maximizers.anytime.facility_goal", lambda *_: None)
        monkeypatch.setattr("submod.exact.goals.DUAL_STEPS", 3)
    return request.param != "HiGHS"


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("kind", KINDS)
def test_a_maximum_under_a_budget_that_nearly_fits(kind, seed, must_prove):
    f, values, costs, random = problem(kind, seed)
    budget = max(random.choice(SETS @ costs) - random.integers(3), 0)
    optimum = values[SETS @ costs <= budget].max()
    result = submod.maximize(f, budget=budget, costs=costs, time_limit=Effort(work=5e8))
    assert costs[result.indices].sum() <= budget
    assert result.bound >= optimum * (1 - 1e-9)
    assert result.optimal or not must_prove


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("kind", KINDS)
def test_a_cover_of_a_target_that_is_nearly_met(kind, seed, must_prove):
    f, values, costs, random = problem(kind, seed)
    target = values.max() if seed % 3 == 0 else random.choice(values) * (1 - 1e-11)
    cheapest = (SETS @ costs)[values >= target - 1e-12 * values.max()].min()
    result = submod.cover(f, costs, fraction=target / values.max(), time_limit=Effort(work=5e8))
    assert result.bound <= cheapest <= result.cost
    assert result.optimal or not must_prove


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("kind", KINDS)
def test_a_value_less_costs(kind, seed, must_prove):
    f, values, costs, _ = problem(kind, seed)
    optimum = (values - SETS @ costs).max()
    result = submod.maximize(submod.Penalized(f, costs), time_limit=Effort(work=5e8))
    assert result.bound >= optimum * (1 - 1e-9)
    assert result.optimal or not must_prove


def test_costs_of_a_hundred_million_that_differ_by_units(must_prove):
    worth = [[3, 1, 2, 0, 0, 3], [0, 2, 0, 0, 0, 0], [0, 0, 0, 2, 0, 2], [2, 0, 0, 0, 1, 2]]
    worth += [[1, 0, 0, 0, 3, 0], [0, 0, 2, 2, 0, 0], [0, 0, 0, 0, 3, 0]]
    f = submod.SaturatedCover(worth, 4, weights=[2, 24, 3, 1, 28, 17])
    costs = 1e8 + np.array([12, 6, 3, 6, 6, 10, 0])
    result = submod.maximize(f, budget=200_000_005, costs=costs, time_limit=Effort(work=1e10))
    assert (result.value, result.optimal) == (120, True)


def knapsacks(rows, count):
    amounts = np.random.default_rng(0).integers(1, 1000, (rows, count)).astype(float)
    return Program(0.0, amounts.mean(axis=0) + 100, csr_array(amounts), amounts.sum(axis=1) // 2)


def test_a_program_is_solved_from_a_start_and_without_refused_picks():
    program = knapsacks(2, ITEMS)
    fitting = SETS[(program.table @ SETS.T <= program.upper[:, None]).all(axis=0)]
    *_, second, best = fitting[np.argsort(fitting @ program.worth)]
    found = solve_program(program, ITEMS, Effort(), start=np.flatnonzero(second))
    assert found.picks.tolist() == np.flatnonzero(best).tolist()
    assert 0 < found.bound - best @ program.worth < 1e-7
    other = solve_program(program, ITEMS, Effort(), allows=lambda p: set(p) != set(found.picks))
    assert other.picks.tolist() == np.flatnonzero(second).tolist()
    assert solve_program(program, ITEMS, Effort(), above=1e9).bound == 1e9


def test_ctrl_c_stops_highs_and_keeps_its_answer():
    program, effort, threads = knapsacks(30, 250), Effort(), set(threading.enumerate())
    found = solve_program(program, 250, effort, start=[0], on_wait=interrupt_main)
    assert effort.interrupted
    assert found.picks is None or program.worth[found.picks].sum() < found.bound <= math.inf
    for thread in set(threading.enumerate()) - threads:
        thread.join(60)
        assert not thread.is_alive()


def test_the_solver_prints_nothing():
    code = """if 1:
        import numpy as np, submod, submod.exact.search
        submod.exact.search.FEW_ITEMS = 0
        submod.exact.goals.Goal.tree = lambda *_: None
        g = np.random.default_rng(1206)
        n, m = int(g.integers(5, 12)), int(g.integers(8, 25))
        D, w = g.integers(1, 30, (n, m)), g.integers(100, 9000, m)
        cap, c = int(np.round(w.sum() / g.integers(2, 5), -3)), g.integers(10, 99, n) * 1000
        f = submod.CapacitatedLocation(D <= 15, cap, w)
        print(submod.cover(f, c, time_limit=60).optimal)"""
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, check=True, text=True)
    assert (done.stdout, done.stderr) == ("True\n", "")
