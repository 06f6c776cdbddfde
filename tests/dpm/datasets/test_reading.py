import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

import dpm
from dpm import Annotation
from tests.dpm.damage import damaged
from tests.dpm.datasets.samples import KITTI_TAIL, bndbox, lay_out, voc_xml
from tests.dpm.io.test_images import save_turned

SIZE = (200, 100)
BOX = [20, 10, 60, 90]
OBJECT = f"<object><name>person</name>{bndbox(21, 11, 60, 90)}</object>"
YOLO_LINE = "1 0.2 0.5 0.2 0.8\n"
KITTI_LINE = f"Pedestrian 0.00 0 -0.2 20 10 60 90 {KITTI_TAIL}\n"


def coco(name="a.jpg", size=SIZE, bbox=(20, 10, 40, 80)):
    return json.dumps(
        {
            "images": [{"id": 0, "file_name": name, "width": size[0], "height": size[1]}],
            "annotations": [{"id": 0, "image_id": 0, "category_id": 0, "bbox": bbox}],
            "categories": [{"id": 0, "name": "person"}],
        }
    )


LAYOUTS = {
    "voc": {
        "JPEGImages/a.JPG": SIZE,
        "Annotations/a.xml": voc_xml(OBJECT),
        "Annotations/b.xml": voc_xml(""),
        "ImageSets/Main/val.txt": "\ufeffa\r\n\r\n",
    },
    "voc in its devkit": {
        "VOCdevkit/VOC2007/JPEGImages/a.jpg": SIZE,
        "VOCdevkit/VOC2007/Annotations/a.xml": voc_xml(OBJECT, (0, 0)),
        "VOCdevkit/VOC2007/ImageSets/Main/val.txt": "a.jpg",
    },
    "voc in split folders": {"valid/a.jpg": SIZE, "valid/a.xml": voc_xml(OBJECT)},
    "voc with split folders inside": {
        "images/val/deep/a.jpg": SIZE,
        "labels/val/deep/a.XML": voc_xml(f"<objects>{OBJECT}</objects>"),
        "labels/val/.ipynb_checkpoints/a.xml": voc_xml(OBJECT),
        "labels/train/b.xml": voc_xml(OBJECT),
    },
    "coco": {
        "val2017/a.jpg": SIZE,
        "annotations/instances_val2017.json": coco(),
        "annotations/captions_val2017.json": '{"images": []}',
        "found.json": "[]",
    },
    "coco in split folders": {"valid/a.jpg": SIZE, "valid/_annotations.coco.json": coco()},
    "yolo": {
        "images/val/a.jpg": SIZE,
        "labels/val/a.txt": YOLO_LINE,
        "data.yaml": "path: /moved\ntrain: gone\nval: images/val\nnames: {0: no, 1: person}",
    },
    "yolo in split folders, with a polygon": {
        "valid/images/a.jpg": SIZE,
        "valid/labels/a.txt": "1 0.1 0.1 0.3 0.5 0.2 0.9",
        "data.yaml": "val: ../valid/images\nnames: [car, person]",
    },
    "yolo with a list": {
        "images/a.jpg": SIZE,
        "labels/a.txt": YOLO_LINE,
        "val.txt": "./images/a.jpg",
        "data.yaml": "val: val.txt\nnames: [car, person]",
    },
    "yolo with a list from another machine": {
        "images/a.jpg": SIZE,
        "labels/a.txt": YOLO_LINE,
        "val.txt": "C:\\data\\images\\a.jpg",
        "data.yaml": "val: val.txt\nnames: [car, person]",
    },
    "yolo in any case, with its classes among the labels": {
        "Images/val/A.JPG": SIZE,
        "Labels/val/a.TXT": YOLO_LINE,
        "Labels/val/classes.txt": "car\nperson",
    },
    "kitti": {
        "training/image_2/a.png": SIZE,
        "training/label_2/a.txt": KITTI_LINE,
        "ImageSets/val.txt": "a",
    },
}
FLAT = {
    "voc": {"a.jpg": SIZE, "a.xml": voc_xml(OBJECT), "model.xml": "<opencv_storage/>"},
    "coco": {"images/a.jpg": SIZE, "result.json": coco("C:\\upload\\a.jpg")},
    "yolo": {"a.jpg": SIZE, "a.txt": YOLO_LINE, "classes.txt": "car\nperson\n"},
    "voc beside its conversion": {"a.jpg": SIZE, "a.xml": voc_xml(OBJECT), "labels/a.txt": ""},
    "yolo beside predictions": {
        "images/a.jpg": SIZE,
        "labels/a.txt": YOLO_LINE,
        "classes.txt": "car\nperson",
        "predicted/a.jpg": SIZE,
        "predicted/a.txt": "",
    },
    "one folder down": {"download/a.jpg": SIZE, "download/a.xml": voc_xml(OBJECT)},
    "darknet": {"obj/a.jpg": SIZE, "obj/a.txt": YOLO_LINE, "obj.names": "car\nperson\n"},
    "yolo with a split that is not annotated": {
        "images/val/a.jpg": SIZE,
        "images/test/b.jpg": SIZE,
        "labels/val/a.jpg.txt": YOLO_LINE,
        "classes.txt": "car\nperson",
    },
    "kitti": {"images/a.png": SIZE, "labels/a.txt": KITTI_LINE},
}


