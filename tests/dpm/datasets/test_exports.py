"""The exports of labelling tools, laid out as their sources write them."""

import json
import re
import warnings

import numpy as np
import pytest
from PIL import Image

import dpm
from tests.dpm.datasets.samples import KITTI_TAIL, bndbox, lay_out, voc_xml
from tests.dpm.datasets.test_reading import BOX, LAYOUTS, OBJECT, SIZE, YOLO_LINE, coco
from tests.dpm.io.test_images import save_turned

pytestmark = pytest.mark.filterwarnings("error::dpm.errors.InputWarning")

FROM_ZERO = f"<object><name>person</name>{bndbox(*BOX)}</object>"
CVAT_SOURCE = "<source><annotation>Unknown</annotation><image>Unknown</image></source>"
REGION = {"x": 10, "y": 10, "width": 20, "height": 80, "rectanglelabels": ["person"]}
CSV_HEADER = "filename,width,height,class,xmin,ymin,xmax,ymax"
ORIGINAL = {"original_width": 200, "original_height": 100}
CENTRED = {"label": "person", "coordinates": {"x": 40, "y": 50, "width": 40, "height": 80}}


def cvat(body):
    size = "<original_size><width>200</width><height>100</height></original_size>"
    return (
        f"<annotations><version>1.1</version><meta><task>{size}</task></meta>{body}</annotations>"
    )


def cvat_image(shape):
    image = f'<image id="0" name="a.jpg" subset="Train" width="200" height="100">{shape}</image>'
    return {"images/Train/a.jpg": SIZE, "annotations.xml": cvat(image)}


def label_studio(*annotations):
    guess = {"result": [ORIGINAL | {"value": REGION}]}
    task = {"annotations": annotations, "predictions": [guess]}
    task["data"] = {"image": "/data/upload/3/0a1b2c3d-a%20b.jpg"}
    return {"images/a b.jpg": SIZE, "project-3.json": json.dumps([task])}


def annotation(region=REGION, **flags):
    return {"result": [ORIGINAL | {"value": region}], **flags}


def labelme(*shapes, image="a.jpg"):
    shapes = [{"label": "person", "group_id": None, "flags": {}} | shape for shape in shapes]
    size = {"imageHeight": 100, "imageWidth": 200}
    return json.dumps({"shapes": shapes, "imagePath": image, "imageData": None, **size})


def shape(kind, *values, **more):
    return {"shape_type": kind, "points": np.reshape(values, (-1, 2)).tolist(), **more}


def roboflow_coco():
    content = json.loads(coco().replace('"category_id": 0', '"category_id": 1'))
    content["categories"] = [
        {"id": 0, "name": "Person", "supercategory": "none"},
        {"id": 1, "name": "person", "supercategory": "Person"},
    ]
    return json.dumps(content)


