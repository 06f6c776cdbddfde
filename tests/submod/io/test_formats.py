from contextlib import suppress

import networkx as nx
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from submod import InputError, maximize, read_network
from tests.submod.io.samples import ARRAY, EDGES, GRAPHML, PATTERN, RAIL, SCP, SYMMETRIC


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("formats") / "problem"

    def read(content, **options):
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_network(path, **options)

    return read


@pytest.mark.parametrize("content", [EDGES, SCP, RAIL, PATTERN, ARRAY, GRAPHML])
def test_every_format_is_recognized_and_gives_the_same_problem(read, content):
    network = read(content)
    function = network.function()
    assert list(function.ground) == ["1", "2", "3"]
    assert function.matrix.to_scipy().toarray().tolist() == [[1, 1, 0], [0, 1, 1], [1, 1, 1]]
    if content not in (PATTERN, ARRAY):
        assert network.costs.tolist() == [1, 1, 5]


@pytest.mark.parametrize("blank", [0, 2])
def test_a_strange_entry_of_a_matrix_is_located(read, blank):
    matrix = "%%MatrixMarket matrix coordinate real general\n2 2 1\n1 1 1,5\n"
    with pytest.raises(InputError, match=f"line {3 + blank} holds ','"):
        read("\n" * blank + matrix)


def test_symmetric_matrix_as_weights_and_as_distances(read):
    assert read(SYMMETRIC).function()(["1"]) == 3.5
    assert read(SYMMETRIC, as_distances=True).function(radius=1)(["1"]) == 1
    assert read(SYMMETRIC, unweighted=True).function()(["1"]) == 2


@pytest.mark.parametrize(("kind", "reached"), [(nx.DiGraph, 7), (nx.Graph, 8), (nx.MultiGraph, 8)])
def test_graphml_as_networkx_writes_it(read, kind, reached):
    graph = kind([("a", "b", {"length": 1}), ("b", "c", {"length": 1}), ("c", "d", {"length": 9})])
    graph.add_node("alone")
    nx.set_node_attributes(graph, {"a": 1, "b": 2, "c": 5, "d": 20, "alone": 3}, "population")
    function = read("\n".join(nx.generate_graphml(graph))).function(radius=1)
    assert (function(["b"]), function(["alone"])) == (reached, 3)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (GRAPHML.replace("<graphml", '<!DOCTYPE g [<!ENTITY a "b">]><graphml'), "entities"),
        (GRAPHML.replace('<node id="x"/>', "<a>" * 101 + "</a>" * 101), "nested 100 deep"),
        (GRAPHML[:-20], "cannot be read as GraphML"),
        (PATTERN.replace("3 3 7", "3 99999999999 7"), "limit is 10,000,000"),
        (PATTERN.replace("3 3 7", "3 3 99999999999"), "does not hold"),
        (PATTERN[:-4], "cannot be read as Matrix Market"),
        (SYMMETRIC.replace("0.5", "-1"), "row 1, column 1 holds -1"),
        (SYMMETRIC.replace("0.5", "0,5"), "line 3 holds ','"),
        (SYMMETRIC.replace("real", "integer"), r"line 3 holds '\.'"),
        (RAIL[:-2], "not a whole OR-Library problem"),
        (RAIL.replace("5 3 1", "5 3 4"), "not a whole OR-Library problem"),
    ],
)
def test_limits_and_damage(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content)


def test_an_option_that_does_not_apply_is_refused(read):
    with pytest.raises(InputError, match="--source is for edge lists"):
        read(PATTERN, source="2")


PIECES = [*'\n\t ,;"#%-.e0123<>/&', "", "\0", "\u00e9", "99999999999999999999", "nan", "weight"]
SAMPLES = [EDGES, EDGES.replace(",", ";"), "1 2\n2 3\n", SCP, RAIL, PATTERN, ARRAY, SYMMETRIC]


@st.composite
def damaged(draw):
    text = draw(st.sampled_from([*SAMPLES, GRAPHML]))
    for _ in range(draw(st.integers(1, 4))):
        at, cut = draw(st.integers(0, len(text))), draw(st.integers(0, 4))
        text = text[:at] + draw(st.sampled_from(PIECES)) + text[at + cut :]
    return text


OPTIONS = st.fixed_dictionaries(
    {},
    optional={
        "format": st.sampled_from(["edges", "mtx", "graphml", "orlib"]),
        "kind": st.sampled_from(["bipartite", "directed", "undirected"]),
        "header": st.booleans(),
        "weight": st.sampled_from(["1", "3", "cost"]),
    },
)


@settings(max_examples=600)
@given(
    damaged() | st.lists(st.sampled_from(PIECES)).map("".join) | st.binary(), st.just({}) | OPTIONS
)
def test_any_file_is_solved_or_refused_with_our_error(read, content, options):
    with suppress(InputError):
        function = read(content, **options).function()
        result = maximize(function, 2)
        assert result.value == pytest.approx(function(result.items))
