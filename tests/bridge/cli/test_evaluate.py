import json
from dataclasses import replace
from pathlib import Path

import pytest
from pycocotools.coco import COCO

import dpm
from tests.bridge.cli.rings import RING, lay_out_rings, ring_model, run


@pytest.fixture(autouse=True)
def rings(tmp_path, monkeypatch):
    """Four rings. The first is not annotated, and the last is annotated in the wrong place."""
    monkeypatch.chdir(tmp_path)
    first, *middle, last = dataset = lay_out_rings(tmp_path, 4)
    images = [first.only("square"), *middle, replace(last, xyxy=last.xyxy + 40)]
    for format in "coco", "voc", "yolo":
        dpm.write_dataset(dpm.Dataset(images, dataset.label_ids), format, format)


def rows(*arguments):
    result = run("evaluate", *arguments)
    assert (result.exit_code, result.stderr) == (0, "")
    lines = [[cell.strip() for cell in line.split("|")] for line in result.stdout.splitlines()]
    return [dict(zip(lines[0], line, strict=True)) for line in lines[2:]]


@pytest.mark.parametrize("dataset", ["coco", "voc", "yolo"])
@pytest.mark.parametrize("format", ["coco", "csv", "voc", "yolo"])
def test_a_results_file_scores_as_the_model_did(dataset, format):
    out = {"coco": "found.json", "csv": "found.csv"}.get(format, "found")
    [direct] = rows(dataset, "--split", "train", *RING, "--out", out, "--format", format)
    [from_file] = rows(dataset, "--results", out)
    assert (direct["Images"], direct["Objects"], direct["Recall"]) == ("4", "3", "0.667")
    assert from_file == direct | {"Model": out, "Method": "results", "T": "-inf"}


def test_results_keep_the_datasets_ids():
    rows("coco", *RING, "--out", "found.json")
    loaded = COCO("coco/annotations/instances_train.json").loadRes("found.json").anns.values()
    assert [(e["image_id"], e["category_id"]) for e in loaded] == [
        (id, 5) for id in (1000, 1100, 1200, 1300)
    ]


def test_methods_and_models_share_one_scoring_pass(monkeypatch):
    scans, scan = [], dpm.Scanner.scan
    monkeypatch.setattr(dpm.Scanner, "scan", lambda *a, **k: scans.append(1) or scan(*a, **k))
    dpm.save_model(ring_model("square"), "square.npz")
    table = rows("coco", *RING, "--model", "square.npz", "--method", "soft-nms", "--plot", "p.png")
    assert [(row["Label"], row["Method"], row["Recall"]) for row in table] == [
        (label, method, recall)
        for label, recall in (("ring", "0.667"), ("square", "-"), ("(mean)", "0.667"))
        for method in ("nms", "soft-nms")
    ]
    assert table[1]["AP over nms (95%)"] == "+0.000 (+0.000 to +0.000)"
    assert len(scans) == 4
    assert dpm.load_image("p.png").any()


@pytest.mark.parametrize(
    ("options", "images", "ap"),
    [
        ([], "4", 1 / 9),
        (["--only-present"], "3", 1 / 6),
        (["--max-detections", 1], "4", 0),
        (["--iou", 1], "4", 0),
    ],
)
def test_options_of_scoring(options, images, ap):
    boxes = [("10", [0, 0, 9, 9]), ("11", [0, 0, 9, 9]), ("11", [32, 40, 64, 60])]
    entries = [{"image_id": id, "category_id": 7, "bbox": box, "score": 1} for id, box in boxes]
    Path("theirs.json").write_text(json.dumps(entries))
    [row] = rows("voc", "--results", "theirs.json", *options)
    assert (row["Images"], row["AP"]) == (images, f"{ap:.3f}")


def test_a_model_is_scored_against_a_class_with_another_name():
    dpm.save_model(ring_model("hoop"), "hoop.npz")
    hoop = ["voc", "--model", "hoop.npz", "--method", "nms"]
    assert "no label 'hoop'; its labels are: ring" in run("evaluate", *hoop).stderr
    assert rows(*hoop, "--label", "ring")[0]["Recall"] == "0.667"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["absent", *RING], "absent: No such file"),
        (["voc", *RING, "--split", "test"], "its splits are: train"),
        (["voc", *RING, "--plot", "voc/JPEGImages/10.png"], "will not overwrite an input"),
        (["voc", *RING, "--out", "voc/ImageSets/Main/train.txt", "--split", "train"], "will not"),
        (["coco", *RING, "--out", "coco/annotations/instances_train.json"], "will not"),
        (["yolo", *RING, "--out", "yolo/labels/train", "--format", "yolo"], "will not"),
        (["voc", *RING, "--method", "soft-nms", "--out", "a.json"], "--out takes one method"),
        (["voc", *RING, "--results", "a.json"], "--model has no effect with --results"),
    ],
)
def test_mistakes(arguments, message):
    result = run("evaluate", *arguments)
    assert result.exit_code != 0
    assert message in result.stderr


def test_a_missing_image_stops_the_evaluation():
    Path("voc/JPEGImages/12.png").unlink()
    assert "12.png: no such image" in run("evaluate", "voc", *RING).stderr


def test_the_mean_covers_exactly_the_classes_that_have_objects():
    objects = [dpm.Annotation(label, [0, 0, 9, 9]) for label in ("cat", "cow")]
    image = dpm.AnnotatedImage.of("photos/10.png", 1, (176, 128), objects)
    dpm.write_dataset(dpm.Dataset([image], {"cat": 1, "cow": 2, "dog": 3}), "farm")
    Path("r.csv").write_text("image_id,label,score,x,y,w,h\n1,cat,1,0,0,9,9")
    table = [(row["Label"], row["AP"]) for row in rows("farm", "--results", "r.csv")]
    assert table == [("cat", "1.000"), ("cow", "0.000"), ("(mean)", "0.500")]
    Path("r.csv").write_text(Path("r.csv").read_text() + "\n1,dog,1,0,0,9,9")
    result = run("evaluate", "farm", "--results", "r.csv")
    assert result.stderr.endswith("no objects in the dataset: dog\n")
    assert "0.500" in result.stdout
    chosen = rows("farm", "--results", "r.csv", "--label", "dog", "--label", "cat")
    assert [row["AP"] for row in chosen] == ["-", "1.000", "1.000"]


def test_several_labels_choose_among_the_models():
    dpm.save_model(ring_model("hoop"), "hoop.npz")
    dpm.save_model(ring_model("square"), "square.npz")
    models = [*RING, "--model", "hoop.npz", "--model", "square.npz"]
    table = rows("coco", *models, "--label", "ring", "--label", "square")
    assert [row["Model"] for row in table] == ["ring.npz", "square.npz", ""]
    refused = run("evaluate", "coco", *RING, "--label", "ring", "--label", "square")
    assert "no --model finds 'square'" in refused.stderr
