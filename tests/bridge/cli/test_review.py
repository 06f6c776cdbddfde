from pathlib import Path

import pytest
from PIL import Image

import dpm
from bridge import Detector
from bridge.review import POLICIES
from tests.bridge.cli.rings import lay_out_rings, run

MODEL = ["--model", "ring.npz"]


@pytest.fixture(autouse=True)
def rings(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    dpm.write_dataset(lay_out_rings(tmp_path), "voc", "voc")


@pytest.mark.parametrize("extra", [[], ["--granularity", "pixel", "--zeta", "0.3"]])
def test_simulates_every_policy_and_plots(extra):
    output = run("review", "voc", *MODEL, "--simulate", *extra).output
    rows = {cells[0]: cells[1:] for cells in map(_cells, output.splitlines()) if cells}
    assert set(rows) > {*POLICIES, "nms list"}
    assert rows["learning"] == rows["list"] == ["1", "2", "2", "3", "3", "3"]
    assert Image.open("voc-ring-review/simulation.png").width > 500


def _cells(line):
    return [cell.strip() for cell in line.split("|")[1:-1]]


def test_exports_never_replace_each_other_or_join_the_review():
    with Detector("ring.npz").review("photos", log="photos/out/answers.jsonl") as review:
        review.tell(review.ask(), True)
    for folder in ("coco", "coco-2"):
        result = run("review", "photos", *MODEL, "--out", "photos/out", "--export", "coco")
        assert "boxes: 1" in result.output
        assert len(dpm.load_dataset(f"photos/out/{folder}")) == 1
    assert len(dpm.find_images("photos")) == 3


def test_no_page_is_served_without_a_readable_image(monkeypatch):
    monkeypatch.setattr("bridge.review.server.ReviewServer.run", lambda server: server.close())
    for path in dpm.find_images("photos"):
        path.write_text("not a photo")
    result = run("review", "photos", *MODEL, "--no-browser")
    assert result.exit_code == 1
    assert "10.png: not an image" in result.output


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["nowhere"], "no such file"),
        (["photos", "--export", "voc"], "no answers to export"),
        (["photos", "--zeta", "0.5"], "--zeta needs"),
        (["photos", "--policy", "5.10", "--zeta", "5"], "zeta must be"),
        (["photos", "--split", "test"], "needs --simulate"),
        (["photos", "--policy", "list", "--policy", "5.10"], "need --simulate"),
        (["voc", "--simulate", "--plot", "plot.txt"], "plot's name"),
        (["voc", "--simulate", "--plot", "voc/JPEGImages/10.png"], "overwrite"),
    ],
)
def test_bad_input(arguments, message):
    result = run("review", *arguments, *MODEL)
    assert result.exit_code
    assert message in result.output
    assert not list(Path().glob("*-review"))