EXPORTS = {
    "Label Studio YOLO": {
        "images/a.jpg": SIZE,
        "labels/a.txt": YOLO_LINE,
        "classes.txt": "car\nperson\n",
        "notes.json": '{"categories": [{"id": 0, "name": "car"}], "info": {}}',
    },
    "Label Studio YOLO with its own numbers": {
        "images/a.jpg": SIZE,
        "labels/a.txt": YOLO_LINE,
        "classes.txt": "person\ncar\n",
        "notes.json": '{"categories": [{"id": 1, "name": "person"}, {"id": 0, "name": "car"}]}',
    },
    **{
        f"Label Studio YOLO with the key points {points}": {
            "images/a.jpg": SIZE,
            "labels/a.txt": f"{YOLO_LINE.strip()} {points}",
            "classes.txt": "car\nperson\n",
        }
        for points in ("0.2 0.3 2", "0.2 0.3 2 0.0 0.0 0", "0.0 0.0 0 0.0 0.0 0")
    },
    "Roboflow YOLOv6, as its package rewrites the paths": {
        "images/train/a.jpg": SIZE,
        "labels/train/a.txt": YOLO_LINE,
        "data.yaml": "train: /content/set-1/images/train\nnc: 2\nnames: [car, person]",
    },
    "Label Studio VOC": {
        "images/a.jpg": SIZE,
        "Annotations/a.xml": voc_xml(f"<owner><name>Label Studio</name></owner>{FROM_ZERO}"),
    },
    "Label Studio JSON": label_studio(annotation(), annotation(was_cancelled=True)),
    "Label Studio JSON, turned": label_studio(
        annotation(REGION | {"x": 30, "width": 40, "height": 40, "rotation": 90})
    ),
    "Label Studio JSON-MIN": {
        "a.jpg": SIZE,
        "p.json": json.dumps([{"image": "/data/local-files/?d=x/a.jpg", "l": [REGION | ORIGINAL]}]),
    },
    "CVAT box": cvat_image('<box label="person" xtl="20" ytl="10" xbr="60" ybr="90"/>'),
    "CVAT turned box": cvat_image(
        '<box label="person" xtl="0" ytl="30" xbr="80" ybr="70" rotation="90"/>'
    ),
    "CVAT polygon": cvat_image('<polygon label="person" points="20,10;60,50;30,90"/>'),
    "CVAT ellipse": cvat_image('<ellipse label="person" cx="40" cy="50" rx="20" ry="40"/>'),
    "CVAT track": {
        "images/frame_000003.PNG": SIZE,
        "annotations.xml": cvat(
            '<track label="person"><box frame="3" outside="0" xtl="20" ytl="10" xbr="60" ybr="90"/>'
            '<box frame="4" outside="1" xtl="20" ytl="10" xbr="60" ybr="90"/></track>'
        ),
    },
    "CVAT VOC": {"JPEGImages/a.jpg": SIZE, "Annotations/a.xml": voc_xml(CVAT_SOURCE + FROM_ZERO)},
    "CVAT COCO, turned": {
        "images/default/a.jpg": SIZE,
        "annotations/instances_default.json": coco(bbox=(0, 30, 80, 40)).replace(
            '"bbox"', '"attributes": {"rotation": 90}, "bbox"'
        ),
    },
    "CVAT YOLO": {
        "obj_train_data/a.jpg": SIZE,
        "obj_train_data/a.txt": YOLO_LINE,
        "obj.names": "car\nperson\n",
        "train.txt": "data/obj_train_data/a.jpg\n",
    },
    "CVAT YOLO with subfolders": {
        "obj_train_data/day/a.jpg": SIZE,
        "obj_train_data/day/a.txt": YOLO_LINE,
        "obj.names": "car\nperson\n",
    },
    "Label Studio ellipse": label_studio(
        annotation({"x": 20, "y": 50, "radiusX": 10, "radiusY": 40, "ellipselabels": ["person"]})
    ),
    "labelImg with another save folder": {
        "photos/a.jpg": SIZE,
        "Annotations/a.xml": voc_xml(f"<folder>photos</folder>{OBJECT}").replace("stale", "a"),
    },
    "CVAT Ultralytics": {
        "images/Night/a.jpg": SIZE,
        "labels/Night/a.txt": YOLO_LINE,
        "Night.txt": "data/images/Night/a.jpg\n",
        "data.yaml": "Night: Night.txt\nnames: {0: car, 1: person}\npath: .",
    },
    "Roboflow COCO": {"train/a.jpg": SIZE, "train/_annotations.coco.json": roboflow_coco()},
    "Roboflow Darknet": {
        "train/a.jpg": SIZE,
        "train/a.txt": YOLO_LINE,
        "train/_darknet.labels": "car\nperson",
        "README.roboflow.txt": "An export",
    },
    "labelImg Create ML": {
        "a.jpg": SIZE,
        "a.json": json.dumps([{"image": "a.jpg", "verified": False, "annotations": [CENTRED]}]),
    },
    "LabelMe rectangle, dragged upwards and renamed": {
        "b.jpg": SIZE,
        "b.json": labelme(shape("rectangle", 60, 90, 20, 10, label=" person ")),
    },
    "LabelMe polygons of one object, in another folder": {
        "photos/a.jpg": SIZE,
        "labels/a.json": labelme(
            shape("polygon", 20, 10, 30, 10, 30, 20, group_id=0),
            shape("polygon", 60, 90, 50, 90, 50, 80, group_id=0),
            image="..\\photos\\a.jpg",
        ),
    },
    "X-AnyLabeling": {
        "images/a.jpg": SIZE,
        "annotations/a.json": labelme(
            shape("rotation", 20, 50, 40, 10, 60, 50, 40, 90, direction=1)
        ),
    },
    "TensorFlow CSV, beside results": {
        "images/a.jpg": SIZE,
        "labels.csv": f"{CSV_HEADER}\na.jpg,200,100,person,20,10,60,90",
        "found.csv": "file_name,label,confidence,x1,y1,x2,y2\na.jpg,car,1,0,0,9,9",
    },
    "makesense.ai CSV": {
        "a.jpg": (200, 100),
        "a.csv": "label_name,bbox_x,bbox_y,bbox_width,bbox_height,image_name,image_width,"
        "image_height\nperson,40,20,80,160,a.jpg,400,200",
    },
    "CSV from a spreadsheet, with ids for names": {
        "train/a.jpg": SIZE,
        "train.csv": "Boxes\r\n\r\nImage ID;X;Y;W;H;Label\r\n;;;;;\r\na;20,0;10;40;80; person\r\n",
    },
    "Apple's Create ML": {
        "a.jpg": SIZE,
        "annotations.json": json.dumps([{"annotation": [CENTRED], "imagefilename": "a.jpg"}]),
    },
    "CVAT turned ellipse": cvat_image(
        '<ellipse label="person" cx="40" cy="50" rx="40" ry="20" rotation="90"/>'
    ),
    "Label Studio upload that was renamed": {
        "images/a (b) 2.jpg": SIZE,
        "p.json": label_studio(annotation())["project-3.json"].replace("a%20b", "a_b_2"),
    },
    "COCO from a file system that ignores case and how accents are stored": {
        "e\u0301.JPG": SIZE,
        "a.json": coco("É.jpg"),
    },
    "VOC with capitals in its tags": {
        "a.jpg": SIZE,
        "a.xml": re.sub(r"</?\w", lambda tag: tag[0].upper(), voc_xml(OBJECT)),
    },
    "X-AnyLabeling VOC": {
        "a.jpg": SIZE,
        "a.xml": voc_xml(
            f"<source><database>CVHub520/X-AnyLabeling</database></source>{FROM_ZERO}"
        ),
    },
    "Ultralytics from another machine": {
        "data/val/images/a.jpg": SIZE,
        "data/val/labels/a.txt": YOLO_LINE * 2,
        "runs/curve.png": SIZE,
        "data.yaml": "path: C:\\me\\data\nvalidation: val/images\ntest: null\nnames: [car, person]",
    },
    "Ultralytics with whole paths": {
        "val/images/a.jpg": SIZE,
        "val/labels/a.txt": YOLO_LINE,
        "data.yaml": "val: /content/set/val/images\nnc: 2\nnames: [car, person]",
    },
}


