"""Which image and which class an entry of a results file means."""

from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import dpm
from dpm import AnnotatedImage, Annotation
from tests.dpm.datasets.samples import lay_out
from tests.dpm.test_results import TARGETS, entries, write_truth

pytestmark = pytest.mark.filterwarnings("error::dpm.errors.InputWarning")

PIECES = [
    "a",
    "A",
    "1",
    "01",
    "2",
    ".0",
    " ",
    "#",
    "'",
    "=",
    ",",
    '"',
    "é",
    "\udcff",
    ".png",
    "classes",
    "1,2,3,4,5,6",
]
STEMS = st.lists(st.sampled_from(PIECES), min_size=1, max_size=3).map("".join)
NAMES = st.tuples(
    st.sampled_from(["", "", "a/", "a/a/", "b c/"]),
    STEMS.filter(lambda stem: stem[0] != "."),
    st.sampled_from([".jpg", ".png"]),
).map("".join)


def dataset_of(names, labels=("cat",), format=""):
    images = [
        AnnotatedImage.of(Path("/absent", name), len(names) - at, (900, 99), [
            Annotation(labels[at % len(labels)], [30 * at + 5, 10, 30 * at + 25, 50])
        ])
        for at, name in enumerate(names)
    ]  # fmt: skip
    first = 0 if format == "yolo" else 1
    dataset = dpm.Dataset(images, {label: id for id, label in enumerate(labels, first)})
    dataset.format = format
    return dataset


@pytest.mark.parametrize("format", TARGETS)
@settings(max_examples=60)
@given(
    st.lists(NAMES, min_size=1, max_size=8, unique=True),
    st.permutations(["dog", "hot_dog", "a/b", "7"]),
)
def test_our_results_read_back_whatever_the_names(tmp_path_factory, format, names, labels):
    dataset = dataset_of(names, labels, "coco")
    path, written = write_truth(dataset, tmp_path_factory.mktemp("names"), format)
    for before, after in zip(written, dpm.read_results(path, dataset).detections, strict=True):
        np.testing.assert_allclose(after.xyxy, before.xyxy, atol=1e-3)
        assert after.label.tolist() == before.label.tolist()


@pytest.mark.parametrize("format", ["coco", "csv", "voc", "yolo"])
@pytest.mark.parametrize("names", [["a b", "a  b"], ["a/b", "a\\b"], ["é", "e\u0301"]])
def test_files_whose_names_look_alike_keep_their_own_results(tmp_path, names, format):
    lay_out(tmp_path, {f"{name}.jpg": (90, 90 + at) for at, name in enumerate(names)})
    if len(list(tmp_path.rglob("*.jpg"))) < 2:
        pytest.skip("this file system takes the two names for one")
    dataset = dataset_of([tmp_path / f"{name}.jpg" for name in names])
    path, _ = write_truth(dataset, tmp_path, format)
    found = dpm.read_results(path, dataset).detections
    assert [each.xyxy[:, 0].round().tolist() for each in found] == [[5], [35]]


ROW = {"image": "a.jpg", "xmin": 5, "ymin": 10, "xmax": 25, "ymax": 50, "score": 0.5}


@given(
    st.permutations(list((ROW | {"class": 2, "name": "cat", "width": 900, "height": 99}).items()))
)
def test_any_order_of_columns_gives_the_same(tmp_path_factory, columns):
    path = tmp_path_factory.getbasetemp() / "columns.csv"
    path.write_text("\n".join(",".join(map(str, row)) for row in zip(*columns, strict=True)))
    [found] = dpm.read_results(path, dataset_of(["a.jpg"], ["cat", "dog"])).detections
    assert (found.xyxy.tolist(), found.label.tolist()) == ([[5, 10, 25, 50]], ["cat"])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("image,path,score,x,y,w,h\na.jpg,b.jpg,1,0,0,9,9", "image and path could each be"),
        ("image,label,score,x,y,w,h\na.jpg,cat,1,0,0,9,9\na.jpg,,1,0,0,9,9", "and some do not"),
        ("image,score,x,y,w,h\nday/a.jpg,1,0,0,9,9\nnight/a.jpg,1,0,0,9,9", "all fit"),
        ("image;score;x;y;w;h\na.jpg;0,5;0;0;9;9\na.jpg;1;1.200;0;9;9", "line 3: 1.200 may"),
        ("image,x,y,w,h\na.jpg,0,0,9,9", "no column of confidences"),
        ("image_id,score,x,y,w,h\n1,1,0,0,9,9\n7,1,0,0,9,9", "has the image_id 7"),
    ],
)
def test_what_is_in_doubt_is_refused(tmp_path, text, message):
    with pytest.raises(dpm.InputError, match=message):
        dpm.read_results(
            lay_out(tmp_path, {"r.csv": text}) / "r.csv",
            dataset_of(["a.jpg", "7.jpg"], format="coco"),
        )


