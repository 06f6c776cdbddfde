import gzip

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
    assert read("set,item\ncaf\u00e9,x\ncafe\u0301\u00a0,y\n").candidates == ["caf\u00e9"]


@pytest.mark.parametrize("again", ['"ann\n"', '"\nann"', '"ann\t"', "ann\v"])
@pytest.mark.parametrize("other", ["y", "\u00e9"])
def test_a_stray_line_break_in_a_cell_makes_no_new_id(read, again, other):
    assert read(f"set\titem\nann\tx\n{again}\t{other}\n").candidates == ["ann"]


@pytest.mark.parametrize(
    ("content", "named", "options", "first"),
    [
        ("ann,bob\ncy,dee\n", "--no-header", {"header": False}, ("ann", "bob")),
        ("ann,bob\ncy,dee\n", "--header", {"header": True}, ("cy", "dee")),
        ("a x 1\nb x 2\n", "--distance '3'", {"distance": "3"}, ("a", "x", 1)),
        ("a,b,c\n1,2,3\n1,3,4\n", "--weight 'c'", {"weight": "C"}, ("1", "2", 3)),
        ("a x 1\nb x 2\n", "--unweighted", {"unweighted": True}, ("a", "x")),
        ("a;b;weight\n1;2;1.234\n", "--decimal", {"decimal": ","}, ("1", "2", 1234)),
        ('a,b,weight\n1,2,"1,234"\n', "--decimal", {"decimal": ","}, ("1", "2", 1.234)),
        ("a x 1,5\n", "--separator", {"separator": " ", "weight": "3"}, ("a", "x", 1.5)),
        ("tag,id\n#go,1\nc,2\n", "--comments", {"comments": ""}, ("#go", "1")),
        ("p,q,r\nx,y,z1\n", "--source", {"source": "r", "target": "1"}, ("z1", "x")),
        ("7\n1 2\n2 3\n", "--skip", {"skip": 1}, ("1", "2")),
        (b"set,item\n\xe9,1\n", "--encoding", {"encoding": "cp1252"}, ("\u00e9", "1")),
        ("1,2\n".encode("utf-16"), "--encoding", {"encoding": "utf-16"}, ("1", "2")),
    ],
)
def test_doubt_names_the_option_that_settles_it(read, content, named, options, first):
    with pytest.raises(InputError, match=named):
        read(content)
    assert edges(read(content, **options))[0] == first


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "no rows"),
        ("source,target\n", "no rows"),
        ("1\n2\n", "one column"),
        ("tract,distance,demand\nx,1,2\n", "which column is the --source"),
        ("1 2\n3\n4 5\n", "line 2: column '2' is empty"),
        ("a,b,weight\n1,2,3\n1,3,4,5\n1,4,1\n", "line 3: has 4 cells"),
        ("a,b,weight\n1,2,3\n\n1,3,nan\n", "line 4: column 'weight' holds 'nan'"),
        ("a,b,weight\n1,2,1e999\n", "line 2: .* not a finite number"),
        ("a,b,weight\n1,2,3\n1,3,-1\n", "line 3: .* negative"),
        ('a,b,weight\n"1\n1",2,3\n# c\n1,3,\n1,4,1\n', "line 5: column 'weight' is empty"),
        ("a;b;weight\n1;2;0,5\n1;3;x\n", "line 3: .* 'x'"),
        ('a,b\n1,2\n3,"4\n', "line 3: a quote is never closed"),
        ("set,item\n1,2\nset,item\n", "line 3 repeats the header"),
        ("set,item,cost\na,x,1\na,y,2\n", "line 2: the cost of 'a' is 1 here and 2"),
        ("1,2\n" + "3," * 2000, "at most 1024 cells"),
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
    with pytest.raises(InputError, match=r"people\.csv: which of .* --demand COLUMN"):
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
