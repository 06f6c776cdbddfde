import csv
import gzip
import io
import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from submod import InputError, read_network
from submod.io import source

CLEAN = [("007", "x", 1.5), ("007", "y", 2.0), ("b.10", "y", 1234.25)]


@pytest.fixture
def read(tmp_path):
    def read(content, **options):
        path = tmp_path / "edges.txt"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_network(path, **options)

    return read


def edges(network):
    values = network.weights if network.distances is None else network.distances
    columns = [
        [network.candidates[at] for at in network.sources],
        [network.elements[at] for at in network.targets],
    ]
    return list(zip(*columns, *([] if values is None else [values.tolist()]), strict=True))


@pytest.mark.parametrize(
    "content",
    [
        "source,target,weight\n007,x,1.5\n007,y,2\nb.10,y,1234.25\n",
        "\ufeffSource;Target;Weight\r\n007;x;1,5\r\n007;y;2\r\nb.10;y;1.234,25",
        "sep=;\nsource;target;weight\n007;x;1,5\n;;\n007;y;2\nb.10;y;1\u00a0234,25\n",
        "source\ttarget\tweight\r007\tx\t1.5\r\r007\ty\t2e0\rb.10\ty\t1234.25\r",
        '"source","target","weight"\n"007","x","1.5"\n"007","y","2"\n"b.10","y","1,234.25"\n',
        '"","site","tract","score"\n"1","007","x",1.5\n"2","007","y",2\n"3","b.10","y",1234.25\n',
        "Edges of 2024,,,\nExported:,today\n\nfrom, to, weight,\n007, x, 1.5,\n007, y, 2,\n"
        "b.10, y, 1234.25,\n",
        "weight,element,note,candidate\n1.5,x,,007\n2,y,new,007\n1234.25,y,,b.10\n",
        "# Nodes: 4\n# FromNodeId\tToNodeId\tWeight\n007 x\t1.5\n007  y 2 # two\n"
        "% no\nb.10 y 1234.25",
        "#source,target,weight\n007,x,1.5\n007,y,2\nb.10,y,1234.25\n",
        "left right weight\n007 x 1,5\n007 y 2\nb.10 y 1234,25\n",
        "a|b|similarity\n007|x|1.5\n007|y|+2.\nb.10|y|1234.25\n",
    ],
)
def test_every_spelling_gives_the_clean_edges(read, content):
    assert edges(read(content)) == CLEAN


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("1 2\n1\t3\n", [("1", "2"), ("1", "3")]),
        ("u,v,key,geometry\n5,6,0,LINE\n", [("5", "6")]),
        ("site,tract,note\na,x\nb,y,new,,\nc,z\n", [("a", "x"), ("b", "y"), ("c", "z")]),
        ('set, item\n"a, b", "c, d"\n', [("a, b", "c, d")]),
        ('"a  b"   x1\n"a  b" x2\n', [("a  b", "x1"), ("a  b", "x2")]),
        ("customer_id,date,store_id\n1,2020-01-01,5\n", [("5", "1")]),
        ('s1 "Paris, TX"\ns2 "Rome, NY"\n', [("s1", "Paris, TX"), ("s2", "Rome, NY")]),
        ("set\titem\ns1\tParis, TX\ns2\tRome, NY\n", [("s1", "Paris, TX"), ("s2", "Rome, NY")]),
        ("item1,item2,km\na,b,\nc,d,1\n", [("c", "d", 1)]),
        ("facility,demand\nf1,d1\n", [("f1", "d1")]),
        ('set,item\n"a" ,x\nb\t,"y"\nc, "z"\n', [("a", "x"), ("b", "y"), ("c", "z")]),
        ('"from" "to"\n"1" "A" "x"\n"2" "A" "y"\n', [("A", "x"), ("A", "y")]),
        ("ID,u,v\n1,5,6\n2,5,7\n", [("5", "6"), ("5", "7")]),
        ("u v\n1 2\n", [("1", "2")]),
        ("My small graph\n1 2\n2 3\n", [("1", "2"), ("2", "3")]),
        ("s1,e1\ns2,e2\n", [("s1", "e1"), ("s2", "e2")]),
        ("shop,area\ns1,e1\n", [("s1", "e1")]),
        ("ann,bob\ncy,ann\n", [("ann", "bob"), ("cy", "ann")]),
        ("Site A,Tract X\nSite A,Tract Y\n", [("Site A", "Tract X"), ("Site A", "Tract Y")]),
        ("a b {}\na c {}\n", [("a", "b"), ("a", "c")]),
        ('set,item\n"a, ""b""","two\nlines"\n', [('a, "b"', "two\nlines")]),
        ("set,item\nNA,null\n1.0,01\n", [("NA", "null"), ("1.0", "01")]),
    ],
)
def test_first_rows_and_odd_ids(read, content, expected):
    assert edges(read(content)) == expected


