"""`dpm count`."""

import json
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from tests.bridge.cli.rings import lay_out_rings, ring_photo, run
from tests.bridge.dishes import dish
from tests.dpm.io.clips import write_clip

PHOTO, COLONIES, _ = dish()
RING = ["--model", "ring.npz"]
BOXES = [word for box in COLONIES[:3] for word in ("--box", ",".join(map(str, box)))]


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    lay_out_rings(tmp_path, 1)
    PHOTO.save("dish.png")
    Path("shots").mkdir()
    ring_photo(1).save("shots/=ring.png")
    Image.new("RGB", (120, 120)).save("shots/blank.png")


def lines(name):
    return Path(name).read_text("utf-8").splitlines()


@pytest.mark.usefixtures("neural")
def test_three_boxes_give_a_count_a_table_and_a_picture():
    outputs = "--out", "n.csv", "--draw", "drawn.png"
    result = run("count", "dish.png", *BOXES, "--label", "colony", *outputs)
    assert (result.exit_code, result.output) == (0, "dish.png: 22 colony\n")
    assert lines("n.csv") == ["file_name,frame,time,colony", "dish.png,,,22"]
    changed = (np.array(Image.open("drawn.png")) != np.array(PHOTO)).any(axis=2)
    assert all(changed[y1:y2, x1:x2].any() for x1, y1, x2, y2 in COLONIES.astype(int))
    assert changed.mean() < 0.12  # no caption on each

    assert run("count", "dish.png", *BOXES, "--out", "boxes.json").exit_code == 0
    assert len(json.loads(Path("boxes.json").read_text())) == 22


def test_a_model_counts_in_each_photo_and_those_without_objects_get_a_row():
    printed = run("count", "shots", *RING).stdout.replace("\\", "/").splitlines()
    assert printed[:2] == ["shots/=ring.png: 1 ring", "shots/blank.png: 0"]
    assert run("count", "shots", *RING, "--out", "n.csv").exit_code == 0
    assert lines("n.csv") == ["file_name,frame,time,ring", "'=ring.png,,,1", "blank.png,,,0"]


def test_a_model_counts_in_each_frame():
    write_clip("clip.mp4", list(map(ring_photo, range(1, 8))), crf="10")
    assert run("count", "clip.mp4", *RING, "--every", 5, "--out", "n.csv").exit_code == 0
    assert lines("n.csv")[1:] == ["clip.mp4,1,0.0,1", "clip.mp4,6,0.5,1"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["dish.png"], "give either --box"),
        (["dish.png", *BOXES, *RING], "give either --box"),
        (["shots", *BOXES], "for several, give --model"),
        (["dish.png", "--box", "1,2,3"], "is not four numbers"),
        (["dish.png", *BOXES, "--out", "n.xlsx"], "in .csv for counts"),
        (["dish.png", *BOXES, "--draw", "dish.png"], "dish.png"),
        (["dish.png", *BOXES, "--draw", "shots/blank.png"], "will not be replaced"),
    ],
)
def test_mistakes_are_named_and_no_photo_changes(arguments, message):
    before = {path: path.read_bytes() for path in Path().rglob("*.png")}
    result = run("count", *arguments)
    assert result.exit_code in (1, 2)
    assert message in result.stderr
    assert before == {path: path.read_bytes() for path in Path().rglob("*.png")}
