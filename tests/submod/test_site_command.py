import csv
import json
import shlex
import subprocess
import sys

import pandas as pd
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
        (f"fixed-charge {ALL}", ["=c", "a"], 20),
        (f"fixed-charge {ALL} --rate 0.05", ["a"], 3.45),
        ("p-dispersion -k 2 --sites lots.csv", ["=c", "a"], 9),
        ("p-dispersion -k 3 --distances roads.csv --undirected", ["1", "3", "4"], 10),
        (
            "p-median -k 2 --distances km.csv --sites lots.csv --capacity beds --barred =c "
            "--single-source",
            ["a", "b"],
            10,
        ),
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
        ("fixed-charge --distances km.csv", "needs the --cost"),
        ("p-dispersion -k 2 --distances km.csv", "to the same sites"),
        (f"p-dispersion -k 2 {ALL}", "does not take --clients"),
        (f"p-median -k 2 {ALL} --single-source", "needs a --capacity"),
        ("p-median -k 1 --distances km.csv --out m.geojson", "GeoJSON needs --sites"),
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


def test_the_solver_leaves_the_json_whole():
    command = "site p-median -k 2 --distances km.csv --sites lots.csv --capacity beds --json"
    arguments = [sys.executable, "-m", "submod", *command.split(), "--single-source"]
    done = subprocess.run(arguments, capture_output=True, check=True)
    assert json.loads(done.stdout)["optimal"]


def test_a_town_serves_itself_if_the_diagonal_is_blank(tmp_path):
    (tmp_path / "names.csv").write_text(",a,b,c\na,,4,9\nb,4,,5\nc,9,5,\n")
    (tmp_path / "zips.csv").write_text("from,to,km\n11,12,4\n12,11,4\n12,13,5\n13,12,5\n")

    def value(options):
        return json.loads(run(f"p-median -k 2 --json --distances {options}").stdout)["value"]

    assert value("names.csv") == value("zips.csv --same-places") == 4
    assert value("names.csv --no-same-places") == value("zips.csv --no-same-places") == 13
    assert "--same-places or --no-same-places" in run("p-median -k 2 --distances zips.csv").stderr


def test_the_spreadsheet_has_a_row_for_each_part_of_a_split_client(tmp_path):
    (tmp_path / "d.csv").write_text("site,client,km,demand\ns,a,1,10\nt,a,2,10\nt,b,1,3\ns,c,9,1\n")
    (tmp_path / "s.csv").write_text("site,capacity\ns,8\nt,8\n")
    files = "--distances d.csv --sites s.csv --capacity capacity --out who.csv"
    assert "split between sites" in run(f"maximal-covering -k 2 --radius 2 {files}").output
    rows = pd.read_csv("who.csv", keep_default_na=False)[["client", "site", "served", "split"]]
    parts = [["a", "s", 8, True], ["a", "t", 2, True], ["b", "t", 3, False], ["c", "", 0, False]]
    assert rows.to_numpy().tolist() == parts


def features(*rows, **more):
    found = [{"type": "Feature", "geometry": shape, "properties": own} for shape, own in rows]
    return json.dumps({"type": "FeatureCollection", "features": found, **more})


def point(x, y):
    return {"type": "Point", "coordinates": [x, y]}


def test_geojson_in_and_out(tmp_path):
    square = {"type": "Polygon", "coordinates": [[[-1, 1], [1, 1], [1, 3], [-1, 3], [-1, 1]]]}
    lots = [(point(0, 0), {"name": "pier", "rent": 5}), (point(0, 1), {"name": "mall", "rent": 7})]
    homes = [
        (square, {"GEOID": "007", "population": 3}),
        (point(0, 0), {"GEOID": "008", "population": 1}),
    ]
    (tmp_path / "lots.geojson").write_text(features(*lots), "utf-8-sig")
    (tmp_path / "homes.json").write_text(features(*homes))
    files = "--sites lots.geojson --clients homes.json --out plan.geojson --map plan.png"
    report = json.loads(run(f"p-median -k 1 {files} --json").stdout)
    assert (report["items"], report["value"]) == (["mall"], pytest.approx(4 * 111195.08))
    assert "centroids" in report["notes"][0]
    written = json.loads((tmp_path / "plan.geojson").read_text())["features"]
    assert [each["geometry"] for each in written] == [point(0, 1), square, point(0, 0)]
    rows = [
        [each["properties"].get(name) for name in ("role", "client", "site", "served")]
        for each in written
    ]
    assert rows == [
        ["site", None, "mall", 4],
        ["client", "007", "mall", 3],
        ["client", "008", "mall", 1],
    ]


def test_geojson_is_written_in_degrees(tmp_path):
    utm = {"type": "name", "properties": {"name": "urn:ogc:def:crs:EPSG::32631"}}
    rows = [(point(500_000, north), None) for north in (0, 300, 700)]
    (tmp_path / "utm.geojson").write_text(features(*rows, crs=utm))
    assert "distance: 400," in run("p-center -k 1 --sites utm.geojson --out a.geojson").output
    run("p-center -k 1 --clients globe.csv --out b.geojson")
    for name, place in ("a", [3, 0.002714]), ("b", [0, 0]):
        site = json.loads((tmp_path / f"{name}.geojson").read_text())["features"][0]
        assert site["geometry"]["coordinates"] == pytest.approx(place, abs=1e-6)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (features(), "has no features"),
        (features((None, {"name": "a"})), "'a' is not a point"),
        (features(({"type": "Point"}, {})), "not valid GeoJSON"),
        (features((point(5e5, 5e6), {})), "not on the Earth"),
        (features((point(0, 0), {}))[:-9], "not valid GeoJSON"),
        (
            features((point(0, 0), {"population": "many"}), (point(0, 0), {"population": 1})),
            "feature 1",
        ),
    ],
)
def test_bad_geojson(text, message, tmp_path):
    (tmp_path / "bad.geojson").write_text(text)
    assert message in run("p-median -k 1 --clients bad.geojson").stderr


def test_geojson_without_geopandas_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "geopandas", None)
    assert "submod-dpm[geo]" in run("p-center -k 1 --clients globe.csv --out a.geojson").stderr
