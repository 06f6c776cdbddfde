"""`Detector.detect` on bytes, regions, many images and videos."""

import numpy as np
import pytest

import dpm
from bridge import Detector
from dpm.results import write_results
from tests.bridge.cli.rings import lay_out_rings, ring_box, ring_model, ring_photo
from tests.dpm.io.clips import write_clip

DETECTOR = Detector([ring_model("hoop"), ring_model()], "nms")
PHOTOS = [ring_photo(number) for number in (10, 11, 12)]
ARRAYS = list(map(np.array, PHOTOS))


@pytest.mark.parametrize("form", [list, tuple, iter, np.stack, lambda a: [x[..., 0] for x in a]])
def test_many_images_give_a_list(form):
    found = DETECTOR.detect(form(ARRAYS))
    assert [each.xyxy[0].tolist() for each in found] == [ring_box(n) for n in (10, 11, 12)]


def test_one_image_in_any_form_is_not_taken_for_many(tmp_path):
    PHOTOS[0].save(path := tmp_path / "a.png")
    forms = [path.read_bytes(), str(path), PHOTOS[0], ARRAYS[0].tolist(), list(ARRAYS[0])]
    for found in (*map(DETECTOR.detect, forms), *DETECTOR.detect(forms[:3])):
        assert (found.xyxy[0].tolist(), found.classes) == (ring_box(10), ("hoop", "ring"))
    assert DETECTOR.detect([]) == []


def test_a_region_is_searched_alone_and_its_boxes_are_in_the_whole_image():
    pair = np.hstack(ARRAYS[:2])
    found = DETECTOR.detect(pair, region=(176, -50, 999, 999))
    assert found.xyxy.tolist() == [np.add(ring_box(11), [176, 0, 176, 0]).tolist()] * 2
    np.testing.assert_allclose(found.parts[:, 0], found.xyxy)
    for region in ((400, 0, 500, 99), (0.1, 0.1, 0.9, 0.9), (50, 50, 10, 10), (1, 2, 3)):
        with pytest.raises(dpm.InputError, match="region"):
            DETECTOR.detect(pair, region=region)


def test_a_region_filters_boxes_that_came_from_elsewhere():
    boxes = dpm.Detections([[0, 0, 20, 20], [100, 0, 120, 20]], [0.9, 0.8], "cat")
    detector = Detector(dpm.RawBoxes(lambda _: boxes, ["cat"]), "nms", min_confidence=0)
    assert detector.detect(ARRAYS[0], region=(90, 0, 170, 99)).xyxy[:, 0].tolist() == [100]


def test_a_videos_frames_come_with_their_detections(tmp_path):
    pairs = DETECTOR.detect_video(write_clip(tmp_path / "a.mp4", PHOTOS, crf="10"), every=2)
    assert [(f.number, d.xyxy[0].tolist()) for f, d in pairs] == [
        (1, ring_box(10)),
        (3, ring_box(12)),
    ]


@pytest.mark.parametrize(("name", "format"), [("r.json", None), ("r.csv", None), ("r", "yolo")])
def test_results_are_written_from_paths_alone(tmp_path, name, format):
    dataset = lay_out_rings(tmp_path)
    paths = dpm.find_images(tmp_path / "photos")
    write_results(zip(paths, DETECTOR.detect(paths), strict=True), tmp_path / name, format=format)
    assert (
        dpm.evaluate(dataset, dpm.read_results(tmp_path / name, dataset).detections, "ring").ap == 1
    )