@pytest.mark.parametrize("export", EXPORTS)
def test_every_export_gives_the_same_object(tmp_path, export):
    dataset = dpm.load_dataset(lay_out(tmp_path, EXPORTS[export]))
    [image] = dataset
    assert (image.size, image.labels.tolist()) == (SIZE, ["person"])
    assert set(dataset.labels) <= {"car", "person"}
    np.testing.assert_allclose(image.xyxy, [BOX])


def test_a_turned_ellipse_gets_its_own_box(tmp_path):
    in_cvat = cvat_image('<ellipse label="c" cx="100" cy="50" rx="40" ry="30" rotation="45"/>')
    region = {"x": 50, "y": 50, "radiusX": 20, "radiusY": 30, "rotation": 45, "labels": ["c"]}
    reach = 50 / 2**0.5
    for name, files in {"a": in_cvat, "b": label_studio(annotation(region))}.items():
        [image] = dpm.load_dataset(lay_out(tmp_path / name, files))
        np.testing.assert_allclose(image.xyxy, [[100 - reach, 50 - reach, 100 + reach, 50 + reach]])


def test_the_tracks_of_a_cvat_project_keep_their_subset(tmp_path):
    box = '<box frame="0" outside="0" xtl="20" ytl="10" xbr="60" ybr="90"/>'
    track = f'<track label="person" subset="Train">{box}</track>'
    files = {"images/Train/frame_000000.png": SIZE, "annotations.xml": cvat(track)}
    [image] = dpm.load_dataset(lay_out(tmp_path, files), "train")
    assert (image.id, image.xyxy.tolist()) == ("Train/frame_000000", [BOX])