@pytest.mark.parametrize(
    ("files", "split"),
    [
        *(pytest.param(files, "val", id=name) for name, files in LAYOUTS.items()),
        *(pytest.param(files, None, id=f"flat {name}") for name, files in FLAT.items()),
    ],
)
def test_every_layout_gives_the_same_object(tmp_path, files, split):
    dataset = dpm.load_dataset(lay_out(tmp_path, files), split)
    [image] = dataset
    assert image.path.is_file()
    assert image.size == SIZE
    assert image.labels.tolist() == [dataset.find_label("person")]
    np.testing.assert_allclose(image.xyxy, [BOX])


def test_voc_takes_the_objects_own_box(tmp_path):
    part = f"<part><name>head</name>{bndbox(1, 1, 5, 5)}</part>"
    objects = f"""<object>{part}<name> person </name>{bndbox(21.5, 11, "60.0", 90)}</object>
        <object><name>dog</name><difficult>1</difficult>{bndbox(1, 1, 1, 1)}</object>"""
    [image] = dpm.load_dataset(lay_out(tmp_path, {"a.xml": voc_xml(objects)}))
    assert image.objects == [
        Annotation("person", [20.5, 10, 60, 90]),
        Annotation("dog", [0, 0, 1, 1], difficult=True),
    ]


@pytest.mark.parametrize("orientation", [5, 6, 7, 8])
def test_boxes_drawn_on_the_stored_pixels_turn_with_the_image(tmp_path, orientation):
    stored = Image.new("RGB", SIZE)
    stored.paste("white", (20, 10, 60, 70))
    save_turned(stored, tmp_path / "a.png", orientation)
    lay_out(tmp_path, {"a.json": coco("a.png", bbox=(20, 10, 40, 60))})
    [image] = dpm.load_dataset(tmp_path)
    assert image.size == (100, 200)
    np.testing.assert_allclose(image.xyxy, [Image.fromarray(dpm.load_image(image.path)).getbbox()])


def test_boxes_drawn_on_the_shown_pixels_stay(tmp_path):
    save_turned(Image.new("RGB", SIZE[::-1]), tmp_path / "a.jpg", 6)
    [image] = dpm.load_dataset(lay_out(tmp_path, {"a.json": coco()}))
    assert image.xyxy.tolist() == [BOX]


def test_boxes_follow_an_image_that_was_scaled(tmp_path):
    [image] = dpm.load_dataset(lay_out(tmp_path, {"a.jpg": (100, 50), "a.json": coco()}))
    np.testing.assert_allclose(image.xyxy * 2, [BOX])


@pytest.mark.parametrize(
    ("files", "split", "message"),
    [
        ({"a.jpg": SIZE}, None, "not a dataset"),
        (FLAT["voc"] | {"b.jpg": SIZE, "b.xml": ""}, None, "b.xml: no element found"),
        ({"a/a.xml": voc_xml(""), "b/a.xml": voc_xml("")}, None, "choose one of: a, b"),
        ({"a.json": coco(bbox=(0.1, 0.1, 0.2, 0.8))}, None, "must be in pixels"),
        (LAYOUTS["voc"] | {"Annotations/old/a.xml": voc_xml("")}, None, "annotated twice"),
        ({"a.json": coco(bbox=())}, None, "annotation 1: a box has 4 numbers, not 0"),
        (LAYOUTS["yolo with a list"] | {"val.txt": "b.jpg"}, None, "line 1: there is no image"),
        (LAYOUTS["voc"], "test", "no split 'test'; its splits are: val"),
        (LAYOUTS["voc"] | {"ImageSets/Main/val.txt": "z"}, "val", "line 1: 'z' has no annotation"),
        ({"a.jpg": (90, 90), "a.json": coco()}, None, "90 x 90, but was annotated as 200 x 100"),
        ({"a.json": coco(bbox=(1, 1, -5, 5))}, None, "annotation 1: .*negative width"),
        ({"a.json": coco(), "b.json": coco()}, None, "share images; choose one of: a, b"),
        ({"a.json": '{"images": ' + "[" * 200_000}, None, "nested too deeply"),
        ({"a.xml": '<!DOCTYPE a [<!ENTITY b "c">]><annotation>&b;</annotation>'}, None, "DOCTYPE"),
        ({"a.xml": voc_xml("<a>" * 40 + "</a>" * 40)}, None, "limit of 32 elements"),
        (FLAT["yolo"] | {"a.txt": "1 40 50 40 80"}, None, "a.txt, line 1: .*from 0 to 1"),
        (FLAT["yolo"] | {"a.txt": "2 .1 .1 .1 .1"}, None, "class 2 is not among the 2"),
    ],
)
def test_errors_name_the_cause(tmp_path, files, split, message):
    with pytest.raises(dpm.InputError, match=message):
        dpm.load_dataset(lay_out(tmp_path, files), split)


