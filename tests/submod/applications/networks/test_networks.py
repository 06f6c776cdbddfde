"""Influence, sensors, closeness and domination, each against its definition."""

import pickle
from itertools import combinations, product
from math import isnan, prod

import networkx as nx
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from submod import InputError, dominating_set, group_closeness, influence_seeds, outbreak_sensors
from tests.submod.applications.networks.test_classic import LABELS, graphs, people

MODELS = ["independent_cascade", "linear_threshold"]
LINKS = [("a", "b", 0.5), ("d", "b", 0.4), ("b", "c", 0.3), ("a", "c", 0.1), ("d", "c", 0.6)]
LINKS += [("c", "a", 0.15), ("c", "e", 0.05), ("e", "e", 0.5)]
TOWN = nx.DiGraph()
TOWN.add_weighted_edges_from(LINKS, weight="p")
nx.set_node_attributes(TOWN, {"a": 1, "b": 4, "c": 2, "d": 0, "e": 3}, "people")


def worlds(model):
    """Each set of open edges in the town, with its chance."""
    if model == "independent_cascade":
        choices = [[([(tail, head)], p), ([], 1 - p)] for tail, head, p in LINKS]
    else:
        into = [list(TOWN.in_edges(node, "p")) for node in TOWN]
        choices = [
            [([edge[:2]], edge[2]) for edge in edges] + [([], 1 - sum(e[2] for e in edges))]
            for edges in into
        ]
    for choice in product(*choices):
        world = nx.create_empty_copy(TOWN)
        world.add_edges_from(edge for edges, _ in choice for edge in edges)
        yield world, prod(chance for _, chance in choice)


@pytest.mark.parametrize("model", MODELS)
def test_the_spread_is_the_sum_over_all_worlds(model):
    every = list(worlds(model))

    def spread(seeds):
        reached = nx.multi_source_dijkstra_path_length
        return sum(chance * people(TOWN, reached(world, seeds)) for world, chance in every)

    result = influence_seeds(TOWN, 2, model=model, probability="p", weights="people")
    best = max(combinations(TOWN, 2), key=spread)
    assert set(result.items) == set(best)
    assert abs(result.value - spread(best)) <= 4 * result.error <= 0.02 * result.value
    assert result.gains[0] == pytest.approx(spread(result.items[:1]), rel=0.02)
    for seeds in ["a", "d", "ad"]:  # the backward samples
        assert result.function(seeds) == pytest.approx(spread(seeds), rel=0.03)
    assert spread(best) <= pickle.loads(pickle.dumps(result)).upper_bound() <= 1.1 * spread(best)


def test_thresholds_add_up_where_chances_do_not():
    graph = nx.DiGraph([("a", "c"), ("b", "c")])
    options = {"probability": "weighted_cascade", "candidates": "ab"}
    assert influence_seeds(graph, 2, **options).value == pytest.approx(2.75, rel=0.01)
    assert influence_seeds(graph, 2, model="linear_threshold", candidates="ab").value == 3
    with pytest.raises(InputError, match=r"into 'c' weigh 1\.2"):
        influence_seeds(graph, 1, model="linear_threshold", probability=0.6)
    with pytest.raises(InputError, match="model must be"):
        influence_seeds(graph, 1, model="LT")


def test_an_optimum_on_samples_is_not_called_optimal():
    assert not influence_seeds(TOWN, 1, probability="p", time_limit=5).optimal
    assert outbreak_sensors(None, 1, scenarios=[{1, 2}, {2}], time_limit=5).optimal


def achieved(sensors, timelines, chances, horizon, graph):
    """Each objective, and the mean time to notice, by the definitions."""
    sums = dict.fromkeys(["detection", "time", "spared", "wait"], 0)
    for timeline, chance in zip(timelines, chances, strict=True):
        times = {node: time for node, time in timeline.items() if time <= horizon}
        if (when := min((times[node] for node in sensors if node in times), default=None)) is None:
            continue
        spared = people(graph, [node for node, time in times.items() if time > when])
        for name, worth in zip(sums, [1, horizon - when, spared, when], strict=True):
            sums[name] += worth * chance / sum(chances)
    return sums


