import shutil
import threading
from pathlib import Path

import numpy as np
import pytest

import dpm
from bridge import Detector
from bridge.review import POLICIES, Ranked, Review
from bridge.review.exports import export_into
from bridge.review.policies.base import Shortlist
from bridge.review.simulation import Oracle
from dpm.boxes import iou
from tests.bridge.cli.rings import ring_box, ring_model, ring_photo


def key(proposal):
    return proposal.index, proposal.xyxy.tolist()


def answer(review, rings, count=10**6):
    oracle = Oracle(rings)
    for box, yes in review.answers:
        assert oracle.answer(box.index, box.xyxy) == yes
    while count and (proposal := review.ask()):
        review.tell(proposal, oracle.answer(proposal.index, proposal.xyxy))
        count -= 1
    return [(key(box), yes) for box, yes in review.answers]


@pytest.mark.parametrize("method", [{}, {"method": "nms"}, {"method": "soft-nms"}])
def test_asks_about_the_objects_first(rings, method):
    review = Detector(ring_model(), **method).review("photos")
    assert [yes for _, yes in answer(review, rings, 3)] == [True] * 3
    assert iou(review.accepted(1), np.array([ring_box(11)], float)).item() > 0.7
    assert review.progress()[:2] == (3, 3)


@pytest.mark.parametrize(
    "form", [str, Path, lambda _: ring_photo(10), lambda _: np.array(ring_photo(10))]
)
def test_one_image_or_many_come_back_as_given(rings, detector, form):
    image = form("photos/10.png")
    for images in (image, [image], iter([image])):
        review = detector.review(images)
        assert len(review.images) == 1
        assert review.ask().image is image


def test_a_file_is_reviewed_once(rings, detector):
    assert len(detector.review(["photos", "photos/../photos/10.png"]).images) == 3


@pytest.mark.parametrize("policy", POLICIES)
def test_nothing_to_ask(rings, policy):
    for images in ([], np.zeros((90, 90, 3), np.uint8), np.zeros((2, 2), np.uint8)):
        review = Detector(ring_model()).review(images, policy)
        assert review.ask() is None
        assert review.progress().finished


def test_the_question_stays_until_it_is_answered_once(rings, detector):
    review = detector.review("photos")
    proposal = review.ask()
    assert review.ask() is proposal
    for wrong in ("no", np.array([True, False])):
        with pytest.raises(dpm.InputError, match="True, False or None"):
            review.tell(proposal, wrong)
    review.tell(proposal, np.True_)
    with pytest.raises(dpm.InputError, match="once"):
        review.tell(proposal, True)
    assert review.answers == [(proposal, True)]


@pytest.mark.parametrize("policy", POLICIES)
def test_undo_leaves_no_trace(rings, detector, policy):
    expected = answer(detector.review("photos", policy), rings, 8)
    review = detector.review("photos", policy)
    for _ in expected:
        proposal = review.ask()
        for mistake in (True, False, None):
            review.tell(proposal, mistake)
            review.ask()
            assert review.undo() is proposal
        answered = answer(review, rings, 1)
    assert answered == expected


def test_a_skipped_box_is_not_asked_again(rings, detector):
    review = detector.review("photos")
    while proposal := review.ask():
        review.tell(proposal, None)
    keys = [str(key(box)) for box, _ in review.answers]
    assert len(set(keys)) == len(keys) >= 3
    assert len(review.dataset()) == 0


@pytest.mark.parametrize("policy", ["learning", "list", "5.12R"])
def test_resumes_where_it_stopped(rings, detector, policy):
    expected = answer(detector.review("photos", policy), rings, 6)
    for _ in range(3):
        with detector.review("photos", policy, log="answers.jsonl") as review:
            answered = answer(review, rings, 2)
    assert answered == expected


def test_answers_outlive_a_change_of_model_and_of_images(rings, detector):
    with detector.review("photos", log="log") as review:
        answer(review, rings, 3)
        first = review.accepted(0)
    blind = Detector(ring_model(), threshold=50)
    with pytest.warns(UserWarning, match="2 answers"):
        part = blind.review("photos/10.png", log="log")
    with part:
        assert part.dataset()[0].xyxy.tolist() == first.tolist()
        part.undo()
    with detector.review("photos", log="log") as review:
        assert sorted(box.index for box, _ in review.answers) == [1, 2]


def test_refuses_a_log_that_does_not_fit(rings, detector):
    with detector.review("photos", log="log") as review:
        answer(review, rings, 3)
    with pytest.raises(dpm.InputError, match="other images"):
        detector.review(shutil.copytree("photos", "copy"), log="log")


@pytest.mark.parametrize("other", [ring_photo(0), ring_photo(10).resize((88, 64))])
def test_a_replaced_photo_inherits_no_box(rings, detector, other):
    with detector.review("photos", log="log") as review:
        answer(review, rings, 3)
    other.save("photos/10.png")
    with pytest.warns(UserWarning, match="changed"), detector.review("photos", log="log") as review:
        assert [len(review.accepted(index)) for index in range(3)] == [0, 1, 1]


def test_an_answer_that_cannot_be_saved_is_not_taken(rings, detector):
    with detector.review("photos", log="log") as review:
        proposal = review.ask()
        Path("log").rename("away")
        with pytest.raises(FileNotFoundError):
            review.tell(proposal, True)
        assert review.answers == []
        assert review.ask() is proposal


