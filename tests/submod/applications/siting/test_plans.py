"""What a plan says, and what an infeasible problem says."""

from itertools import combinations

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from scipy.spatial.distance import cdist

import submod
from benchmarks.siting_problems import highs_whole, read_fixed_charge, read_pmed
from submod import InfeasibleError, Points
from submod.applications.siting.center import RadiusSearch
from submod.applications.siting.single_source import WholeSearch

TRIPS = pd.DataFrame(
    [[1, 2, 9, np.nan], [8, 3, 1, np.nan], [np.nan, 9, 2, 4]],
    ["mall", "park", "pier"],
    ["ann", "bob", "cy", "di"],
)
WARDS = {"groups": ["north", "north", "south"]}


def test_the_tables_of_a_covering_with_backup():
    plan = submod.maximal_covering_location(
        TRIPS, 2, radius=3, times=2, weights=[2, 4, 6, 8], barred=["pier"]
    )
    assert (plan.value, plan.share, plan.uncovered) == (1 + 4 + 3, 0.2, ["ann", "cy", "di"])
    assert plan.assignment == {"ann": "mall", "bob": "mall", "cy": "park", "di": None}
    frame = plan.to_frame()
    assert frame.loc["bob", ["served", "site_2", "distance_2"]].tolist() == [4, "park", 3]
    assert frame.loc["di", ["nearest", "nearest_distance"]].tolist() == [None, np.inf]
    assert plan.to_frame("site").loc["mall"].tolist() == pytest.approx([2, 6, 10 / 6, 2])


def test_capacities_split_a_client_and_send_it_no_further_than_needed():
    plan = submod.set_covering_location(TRIPS, radius=9, weights=[1, 4, 1, 1], capacities=[3, 3, 2])
    assert plan.to_frame("pair").to_numpy().tolist() == [
        ["ann", "mall", 1, 1],
        ["bob", "mall", 2, 2],
        ["bob", "park", 3, 2],
        ["cy", "park", 1, 1],
        ["di", "pier", 4, 1],
    ]
    assert (plan.assignment["bob"], plan.distances["bob"]) == ("mall", 2)


@pytest.mark.parametrize(
    ("solve", "message"),
    [
        (lambda: submod.set_covering_location(TRIPS, radius=3), "client 'di' has no site within 3"),
        (
            lambda: submod.set_covering_location(TRIPS, radius=5, times=2),
            "2 clients 'ann', 'di' have fewer than 2 sites within 5",
        ),
        (lambda: submod.p_median(TRIPS, 2, barred=["pier"]), "'di' has no site with a route"),
        (lambda: submod.p_median(TRIPS, 1, weights=[1, 0, 1, 9]), "k=1.*leaves out '(ann|di)'"),
        (lambda: submod.p_center(TRIPS, 1), "k=1.*leaves out '(ann|di)'"),
        (lambda: submod.p_median(TRIPS, 2, capacities=1.5), "k=2 and the capacities"),
        (
            lambda: submod.set_covering_location(TRIPS, radius=4, capacities=[9, 9, 0.5]),
            "'di' have a demand of 1, but the sites within 4, 'pier', have a capacity of only 0.5",
        ),
        (lambda: submod.set_covering_location(TRIPS, radius=2, fraction=0.8), "75.00%.*'di'"),
        (
            lambda: submod.p_median(TRIPS, 3, quotas={"north": 2, "south": (2, 3)}, **WARDS),
            "'south'",
        ),
        (
            lambda: submod.p_center(TRIPS, 1, quotas={"north": (1, 2), "south": (1, 1)}, **WARDS),
            "'north'.*'south'",
        ),
        (
            lambda: submod.set_covering_location(
                TRIPS, radius=9, quotas={"north": 2, "south": 0}, **WARDS
            ),
            "'di' has no site.*quota of 0 rules out 'pier'",
        ),
        (lambda: submod.p_median(TRIPS, 1, existing=["mall", "pier"]), "2 existing sites.*k=1"),
    ],
)
def test_an_infeasible_problem_names_its_cause(solve, message):
    with pytest.raises(InfeasibleError, match=message):
        solve()


def test_a_covering_offers_what_a_result_does():
    line = nx.path_graph(12)
    greedy = submod.maximal_covering_location(line, 2, radius=2, method="lazy")
    assert (greedy.items, greedy.gains.tolist(), greedy.cost) == ([2, 7], [5, 5], 2)
    assert (greedy.uncovered, greedy.indices.tolist()) == ([10, 11], [2, 7])
    assert greedy.guarantee == pytest.approx(1 - 1 / np.e)
    assert greedy.upper_bound() == pytest.approx(10)
    assert greedy.evaluations >= 12


