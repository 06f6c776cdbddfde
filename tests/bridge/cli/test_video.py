"""`dpm detect` and `dpm evaluate` on videos and MOT sequences."""

import csv
import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from dpm.io.video import Video
from tests.bridge.cli.rings import RING, is_ring, lay_out_rings, ring_box, ring_photo, run
from tests.bridge.cli.test_evaluate import rows
from tests.bridge.cli.test_scale import DIE_AFTER_FIVE_IMAGES
from tests.dpm.io.clips import write_clip
from tests.measuring import peak_bytes

FRAMES = range(1, 13)


def truth(tail="1,1,1"):
    corners = {number: ring_box(number)[:2] for number in FRAMES}
    return "".join(f"{n},1,{x + 1},{y + 1},64,64,{tail}\n" for n, (x, y) in corners.items())


def sequence(folder, tail="1,1,1"):
    for name in ("img1", "gt"):
        Path(folder, name).mkdir(parents=True)
    for number in FRAMES:
        ring_photo(number).save(f"{folder}/img1/{number:06}.png")
    Path(folder, "gt/gt.txt").write_text(truth(tail))


@pytest.fixture(autouse=True)
def clip(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    lay_out_rings(tmp_path, 1)
    write_clip("clip.mp4", list(map(ring_photo, FRAMES)), crf="10")


def found():
    return json.loads(Path("found.json").read_text())


def test_a_video_gives_results_with_frames_and_times_and_a_drawn_video():
    result = run(
        "detect", "clip.mp4", *RING, "--every", 5, "--out", "found.json", "--draw", "b.mp4"
    )
    assert (result.exit_code, result.stderr) == (0, "")
    assert result.stdout.startswith("3 detections in 3 frames.")
    moments = [(entry["image_id"], entry["frame"], entry["time"]) for entry in found()]
    assert moments == [(1, 1, 0), (6, 6, 0.5), (11, 11, 1)]
    assert all(is_ring(entry, entry["frame"]) for entry in found())
    drawn = list(Video("b.mp4").frames())
    assert [frame.time for frame in drawn] == [0, 0.5, 1]
    x, y, *_ = ring_box(6)
    assert drawn[1].pixels[y + 62, x + 1].max() > 100  # a corner of the box, which the ring misses
    assert "clip.mp4, frame 2 at 0.10 s: 1 detection" in run("detect", "clip.mp4", *RING).stdout


def test_mot_text_counts_frames_and_pixels_from_one():
    run("detect", "clip.mp4", *RING, "--out", "found.txt")
    lines = np.loadtxt("found.txt", delimiter=",")
    np.testing.assert_allclose(
        lines[0, [0, 1, 2, 3, 4, 5, 7, 8, 9]], [1, -1, 25, 25, 64, 64, -1, -1, -1]
    )
    assert lines[:, 0].tolist() == list(FRAMES)


def test_videos_and_photos_share_a_file():
    write_clip("b.mkv", [ring_photo(1)] * 2)
    run("detect", "photos", "clip.mp4", "b.mkv", *RING, "--out", "found.csv", "--draw", "drawn")
    table = list(csv.DictReader(Path("found.csv").read_text().splitlines()))
    last = [(row["file_name"], row["frame"], row["time"]) for row in table[-2:]]
    assert last == [("b.mkv", "2", "0.1"), ("photos/10.png", "", "")]
    assert len({row["image_id"] for row in table}) == 15
    assert {path.name for path in Path("drawn").iterdir()} == {"clip.mp4", "b.mp4", "photos"}


def test_a_damaged_video_keeps_the_frames_before_the_damage():
    Path("clip.mp4").write_bytes(Path("clip.mp4").read_bytes()[:-1500])
    result = run("detect", "clip.mp4", *RING, "--out", "found.json", "--draw", "b.mp4")
    count = len(found())
    assert (result.exit_code, result.stderr.count("\n")) == (1, 1)
    assert f"clip.mp4: damaged after frame {count} " in result.stderr
    assert 0 < count == Video("b.mp4").count() < 12


@pytest.mark.parametrize("drawing", [[], ["--draw", "b.mp4", "--parts"]])
def test_a_killed_run_resumes(drawing):
    command = ["detect", "clip.mp4", *RING, "--out", "found.json", *drawing]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    killed = subprocess.run(
        [sys.executable, "-c", DIE_AFTER_FIVE_IMAGES, *command], env=environment
    )
    assert killed.returncode == 9
    assert "clip.mp4 is done up to frame 5." in run(*command).stdout
    assert not list(Path().glob(".*"))
    resumed = {path: path.read_bytes() for path in Path().glob("*.*")}
    assert "Resuming" not in run(*command).stdout
    assert resumed == {path: path.read_bytes() for path in resumed}


def test_memory_does_not_grow_with_the_length():
    write_clip("long.mp4", [ring_photo(1)] * 150, preset="ultrafast")
    options = [*RING, "--out", "found.json", "--draw", "b.mp4", "--workers", 1]
    short, long = (
        peak_bytes(lambda v=v: run("detect", v, *options)) for v in ("clip.mp4", "long.mp4")
    )
    assert long < short + 10 * 176 * 128 * 3


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["photos", "--every", 2], "--every needs a video"),
        (["clip.mp4", "--draw", "clip.mp4"], "will not overwrite an input"),
        (["clip.mp4", "--draw", "."], "will not overwrite an input"),
        (["clip.mp4", "--draw", "mine.mp4"], "is not marked as drawn"),
        (["clip.mp4", "photos", "--draw", "b.mp4"], "a .mp4 file for one video"),
        (["clip.mp4", "--out", "gt.txt"], "holds annotations"),
        (["clip.mp4", "--out", "labels", "--format", "yolo"], "coco, csv or mot"),
        (["clip.mp4", "mine.mp4", "--out", "a.txt"], "holds one sequence"),
        (["mine.mp4", "--out", "a.txt", "--draw", "b.mp4"], "mine.mp4: not a video"),
        (["clip.mp4", "--region", 500, 0, 600, 99, "--draw", "b.mp4"], "--region lies outside"),
    ],
)
def test_mistakes_change_no_file(arguments, message):
    Path("mine.mp4").write_text("mine")
    Path("gt.txt").write_text(truth())
    before = {path: path.read_bytes() for path in Path().glob("*.*")}
    result = run("detect", *RING, *arguments)
    assert result.exit_code != 0
    assert message in result.stderr
    assert before == {path: path.read_bytes() for path in Path().glob("*.*")}


