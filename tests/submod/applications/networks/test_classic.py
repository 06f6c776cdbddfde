from functools import partial
from itertools import combinations, product

import networkx as nx
import pytest
from hypothesis import given
from hypothesis import strategies as st

import submod
from submod import InputError
from submod.applications.networks import network, sampling
from submod.applications.networks.network import network_of
from tests.measuring import peak_bytes

LABELS = ["a", 1, (2, 3), frozenset({4}), 5.5, "f", -1]


@st.composite
def graphs(draw):
    """Graphs of every class, with labels that cannot be sorted, loops and isolated nodes."""
    graph = draw(st.sampled_from([nx.Graph, nx.DiGraph, nx.MultiGraph, nx.MultiDiGraph]))()
    for label in LABELS:
        graph.add_node(label, people=draw(st.integers(0, 9)), rent=draw(st.integers(1, 5)))
    edge = st.tuples(st.sampled_from(LABELS), st.sampled_from(LABELS), st.integers(0, 6))
    graph.add_weighted_edges_from(draw(st.lists(edge, max_size=16)), weight="minutes")
    return graph


def people(graph, nodes):
    return sum(graph.nodes[node]["people"] for node in nodes)


def neighbourhood(graph, nodes):
    return {near for node in nodes for near in [node, *graph[node]]}


@given(graphs())
def test_maximum_coverage_counts_closed_neighbourhoods(graph):
    result = submod.maximum_coverage(graph, 2, weights="people")
    best = max(people(graph, neighbourhood(graph, pair)) for pair in combinations(graph, 2))
    assert result.value == people(graph, neighbourhood(graph, result.items))
    assert 0.75 * best <= result.value <= best <= result.upper_bound() + 1e-9


@given(graphs())
def test_dominating_set_dominates(graph):
    result = submod.dominating_set(graph, costs="rent")
    assert neighbourhood(graph, result.items) == set(graph)
    assert result.cost == sum(graph.nodes[node]["rent"] for node in result.items)


@given(graphs(), st.integers(0, 9), st.sampled_from([None, LABELS[::-2]]))
def test_sites_reach_what_dijkstra_does(graph, radius, sites):
    def reached(nodes):
        lengths = nx.multi_source_dijkstra_path_length(graph, nodes, radius, weight="minutes")
        return people(graph, lengths)

    result = submod.maximal_covering_location(
        graph, 2, radius=radius, distance="minutes", weights="people", candidates=sites
    )
    assert result.value == reached(result.items)
    assert result.gains[0] == max(reached([node]) for node in sites or graph)


def test_a_bipartite_graph_has_sides_except_for_domination():
    graph = nx.complete_bipartite_graph(2, 3)
    nx.set_node_attributes(graph, {2: 1, 3: 2, 4: 4}, "people")
    assert submod.maximum_coverage(graph, 1).value == 3
    assert submod.maximal_covering_location(graph, 1, radius=1, weights="people").value == 7
    assert submod.dominating_set(graph).value == 5
    assert submod.influence_seeds(graph, 1, probability=1).value == pytest.approx(5)


def test_lengths_that_add_up_to_the_radius_are_within_it():
    graph = nx.DiGraph([(0, 1, {"weight": 0.1}), (1, 2, {"weight": 0.2})])
    assert submod.maximal_covering_location(graph, 1, radius=0.3).value == 3


def test_a_radius_counts_hops_only_if_the_edges_hold_no_numbers():
    def within_500(data, **options):
        graph = nx.MultiGraph([("a", "b", data), ("b", "c", data)])
        return submod.maximal_covering_location(graph, 1, radius=500, **options).value

    assert within_500({"length": 9000, "lanes": 2}) == within_500({"length_m": "9000"}) == 1
    assert within_500({"length": None}, distance="length") == 1
    assert within_500({"name": "High St", "osmid": 7, "oneway": True}) == 3
    assert within_500({"travel_time": 9000}, distance=None) == 3
    with pytest.raises(InputError, match="distance='travel_time' or distance=None"):
        within_500({"travel_time": 9000})


@pytest.mark.parametrize("seed", range(10))
def test_the_bound_on_the_spread_holds_and_the_value_is_honest(seed):
    stars = nx.disjoint_union_all([nx.star_graph(20)] * 30)
    result = submod.influence_seeds(stars, 5, probability=0.3, precision=0.05, seed=seed)
    best = 5 * (1 + 20 * 0.3)
    assert best <= result.upper_bound(confidence=0.99) <= result.upper_bound() <= 1.25 * best
    assert abs(result.value - best) <= 4 * result.error <= 0.05 * best


