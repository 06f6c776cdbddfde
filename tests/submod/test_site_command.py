import csv
import json
import shlex
import subprocess
import sys

import pytest
from click.testing import CliRunner
from PIL import Image

from submod.cli import main

FILES = {
    "km.csv": "site,tract,km\na,x,1\na,y,5\na,z,7\nb,x,4\nb,y,2\nb,z,9\n=c,y,6\n=c,z,1\n",
    "matrix.csv": ",x,y,z\na,1,5,7\nb,4,2,9\n=c,,6,1\n",
    "lots.csv": "name,x,y,cost,beds,ward,open\n=c,9,0,1,,s,no\nb,4,0,5,2,n,yes\na,0,0,2,6,n,no\n",
    "homes.csv": "name,x,y,population\nz,9,4,2\nx,0,3,10\ny,4,1,1\n",
    "census.csv": "name,POP20,HH\nz,2,1\nx,10,1\ny,1,1\n",
    "more.csv": "name,population\nz,2\nx,10\ny,1\nisland,7\n",
    "roads.csv": "from,to,length\n1,2,5\n2,3,5\n3,4,20\n",
    "globe.csv": "town;Lat;Lon\nnorth;1,0;0\nmiddle;0;0\nsouth;-0,5;0\n",
    "city.csv": "name,x,y\na,13.4,52.5\nb,13.5,52.4\n",
}
ALL = "--distances km.csv --sites lots.csv --clients homes.csv"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, content in FILES.items():
        (tmp_path / name).write_text(content)


def run(command):
    return CliRunner().invoke(main, ["site", *shlex.split(command)], catch_exceptions=False)


@pytest.mark.parametrize(
    ("command", "items", "value"),
    [
        ("p-median -k 1 --distances km.csv", ["a"], 13),
        ("p-median -k 2 --distances matrix.csv --clients homes.csv", ["=c", "a"], 17),
        (f"p-median -k 2 {ALL} --unweighted --existing b", ["=c", "b"], 7),
        (f"p-median -k 2 {ALL} --existing-column open", ["a", "b"], 26),
        (f"p-median -k 2 {ALL} --barred =c", ["a", "b"], 26),
        (f"p-median -k 2 {ALL} --district ward --quota n=2:", ["a", "b"], 26),
        (f"p-median -k 3 {ALL} --district ward --quota :1", ["=c", "a"], 17),
        (f"p-median --budget 2.5 {ALL}", ["a"], 29),
        (
            f"p-median -k 3 {ALL} --capacity beds --ignore population --unweighted",
            ["=c", "a", "b"],
            4,
        ),
        ("p-median -k 1 --distances km.csv --clients census.csv --demand POP20", ["a"], 29),
        ("p-center -k 1 --distances roads.csv --undirected", ["3"], 20),
        ("p-center -k 1 --clients globe.csv", ["middle"], 111195.08),
        ("p-center -k 1 --sites lots.csv --clients homes.csv", ["b"], 41**0.5),
        ("maximal-covering -k 1 --radius 4 --distances km.csv --clients more.csv", ["b"], 11),
        (f"set-covering --radius 5 {ALL}", ["=c", "a"], 3),
        (f"set-covering --radius 7 {ALL} --times 2 --ignore cost", ["=c", "a", "b"], 3),
        (f"set-covering --radius 4 {ALL} --fraction 0.7", ["a"], 2),
    ],
)
def test_answers(command, items, value):
    result = run(command + " --json")
    assert result.exit_code == 0, result.output
    report = json.loads(result.stdout)
    assert (sorted(report["items"]), report["optimal"]) == (items, True)
    assert report["value"] == pytest.approx(value)


def test_the_table_the_spreadsheet_and_the_map():
    output = run(f"maximal-covering -k 2 --radius 1 {ALL} --out who.csv --map plan.png").output
    assert "demand covered: 12, proved optimal\nserved: 92.3% of the demand" in output
    assert "unused: 'cost', 'beds', 'ward', 'open'" in output
    with open("who.csv") as file:  # noqa: PTH123
        sites = {row["client"]: (row["site"], row["distance"]) for row in csv.DictReader(file)}
    assert sites == {"z": ("'=c", "1"), "x": ("a", "1"), "y": ("", "")}
    assert Image.open("plan.png").size == (960, 960)


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("p-median -k 1", "give --distances"),
        ("p-median --distances km.csv", "give -k"),
        ("p-median -k 1 --radius 2 --distances km.csv", "does not take --radius"),
        ("p-median -k 1 --distances km.csv --capacity beds", "column of --sites"),
        ("p-median -k 1 --distances km.csv --clients census.csv", "--unweighted or --demand POP20"),
        ("p-median -k 1 --distances km.csv --clients more.csv", "'island' has no site"),
        ("p-median -k 1 --distances km.csv --existing q", "--existing holds 'q'"),
        ("p-median -k 1 --distances km.csv --out km.csv", "is an input"),
        ("p-median -k 1 --distances km.csv --map m.png", "--map needs"),
        ("p-median -k 1 --clients census.csv", "--x X --y Y"),
        ("p-median -k 1 --clients city.csv", "--coordinates xy or"),
        ("p-median -k 1 --sites lots.csv --clients globe.csv", "one system"),
        (f"p-median -k 1 {ALL} --district ward --quota 1:", "'s' at least 1"),
        (f"p-median -k 1 {ALL} --district ward --quota e=1:", "districts are 's', 'n'"),
        ("set-covering --radius 1 --distances km.csv", "'y' has no site within 1"),
    ],
)
def test_refusals(command, message):
    result = run(command)
    assert result.exit_code != 0
    assert message in result.stderr


def test_notes_on_what_may_have_been_meant(tmp_path):
    (tmp_path / "gis.csv").write_text("fid,name,POINT_X,POINT_Y,capacity\n1,a,0,0,5\n")
    (tmp_path / "floats.csv").write_text("from,to,length\n1,2.0,5\n2,3.0,5\n")
    assert "--capacity capacity" in run("p-center -k 1 --sites gis.csv").output
    assert "--undirected" in run("set-covering --radius 20 --distances roads.csv").output
    assert "--undirected" in run("p-median -k 1 --distances roads.csv").output
    assert "note: between degrees" in run("set-covering --radius 5 --clients globe.csv").output
    assert "2 and 2.0" in run("p-center -k 2 --distances floats.csv --undirected").output


def test_clients_are_not_matched_by_row_number(tmp_path):
    (tmp_path / "e.csv").write_text("site,client,km\na,1,1\nb,2,1\n")
    (tmp_path / "c.csv").write_text("OBJECTID,client,population\n1,2,500\n2,1,10\n")
    result = run("maximal-covering -k 1 --radius 1 --distances e.csv --clients c.csv --json")
    assert json.loads(result.stdout)["items"] == ["b"]


def test_a_solver_that_prints_leaves_the_json_whole():
    program = """
import os, submod, submod.cli
solve = submod.p_median
submod.p_median = lambda *args, **options: os.write(1, b"HiGHS") and solve(*args, **options)
submod.cli.main("site p-median -k 1 --distances km.csv --json".split())
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, check=True)
    assert json.loads(done.stdout)["items"] == ["a"]