def test_a_change_of_working_folder_loses_nothing(rings, detector, monkeypatch):
    with detector.review("photos", log="log") as review, monkeypatch.context() as patch:
        review.wait()
        patch.chdir("photos")
        expected = answer(review, rings, 3)
        review.export("../dataset")
    with detector.review("photos", log="log") as review:
        assert answer(review, rings, 0) == expected
    assert len(dpm.load_dataset("dataset")) == 3


@pytest.mark.filterwarnings("ignore:.*(left out|stay in the log)")
@pytest.mark.parametrize("kept", [0, 100])
def test_an_image_damaged_after_its_answer_is_left_out_until_it_is_back(rings, detector, kept):
    with detector.review("photos", log="log") as review:
        answer(review, rings, 3)
    whole = Path("photos/10.png").read_bytes()
    for content, names in [(whole[:kept], ["11", "12"]), (whole, ["10", "11", "12"])]:
        Path("photos/10.png").write_bytes(content)
        with detector.review("photos", log="log") as review:
            assert [image.path.stem for image in review.dataset() if len(image.xyxy)] == names


def test_an_export_needs_a_box_and_never_joins_the_review(rings, detector):
    review = detector.review("photos")
    with pytest.raises(dpm.InputError, match="nothing to export"):
        review.export("photos/dataset")
    answer(review, rings, 3)
    review.export("photos/dataset")
    assert len(detector.review("photos").images) == 3


def test_budget_and_quota(rings, detector):
    assert len(answer(detector.review("photos", budget=2), rings)) == 2
    review = detector.review("photos", quota=0.3)
    assert 0 < len(answer(review, rings)) < len(answer(detector.review("photos"), rings))
    _, found, left, *_ = review.progress()
    assert found >= 0.3 * (found + left)


def test_goes_on_without_an_unreadable_image(rings, detector):
    Path("photos/99.jpg").write_text("not a photo")
    review = detector.review("photos")
    with pytest.warns(UserWarning, match="99.jpg"):
        answer(review, rings, 3)
    assert list(review.failures) == [3]
    assert len(review.dataset()) == 3
    with pytest.raises(dpm.InputError, match="not an image"):
        detector.review("photos/99.jpg").ask()


@pytest.mark.parametrize(
    ("images", "options", "message"),
    [
        ("nowhere.jpg", {}, "no such file"),
        (3, {}, "not int"),
        ("photos", {"policy": "best"}, "no policy"),
        ("photos", {"budget": -1}, "budget"),
        ("photos", {"quota": 50}, "quota"),
        (ring_photo(0), {"log": "log"}, "given as paths"),
        ("photos", {"log": "photos/10.png"}, "10.png"),
    ],
)
def test_bad_arguments(rings, detector, images, options, message):
    with pytest.raises(dpm.InputError, match=message):
        detector.review(images, **options)


def test_one_class_at_a_time(rings):
    with pytest.raises(dpm.InputError, match="one class"):
        Detector([ring_model(), ring_model("hoop")]).review("photos")


def shortlist(chance):
    return Shortlist((176, 128), np.array([[0.0, 0, 9, 9]]), np.array([chance]))


def test_asks_before_every_image_is_scored_and_waits_for_good_questions():
    gate = threading.Event()

    def shortlist_of(number):
        assert number < 30 or gate.wait(30)
        return shortlist({2: 0.8, 90: 0.9}.get(number, 0.02))

    with Review(range(100), shortlist_of, Ranked(), "ring", workers=1) as review:
        assert review.ask().image == 2
        assert review.progress().scored <= 30
        review.tell(review.ask(), True)
        gate.set()
        assert review.ask().image == 90


def test_doubtful_images_are_not_exported_as_background(rings):
    chances = dict(zip([image.path for image in rings], [0.9, 0.5, 0.01], strict=True))
    review = Review(list(chances), lambda path: shortlist(chances[path]), Ranked(), "ring")
    review.tell(review.ask(), True)
    assert [(i.path.name, len(i.xyxy)) for i in review.dataset()] == [("10.png", 1), ("12.png", 0)]


def test_an_export_tells_of_the_objects_that_it_leaves_unmarked(rings):
    two = Shortlist((176, 128), np.array([[0.0, 0, 9, 9], [20, 0, 29, 9]]), np.array([0.9, 0.8]))
    shortlists = {rings[0].path: two, rings[1].path: shortlist(0.7)}
    review = Review(list(shortlists), shortlists.get, Ranked(), "ring")
    for unmarked in (0.8, 0):
        review.tell(review.ask(), True)
        assert review.unmarked() == pytest.approx(unmarked)
        message = export_into(Path("out"), review.dataset(), "voc", review.unmarked())
        assert ("about 1 more" in message) == bool(unmarked)


@pytest.mark.parametrize("format", ["coco", "voc", "yolo"])
def test_exports_read_back(rings, detector, format):
    review = detector.review("photos")
    answer(review, rings, 5)
    review.export("dataset", format)
    dataset = dpm.load_dataset("dataset")
    assert dataset.labels == ("ring",)
    assert len(dataset) == 3
    for index, image in enumerate(dataset):
        assert image.xyxy == pytest.approx(review.accepted(index), abs=1)
