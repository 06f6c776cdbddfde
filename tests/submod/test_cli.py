import csv
import json
import os
import shlex
import subprocess
import sys

import networkx as nx
import pytest
from click.testing import CliRunner
from PIL import Image

from submod.cli import main
from tests.submod.io.samples import EDGES, SCP

DISTANCES = "site,tract,km,demand\na,x,1,10\na,y,5,1\nb,x,4,10\nb,y,2,1\nb,z,9,2\na,z,7,2\n"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    samples = {"edges.csv": EDGES, "scp.txt": SCP, "km.csv": DISTANCES, "path": "1 2\n2 3\n3 4\n"}
    for name, content in samples.items():
        (tmp_path / name).write_text(content)
    return tmp_path


def run(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


def answer(*arguments):
    result = run(*arguments, "--json")
    assert (result.exit_code, result.stderr) == (0, "")
    return json.loads(result.stdout)


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("select edges.csv -k 1 --bound", {"items": ["3"], "cost": 5, "upper_bound": 3}),
        ("select edges.csv -k 9", {"items": ["3"]}),
        ("select edges.csv -k 2 --time-limit 9", {"items": ["3"], "cost": 5, "optimal": True}),
        ("select edges.csv -k 2 --existing 1 --barred 3", {"items": ["1", "2"]}),
        ("cover edges.csv --barred 1 --improve", {"items": ["3"]}),
        ("select edges.csv -k 0", {"items": [], "value": 0}),
        ("select edges.csv --budget 2", {"items": ["1", "2"], "gains": [2, 1], "total": 3}),
        ("cover scp.txt --improve", {"items": ["1", "2"], "cost": 2, "uncovered": []}),
        ("cover scp.txt --time-limit 9", {"cost": 2, "lower_bound": 2, "optimal": True}),
        (
            "select path -k 1 --directed --cascade weighted_cascade --model linear_threshold",
            {"value": 4},
        ),
        ("cover edges.csv --fraction 0.6", {"items": ["1"]}),
        ("select km.csv -k 1 --radius 4", {"items": ["b"], "value": 11}),
        ("select km.csv -k 1", {"items": ["a"], "mean_distance": pytest.approx(29 / 13)}),
        ("cover km.csv --radius 4", {"items": ["b"], "uncovered": ["z"], "share": 11 / 13}),
        ("select path -k 1", {"value": 1}),
        ("select path -k 1 --directed", {"items": ["1"], "value": 2}),
        ("select path -k 1 --undirected", {"items": ["2"], "value": 3}),
        ("cover path --undirected --radius 2", {"items": ["2"], "value": 4}),
        ("select path -k 1 --directed --cascade 1", {"items": ["1"], "value": pytest.approx(4)}),
    ],
)
def test_answers(command, expected):
    found = answer(*command.split())
    assert {key: found[key] for key in expected} == expected


def test_table():
    assert run("select", "km.csv", "-k", "2", "--radius", "2").stdout == (
        "pick  item  gain  value\n"
        "   1  a       10     10\n"
        "   2  b        1     11\n"
        "\n"
        "read: 6 rows split at commas, a header, source 'site', target 'tract', distance 'km', "
        "demand 'demand'; candidates cover separate elements\n"
        "objective: demand within 2 (2 candidates, 3 elements)\n"
        "value: 11 of 13 (84.6%)\n"
        "cost: 2\n"
    )


def test_repeated_edges_count_once_at_their_best(folder):
    (folder / "twice.csv").write_text("set,item,weight\na,x,2\na,x,3\na,x,1\n")
    assert answer("select", "twice.csv", "-k", 1)["value"] == 3


@pytest.mark.parametrize("again", ["MALL", "mall.", "\uff4dall"])
def test_ids_that_may_be_one_are_noted(folder, again):
    (folder / "ids.csv").write_text(f"site,tract\nmall,x\n{again},y\n", "utf-8")
    (note,) = answer("select", "ids.csv", "-k", 1)["notes"]
    assert {"mall", again} <= set(note.split())