def test_labelmes_circles_flags_and_points(tmp_path):
    text = labelme(
        shape("circle", 50, 50, 53, 54, difficult=True),
        shape("rectangle", *BOX, label="__ignore__"),
        shape("point", 1, 1),
    )
    with pytest.warns(dpm.InputWarning, match="give no box: point"):
        [image] = dpm.load_dataset(lay_out(tmp_path, {"a.jpg": SIZE, "a.json": text}))
    assert image.objects == [
        dpm.Annotation("person", [45, 45, 55, 55], difficult=True),
        dpm.Annotation("*", BOX, crowd=True),
    ]


def test_each_csv_file_is_a_split_and_a_blank_box_is_no_object(tmp_path):
    header = "image_path,xmin,ymin,xmax,ymax\n"
    files = {"train_labels.csv": f"{header}a.jpg,1,1,9,9", "test_labels.csv": f"{header}b.jpg,,,,"}
    lay_out(tmp_path, files | {"images/a.jpg": SIZE, "images/b.jpg": SIZE})
    assert [image.labels.tolist() for image in dpm.load_dataset(tmp_path)] == [[], ["object"]]
    assert [image.id for image in dpm.load_dataset(tmp_path, "train")] == ["a"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a.jpg,1,1,9,9,cat", "no header with the columns"),
        ("image,score,x,y,w,h\na.jpg,1,0,0,9,9", "holds confidences"),
        ("image,label,x,y,w,h\na.jpg,,0,0,9,9", "line 2: the row has a box, but no label"),
        ("image,x,y,w,h\na.jpg,0,0,9,", "line 2: '' is not a finite number"),
    ],
)
def test_a_csv_file_in_doubt_is_refused(tmp_path, text, message):
    with pytest.raises(dpm.InputError, match=rf"^\S*a\.csv: {message}"):
        dpm.load_dataset(lay_out(tmp_path, {"a.jpg": SIZE, "a.csv": text}) / "a.csv")


def test_a_voc_flag_is_read_in_any_case(tmp_path):
    text = voc_xml(OBJECT.replace("<name>", "<Difficult>1</Difficult><name>"))
    assert dpm.load_dataset(lay_out(tmp_path, {"a.jpg": SIZE, "a.xml": text}))[0].difficult == [1]


@pytest.mark.parametrize("name", ["a.json", "a.geojson"])
def test_a_format_that_is_not_read_is_told_so(tmp_path, name):
    lay_out(tmp_path, {name: '{"type": "FeatureCollection", "features": []}'})
    with pytest.raises(dpm.InputError, match=r"in a format that is read.*COCO"):
        dpm.load_dataset(tmp_path / name)


def test_label_studio_states_the_stored_size_for_boxes_on_the_turned_image(tmp_path):
    save_turned(Image.new("RGB", SIZE[::-1]), tmp_path / "a.jpg", 6)
    content = json.loads(coco(size=SIZE[::-1])) | {"info": {"contributor": "Label Studio"}}
    [image] = dpm.load_dataset(lay_out(tmp_path, {"result.json": json.dumps(content)}))
    assert image.xyxy.tolist() == [BOX]


def test_an_image_that_two_people_annotated_in_label_studio_is_reported(tmp_path):
    content = json.loads(coco())
    content["images"].append(content["images"][0] | {"id": 99})
    with pytest.warns(dpm.InputWarning, match=r"more than once.*a\.jpg"):
        dpm.load_dataset(lay_out(tmp_path, {"a.jpg": SIZE, "result.json": json.dumps(content)}))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be"])
def test_text_with_a_byte_order_mark_reads_as_the_clean_file(tmp_path, encoding):
    lay_out(tmp_path, {"set/a.jpg": SIZE})
    for name, text in {
        "set/a.txt": YOLO_LINE,
        "set/classes.txt": "car\r\npiéton",
        "a.txt": f"{YOLO_LINE.strip()} 0.9",
        "r.tsv": "file\tlabel\tscore\tx1\ty1\tx2\ty2\r\na.jpg\tpiéton\t0.9\t20\t10\t60\t90",
    }.items():
        (tmp_path / name).write_bytes(f"\ufeff{text}".encode(encoding))
    dataset = dpm.load_dataset(tmp_path / "set")
    for name in "a.txt", "r.tsv":
        found = dpm.read_results(tmp_path / name, dataset).detections
        assert dpm.evaluate(dataset, found, "piéton").ap == 1


