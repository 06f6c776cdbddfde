"""What a plan says, and what an infeasible problem says."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

import submod
from benchmarks.siting_problems import read_pmed
from submod import InfeasibleError, Points
from submod.applications.siting.center import RadiusSearch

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
