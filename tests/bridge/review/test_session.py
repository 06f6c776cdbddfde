import threading
from pathlib import Path

import numpy as np
import pytest

import dpm
from bridge import Detector
from bridge.review import POLICIES, Ranked
from bridge.review.policies.base import Shortlist
from bridge.review.simulation import Oracle, review_shortlists
from dpm.boxes import iou
from tests.bridge.cli.rings import lay_out_rings, ring_box, ring_model, ring_photo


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


@pytest.mark.parametrize("policy", POLICIES)
def test_a_skipped_spot_is_not_asked_about_again(rings, detector, policy):
    review = detector.review("photos", policy)
    while proposal := review.ask():
        review.tell(proposal, None)
    keys = [str(key(box)) for box, _ in review.answers]
    assert len(set(keys)) == len(keys) >= 3
    for index in range(3):
        boxes = np.array([box.xyxy for box, _ in review.answers if box.index == index])
        assert np.triu(iou(boxes, boxes), 1).max() <= 0.3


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
    with pytest.warns(UserWarning, match="11.png"):
        part = blind.review("photos/10.png", log="log")
    with part:
        assert part.dataset(finished=False)[0].xyxy.tolist() == first.tolist()
        part.undo()
    with detector.review("photos", log="log") as review:
        assert sorted(box.index for box, _ in review.answers) == [1, 2]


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
        review.finish(0, 1, 2)
        review.export("../dataset")
    with detector.review("photos", log="log") as review:
        assert answer(review, rings, 0) == expected
    assert len(dpm.load_dataset("dataset")) == 3


@pytest.mark.parametrize("models", [1, 2])
def test_a_question_whose_photo_has_gone_gives_way_to_the_next(rings, models):
    with Detector([ring_model(), ring_model("hoop")][:models]).review(
        "photos", log="log"
    ) as review:
        (gone := review.ask()).image.unlink()
        with pytest.raises(dpm.InputError, match=gone.image.name):
            review.tell(gone, True)
        assert review.ask().index != gone.index
        assert list(review.failures) == [gone.index]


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
    assert len(review.dataset(finished=False)) == 3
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


def test_several_models_ask_about_each_label(rings):
    detector = Detector([ring_model(), ring_model("hoop")])
    with detector.review("photos") as review:
        review.wait()
        review.tell(first := review.ask(), False)
        assert (first.label, review.proposals(first.image)[0].label) == ("ring", "hoop")
        review.tell(asked := review.ask(), True, label="hoop")
        assert review.proposals(asked.image) == []


@pytest.mark.parametrize("policy", POLICIES)
def test_every_policy_asks_about_several_labels(rings, policy):
    with Detector([ring_model(), ring_model("hoop")]).review("photos", policy, budget=40) as review:
        while proposal := review.ask():
            review.tell(proposal, False)
    asked = {(box.index, box.label) for box, _ in review.answers}
    assert asked == {(index, label) for index in range(3) for label in ("ring", "hoop")}


@pytest.mark.parametrize("policy", ["learning", "list", "5.12R"])
def test_drawn_boxes_and_finished_photos_are_not_asked_about(rings, detector, policy):
    review = detector.review("photos", policy)
    review.ask()
    review.add("photos/10.png", np.add(ring_box(10), 5))
    review.finish("photos/11.png")
    while proposal := review.ask():
        assert proposal.index != 1
        assert iou(proposal.xyxy[None], review.accepted(proposal.index)).max(initial=0) <= 0.5
        review.tell(proposal, False)
    assert 2 in {box.index for box, _ in review.answers}
    review.reopen("photos/11.png")
    assert review.ask().index == 1