OBJECTIVES = st.sampled_from(["detection", "time", "spared"])
TIMELINES = st.lists(st.dictionaries(st.sampled_from(LABELS), st.integers(0, 6)), min_size=1)


@given(graphs(), TIMELINES, OBJECTIVES, st.permutations(LABELS))
def test_sensors_for_given_scenarios(graph, timelines, objective, sites):
    chances = list(range(1, len(timelines) + 1))
    options = {"objective": objective, "horizon": 4, "weights": "people", "candidates": sites[:5]}
    result = outbreak_sensors(graph, 2, scenarios=timelines, likelihoods=chances, **options)
    own = achieved(result.items, timelines, chances, 4, graph)
    pairs = combinations(sites[:5], 2)
    best = max(achieved(pair, timelines, chances, 4, graph)[objective] for pair in pairs)
    found = result.value, result.detected, result.spared
    assert found == pytest.approx((own[objective], own["detection"], own["spared"]))
    if own["detection"]:
        assert result.time == pytest.approx(own["wait"] / own["detection"])
    assert isnan(result.time) == (not own["detection"])
    assert 0.75 * best - 1e-9 <= result.value <= best + 1e-9 <= result.upper_bound() + 2e-9


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("objective", ["detection", "time", "spared"])
def test_sensors_for_simulated_outbreaks(model, objective):
    starts = {"a": 3, "b": 1, "c": 1, "d": 5, "e": 0}
    timelines, chances = zip(
        *[
            (nx.shortest_path_length(world, start), chance * share)
            for (world, chance), (start, share) in product(worlds(model), starts.items())
        ],
        strict=True,
    )
    options = {"model": model, "probability": "p", "weights": "people", "candidates": "bce"}
    result = outbreak_sensors(
        TOWN, 2, objective=objective, horizon=2, likelihoods=starts, **options
    )
    own = achieved(result.items, timelines, chances, 2, TOWN)
    assert set(result.items) == {"b", "c"}
    assert abs(result.value - own[objective]) <= 4 * result.error <= 0.04 * result.value
    assert result.detected == pytest.approx(own["detection"], rel=0.04)
    assert result.time == pytest.approx(own["wait"] / own["detection"], rel=0.04)
    assert own[objective] <= result.upper_bound()


def test_scenarios_as_a_frame_or_as_sets():
    frame = pd.DataFrame({"b": [2, 1, None], "a": [0, None, 0.5]}, index=["x", "y", "z"])
    chances = pd.Series({"z": 8, "y": 1, "x": 1})
    result = outbreak_sensors(None, 1, scenarios=frame, likelihoods=chances)
    assert (result.items, result.value, result.error) == (["a"], pytest.approx(0.9), 0)
    assert outbreak_sensors(None, 1, scenarios=[{1, 2}, {2, 3}]).items == [2]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"objective": "time"}, "needs a horizon"),
        ({"objective": "speed"}, "objective must be"),
        ({"scenarios": [{"z": 1}]}, "scenario 0 reaches 'z', which is not a node"),
        ({"scenarios": {"leak": {"a": -1}}}, "scenario 'leak' reaches 'a', at time -1"),
        ({"scenarios": [{"a", "b"}], "objective": "spared"}, "need a time"),
        ({"scenarios": [{"a": 1}], "probability": 0.5}, "not both"),
        ({"scenarios": {"a": 1}}, "must hold mappings"),
        ({"scenarios": []}, "one or more"),
        ({"scenarios": pd.DataFrame({"a": [True, False]})}, "only 0 and 1"),
        ({"likelihoods": 0, "probability": "p"}, "must not all be 0"),
    ],
)
def test_bad_outbreaks(options, message):
    with pytest.raises(InputError, match=message):
        outbreak_sensors(TOWN, 1, **options)