@pytest.mark.parametrize("out", ["found.json", "found.csv", "found.txt"])
@pytest.mark.parametrize("dataset", ["clip.mp4", "gt.txt", "old", "old/gt/gt.txt"])
def test_a_video_is_scored_against_mot_ground_truth(dataset, out):
    Path("gt.txt").write_text(truth())
    sequence("old", "1,4.5,-2.25,0")
    run("detect", "clip.mp4", *RING, "--out", out)
    [direct] = rows(dataset, *RING, "--label", "person", "--out", f"own-{out}")
    assert (direct["Images"], direct["AP"], direct["Count error@T"]) == ("12", "1.000", "0.000")
    for results in (out, f"own-{out}"):
        scored = run("evaluate", dataset, "--results", results, "--label", "person")
        assert "| 12      | 1.000 |" in scored.stdout


def test_sequences_are_told_apart_and_distractors_are_ignored():
    sequence("set/a")
    sequence("set/b", "0,7,1")
    [row] = rows("set", *RING, "--label", "person", "--out", "found", "--format", "mot")
    assert (row["Images"], row["Objects"], row["Precision@T"]) == ("24", "12", "1.000")
    assert rows("set", "--results", "found")[0]["Recall"] == "1.000"
    Path("found/a.txt").unlink()
    assert rows("set", "--results", "found")[0]["Recall"] == "0.000"


def test_results_for_every_nth_frame_are_noticed():
    Path("gt.txt").write_text(truth())
    run("detect", "clip.mp4", *RING, "--every", 2, "--out", "found.txt")
    assert (
        "one frame of 2 only; see --every"
        in run("evaluate", "clip.mp4", "--results", "found.txt").stderr
    )
    assert rows("clip.mp4", "--results", "found.txt", "--every", 2)[0]["AP"] == "1.000"
    assert rows("clip.mp4", *RING, "--label", "person", "--every", 5)[0]["Objects"] == "3"