def test_ids_that_look_alike_are_one(read):
    assert read("set,item\nGen\u00e8ve,x\n").candidates == ["Gen\u00e8ve"]
    assert read("set,item\ncaf\u00e9,x\ncafe\u0301\u00a0,y\n").candidates == ["caf\u00e9"]


@pytest.mark.parametrize("again", ['"ann\n"', '"\nann"', '"ann\t"', "ann\v"])
@pytest.mark.parametrize("other", ["y", "\u00e9"])
def test_a_stray_line_break_in_a_cell_makes_no_new_id(read, again, other):
    assert read(f"set\titem\nann\tx\n{again}\t{other}\n").candidates == ["ann"]


@pytest.mark.parametrize(
    ("content", "options", "first"),
    [
        ("ann,bob\ncy,dee\n", {"header": False}, ("ann", "bob")),
        ("ann,bob\ncy,dee\n", {"header": True}, ("cy", "dee")),
        ("shop,zone,2020\na,x,5\n", {"header": True}, ("a", "x")),
        ("a x 1\nb x 2\n", {"distance": "3"}, ("a", "x", 1)),
        ("a x 1\nb x 2\n", {"unweighted": True}, ("a", "x")),
        ("a,b,c\n1,2,3\n1,3,4\n", {"source": "b", "target": "c"}, ("2", "3")),
        ("site,tract,covered\na,x,FALSE\na,y,TRUE\n", {"weight": "covered"}, ("a", "x", 0)),
        ("site,tract,km,miles\na,x,8,5\n", {"distance": "miles"}, ("a", "x", 5)),
        ("site,tract,km,score\na,x,8,5\n", {"weight": "score"}, ("a", "x", 5)),
        ("site,tract,cost\na,x,1\na,y,2\n", {"distance": "cost"}, ("a", "x", 1)),
        ("site,tract,population_density\na,x,1\n", {"ignore": "population_density"}, ("a", "x")),
        ("shop,customer,store_type\nm,a,big\n", {"source": "shop"}, ("m", "a")),
        ("kind,shop,customer,km\nbig,7,a,1\n", {"source": "shop"}, ("7", "a", 1)),
        ("site_id,site_name,tract\n1,m,a\n", {"source": "site_name"}, ("m", "a")),
        ("a;b;weight\n1;2;1.234\n", {"decimal": ","}, ("1", "2", 1234)),
        ('a,b,weight\n1,2,"1,234"\n', {"decimal": ","}, ("1", "2", 1.234)),
        ("s1\tParis, TX\ns2\tRome, NY\n", {"separator": "\t"}, ("s1", "Paris, TX")),
        ("site,tract,cost (EUR)\na,x,1\nb,y,2\n", {"cost": "cost (EUR)"}, ("a", "x")),
        ("a x 1,5\n", {"separator": " "}, ("a", "x")),
        ("a,1;x\na,2;y\n", {"separator": ";"}, ("a,1", "x")),
        ("tag,id\n#go,1\nc,2\n", {"comments": ""}, ("#go", "1")),
        ("site,tract\n# 5,x\nc,y\n", {"comments": ""}, ("# 5", "x")),
        ("ann,bob\nstore,item\ncy,dee\n", {"header": False}, ("ann", "bob")),
        ("client,destination\nx,A\n", {"source": "destination", "target": "client"}, ("A", "x")),
        ("origin,facility\nx,A\n", {"source": "facility", "target": "origin"}, ("A", "x")),
        ("p,q,r\nx1,y1,z1\n", {"source": "r", "target": "p"}, ("z1", "x1")),
        ("7\n1 2\n2 3\n", {"skip": 1}, ("1", "2")),
        ("11 10\n" + "".join(f"{n} 11\n" for n in range(1, 11)), {"skip": 1}, ("1", "11")),
        (b"set,item\n\xe9,1\n", {"encoding": "cp1252"}, ("\u00e9", "1")),
        ("1,2\n".encode("utf-16-le"), {"encoding": "utf-16-le"}, ("1", "2")),
    ],
)
def test_an_ambiguous_file_names_the_option_that_settles_it(read, content, options, first):
    spelled = ", ".join(f"{name}={value!r}" for name, value in options.items())
    with pytest.raises(InputError, match=re.escape(spelled)):
        read(content)
    assert edges(read(content, **options))[0] == first


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "no rows"),
        ("source,target\n", "no rows"),
        ("1\n2\n", "but has 1"),
        (",2\n2,3\n3,4\n", "line 1: column '1' is empty"),
        ("tract,distance,demand\nx,1,2\n", "which column is the source"),
        ("1 2\n3\n4 5\n", "line 2: .* this row has 1"),
        ("a,b,weight\n1,2,3\n1,3,4,5\n1,4,1\n", "line 3: .* this row has 4"),
        ("a,b,weight\n1,2,3\n\n1,3,nan\n", "line 4: column 'weight' holds 'nan'"),
        ("a,b,weight\n1,2,1e999\n", "line 2: .* not a finite number"),
        ("a,b,weight\n1,2,3\n1,3,-1\n", "line 3: .* negative"),
        ('a,b,weight\n"1\n1",2,3\n# c\n1,3,\n1,4,1\n', "line 5: column 'weight' is empty"),
        ("a;b;weight\n1;2;0,5\n1;3;x\n", "line 3: .* 'x'"),
        ('a,b\n1,2\n3,"4\n', "line 3: a quote is not closed"),
        ("set,item\n1,2\nset,item\n", "line 3 repeats the header"),
        ("set,item,cost\na,x,1\na,y,2\n", "line 2: the cost of 'a' is 1 here and 2"),
        ('a,b\n1,"2\n3,4\n5,"6\n7,8\n', "line 2: a quote is not closed"),
        pytest.param("1," * 100_000 + "1\n", "100,000 columns", id="wide"),
        ("site,tract,km\na,x,1\nb,y,2\nTotal,all,3\n", "line 4 holds totals"),
        ("site,tract,km\na,x,1\nb,y,-inf\n", "line 3: .* not a number"),
        (
            "Source,Target,Type\n" + "a,b,Directed\na,b,Mutual\na,b,Undirected\n" * 70 + "a,b,?\n",
            "line 212",
        ),
    ],
)
def test_damage_is_located(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content)