def test_each_folder_of_labelimg_has_its_own_class_list(tmp_path):
    files = {"classes.txt": "", "a/classes.txt": "car\nperson", "b/classes.txt": "person\ncar"}
    files |= {"a/1.jpg": SIZE, "a/1.txt": YOLO_LINE, "b/1.jpg": SIZE, "b/1.txt": YOLO_LINE}
    dataset = dpm.load_dataset(lay_out(tmp_path, files))
    assert [image.labels.tolist() for image in dataset] == [["person"], ["car"]]
    assert not dataset.has_label_ids


YOLO = LAYOUTS["yolo"] | {"data.yaml": "val: images/val\nnames: [car, person]"}


def config(text):
    return YOLO | {"data.yaml": f"{text}\nnames: [car, person]"}


@pytest.mark.parametrize(
    ("files", "message"),
    [
        (config("val: [images/val, images/nigth]"), "names images/nigth, which does not exist"),
        (config("val: night/images/val"), "night/images/val, which does not exist"),
        (config("val: images/val\nnc: 3"), "nc is 3, but there are 2 names"),
        (
            YOLO | {"images/val/b.jpg": SIZE, "labels/val/b (1).txt": YOLO_LINE},
            r"b \(1\).txt has no",
        ),
        ({"a.jpg": SIZE, "a.txt": YOLO_LINE, "classes.txt": "a\n\nb"}, "line 2: a blank line"),
        (YOLO | {"data.yaml": "val: images/val\nnames: ['', person]"}, "class 0 has a blank"),
        ({"a.json": labelme(shape("rectangle", *BOX, label=None))}, "a class has no name"),
        ({"a.json": coco().replace("person", " ")}, "a class has no name"),
        (label_studio(annotation(), annotation()), "has 2 annotations"),
        ({"a.jpg": SIZE, "a.png": SIZE, "a.xml": voc_xml("")}, "fits both a.jpg and a.png"),
        ({"stale.jpg": SIZE, "stale.xml": voc_xml(""), "b.xml": voc_xml("")}, "annotated twice"),
    ],
)
def test_what_has_two_readings_is_refused(tmp_path, files, message):
    with pytest.raises(dpm.InputError, match=message):
        dpm.load_dataset(lay_out(tmp_path, files))


@pytest.mark.parametrize(
    ("files", "message"),
    [
        (config("val: images/val\ntest: gone"), "names gone, which does not exist; it is left"),
        (YOLO | {"labels/val/b.txt": YOLO_LINE}, "no image: .*b.txt"),
        (YOLO | {"labels/night/b.txt": YOLO_LINE}, "no image: .*night.b.txt"),
        (config("val: images/val\ntest: t") | {"t/b.jpg": SIZE}, "t: no image has a label file"),
        ({"a.jpg": SIZE, "a.xml": voc_xml(OBJECT), "b.jpg": SIZE}, "no annotation file: b"),
        ({"a.json": coco()}, "annotated, but missing: .*a.jpg"),
        (YOLO | {"val.json": coco()}, "read as COCO; for its YOLO labels, give"),
        (cvat_image('<points label="person" points="1,2"/>'), "give no box: points"),
        (label_studio(annotation({"rle": [1], "brushlabels": ["a"]})), "without a box .* a b.jpg"),
        ({"a.jpg": SIZE, "a.xml": voc_xml("<object><name>rim</name></object>")}, "no box: rim"),
        (YOLO | {"labels/val/a.txt": "1 .9 .5 .2 .2 .8"}, "a.txt: rows of six numbers"),
        (YOLO | {"labels/val/a.txt": "1 .7 .7 .9 .9"}, "1 of its 1 boxes reach far outside"),
        (YOLO | {"labels/val/classes.txt": "person\ncar"}, "otherwise than data.yaml"),
    ],
)
def test_nothing_is_left_out_in_silence(tmp_path, files, message):
    with pytest.warns(dpm.InputWarning, match=message):
        assert len(dpm.load_dataset(lay_out(tmp_path, files))) == 1