def test_an_id_that_a_spreadsheet_gave_an_exponent_is_noted(folder):
    (folder / "ids.csv").write_text("1,12\n1.2E+01,3\n")
    (note,) = answer("cover", "ids.csv", "--undirected")["notes"]
    assert "1.2E+01 and 12" in note


def test_the_table_says_what_could_mislead(folder):
    assert "'z'" in run("cover", "km.csv", "--radius", 4).stdout
    assert "--undirected" in run("select", "path", "-k", 1).stdout
    assert "--undirected" not in run("select", "path", "-k", 1, "--bipartite").stdout
    (folder / "odd.csv").write_text('set,item\n"two\nlines",x\n')
    assert r"'two\nlines'" in run("select", "odd.csv", "-k", 1).stdout


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("select edges.csv", "give -k, --budget or both"),
        ("select edges.csv -k 1 --radius 1", "--radius needs"),
        ("select edges.csv -k 1 --weight nope", "edges.csv: has no column 'nope'"),
        ("select edges.csv -k 1 --out edges.csv", "is an input"),
        ("select edges.csv -k 1 --out picks.txt", "must end in .json"),
        ("select edges.csv -k 1 --out edges.csv/picks.json", "cannot write"),
        ("select edges.csv --budget nan", "--budget must"),
        ("select path -k 1 --cascade 0.5", "--directed or --undirected"),
        ("select path -k 1 --directed --undirected", "not both"),
        ("cover km.csv", "--radius RADIUS or --unweighted"),
        ("select edges.csv -k 1 -k 2", "give -k only once"),
        ("select km.csv -k 1 --distance km --distance demand", "give --distance only once"),
        ("select edges.csv -k 1 --header --no-header", "only once"),
        ("select scp.txt -k 1 --format scp --source 2", "--source is for edge lists"),
        ("select km.csv -k 1 --radius 2 --weight km", "a radius needs distances"),
        ("select km.csv --budget 5 --ignore demand --demand-id site", "--demand-id names a column"),
    ],
)
def test_refusals(command, message, folder):
    result = run(*command.split())
    assert result.exit_code != 0
    assert message in result.stderr.splitlines()[-1]
    assert (folder / "edges.csv").read_text() == EDGES


def test_files_are_written_whole_or_not_at_all(folder, monkeypatch):
    found = answer("select", "edges.csv", "-k", 1, "--out", "new/a.json", "--plot", "new/a.png")
    with Image.open("new/a.png") as picture:
        assert picture.size == (840, 480)

    def disk_full(_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr("os.fsync", disk_full)
    assert "No space left" in run("cover", "edges.csv", "--out", "new/a.json").stderr
    assert json.loads((folder / "new/a.json").read_text()) == found
    assert sorted(path.name for path in (folder / "new").iterdir()) == ["a.json", "a.png"]


@pytest.mark.posix
def test_an_output_keeps_its_mode_and_its_link_and_may_be_read_only(folder):
    (real := folder / "real.json").write_text("old")
    real.chmod(0o640)
    (folder / "link.json").symlink_to("real.json")
    found = answer("cover", "edges.csv", "--out", "link.json")
    assert (json.loads(real.read_text()), real.stat().st_mode & 0o777) == (found, 0o640)
    real.chmod(0o440)
    assert "read-only" in run("select", "path", "-k", 1, "--out", "link.json").stderr
    assert json.loads(real.read_text()) == found
    os.mkfifo("pipe.json")
    assert "not a file" in run("cover", "edges.csv", "--out", "pipe.json").stderr


@pytest.mark.parametrize(
    "content",
    ["ann,bob\ncy,dee\n", "a x 1,5\n", "site,tract,my 'x'\na,x,1\nb,y,2\n", ",x,y\nA,1,2\n"],
)
def test_each_option_that_a_question_prints_can_be_pasted(folder, content):
    (folder / "odd").write_text(content)
    options = run("select", "odd", "-k", 1).stderr.partition(" Give ")[2].split(" or ")
    assert len(options) >= 2
    for option in options:
        assert answer("select", "odd", "-k", 1, *shlex.split(option))["items"]


def test_a_budget_is_spent_to_the_cent_and_never_on_unread_costs(folder):
    (folder / "rents.csv").write_text("site,tract,km,rent\na,x,1,1.10\nb,y,1,2.20\n")
    command = ["select", "rents.csv", "--radius", 1, "--budget", "3.30"]
    assert "--cost rent" in run(*command).stderr
    assert answer(*command, "--cost", "rent")["cost"] == 3.3


def test_a_cover_of_millions_of_nodes_without_edges_is_refused(folder):
    header = "%%MatrixMarket matrix coordinate pattern general\n"
    (folder / "big.mtx").write_text(header + "10000000 10000000 1\n1 2\n")
    assert "over 1,000,000 have no edge" in run("cover", "big.mtx", "--undirected").stderr


def test_help_and_version(monkeypatch):
    monkeypatch.setattr("importlib.metadata.version", {"submod-dpm": "1.2.3"}.get)
    assert run("--version").stdout.endswith("version 1.2.3\n")
    assert all("Examples:" in run(*command, "-h").stdout for command in [[], ["select"], ["cover"]])


def test_a_process_on_a_pipe_is_quiet_and_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "submod", "select", "-", "-k", "1"]
    done = subprocess.run([*command, "--json"], input=EDGES, capture_output=True, text=True)
    assert json.loads(done.stdout)["items"] == ["3"]
    assert all(line.startswith("import time:") for line in done.stderr.splitlines())
    imported = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert "numpy" in imported
    assert not imported & {"scipy", "networkx", "sklearn", "matplotlib", "pandas"}