def test_roles_come_from_names(read):
    network = read("Dist (m),DestinationName,name,demand,price\n5,t1,s,7,2\n6,t2,s,8,2\n")
    assert edges(network) == [("s", "t1", 5), ("s", "t2", 6)]
    assert network.weights is None
    assert (network.demands.tolist(), network.costs.tolist()) == ([7, 8], [2])


def test_costs_and_demands_from_other_files(read, tmp_path):
    (tmp_path / "costs.csv").write_text("price;shop\n2,5;b\n1;a\n9;unused\n")
    (tmp_path / "people.csv").write_text("n,tract,old,new\n1,y,5,6\n2,x,7,8\n3,far,1,2\n")
    files = {"cost_file": tmp_path / "costs.csv", "demand_file": tmp_path / "people.csv"}
    network = read("set,item\na,x\nb,y\n", demand="new", **files)
    assert network.costs.tolist() == [1, 2.5]
    assert dict(zip(network.elements, network.demands, strict=True)) == {"x": 8, "y": 6, "far": 2}
    with pytest.raises(InputError, match=r"people\.csv: which .* demand='new'"):
        read("set,item\na,x\n", **files)
    with pytest.raises(InputError, match=r"costs\.csv: has no cost for 'c'"):
        read("set,item\na,x\nc,x\n", demand="new", **files)


