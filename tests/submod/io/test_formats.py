import gzip
import json
from contextlib import suppress

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from submod import InputError, maximize, read_network
from tests.measuring import peak_bytes
from tests.submod.io.samples import ARRAY, EDGES, GRAPHML, MATRIX, PATTERN, RAIL, SCP, SYMMETRIC


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("formats") / "problem"

    def read(content, **options):
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_network(path, **options)

    return read


@pytest.mark.parametrize(
    "content", [EDGES, SCP, RAIL, PATTERN, PATTERN[1:], ARRAY, GRAPHML, MATRIX]
)
def test_every_format_is_recognized_and_gives_the_same_problem(read, content):
    network = read(content)
    function = network.function()
    assert list(function.ground) == ["1", "2", "3"]
    assert function.matrix.to_scipy().toarray()[:, :3].tolist() == [[1, 1, 0], [0, 1, 1], [1, 1, 1]]
    if content in (EDGES, SCP, RAIL, GRAPHML):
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


def test_graphs_may_be_nested_to_any_depth(read):
    inner = '<edge source="0" target="1"/>'
    nested = "".join(f'<node id="{n}"><graph>' for n in range(2000)) + inner
    assert read(graphml("", nested + "</graph></node>" * 2000)).function()(["1"]) == 2


@pytest.mark.parametrize("tail", ["xx 5", "-", "1e"])
def test_text_after_an_or_library_problem_is_refused(read, tail):
    with pytest.raises(InputError, match="nothing but numbers"):
        read(SCP + tail, format="scp")


ROAD = nx.Graph([("a", "b")])
POINT = {"type": "Feature", "geometry": {"type": "Point", "coordinates": [1, 2]}, "properties": {}}


@pytest.mark.parametrize(
    ("content", "name"),
    [
        (json.dumps({"type": "FeatureCollection", "features": [POINT]}, indent=1), "GeoJSON"),
        (json.dumps([{"source": "a", "target": "b"}]), "is JSON"),
        (json.dumps([[1, 2], [2, 3]], indent=1), "is JSON"),
        ("\n".join(nx.generate_gexf(ROAD)), "XML"),
        ('<?xml version="1.0"?>' + "\n".join(nx.generate_gexf(ROAD)), "<gexf>"),
        ("\n".join(nx.generate_gml(ROAD)), "GML"),
        ("\n".join(nx.generate_pajek(ROAD)), "Pajek"),
        ("graph roads {\n a -- b\n b -- c\n}\n", "DOT"),
        (b"PK\x03\x04\x14\0", "spreadsheet"),
        (gzip.compress(EDGES.encode(), mtime=0), "gzip"),
        (pd.DataFrame({"source": [1]}).to_parquet(), "Parquet"),
    ],
    ids=lambda value: value if len(value) < 12 and isinstance(value, str) else "file",
)
def test_a_format_that_is_not_read_is_named(read, content, name):
    with pytest.raises(InputError, match=name) as refusal:
        read(content)
    assert "Give" not in str(refusal.value)


def test_an_option_that_does_not_apply_is_refused(read):
    with pytest.raises(InputError, match="source is for edge lists"):
        read(PATTERN, source="2")


@given(st.permutations("ABC"), st.permutations(["x", "07", "z z"]), st.sampled_from(",;\t"))
def test_a_labelled_matrix_in_any_order(read, sites, tracts, separator):
    km = pd.DataFrame([[0, 2.5, None], [9, np.inf, 1], [5, 8, 7]], list("ABC"), ["x", "07", "z z"])
    function = read(km.loc[sites, tracts].to_csv(sep=separator), as_distances=True).function(3)
    assert [function([site]) for site in "ABC"] == [2, 1, 0]


@pytest.mark.parametrize(
    ("content", "options", "value"),
    [
        ("site,x,y\nA,1,2\nB,9,1\n", {"format": "matrix"}, 2),
        ("site,101,102\nA,1,2\nB,9,1\n", {"format": "matrix"}, 2),
        (",A,B\ntract_1,1,9\ntract_2,9,1\n", {"source": "columns"}, 1),
    ],
)
def test_a_matrix_that_may_be_something_else(read, content, options, value):
    with pytest.raises(InputError, match="{}={!r}".format(*next(iter(options.items())))):
        read(content, as_distances=True)
    assert read(content, as_distances=True, **options).function(3)(["A"]) == value


@pytest.mark.parametrize(
    "content", [MATRIX, ",x,y\nA,TRUE,TRUE\nB,TRUE,FALSE\n", "site,tract,km\na,x,yes\na,y,no\n"]
)
def test_what_covers_what_is_no_distance(read, content):
    with pytest.raises(InputError, match="no distances"):
        read(content, as_distances=True)