def test_a_missing_folder_of_labels_is_reported(tmp_path):
    with pytest.warns(dpm.InputWarning, match="night: no image has a label file"):
        dpm.load_dataset(lay_out(tmp_path, YOLO | {"images/val/night/b.jpg": SIZE}))


ROBOFLOW = {
    "coco": {"a.jpg": SIZE, "_annotations.coco.json": roboflow_coco()},
    "voc": {"a.jpg": SIZE, "a.xml": voc_xml(OBJECT)},
    "csv": {"a.jpg": SIZE, "_annotations.csv": f"{CSV_HEADER}\na.jpg,200,100,person,1,1,9,9"},
    "labelme": {"a.jpg": SIZE, "a.json": labelme(shape("rectangle", *BOX))},
    "darknet": {"a.jpg": SIZE, "a.txt": YOLO_LINE, "_darknet.labels": "car\nperson"},
    "yolo": {"images/a.jpg": SIZE, "labels/a.txt": YOLO_LINE},
}


@pytest.mark.parametrize("format", ROBOFLOW)
def test_roboflows_splits_are_read_together_by_name_or_by_folder(tmp_path, format):
    for split in ("train", "valid"):
        lay_out(tmp_path / split, ROBOFLOW[format])
    if format == "yolo":
        text = "train: ../train/images\nval: ../valid/images\nnames: [car, person]"
        lay_out(tmp_path, {"data.yaml": text})
    assert [image.labels.tolist() for image in dpm.load_dataset(tmp_path)] == [["person"]] * 2
    for given in ([tmp_path, "val"], [tmp_path, "valid"], [tmp_path / "valid"]):
        [image] = dpm.load_dataset(*given)
        assert image.path.is_relative_to(tmp_path / "valid")
        assert image.labels.tolist() == ["person"]


def test_a_list_may_leave_labelled_images_to_another_split(tmp_path):
    files = LAYOUTS["yolo with a list"] | {"images/b.jpg": SIZE, "labels/b.txt": YOLO_LINE}
    with warnings.catch_warnings(action="error", category=dpm.InputWarning):
        assert len(dpm.load_dataset(lay_out(tmp_path, files), "val")) == 1


def kitti(root, *rows, tail=KITTI_TAIL):
    text = "".join(f"{label} 0 0 0 {box} {tail}\n" for label, box in rows)
    return dpm.load_dataset(lay_out(root, {"image_2/0.png": (400, 200), "label_2/0.txt": text}))


@pytest.mark.parametrize(("label", "alike"), [("Car", "Van"), ("Pedestrian", "Person_sitting")])
def test_kittis_ignore_rules(tmp_path, label, alike):
    others = ("Truck", "0 100 50 150"), ("DontCare", "300 0 400 99")
    dataset = kitti(tmp_path, (label, "0 0 50 50"), (alike, "100 0 150 50"), *others)
    boxes = [
        [100, 0, 150, 50],
        [200, 0, 250, 24],
        [310, 0, 350, 50],
        [0, 100, 50, 150],
        [0, 0, 50, 50],
    ]
    found = [dpm.Detections(boxes, [5, 4, 3, 2, 1], label)]
    assert dpm.evaluate(dataset, found, label).outcome.tolist() == [-1, -1, -1, 0, 1]
    assert dataset[0].only(label).required.tolist() == [True, False, False]
    dpm.write_dataset(dataset, tmp_path / "voc", "voc")
    assert dpm.evaluate(dpm.load_dataset(tmp_path / "voc"), found, label).ap == pytest.approx(1 / 5)


@pytest.mark.parametrize("label", ["hex nut", "car"])
def test_other_objects_in_kittis_format_are_not_ignored_for_being_small(tmp_path, label):
    dataset = kitti(tmp_path, (label, "0 0 20 20"), tail="-1 -1 -1 -1 -1 -1 -1 1.0")
    assert dpm.evaluate(dataset, [dpm.Detections([[0, 0, 20, 20]], [1])], label).ap == 1
