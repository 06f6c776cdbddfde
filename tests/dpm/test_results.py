import csv
import gc
import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import dpm
from dpm import AnnotatedImage, ImageResult
from dpm.boxes.detections import Detections
from dpm.io.folders import distinct_stems, relative_names
from dpm.results import result_files, write_results
from dpm.results.journal import Journal
from tests.dpm.damage import damaged
from tests.dpm.datasets.samples import lay_out, sample
from tests.measuring import peak_bytes

TARGETS = {"coco": "found.json", "csv": "found.csv", "voc": "found", "yolo": "found"}


@pytest.fixture(scope="module")
def dataset(tmp_path_factory):
    return sample(tmp_path_factory.mktemp("photos"))


def write_truth(dataset, folder, format):
    names = relative_names(image.path for image in dataset)
    found = [Detections(i.xyxy, -np.arange(len(i.xyxy)) / 3, i.labels) for i in dataset]
    rows = zip(names, distinct_stems(names), dataset, found, strict=True)
    results = (ImageResult(name, stem, i.id, i.size, each) for name, stem, i, each in rows)
    write_results(results, folder / TARGETS[format], dataset.label_ids, format)
    return folder / TARGETS[format], found


@pytest.mark.parametrize("format", TARGETS)
def test_results_read_back(tmp_path, dataset, format):
    path, written = write_truth(dataset, tmp_path, format)
    for before, after in zip(written, dpm.read_results(path, dataset).detections, strict=True):
        np.testing.assert_allclose(after.xyxy, before.xyxy, atol=1e-4)
        assert after.confidence.tolist() == before.confidence.tolist()
        assert after.label.tolist() == before.label.tolist()


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("r.json", '[{"image_id": 7, "category_id": 1, "bbox": [10, 20, 50.5, 70], "score": 0.5}]'),
        ("comp4_det_test_person.txt", "000007 0.5 11 21 60.5 90\n"),
        ("r/a.jpg.txt", "1 0.17625 0.55 0.2525 0.7 0.5\n"),
        ("r/a.jpg.txt", "person -1 -1 -10 10 20 60.5 90 -1 -1 -1 -1 -1 -1 -10 0.5\n"),
        ("r.csv", "image_id,class,score,x,y,w,h\n7,person,0.5,10,20,50.5,70"),
        (
            "r.csv",
            "\ufeffMy run\r\n\r\nFile Name;Label;Score;XMin;YMin;XMax;YMax;\r\n;;;\r\n"
            '"C:\\x\\a.jpg"; person ;0,5;10;20;60,5;90;\r\n',
        ),
    ],
)
def test_other_detectors_files(tmp_path, dataset, name, text):
    lay_out(tmp_path, {name: text})
    first, *others = dpm.read_results(tmp_path / name.partition("/")[0], dataset).detections
    np.testing.assert_allclose(first.xyxy, [[10, 20, 60.5, 90]])
    assert (first.label.tolist(), first.confidence.tolist()) == (["person"], [0.5])
    assert not any(map(len, others))


def entries(path, *keys):
    path.write_text(json.dumps([{"bbox": [0, 0, 5, 5], "score": 1} | each for each in keys]))
    return path


def test_an_empty_list_scores_zero(tmp_path, dataset):
    results = dpm.read_results(entries(tmp_path / "r.json"), dataset)
    assert dpm.evaluate(dataset, results.detections, "person").ap == 0


def test_a_namesake_in_another_split_is_not_taken_for_our_image(tmp_path):
    lay_out(tmp_path, {"val/1.png": (9, 9), "train/1.png": (90, 90)})
    val = dpm.Dataset([AnnotatedImage.of(tmp_path / "val/1.png", 1, (9, 9))])
    keys = ({"file_name": name, "label": "cat"} for name in ("train/1.png", "val/1.png"))
    [found], elsewhere = dpm.read_results(entries(tmp_path / "r.json", *keys), val)
    assert (len(found), elsewhere) == (1, 1)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"image_id": 99, "category_id": 1}, "none of its 1 detections"),
        ({"image_id": 7, "category_id": 2}, "no class with the number 2"),
        ({"image_id": "a", "category_id": 1}, "fits 2 images"),
        ({"category_id": 1}, "'image_id' is missing"),
    ],
)
def test_entries_that_do_not_fit_the_dataset(tmp_path, dataset, keys, message):
    with pytest.raises(dpm.InputError, match=message):
        dpm.read_results(entries(tmp_path / "r.json", keys), dataset)


def test_the_garbage_collector_runs_again_after_an_error(tmp_path, dataset):
    with pytest.raises(dpm.InputError):
        dpm.read_results(tmp_path / "absent.json", dataset)
    assert gc.isenabled()


def test_an_ambiguous_comma_is_not_guessed(tmp_path, dataset):
    lay_out(tmp_path, {"r.csv": 'image_id,score,x1,y1,x2,y2\n7,1,0,0,"1,234",9'})
    with pytest.raises(dpm.InputError, match="line 2: 1,234 may have"):
        dpm.read_results(tmp_path / "r.csv", dataset)


def test_class_numbers_are_not_guessed_for_a_dataset_without_any(tmp_path, dataset):
    path = entries(tmp_path / "r.json", *({"image_id": 7, "category_id": n} for n in (1, 2)))
    with pytest.raises(dpm.InputError, match="must name them"):
        dpm.read_results(path, dpm.Dataset(list(dataset)))