def test_the_cells_of_a_matrix_need_a_meaning(read):
    with pytest.raises(InputError, match="as_distances=True or as_weights=True"):
        read(",x,y\nA,1,2\n")
    assert read(",x,y\nA,1,2\n", as_weights=True).function()(["A"]) == 3
    assert read(ARRAY, unweighted=True).function()(["1"]) == 2
    assert read(SYMMETRIC.replace("0.5", "inf"), as_distances=True).function(9)(["1"]) == 1


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("0,1.5,9.5\n1.5,0,1.2\n9.5,1.2,0\n", "needs a header"),
        ("0 1 2\n1 0 5\n2 5 0\n", "needs a header"),
        ("0.0e+00 1.5e+00 9.5e+00\n2.0e+00 1.0e+00 3.0e+00\n", "needs a header"),
        (",a,b,c\na,0,3,0\nb,3,0,9\nc,0,9,0\n", r"0 at \('a', 'c'\) a length, or no edge"),
        (ARRAY, "a length, or no edge"),
    ],
)
def test_a_matrix_never_passes_for_other_roads(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content, as_distances=True, kind="undirected")


@pytest.mark.parametrize(
    "content", ['"x" "y" "z"\n"A" 1 2 NA\n"B" 9 9 1\n', '"V1","V2","V3"\n"A","x",1\n"A","y",2\n']
)
def test_tables_as_r_writes_them(read, content):
    assert read(content, as_distances=True).function(5)(["A"]) == 2


def graphml(keys, body, default="undirected"):
    return f'<graphml>{keys}<graph edgedefault="{default}">{body}</graph></graphml>'


def test_what_graphml_says_of_itself_counts(read):
    keys = (
        '<key id="k" attr.name="length" attr.type="string" for="edge"><default>50</default></key>'
        '<key id="n" attr.name="lanes" attr.type="int"/>'
    )
    inner = '<graph edgedefault="directed"><edge source="c" target="d"/></graph>'
    body = (
        f'<node id="c">{inner}<data key="n">[1, 2]</data></node><edge source="a" target="b"/>'
        '<edge source="c" target="b" directed="true"><data key="k"> 9.5 </data></edge>'
    )
    network = read(graphml(keys, body))
    assert [network.function(50)([node]) for node in "abcd"] == [2, 2, 3, 1]
    assert network.function(10)(["c"]) == 2
    assert "unused: 'lanes'" in network.reading


def test_graphml_that_can_be_read_in_two_ways(read):
    two = graphml("", '<node id="a"/></graph><graph id="second"><node id="b"/>')
    with pytest.raises(InputError, match="graph='1' or graph='second'"):
        read(two)
    assert read(two, graph="second").candidates == ["b"]
    roads = nx.Graph([("a", "b", {"travel_time": 500})])
    with pytest.raises(InputError, match="distance='travel_time'"):
        read("".join(nx.generate_graphml(roads))).function(radius=10)
    with pytest.raises(InputError, match="kind='directed'"):
        read('<graphml><graph><edge source="a" target="b"/></graph></graphml>')


def test_nodes_that_are_only_declared_take_little_memory(read):
    def solve():
        sparse = "%%MatrixMarket matrix coordinate pattern general\n1000000 1000000 1\n1 2\n"
        assert maximize(read(sparse, kind="undirected").function(), 1).items == ["1"]

    assert peak_bytes(solve) < 100e6  # Their labels alone would take 60 MB for each side.


PIECES = [*'\n\t ,;"#%-.e0123<>/&', "", "\0", "\u00e9", "99999999999999999999", "nan", "weight"]
SAMPLES = [
    EDGES,
    EDGES.replace(",", ";"),
    "1 2\n2 3\n",
    MATRIX,
    SCP,
    RAIL,
    PATTERN,
    ARRAY,
    SYMMETRIC,
]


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
        "format": st.sampled_from(["edges", "matrix", "mtx", "graphml", "orlib"]),
        "kind": st.sampled_from(["bipartite", "directed", "undirected"]),
        "header": st.booleans(),
        "weight": st.sampled_from(["1", "3", "cost"]),
    },
)


@settings(max_examples=400)
@given(
    damaged() | st.lists(st.sampled_from(PIECES)).map("".join) | st.binary(), st.just({}) | OPTIONS
)
def test_any_file_is_solved_or_refused_with_our_error(read, content, options):
    with suppress(InputError):
        function = read(content, **options).function()
        result = maximize(function, 2)
        assert result.value == pytest.approx(function(result.items))