def test_detections_in_other_images_are_reported(tmp_path):
    path = lay_out(tmp_path, {"r.txt": "a .9 6 11 25 50\nb .9 6 11 25 50"}) / "r.txt"
    with pytest.warns(dpm.InputWarning, match="outside the dataset: b"):
        dpm.read_results(path, dataset_of(["a.jpg"], format="yolo"))


def test_a_tracks_id_is_not_a_confidence(tmp_path):
    def read(tail):
        path = lay_out(tmp_path, {"a.txt": f"0 .25 .5 .2 .4 {tail}"})
        return dpm.read_results(path, dataset_of(["a.jpg"], format="yolo")).detections[0].confidence

    assert (read("0.75 17"), read("1"), read("17.0")) == (0.75, 1, 17)
    with pytest.raises(dpm.InputError, match="17 looks like a track's id"):
        read("17")


@pytest.mark.parametrize("suffix", ["json", "csv"])
def test_the_sinks_of_supervision(tmp_path, suffix):
    import supervision

    found = dpm.Detections([[5, 10, 25, 50]], [0.5], "dog").to_supervision()
    with getattr(supervision, f"{suffix.upper()}Sink")(str(tmp_path / f"r.{suffix}")) as sink:
        sink.append(found, {"file_name": "a.jpg"})
    dataset = dataset_of(["a.jpg"], ["cat", "dog"])
    assert dpm.read_results(tmp_path / f"r.{suffix}", dataset)[0][0].to_json() == [
        {"label": "dog", "confidence": 0.5, "xyxy": [5, 10, 25, 50]}
    ]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.txt", "1 0.0166 0.303 0.0222 0.404 0.9"),
        ("det_test_dog.txt", "a .9 6 11 25 50"),
        ("r.json", '[{"image_id": 1, "category_id": "dog", "bbox": [5, 10, 20, 40], "score": 1}]'),
    ],
)
def test_a_single_file_has_its_one_reading(tmp_path, name, text):
    dataset = dataset_of(["a.jpg"], ["cat", "dog"], "yolo")
    [found] = dpm.read_results(lay_out(tmp_path, {name: text}) / name, dataset).detections
    assert (found.xyxy.round().tolist(), found.label.tolist()) == ([[5, 10, 25, 50]], ["dog"])


def test_ultralytics_counts_from_one_and_the_dataset_from_zero(tmp_path):
    def labels(*numbers, **options):
        keys = ({"file_name": "a.jpg", "category_id": number} for number in numbers)
        dataset = dataset_of(["a.jpg"], ["person", "car", "dog"], "yolo")
        path = entries(tmp_path / "r.json", *keys)
        return dpm.read_results(path, dataset, **options).detections[0].label.tolist()

    assert labels(0, 1) == labels(1, 2, class_numbers="from-1") == ["person", "car"]
    with pytest.warns(dpm.InputWarning, match="category_id 1 is person"):
        assert labels(1, 3) == ["person", "dog"]
    with pytest.raises(dpm.InputError, match=r"dataset \(car\) or from-1 \(person\)"):
        labels(1, 2)
    with pytest.raises(dpm.InputError, match="no class with the number 3"):
        labels(0, 3)


def test_a_name_without_its_folders_may_fit_two_images(tmp_path):
    path = entries(tmp_path / "r.json", {"file_name": "a.jpg", "category_id": 1})
    with pytest.raises(dpm.InputError, match="fits 2 images"):
        dpm.read_results(path, dataset_of(["a.jpg", "sub/a.jpg"]))


def test_a_class_that_ends_like_another_is_not_it(tmp_path):
    files = {f"comp4_det_test_{label}.txt": "a .9 6 11 25 50" for label in ("dog", "hot_dog")}
    [found] = dpm.read_results(lay_out(tmp_path, files), dataset_of(["a.jpg"], ["dog"])).detections
    assert sorted(found.label) == ["dog", "hot_dog"]
