from xml.etree import ElementTree

import numpy as np
import pytest
import yaml
from PIL import Image
from pycocotools.coco import COCO

import dpm
from tests.dpm.datasets.samples import sample
from tests.dpm.io.test_images import save_turned


@pytest.mark.parametrize("format", ["coco", "voc", "yolo"])
def test_a_written_dataset_reads_back(tmp_path, format):
    original = sample(tmp_path / "photos")
    dpm.write_dataset(original, tmp_path / "out", format)
    copy = dpm.load_dataset(tmp_path / "out", "train")
    assert copy.labels == original.labels
    for before, after in zip(original, copy, strict=True):
        assert after.path.read_bytes() == before.path.read_bytes()
        assert (after.size, after.labels.tolist()) == (before.size, before.labels.tolist())
        expected = before.xyxy.round() if format == "voc" else before.xyxy
        np.testing.assert_allclose(after.xyxy, expected, atol=1e-4)


def test_voc_corners_are_whole_numbers(tmp_path):
    image = sample(tmp_path / "photos")[0]
    thin = dpm.AnnotatedImage.of(
        image.path, 1, image.size, [dpm.Annotation("a", [3.2, 0.6, 3.4, 9.7])]
    )
    dpm.write_dataset([thin], tmp_path / "out", "voc")
    box = ElementTree.parse(tmp_path / "out/Annotations/a.xml").find("object/bndbox")
    assert [int(corner.text) for corner in box] == [4, 2, 4, 10]


def test_pycocotools_reads_our_dataset_with_its_ids(tmp_path):
    dpm.write_dataset(sample(tmp_path / "photos"), tmp_path / "out")
    truth = COCO(tmp_path / "out/annotations/instances_train.json")
    assert (truth.getImgIds(), truth.getCatIds()) == ([7, 0, 12], [1, 10])


def test_a_folder_with_files_is_left_alone(tmp_path):
    with pytest.raises(dpm.InputError, match="already exists"):
        dpm.write_dataset(sample(tmp_path), tmp_path)


def test_a_failure_leaves_nothing_behind(tmp_path):
    dataset = sample(tmp_path / "photos")
    dataset[2].path.unlink()
    with pytest.raises(dpm.InputError, match=r"No such file|not found|cannot find"):
        dpm.write_dataset(dataset, tmp_path / "out")
    assert [entry.name for entry in tmp_path.iterdir()] == ["photos"]


def test_a_yolo_set_has_what_ultralytics_demands(tmp_path):
    Image.new("P", (100, 50)).save(tmp_path / "classes.gif")
    boxes = [dpm.Annotation("no", box) for box in ([-60, 0, 50, 60], [200, 0, 210, 9])]
    image = dpm.AnnotatedImage.of(tmp_path / "classes.gif", 1, (100, 50), boxes)
    dpm.write_dataset([image], tmp_path / "out", "yolo", "test")
    config = yaml.safe_load((tmp_path / "out/data.yaml").read_text())
    assert config == dict.fromkeys(["train", "val", "test"], "images/test") | {"names": {0: "no"}}
    [copy] = dpm.load_dataset(tmp_path / "out")
    assert (copy.path.name, copy.xyxy.tolist()) == ("classes_2.png", [[0, 0, 50, 50]])


@pytest.mark.parametrize("format", ["coco", "voc", "yolo"])
def test_several_splits_share_a_folder(tmp_path, format):
    whole = sample(tmp_path / "photos")
    dpm.write_dataset({"train": whole[:1], "val": whole[1:]}, tmp_path / "out", format)
    sizes = [len(dpm.load_dataset(tmp_path / "out", split)) for split in ("train", "val", None)]
    assert sizes == [1, 2, 3]


def test_a_turned_photo_is_written_upright(tmp_path):
    path = save_turned(Image.new("RGB", (50, 100)), tmp_path / "a.jpg", 6)
    dpm.write_dataset([dpm.AnnotatedImage.of(path, 1, (100, 50))], tmp_path / "out")
    with Image.open(tmp_path / "out/images/a.jpg") as copy:
        assert (copy.size, dict(copy.getexif())) == ((100, 50), {})


def test_ultralytics_validates_on_the_split_called_valid(tmp_path):
    whole = sample(tmp_path / "photos")
    splits = {"test": whole[:1], "training": whole[1:2], "valid": whole[2:]}
    dpm.write_dataset(splits, tmp_path / "out", "yolo")
    config = yaml.safe_load((tmp_path / "out/data.yaml").read_text())
    assert (config["train"], config["val"]) == ("images/training", "images/valid")


def test_the_working_folder_is_filled_and_not_replaced(tmp_path, monkeypatch):
    (tmp_path / "out").mkdir()
    monkeypatch.chdir(tmp_path / "out")
    dpm.write_dataset(sample(tmp_path / "photos"), ".")
    assert len(dpm.load_dataset(".")) == 3