def test_san_francisco_reaches_every_optimum(data):
    city = data / "coverage/san_francisco"
    distances = city / "SF_network_distance_candidateStore_16_censusTract_205_new.csv"
    people = ["--demand-file", city / "SF_demand_205_centroid_uniform_weight.csv"]
    for row in csv.DictReader((city / "optima_computed.csv").read_text().splitlines()):
        for more in [[], [*people, "--demand", "POP2000"]]:
            options = ["-k", row["p"], "--radius", row["radius"], "--improve", *more]
            found = answer("select", distances, *options)
            assert (found["value"], found["total"]) == (int(row["optimum"]), 955113)
    assert "060750610.00" in answer("cover", distances, "--radius", 1000)["uncovered"]


@pytest.mark.parametrize(
    ("name", "flag", "kind"),
    [
        ("facebook_combined.txt", "--undirected", nx.Graph),
        ("Wiki-Vote.txt", "--directed", nx.DiGraph),
    ],
)
def test_snap_graphs_are_dominated(data, name, flag, kind):
    path = data / "coverage/snap" / name
    graph, found = nx.read_edgelist(path, create_using=kind), answer("cover", path, flag)
    assert nx.is_dominating_set(graph, found["items"])
    assert found["gains"][0] == 1 + max(map(len, graph.adj.values()))


def test_or_library_cover_is_near_its_optimum(data):
    found = answer("cover", data / "coverage/orlib/scp41.txt", "--improve", "--bound")
    assert found["lower_bound"] <= 429 <= found["cost"] <= 1.03 * 429


@pytest.mark.parametrize("chance", ["0.5", "weight"])
def test_an_edge_that_is_listed_again_gets_no_second_chance(folder, chance):
    (folder / "twice").write_text("from to weight\na b 0.2\nb a 0.5\na b 0.5\n")
    spread = answer("select", "twice", "-k", 1, "--undirected", "--cascade", chance)["value"]
    assert spread == pytest.approx(1.5, rel=0.02)


def test_a_distance_of_zero_in_a_dense_matrix_is_an_edge(folder):
    (folder / "km.mtx").write_text("%%MatrixMarket matrix array real general\n2 2\n0\n6\n5\n0\n")
    assert answer("select", "km.mtx", "-k", 2, "--radius", 1)["value"] == 2
