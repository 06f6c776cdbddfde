import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import submod
from submod import FacilityLocation, InputError, SetCover


@pytest.fixture
def sites():
    graph = nx.Graph()
    graph.add_nodes_from(
        [("north", {"price": 3}), (("south", 1), {"price": 1}), ("idle", {"price": 1})]
    )
    graph.add_nodes_from([(7, {"people": 10}), ("b", {"people": 1}), ("far", {"people": 5})])
    graph.add_weighted_edges_from([("north", 7, 2), ("north", "b", 1), ("b", ("south", 1), 4)])
    return graph, ["north", ("south", 1), "idle"]


def test_labels_attributes_and_isolated_nodes(sites):
    f = FacilityLocation.from_networkx(*sites, weights="people")
    assert submod.maximize(f, k=2).items == ["north", ("south", 1)]
    assert submod.maximize(f, budget=2, costs="price").items == [("south", 1)]
    assert submod.maximize(f, k=3).uncovered == ["far"]
    assert f(["north", "idle"]) == 21


def test_there_and_back(sites):
    f = FacilityLocation.from_networkx(*sites, weights="people")
    graph = f.to_networkx()
    assert nx.utils.edges_equal(graph.edges(data=True), sites[0].edges(data=True))
    again = FacilityLocation.from_networkx(graph, weights="weights")
    assert again.ground == f.ground
    assert submod.maximize(again, budget=4, costs="price").value == 24


def test_a_matrix_keeps_its_rows_and_columns_apart():
    graph = FacilityLocation([[1, 0], [2, 3]]).to_networkx()
    assert (len(graph), graph.size("weight"), nx.is_bipartite(graph)) == (4, 6, True)
    assert FacilityLocation.from_networkx(graph)([1]) == 5


def test_in_a_plain_graph_a_set_holds_its_own_node():
    assert SetCover.from_networkx(nx.path_graph(3))([1]) == 3
    assert SetCover.from_networkx(nx.path_graph(3), self_weight=0)([1]) == 2
    assert SetCover.from_networkx(nx.path_graph(3), [0, 1])([0]) == 2
    assert SetCover.from_networkx(nx.path_graph(3), [1], elements=[0])([1]) == 1
    assert FacilityLocation.from_networkx(nx.Graph([(0, 0), (0, 1)]), self_weight=5)([0, 1]) == 6


def test_directed_and_parallel_edges():
    graph = nx.MultiDiGraph([("a", "x"), ("a", "x"), ("y", "a")])
    assert FacilityLocation.from_networkx(graph, ["a"])(["a"]) == 2
    with pytest.raises(InputError, match="reverse"):
        FacilityLocation.from_networkx(graph, ["x"])


@given(
    kind=st.sampled_from([nx.Graph, nx.DiGraph, nx.MultiGraph, nx.MultiDiGraph]),
    nodes=st.sampled_from([range(5), [0, 1, 4, 3, 2], [0, 1, -1, 2**70, "x"]]),
    spelling=st.sampled_from([None, np.int64, float]),
    edges=st.lists(st.tuples(*[st.integers(0, 4)] * 3)),
    weight=st.sampled_from([None, "weight"]),
    own=st.sampled_from([0, 1, 0.5]),
)
def test_the_matrix_is_that_of_networkx(kind, nodes, spelling, edges, weight, own):
    graph = nx.empty_graph(nodes, kind)
    for tail, head, value in edges:
        end = spelling(head) if spelling and head < 2 else nodes[head]  # equal, but another type
        graph.add_edge(nodes[tail], end, weight=value)
    expected = nx.to_numpy_array(graph, weight=weight)
    expected += np.diag([own * (not graph.has_edge(node, node)) for node in nodes])
    f = FacilityLocation.from_networkx(graph, weight=weight, self_weight=own)
    assert f.matrix.to_scipy().toarray().tolist() == expected.tolist()


def test_a_view_of_a_graph():
    assert SetCover.from_networkx(nx.path_graph(5).subgraph([1, 2, 4]))([2]) == 2


@pytest.mark.parametrize("kind", [nx.MultiGraph, nx.MultiDiGraph])
def test_a_view_that_hides_all_edges_between_two_nodes(kind):
    graph = kind([(0, 1), (0, 1), (0, 2), (0, 2), (1, 2)])
    view = graph.edge_subgraph([(0, 1, 0), (0, 1, 1), (1, 2, 0)])
    assert FacilityLocation.from_networkx(view)([0]) == 2
    assert submod.maximal_covering_location(view, 1, radius=1, candidates=[0]).value == 2


def test_parallel_weights_of_a_narrow_type_do_not_wrap_around():
    graph = nx.MultiGraph([(0, 1, {"weight": np.uint8(200)})] * 2)
    assert FacilityLocation.from_networkx(graph)([0]) == 400


@pytest.mark.parametrize("kind", [nx.Graph, nx.DiGraph])
def test_a_cut_there_and_back(kind):
    graph = kind([("a", "b", {"weight": 2}), ("b", "c", {"weight": 3})])
    graph.add_node("alone")
    f = submod.GraphCut.from_networkx(graph)
    assert f(["b"]) == (3 if graph.is_directed() else 5)
    assert nx.utils.graphs_equal(f.to_networkx(), graph)


def test_mistakes_are_named(sites):
    graph, candidates = sites
    for options, message in [
        ({"candidates": ["west"]}, "'west', which is not a node"),
        ({"candidates": candidates, "weights": "pople"}, "no attribute 'pople'"),
        ({"weight": "length"}, "no edge has"),
    ]:
        with pytest.raises(InputError, match=message):
            FacilityLocation.from_networkx(graph, **options)
    graph.edges["north", 7]["weight"] = np.nan
    with pytest.raises(InputError, match=r"\['north', 7\] is nan"):
        FacilityLocation.from_networkx(graph, candidates)
    with pytest.raises(InputError, match="from_networkx"):
        FacilityLocation(graph)