def test_size_limit_holds_for_packed_files_too(tmp_path, monkeypatch):
    packed = tmp_path / "edges.txt.gz"
    packed.write_bytes(gzip.compress(b"# Undirected graph: a pair\n" + b"1 2\n" * 100))
    assert read_network(packed).function()(["2"]) == 2
    monkeypatch.setattr(source, "MAX_BYTES", 200)
    with pytest.raises(InputError, match="limit for one file is 200 bytes"):
        read_network(packed)


def test_many_ids_of_all_lengths_stay_apart(read):
    random = np.random.default_rng(0)
    pairs = [(f"{'n' * (a % 20)}{a}", str(b)) for a, b in random.integers(3000, size=(9000, 2))]
    assert edges(read("".join(f"{a} {b}\n" for a, b in pairs))) == pairs


@given(st.lists(st.floats(0, allow_infinity=False), min_size=1), st.sampled_from(["r", "f", "e"]))
def test_numbers_are_read_exactly(tmp_path_factory, values, style):
    cells = [repr(value) if style == "r" else f"{value:.4{style}}" for value in values]
    cells = [cell for cell in cells if np.isfinite(float(cell))] or ["0"]
    path = tmp_path_factory.getbasetemp() / "numbers.csv"
    path.write_text("a,b,weight\n" + "".join(f"1,2,{cell}\n" for cell in cells))
    assert read_network(path).weights.tolist() == [float(cell) for cell in cells]


def test_the_column_numbers_that_pandas_writes_are_a_header(read):
    for content in ["0,1\na,x\nb,7\n", ",0,1\n0,a,x\n1,b,7\n"]:
        assert edges(read(content)) == [("a", "x"), ("b", "7")]
    assert edges(read("0,1\n1,2\n")) == [("0", "1"), ("1", "2")]


ROWS = [
    {"OBJECTID": 3, "site": "7", "tract": "3", "km": 1.5, "population": 10, "cost": 4, "pop2": 1},
    {"OBJECTID": 1, "site": "7", "tract": "1", "km": "", "population": 20, "cost": 4, "pop2": 2},
    {
        "OBJECTID": 2,
        "site": "a b",
        "tract": "1",
        "km": 0.25,
        "population": 20,
        "cost": 6,
        "pop2": 3,
    },
    {"OBJECTID": 4, "site": "c,d", "tract": "2", "km": 3, "population": 5, "cost": 1, "pop2": 4},
]


def written(rows, names, separator=",", quoting=csv.QUOTE_MINIMAL):
    text = io.StringIO()
    writer = csv.DictWriter(
        text, names, "x;y", extrasaction="ignore", delimiter=separator, quoting=quoting
    )
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue()