@given(graphs(), st.sampled_from([None, "minutes"]), st.permutations(LABELS), st.integers(1, 3))
def test_closeness_is_greedy_on_the_definition(graph, distance, sites, k):
    for *_, edge in graph.edges(data=True):
        edge["minutes"] += 0.5

    def closeness(group):
        lengths = nx.multi_source_dijkstra_path_length(graph, group, weight=distance or "hops")
        return sum(1 / length for length in lengths.values() if length)

    result = group_closeness(graph, k, distance=distance, candidates=sites[:5])
    picks = result.items
    assert len(picks) == k
    assert result.value == pytest.approx(closeness(picks)) == result.gains.sum()
    for at in range(k):
        best = max(closeness([*picks[:at], site]) for site in sites[:5] if site not in picks[:at])
        assert closeness(picks[: at + 1]) == pytest.approx(best)
    assert max(map(closeness, combinations(sites[:5], k))) <= result.upper_bound() + 1e-9


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("distance", [None, "length"])
def test_searches_that_are_cut_short_never_lose_the_most_central_node(seed, distance):
    graph = nx.gnm_random_graph(80, 40 + 70 * seed, seed, directed=seed % 2)
    nx.set_edge_attributes(graph, {edge: 1 + sum(edge) % 3 for edge in graph.edges}, "length")
    inward = nx.harmonic_centrality(graph.reverse() if seed % 2 else graph, distance=distance)
    assert group_closeness(graph, 1, distance=distance).value == pytest.approx(max(inward.values()))


@given(graphs(), st.integers(0, 9), st.sampled_from([None, "minutes"]))
def test_domination_within_a_distance(graph, radius, distance):
    def reached(nodes):
        lengths = nx.multi_source_dijkstra_path_length(graph, nodes, radius, distance or "hops")
        return set(lengths)

    result = dominating_set(graph, radius=radius, distance=distance, costs="rent")
    assert reached(result.items) == set(graph)
    assert result.gains[0] == len(reached(result.items[:1]))
    assert result.cost == sum(graph.nodes[node]["rent"] for node in result.items)


@pytest.mark.parametrize(
    "solve",
    [lambda graph: group_closeness(graph, 1), lambda graph: dominating_set(graph, radius=2)],
)
def test_lengths_are_taken_by_name_and_never_guessed(solve):
    assert solve(nx.Graph([(0, 1, {"length": 4, "weight": 1})])).gains[0] in (0.25, 1)
    with pytest.raises(InputError, match="distance='weight' or distance=None"):
        solve(nx.karate_club_graph())


@pytest.mark.parametrize("solve", [group_closeness, outbreak_sensors])
def test_no_nodes_one_node_and_no_picks(solve):
    assert solve(nx.Graph(), 2).items == solve(nx.path_graph(3), 0).items == []
    assert solve(nx.empty_graph(["only"]), 2).items == ["only"]


@pytest.mark.parametrize("seed", range(12))
def test_an_improved_group_keeps_its_size(seed):
    graph = nx.gnp_random_graph(6, 0.4, seed=seed)
    result = group_closeness(graph, 5, improve=True)
    (other,) = set(graph) - set(result.items)
    assert result.value == pytest.approx(min(graph.degree(other), 1))


def test_a_long_table_of_scenarios_is_not_read_as_nodes():
    table = pd.DataFrame({"scenario": [0, 0, 1], "node": [1, 2, 2], "time": [0, 1, 0]})
    with pytest.raises(InputError, match="pivot"):
        outbreak_sensors(None, 1, scenarios=table)


@pytest.mark.parametrize(
    ("name", "model"), [("p", "independent_cascade"), ("weight", "linear_threshold")]
)
@pytest.mark.parametrize("call", [influence_seeds, outbreak_sensors])
def test_a_default_does_not_stand_in_for_the_probabilities_on_the_edges(call, name, model):
    with pytest.raises(InputError, match=f"probability='{name}' or probability="):
        call(nx.DiGraph([(0, 1, {name: 0.9})]), 1, model=model)


@pytest.mark.parametrize(
    ("scenarios", "message"),
    [
        (pd.DataFrame({"id": [1, 1, 2], "node": [5, 6, 6], "t": [0, 1, 0]}), "long table"),
        ([[0, 3.5], [1, 2.0]], "rows of times"),
    ],
)
def test_other_tables_do_not_pass_for_scenarios(scenarios, message):
    with pytest.raises(InputError, match=message):
        outbreak_sensors(None, 1, scenarios=scenarios)