def test_typed_labels_take_their_usual_case(tmp_path):
    names = ["Person", "person", "person", "a", "A"]
    objects = "".join(OBJECT.replace("person", name) for name in names)
    dataset = dpm.load_dataset(lay_out(tmp_path, {"a.xml": voc_xml(objects)}))
    assert dataset.labels == ("A", "a", "person")
    assert dataset[0].labels.tolist() == ["person"] * 3 + ["a", "A"]


@pytest.mark.parametrize("other", ["cafe\u0301 cup", "café\u00a0cup", "\uff43afé cup"])
def test_a_label_is_one_class_however_its_letters_are_stored(tmp_path, other):
    objects = "".join(OBJECT.replace("person", name) for name in ("café cup", "café cup", other))
    dataset = dpm.load_dataset(lay_out(tmp_path, {"a.xml": voc_xml(objects)}))
    assert dataset.labels == ("café cup",)
    assert dpm.evaluate(dataset, [dpm.Detections([BOX], [1], other)], other).max_recall == 1 / 3


def test_a_name_that_no_file_can_have_is_a_missing_image(tmp_path):
    with pytest.warns(dpm.InputWarning, match="annotated, but missing"):
        assert len(dpm.load_dataset(lay_out(tmp_path, {"a.json": coco("a\0.jpg")}))) == 1


def test_coco_ids_spelled_with_a_point_are_whole_numbers(tmp_path):
    [image] = dpm.load_dataset(
        lay_out(tmp_path, {"a.json": coco().replace('"id": 0', '"id": 0.0')})
    )
    assert (repr(image.id), image.xyxy.tolist()) == ("0", [BOX])


def test_coco_splits_that_disagree_on_a_category_id_number_no_label(tmp_path):
    other = json.loads(coco().replace("person", "car"))
    other["images"][0]["id"] = other["annotations"][0]["image_id"] = 1
    dataset = dpm.load_dataset(lay_out(tmp_path, {"a.json": coco(), "b.json": json.dumps(other)}))
    assert (dataset.labels, dataset.has_label_ids) == (("car", "person"), False)


def test_yaml_tags_are_only_text(tmp_path):
    config = "names: [car, !!python/name:os.getcwd person]"
    dataset = dpm.load_dataset(lay_out(tmp_path, FLAT["yolo"] | {"data.yaml": config}))
    assert dataset.labels == ("car", "person")


def test_a_missing_label_lists_those_that_exist(tmp_path):
    dataset = dpm.load_dataset(lay_out(tmp_path, LAYOUTS["yolo"]))
    with pytest.raises(dpm.InputError, match="no label 'cat'; its labels are: no, person"):
        dataset.containing("cat")


@pytest.mark.parametrize("layout", ["voc", "coco", "yolo", "kitti"])
@settings(max_examples=80)
@given(choices=st.data())
def test_a_damaged_dataset_loads_or_is_refused(tmp_path_factory, layout, choices):
    root = lay_out(tmp_path_factory.getbasetemp() / f"damaged {layout}", LAYOUTS[layout])
    texts = [name for name, content in LAYOUTS[layout].items() if isinstance(content, str)]
    file = root / choices.draw(st.sampled_from(texts))
    file.write_bytes(choices.draw(damaged(file.read_bytes())))
    try:
        dataset = dpm.load_dataset(root, "val")
    except dpm.InputError:
        return
    for image in dataset:
        assert np.isfinite(image.xyxy).all()
        assert (image.xyxy[:, 2:] >= image.xyxy[:, :2]).all()


@pytest.mark.parametrize(
    ("folder", "split", "images", "people"),
    [
        ("VOC2007", "test", 1000, 901),
        ("formats/coco", None, 16, 32),
        ("formats/yolo", "val", 12, 31),
        ("formats/kitti", None, 3, 1),
    ],
)
def test_real_datasets(data, folder, split, images, people):
    dataset = dpm.load_dataset(data / folder, split)
    label = dataset.find_label("person")
    assert len(dataset) == images
    assert all(image.path.is_file() for image in dataset)
    assert sum(image.only(label).required.sum() for image in dataset) == people