def test_a_box_drawn_beside_the_question_leaves_it_standing(rings, detector):
    review = detector.review("photos")
    proposal = review.ask()
    review.add(proposal.image, [150, 0, 400, 20])
    assert review.boxes(proposal.image) == [("ring", (150, 0, 176, 20))]
    review.tell(proposal, True, xyxy=proposal.xyxy + 1)
    assert review.accepted(proposal.index)[1] == pytest.approx(proposal.xyxy + 1)
    assert review.undo() is proposal
    assert review.undo() is None
    review.redo()
    assert len(review.boxes(proposal.image)) == 1


def test_many_answers_are_one_step(rings, detector):
    review = detector.review("photos", budget=2)
    review.wait()
    first, second = review.proposals()
    review.tell_many({first: True, second: False})
    assert review.answers == [(first, True), (second, False)]
    assert review.ask() is None
    review.undo()
    assert review.answers == []
    with pytest.raises(dpm.InputError, match="once"):
        review.tell_many({first: True})


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda review: review.add("other.png", [0, 0, 5, 5]), "not one of the images"),
        (lambda review: review.add(3, [0, 0, 5, 5]), "not one of the images"),
        (lambda review: review.add(0, [200, 0, 300, 5]), "cover a part"),
        (lambda review: review.add(0, [9, 0, 5, 5]), "x1 y1 x2 y2"),
        (lambda review: review.add(0, [0, 0, np.nan, 5]), "finite"),
        (lambda review: review.add(0, [0, 0, 5, 5], "cat"), "one of ring"),
        (lambda review: review.remove(0, [0, 0, 5, 5]), "boxes()"),
        (lambda review: review.tell(review.ask(), False, [0, 0, 5, 5]), "only a yes"),
        (lambda review: review.finish(0, "other.png"), "not one of the images"),
        (lambda review: review.redo(), "no answer or edit"),
    ],
)
def test_a_bad_edit_changes_nothing(rings, detector, edit, message):
    review = detector.review("photos")
    with pytest.raises(dpm.InputError, match=message):
        edit(review)
    assert review.annotations.changes == ()


def test_a_restart_with_the_budget_spent_reports_the_same(rings, detector):
    reports = []
    for _ in range(2):
        with detector.review("photos", budget=1, log="log") as review:
            answer(review, rings)
            reports.append(review.progress())
    assert reports[0].left > 1
    assert reports[1] == pytest.approx(reports[0])


def test_a_resumed_review_ends_up_with_the_same_probabilities(tmp_path, monkeypatch, detector):
    monkeypatch.chdir(tmp_path)
    rings, left = lay_out_rings(tmp_path, 24), []
    for count in (10, 0):
        with detector.review("photos", log="log") as review:
            if not count:
                review.ask()  # with only the first images in play
            review.wait()
            for index in range(23, 23 - 2 * count, -2):
                review.tell(review.proposals(rings[index].path, 0)[0], index % 3 > 0)
            left.append(review.progress().left)
    assert left[1] == pytest.approx(left[0], rel=1e-4)


def shortlist(probability):
    return Shortlist((176, 128), np.array([[0.0, 0, 9, 9]]), np.array([probability]))


def test_asks_before_every_image_is_scored_and_waits_for_good_questions():
    gate = threading.Event()

    def shortlist_of(number):
        assert number < 30 or gate.wait(30)
        return shortlist({2: 0.8, 90: 0.9}.get(number, 0.02))

    with review_shortlists(range(100), shortlist_of, Ranked(), "ring", workers=1) as review:
        assert review.ask().image == 2
        assert review.progress().scored <= 30
        review.tell(review.ask(), True)
        gate.set()
        assert review.ask().image == 90


def test_tells_of_the_objects_left_unmarked_beside_accepted_ones():
    two = Shortlist((176, 128), np.array([[0.0, 0, 9, 9], [20, 0, 29, 9]]), np.array([0.9, 0.8]))
    review = review_shortlists([two, shortlist(0.7)], lambda each: each, Ranked(), "ring")
    for unmarked in (0.8, 0):
        review.tell(review.ask(), True)
        assert review.unmarked() == pytest.approx(unmarked)