def test_cascades_that_die_at_once_take_no_memory(monkeypatch):
    monkeypatch.setattr(sampling, "MAX_ENTRIES", 1 << 21)
    monkeypatch.setattr(sampling, "BATCH", 1 << 15)
    pairs = nx.Graph((node, node + 1) for node in range(0, 20_000, 2))
    with pytest.warns(submod.ResultWarning, match="short of the precision"):
        assert peak_bytes(lambda: submod.influence_seeds(pairs, 1)) < 12 << 21


def test_nodes_that_nothing_reaches_count_exactly():
    graph = nx.empty_graph(5000)
    result = submod.influence_seeds(graph, 2, weights={node: 1e4 + node for node in graph})
    assert (result.items, result.error) == ([4999, 4998], 0)


def test_spread_matches_the_sum_over_all_outcomes():
    links = [("a", "b", 0.5), ("a", "b", 0.5), ("b", "c", 0.3), ("c", "a", 0.1), ("d", "c", 0.9)]
    graph = nx.MultiDiGraph()
    graph.add_nodes_from(
        (node, {"people": count}) for node, count in zip("abcde", [1, 4, 2, 0, 1], strict=True)
    )
    graph.add_weighted_edges_from(links, weight="p")

    def spread(seeds):
        total = 0
        for is_open in product([False, True], repeat=len(links)):
            world, chance = nx.create_empty_copy(graph), 1
            for (tail, head, p), on in zip(links, is_open, strict=True):
                chance *= p if on else 1 - p
                world.add_edges_from([(tail, head)] * on)
            total += chance * people(graph, nx.multi_source_dijkstra_path_length(world, seeds))
        return total

    result = submod.influence_seeds(graph, 2, probability="p", weights="people")
    assert set(result.items) == set(max(combinations(graph, 2), key=spread))
    assert result.value == pytest.approx(spread(result.items), rel=0.01)


def test_influence_repeats_with_its_seed_and_heeds_candidates_and_budget():
    graph = nx.star_graph(6)
    options = {"candidates": [3, 2, 0], "costs": {0: 9, 2: 1, 3: 1}, "budget": 2, "seed": 1}
    first, second = (submod.influence_seeds(graph, **options) for _ in range(2))
    assert (sorted(first.items), first.value) == ([2, 3], second.value)


@pytest.mark.parametrize(
    "solve",
    [
        lambda graph: submod.maximum_coverage(graph, 2),
        submod.dominating_set,
        lambda graph: submod.influence_seeds(graph, 2),
    ],
)
def test_no_nodes_one_node_and_no_graph(solve):
    assert solve(nx.Graph()).items == []
    assert solve(nx.empty_graph(["only"])).items == ["only"]
    with pytest.raises(InputError, match="networkx graph"):
        solve([(0, 1)])


def test_bad_numbers_are_located():
    graph = nx.Graph([("a", "b", {"km": 1, "p": 2}), ("b", "c", {"p": 0.5})])
    with pytest.raises(InputError, match=r"'km' of \('b', 'c'\) is missing"):
        submod.maximal_covering_location(graph, 1, radius=1, distance="km")
    with pytest.raises(InputError, match="probability from 0 to 1"):
        submod.influence_seeds(graph, 1, probability="p")


def test_searches_stop_at_their_limits(monkeypatch):
    monkeypatch.setattr(network, "MAX_ENTRIES", 50)
    with pytest.raises(InputError, match="over 50 pairs"):
        network_of(nx.path_graph(10)).function(9)
    monkeypatch.setattr(sampling, "MAX_ENTRIES", sampling.CHEAP_ENTRIES)
    with pytest.warns(submod.ResultWarning, match="short of the precision"):
        submod.influence_seeds(nx.path_graph(10), 1, precision=1e-4)


def test_candidates_cover_themselves_even_if_no_two_of_them_touch():
    assert submod.maximum_coverage(nx.path_graph(6), 2, candidates=[1, 4]).value == 6


@pytest.mark.parametrize(
    "solve", [submod.maximum_coverage, partial(submod.maximal_covering_location, radius=1)]
)
def test_sites_that_are_no_candidates_are_no_elements_either(solve):
    graph = nx.complete_bipartite_graph(2, 3)
    nx.set_node_attributes(graph, {2: 1, 3: 2, 4: 4}, "people")
    result = solve(graph, 1, candidates=[1], weights="people")
    assert (result.items, result.value, result.uncovered) == ([1], 7, [])


@pytest.mark.parametrize(
    "solve", [submod.influence_seeds, partial(submod.maximal_covering_location, radius=1)]
)
def test_groups_may_name_a_node_attribute(solve):
    graph = nx.disjoint_union_all([nx.star_graph(9), nx.star_graph(9), nx.empty_graph(1)])
    nx.set_node_attributes(graph, {node: node == 20 for node in graph}, "alone")
    result = solve(graph, groups="alone", quotas=1)
    assert sorted(result.items) in ([0, 20], [10, 20])
    assert set(result.uncovered) <= set(graph)
