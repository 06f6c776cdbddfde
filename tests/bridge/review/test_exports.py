import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import bridge
import dpm
from tests.bridge.cli.rings import lay_out_rings, ring_box, ring_photo

FORMATS = ["coco", "voc", "yolo"]
FINISHED = {*map(str, range(10, 20)), "empty"}


@pytest.fixture
def review(tmp_path, monkeypatch):
    """Ten finished rings and a finished empty photo; 20 has a box, and 21 was never touched."""
    monkeypatch.chdir(tmp_path)
    rings = lay_out_rings(tmp_path, 12)
    Image.new("RGB", (176, 128)).save("photos/empty.png")
    with bridge.teach("photos", "ring", log="log", features=None) as review:
        for image in rings[:11]:
            review.add(image.path, image.xyxy[0])
        review.finish(*(f"photos/{name}.png" for name in FINISHED))
        yield review


def stems(dataset):
    return {image.path.stem for image in dataset}


def contents(folder):
    return {p.relative_to(folder): p.read_bytes() for p in Path(folder).rglob("*") if p.is_file()}


@pytest.mark.parametrize("format", FORMATS)
def test_only_finished_photos_are_in_the_splits(review, format):
    review.export("dataset", format)
    train, val = (stems(dpm.load_dataset("dataset", split)) for split in ("train", "val"))
    assert train | val == FINISHED == stems(dpm.load_dataset("dataset")) == stems(review.dataset())
    assert not train & val
    assert 0 < len(val) < len(train)
    for image in dpm.load_dataset("dataset"):
        expected = [ring_box(int(image.path.stem))] if image.path.stem != "empty" else []
        assert image.xyxy == pytest.approx(np.reshape(expected, (-1, 4)), abs=0.01)
    assert stems(dpm.load_dataset(f"dataset/unfinished/{format}")) == {"20"}
    assert stems(review.dataset(finished=False)) == {"20"}


@pytest.mark.parametrize("format", FORMATS)
def test_with_nothing_finished_there_is_nothing_to_train_on(review, format):
    review.reopen(*review.images)
    with pytest.warns(UserWarning, match="no photo is finished"):
        review.export("out/dataset", format)
    assert len(dpm.load_dataset(f"out/dataset/unfinished/{format}")) == 11
    for folder in ("out", "out/dataset"):
        with pytest.raises(dpm.InputError, match="not a dataset"):
            dpm.load_dataset(folder)


def test_other_tools_load_the_exports(review):
    import supervision as sv
    from pycocotools.coco import COCO

    for format in FORMATS:
        review.export(format, format)
    for split in ("train", "val"):
        ours = dpm.load_dataset("coco", split)
        annotations = f"coco/annotations/instances_{split}.json"
        assert len(COCO(annotations).anns) == sum(len(image.xyxy) for image in ours)
        for theirs in (
            sv.DetectionDataset.from_coco(str(ours[0].path.parent), annotations),
            sv.DetectionDataset.from_yolo(
                f"yolo/images/{split}", f"yolo/labels/{split}", "yolo/data.yaml"
            ),
        ):
            boxes = {Path(path).stem: found.xyxy for path, found in theirs.annotations.items()}
            assert boxes.keys() == stems(ours)
            assert all(boxes[i.path.stem] == pytest.approx(i.xyxy, abs=0.01) for i in ours)
    voc = sv.DetectionDataset.from_pascal_voc("voc/JPEGImages", "voc/Annotations")
    assert {Path(path).stem for path in voc.image_paths} == FINISHED


@pytest.mark.parametrize("format", FORMATS)
def test_the_same_log_gives_the_same_bytes(review, format):
    review.export("first", format)
    review.close()
    ring_photo(3).save("photos/03.png")
    with bridge.Detector("ring.npz").review(dpm.find_images("photos")[::-1], log="log") as again:
        again.export("second", format)
    assert contents("first") == contents("second")


def test_copies_share_a_split_and_two_photos_fill_both(review):
    review.close()
    for name in "abcd":
        shutil.copy(f"photos/{10 + (name > 'b')}.png", f"{name}.png")
    with bridge.teach([f"{name}.png" for name in "abcd"], "ring", features=None) as copies:
        for index in range(4):
            copies.add(index, ring_box(10))
            copies.finish(index)
        copies.export("dataset")
    assert stems(dpm.load_dataset("dataset", "val")) in ({"a", "b"}, {"c", "d"})


def test_a_failed_export_leaves_nothing(review, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(Path, "write_text", lambda *_, **__: (_ for _ in ()).throw(KeyboardInterrupt))
        with pytest.raises(KeyboardInterrupt):
            review.export("out/coco")
    assert list(Path("out").iterdir()) == []


def test_an_export_needs_a_box_replaces_nothing_and_never_joins_the_review(review):
    review.export("photos/dataset")
    assert len(dpm.find_images("photos")) == 13
    with pytest.raises(dpm.InputError, match="already exists"):
        review.export("photos/dataset")
    with pytest.raises(dpm.InputError, match="nothing to export"):
        bridge.teach("photos", "ring", features=None).export("empty")
