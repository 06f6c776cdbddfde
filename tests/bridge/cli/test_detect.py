import json
import os
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import dpm
from dpm.io.images import FORMAT_OF_SUFFIX
from tests.bridge.cli.rings import RING, is_ring, lay_out_rings, ring_model, ring_photo, run
from tests.dpm.io.test_images import save_turned


@pytest.fixture(autouse=True)
def rings(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    lay_out_rings(tmp_path)


def found():
    return json.loads(Path("found.json").read_text())


def contents():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def test_a_folder_gives_coco_results_and_pictures():
    result = run("detect", "photos", *RING, "--out", "found.json", "--draw", "drawn", "--parts")
    assert (result.exit_code, result.stderr) == (0, "")
    assert result.stdout.startswith("3 detections in 3 images.")
    for number, entry in zip((10, 11, 12), found(), strict=True):
        assert is_ring(entry, number)
        assert (entry["image_id"], entry["file_name"]) == (number, f"{number}.png")
        assert (entry["category_id"], entry["label"]) == (1, "ring")
        assert not np.array_equal(dpm.load_image(f"drawn/{number}.png"), ring_photo(number))
    assert {path.name for path in Path().iterdir()} == {"photos", "ring.npz", "found.json", "drawn"}


def test_one_photo_is_printed():
    lines = run("detect", "photos/10.png", *RING).stdout.splitlines()
    assert lines[0] == "photos/10.png: 1 detection"
    assert lines[1].split() == ["ring", "1.000", "at", "24", "32", "88", "96"]


def test_a_bad_image_is_reported_and_the_rest_are_written():
    Path("photos/0\n\x1b.jpg").write_text("not a photo")
    Path("photos/notes.txt").touch()
    Image.new("RGB", (3, 3)).save("photos/tiny.png")
    result = run("detect", "photos", *RING, "--out", "found.json")
    assert result.exit_code == 1
    [message] = result.stderr.splitlines()
    assert message.startswith(r"Error: photos/0\n\x1b.jpg: not an image")
    assert [entry["image_id"] for entry in found()] == [10, 11, 12]


def test_namesakes_nested_folders_and_turned_photos():
    Path("photos/été").mkdir()
    ring_photo(1).save("photos/10.BMP")
    save_turned(ring_photo(2).rotate(90, expand=True), "photos/été/10.png", 6)
    run("detect", "photos", *RING, "--out", "found.json")
    run("detect", "photos", *RING, "--out", "labels", "--format", "yolo")
    entries = {entry["file_name"]: entry for entry in found()}
    assert all(map(is_ring, map(entries.get, ["10.BMP", "10.png", "été/10.png"]), [1, 10, 2]))
    assert len({entry["image_id"] for entry in found()}) == 5
    written = {path.relative_to("labels").as_posix() for path in Path("labels").rglob("*.txt")}
    assert written == {"10.BMP.txt", "10.png.txt", "11.txt", "12.txt", "été/10.txt", "classes.txt"}


def test_several_models():
    dpm.save_model(ring_model("hoop"), "hoop.npz")
    run("detect", "photos/10.png", *RING, "--model", "hoop.npz", "--out", "found.json")
    assert [(e["label"], e["category_id"]) for e in found()] == [("ring", 1), ("hoop", 2)]


@pytest.mark.parametrize(
    ("options", "count"),
    [([], 0), (["--min-size", 16], 1), (["--min-size", 8, "--max-size", 10], 0)],
)
def test_object_sizes(options, count):
    ring_photo(10).reduce(4).save("small.png")
    run("detect", "small.png", *RING, *options, "--out", "found.json")
    assert [entry["bbox"] for entry in found()] == [pytest.approx([6, 8, 16, 16], abs=1)] * count


def test_pictures_of_every_format_can_be_read_and_drawn_again_until_they_are_edited():
    names = [f"0{suffix}" for suffix in FORMAT_OF_SUFFIX]
    for name in names:
        ring_photo(0).save(f"photos/{name}", FORMAT_OF_SUFFIX[name[1:]])
    for options in ([], ["--parts"]):
        assert run("detect", "photos", *RING, "--draw", "drawn", *options).exit_code == 0
    assert {dpm.load_image(f"drawn/{name}").shape for name in names} == {(128, 176, 3)}
    Image.fromarray(dpm.load_image("drawn/0.jpg")).save("drawn/0.jpg")
    assert "0.jpg: is not marked" in run("detect", "photos", *RING, "--draw", "drawn").stderr


def test_pictures_inside_the_input_folder_are_not_taken_for_photos():
    for _ in range(2):
        assert "in 3 images" in run("detect", "photos", *RING, "--draw", "photos/drawn").stdout


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["photos", "--draw", "photos"], "will not overwrite an input"),
        (["photos", "--draw", "photos/old"], "will not overwrite an input"),
        (["photos/old", "--draw", "photos"], "10.png: is not marked as drawn"),
        (["photos/old", "--draw", "photos", "--out", "found.json"], "is not marked as drawn"),
        (["photos", "--out", "ring.npz", "--format", "csv"], "will not overwrite an input"),
        (["photos", "--out", "ring.npz/found.json"], "not a folder"),
        (["photos", "--out", "photos", "--format", "csv"], "not a file"),
        (["photos", "--out", "found.xlsx"], "end the name in"),
        (["photos", "--model", "absent.mat"], "absent.mat"),
        (["typo.png", "--out", "found.json"], "typo.png: No such file"),
    ],
)
def test_mistakes_get_one_line_and_change_no_file(arguments, message):
    shutil.copytree("photos", "photos/old")
    Path("found.json").write_text("earlier results")
    before = contents()
    result = run("detect", *RING, *arguments)
    assert (result.exit_code, result.stdout, result.stderr.count("\n")) == (1, "", 1)
    assert message in result.stderr
    assert contents() == before


def test_an_option_is_never_ignored():
    assert "--parts needs --draw" in run("detect", "photos", *RING, "--parts").stderr


@pytest.mark.posix
def test_a_pipe_and_an_unreadable_subfolder_stop_nothing(monkeypatch):
    def scandir(path, scandir=os.scandir):  # the superuser could read a folder of any mode
        if str(path).endswith("locked"):
            raise PermissionError(13, "Permission denied", path)
        return scandir(path)

    os.mkfifo("photos/0.jpg")
    Path("photos/locked").mkdir()
    monkeypatch.setattr(os, "scandir", scandir)
    result = run("detect", "photos", *RING, "--out", "found.json")
    assert (result.exit_code, len(found())) == (1, 3)
    assert "locked: Permission denied" in result.stderr
    assert "0.jpg: is a folder, a pipe or a device" in result.stderr


def test_a_photo_that_is_scanned_at_reduced_size_is_named():
    Image.new("L", (2100, 2000)).save("photos/large.png")
    assert "large.png: scanned at a reduced size" in run("detect", "photos", *RING).stderr
    assert not run("detect", "photos", *RING, "--min-size", 200).stderr
    assert not run("detect", "photos", *RING, "--region", 0, 0, 170, 120).stderr


def test_a_folder_of_models_means_all_of_them():
    for label in ("ring", "hoop"):
        dpm.save_model(ring_model(label), f"models/{label}.npz")
    printed = run("detect", "photos/10.png", "--model", "models", "--method", "nms").stdout
    assert sorted(line.split()[0] for line in printed.splitlines()[1:]) == ["hoop", "ring"]