@given(
    st.permutations(ROWS),
    st.permutations([*ROWS[0], "store_type"]),
    st.sampled_from(",;\t|"),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_any_order_of_rows_and_columns_is_one_problem(tmp_path_factory, rows, names, mark, quoting):
    path = tmp_path_factory.getbasetemp() / "orders.csv"
    path.write_text(written(rows, names, mark, quoting))
    network = read_network(path)
    assert sorted(edges(network)) == [("7", "3", 1.5), ("a b", "1", 0.25), ("c,d", "2", 3)]
    assert dict(zip(network.elements, network.demands, strict=True)) == {"3": 10, "1": 20, "2": 5}
    assert dict(zip(network.candidates, network.costs, strict=True)) == {"7": 4, "a b": 6, "c,d": 1}
    unused = re.findall(r"'(\w+)'", network.reading.partition("unused:")[2])
    assert sorted(unused) == ["OBJECTID", "pop2", "store_type"]


@given(st.permutations(ROWS[:2] + ROWS[3:]), st.permutations(["OBJECTID", "tract", "population"]))
def test_the_ids_of_a_second_table_are_not_its_row_numbers(tmp_path_factory, rows, names):
    folder = tmp_path_factory.getbasetemp()
    (folder / "pairs.csv").write_text("site,tract\na,1\nb,2\nc,3\n")
    people = written([row | {"OBJECTID": 4 - int(row["tract"])} for row in rows], names)
    (folder / "people.csv").write_text(people)
    files = {"path": folder / "pairs.csv", "demand_file": folder / "people.csv"}
    assert read_network(**files).demands.tolist() == [20, 5, 10]
    (folder / "people.csv").write_text(people.replace("tract", "zone"))
    with pytest.raises(InputError, match="demand_id='OBJECTID'"):
        read_network(**files)
    assert read_network(**files, demand_id="zone").demands.tolist() == [20, 5, 10]
    (folder / "people.csv").write_text("OBJECTID,GEOID,population\n1,03,9\n2,01,1\n3,2.0,2\n")
    with pytest.raises(InputError, match="demand_id='GEOID'"):
        read_network(**files)


@pytest.mark.parametrize(
    "gap", ["", "NULL", "inf", "Infinity", "NA", "NaN", "#N/A", "<Null>", "-", "1e999"]
)
def test_a_missing_distance_is_no_route(read, gap):
    network = read(f"from;to;km\nA;x;1,5\nA;z;{gap}\nB;y;{gap}\n")
    assert edges(network) == [("A", "x", 1.5)]
    assert (network.candidates, network.elements) == (["A", "B"], ["x", "z", "y"])


@pytest.mark.parametrize(
    ("content", "reached"),
    [
        ("Source,Target,Type\n1,2,Undirected\n3,2,Directed\n2,4,Directed\n", 3),
        ("% sym unweighted\n% 2 3 3\n1 2\n3 2\n", 3),
        ("% asym unweighted\n1 2 1 1999\n2 3 1 2004\n", 2),
        ("% bip posweighted\n1 2 4\n2 3 7\n", 7),
        ("# Directed graph (each pair once)\n# FromNodeId\tToNodeId\n1\t2\n2\t3\n", 2),
    ],
)
def test_what_a_file_says_of_its_direction_counts(read, content, reached):
    assert read(content).function()(["2"]) == reached


def test_a_radius_counts_hops_only_if_the_edges_hold_no_numbers(read):
    roads = "from,to,travel_time\na,b,500\nb,c,500\n"
    with pytest.raises(InputError, match="distance='travel_time'"):
        read(roads, kind="undirected").function(radius=10)
    assert read(roads, kind="undirected", unweighted=True).function(radius=10)(["a"]) == 3


@pytest.mark.parametrize(
    "costs", ["cost\na,x,\nb,y,3", "cost\na,x,$1\nb,y,$3", "cost,price\na,x,1,2"]
)
def test_costs_that_cannot_be_read_stop_only_a_job_that_needs_them(read, costs):
    assert "unused: 'cost'" in read(f"site,tract,{costs}\n", needs_costs=False).reading
    with pytest.raises(InputError, match="cost"):
        read(f"site,tract,{costs}\n")


@pytest.mark.parametrize(
    "content",
    ["end,start,length\nx,a,1\ny,a,2\n", "edge_id,end_node,length,start_node\n1,x,1,a\n2,y,2,a\n"],
)
def test_an_edge_leads_from_its_start_to_its_end(read, content):
    assert edges(read(content)) == [("a", "x", 1), ("a", "y", 2)]


@pytest.mark.parametrize("prices", [("1", "2"), ("$1", "$2")])
def test_a_cost_under_another_name_is_never_passed_over(read, prices):
    with pytest.raises(InputError, match="cost='cost_usd' or ignore='cost_usd'"):
        read("site,tract,km,cost_usd\na,x,1,{}\na,y,2,{}\n".format(*prices), as_distances=True)
    routes = read("start_vid,end_vid,agg_cost\n1,2,0.5\n1,3,7.5\n", as_distances=True)
    assert edges(routes) == [("1", "2", 0.5), ("1", "3", 7.5)]


def test_people_are_no_distance(read):
    with pytest.raises(InputError, match="distance='pop'"):
        read("site,client,pop\na,x,1\nb,y,900\n", as_distances=True)


@pytest.mark.parametrize("order", ["le", "be"])
def test_excels_unicode_text_reads_as_the_clean_file(read, order):
    text = "site\ttract\tweight\r\ncaf\u00e9\ta\t2\r\n"
    assert edges(read(f"\ufeff{text}".encode(f"utf-16-{order}"))) == [("caf\u00e9", "a", 2)]