def test_names_stay_text_in_a_spreadsheet(tmp_path):
    result = ImageResult("=1+1.jpg", "", 1, (9, 9), Detections([[0, 0, 1, 1]], [-1], "@cat"))
    write_results([result], tmp_path / "r.csv", {"@cat": 1})
    _, row = csv.reader((tmp_path / "r.csv").read_text().splitlines())
    assert row[:5] == ["'=1+1.jpg", "1", "'@cat", "1", "-1.0"]
    dataset = dpm.Dataset([AnnotatedImage.of(tmp_path / "=1+1.jpg", 5, (9, 9))])
    assert dpm.read_results(tmp_path / "r.csv", dataset).detections[0].label == ["@cat"]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.txt", "0 0.5 0.5 0.1 0.1\n"),
        ("a.txt", "0 0.1 0.1 0.5 0.1 0.5 0.5\n"),
        ("a.txt", "A caption"),
        ("classes.txt", "dog\ncat\n"),
    ],
)
def test_yolo_results_replace_only_earlier_results(tmp_path, name, content):
    found = Detections([[0, 0, 1, 1]], [-3e-9], "cat")
    write_results([ImageResult("a.jpg", "a", 1, (9, 9), found)], tmp_path, {"cat": 1}, "yolo")
    assert set(result_files(tmp_path, "yolo", ["cat"], ["a"])) == set(tmp_path.iterdir())
    with pytest.raises(dpm.InputError, match=name):
        result_files(lay_out(tmp_path, {name: content}), "yolo", ["cat"], ["a"])


def test_coco_annotations_are_not_replaced_by_results(tmp_path):
    lay_out(tmp_path, {"truth.json": '{"images": []}'})
    with pytest.raises(dpm.InputError, match="holds annotations"):
        result_files(tmp_path / "truth.json", None, ["cat"], ["a"])


def test_boxes_that_are_shares_of_the_image_are_refused(tmp_path, dataset):
    lay_out(tmp_path, {"r.csv": "image_id,score,x1,y1,x2,y2\n7,1,0.05,0.2,0.3,0.9"})
    with pytest.raises(dpm.InputError, match=r"r\.csv: .* must be in pixels"):
        dpm.read_results(tmp_path / "r.csv", dataset)


@pytest.mark.parametrize("format", ["coco", "csv", "voc"])
def test_memory_does_not_grow_with_the_results(tmp_path, format):
    found = Detections([[0, 0, 1, 1]] * 10, range(10), "cat")
    results = (ImageResult("x" * 200, "x" * 200, n, (9, 9), found) for n in range(500))
    peak = peak_bytes(lambda: write_results(results, tmp_path / "r.txt", {"cat": 1}, format))
    assert peak < (tmp_path / "r.txt").stat().st_size / 4


@pytest.mark.parametrize("format", TARGETS)
@settings(max_examples=80)
@given(choices=st.data())
def test_damaged_results_load_or_are_refused(tmp_path_factory, dataset, format, choices):
    path, _ = write_truth(dataset, tmp_path_factory.mktemp("results"), format)
    file = choices.draw(st.sampled_from(sorted(path.rglob("*.txt")) or [path]))
    file.write_bytes(choices.draw(damaged(file.read_bytes())))
    try:
        results = dpm.read_results(path, dataset)
    except dpm.InputError:
        return
    assert len(results.detections) == len(dataset)


def interrupted_journal(output):
    journal = Journal(output, b"settings")
    for key in b"one", b"two":
        journal.add(key, (9, 9), Detections([[0, 0, 1, 1 / 3]], [0.1], "cat"))
    journal.__exit__(KeyboardInterrupt)
    return journal.path


def test_a_journal_survives_a_cut_at_any_byte(tmp_path):
    path = interrupted_journal(tmp_path / "r.json")
    whole = path.read_bytes()
    for length in range(len(whole) + 1):
        path.write_bytes(whole[:length])
        with Journal(tmp_path / "r.json", b"settings") as journal:
            kept = max(whole[:length].count(b"\n") - 1, 0)
            assert [b"one" in journal, b"two" in journal] == [kept > 0, kept > 1]
            journal.add(b"new", (3, 4), Detections([[0, 0, 1, 1 / 3]], [0.1], "cat"))
            assert next(journal.entries(b"new"))[1].xyxy.tolist() == [[0, 0, 1, 1 / 3]]
        assert not path.exists()


def test_a_journal_serves_only_its_own_settings_and_version(tmp_path):
    path = interrupted_journal(tmp_path / "r.json")
    with Journal(tmp_path / "r.json", b"other settings") as journal:
        assert b"one" not in journal
    path.write_bytes(b"dpm journal 2\n")
    with pytest.raises(dpm.InputError, match="another version"):
        Journal(tmp_path / "r.json", b"settings")


def test_a_finished_output_leaves_no_journal_of_its_own(tmp_path):
    interrupted_journal(tmp_path / "r.json")
    another = interrupted_journal(tmp_path / "another.json")
    with Journal(tmp_path / "r.json", b"other settings") as journal:
        journal.add(b"one", (9, 9), Detections())
    assert list(tmp_path.iterdir()) == [another]


def test_a_voc_result_is_one_line_whatever_the_images_name(tmp_path):
    result = ImageResult("", "a\nb", 1, (9, 9), Detections([[0, 0, 5, 5]], [2], "cat"))
    write_results([result], tmp_path / "r.txt", {"cat": 1})
    assert (tmp_path / "r.txt").read_text() == "a b 2.0 1 1 5 5\n"


@pytest.mark.parametrize("settings", [b"settings", b"other settings"])
def test_one_output_has_one_run_at_a_time(tmp_path, settings):
    with Journal(tmp_path / "r.json", b"settings") as journal:
        journal.add(b"one", (9, 9), Detections())
        with pytest.raises(dpm.InputError, match=r"r\.json: another run is writing it"):
            Journal(tmp_path / "r.json", settings)
        assert next(journal.entries(b"one"))[0] == (9, 9)
    assert not list(tmp_path.iterdir())