def test_ctrl_c_keeps_the_best_center(monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(RadiusSearch, "step", interrupt)
    plan = submod.p_center(nx.path_graph(30), 3)
    assert (len(plan.items), plan.optimal) == (3, False)
    assert plan.bound <= 5 <= plan.value == max(plan.distances.values())


def test_the_map_puts_sites_and_clients_where_they_are():
    town = nx.path_graph("abcd")
    for at, node in enumerate("abcd"):
        town.nodes[node].update(x=at, y=at**2)
    plan = submod.maximal_covering_location(town, 1, radius=1, existing=["b"])
    moved = {node: (-at, 0) for at, node in reversed(list(enumerate("abcd")))}
    for given, site, left in ((), [1, 1], [3, 9]), ((moved, moved), [-1, 0], [-3, 0]):
        axes = plan.plot(*given, ax=Figure().subplots())
        drawn = {each.get_label(): each.get_offsets().tolist() for each in axes.collections}
        assert (drawn["existing site"], drawn["not served"]) == ([site], [left])
        assert len(drawn["served"]) == 3
    with pytest.raises(submod.InputError, match="coordinates of the sites"):
        submod.p_median(TRIPS, 2).plot()


def test_answers_repeat_without_a_time_limit(monkeypatch):
    monkeypatch.setattr("submod.applications.siting.problem.DEFAULT_WORK", 3e7)
    points = Points(np.random.default_rng(0).random((600, 2)))
    first, second = (submod.maximal_covering_location(points, 30, radius=0.1) for _ in range(2))
    assert (first.items, first.bound, first.optimal) == (second.items, second.bound, False)


def test_san_francisco(data):
    folder = data / "coverage" / "san_francisco"
    trips = pd.read_csv(next(folder.glob("SF_network*")))
    for radius, k, optimum, whole in pd.read_csv(folder / "optima_computed.csv").to_numpy():
        pairs = submod.Pairs(trips, site="name")
        plan = submod.maximal_covering_location(pairs, k, radius=radius, weights="demand")
        assert (plan.value, plan.optimal, plan.share) == (optimum, True, optimum / whole)


@pytest.mark.parametrize("name", ["pmed3", "pmed11", "pmed17", "pmed25"])
def test_or_library_medians(name, data):
    folder = data / "coverage" / "pmed"
    plan = submod.p_median(*read_pmed(folder / f"{name}.txt"))
    optimum = pd.read_csv(folder / "optima.csv", index_col=0).optimum[name]
    assert (plan.value, plan.optimal) == (optimum, True)


@pytest.mark.parametrize("seed", range(25))
def test_a_center_of_a_table_that_was_cut_off(seed):
    random = np.random.default_rng(seed)
    lengths = cdist(random.random((8, 2)), random.random((30, 2)))
    lengths[lengths > 0.55] = np.inf
    best = min(lengths[list(three)].min(axis=0).max() for three in combinations(range(8), 3))
    if best < np.inf:
        assert submod.p_center(lengths, 3).value == best
    else:
        with pytest.raises(InfeasibleError):
            submod.p_center(lengths, 3)


@pytest.mark.parametrize("solve", [submod.p_median, submod.p_center])
def test_a_capacitated_plan_starts_from_the_plain_one(solve):
    random = np.random.default_rng(0)
    points = Points(random.random((60, 2)), random.random((600, 2)))
    room = np.where(np.arange(60) % 2, 130, 10)
    plan = solve(points, 5, capacities=room, time_limit=0)
    assert plan.share == 1
    assert (
        solve(points, 5, capacities=130, time_limit=0).value
        < 1.5 * solve(points, 5, time_limit=0).value
    )


def test_ctrl_c_keeps_the_first_capacitated_median(monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr("submod.applications.siting.median.relocated", interrupt)
    plan = submod.p_median(nx.lollipop_graph(12, 6), 2, capacities=9)
    assert (plan.share, plan.optimal) == (1, False)


@pytest.mark.parametrize("seed", range(4))
def test_single_source_medians_equal_those_of_the_textbook_model(seed):
    random = np.random.default_rng(seed)
    lengths, people = cdist(*[random.random((13, 2))] * 2), random.integers(1, 21, 13)
    room = np.full(13, people.sum() // 3 + 3)
    plan = submod.p_median(lengths, 3, weights=people, capacities=room, single_source=True)
    assert (plan.value, plan.optimal) == pytest.approx(highs_whole(lengths, people, room, 3))


def test_whole_clients_get_one_more_site_if_the_split_plan_is_full(monkeypatch):
    monkeypatch.setattr(WholeSearch, "_solve", lambda *_: -np.inf)  # as if HiGHS ran out of time
    random = np.random.default_rng(0)
    points = Points(random.random((12, 2)), random.random((100, 2)))
    options = {"capacities": 100 / 3, "single_source": True}
    for solve, more in [
        (submod.fixed_charge_location, {"costs": 1000}),
        (submod.set_covering_location, {"radius": 2}),
    ]:
        plan = solve(points, **options, **more)
        assert (len(plan.items), plan.share) == (4, 1)
        assert plan.to_frame("site").served.max() <= 33


def test_whole_clients_under_a_test_of_your_own():
    apart = submod.Independent(lambda sites: not {"mall", "pier"} <= set(sites))
    options = {"capacities": 2, "single_source": True, "clients": ["bob", "cy", "di"]}
    assert set(submod.p_median(TRIPS, 2, **options).items) == {"mall", "pier"}
    plan = submod.p_median(TRIPS, 2, constraints=[apart], **options)
    assert (set(plan.items), plan.value, plan.optimal) == ({"park", "pier"}, 8, True)


def test_a_client_that_fits_no_site_is_named():
    with pytest.raises(InfeasibleError, match="'bob' has no site in reach with the capacity"):
        submod.p_median(TRIPS, 3, weights=[1, 4, 1, 1], capacities=3, single_source=True)


@pytest.mark.parametrize("name", ["cap71", "cap131", "capa", "Kcapmo1"])
def test_fixed_charge_optima(name, data):
    folder = data / "coverage" / "fixed_charge"
    lengths, costs = read_fixed_charge(folder / f"{name}.txt")
    plan = submod.fixed_charge_location(lengths, costs=costs)
    optimum = pd.read_csv(folder / "optima.csv", index_col=0).optimum[name]
    assert (plan.value, plan.optimal) == (pytest.approx(optimum, abs=1e-3), True)


def test_a_plan_is_a_result_without_public_internals():
    plan = submod.p_median(TRIPS, 2)
    assert isinstance(plan, submod.Result)
    assert not {"question", "problem", "service"} & set(dir(plan))
