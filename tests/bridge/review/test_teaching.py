import threading
import time
from itertools import product

import numpy as np
import pytest

import bridge
import dpm
from bridge.review import POLICIES
from bridge.review.policies.likeliest import PickShortlist
from bridge.review.simulation import Oracle, review_shortlists
from bridge.review.teacher import Teacher
from dpm.boxes import area, iou
from tests.bridge.cli.rings import lay_out_rings, ring_box, ring_model, ring_photo
from tests.bridge.review.dishes import dish

COUNT = 12


def brightness(pixels):
    rows, columns = (side // 8 for side in pixels.shape[:2])
    cells = pixels[..., 0].reshape(rows, 2, 4, columns, 2, 4).mean(axis=(2, 5))
    return cells.transpose(0, 2, 1, 3).reshape(rows, columns, 4) - 40


BRIGHTNESS = dpm.Backbone(brightness, "brightness", patch=8)


@pytest.fixture
def rings(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lay_out_rings(tmp_path, COUNT)


@pytest.fixture
def fits(monkeypatch):
    """Stands in for training, and lists what each fit was given."""
    calls = []

    def fit(finished, label, features, partial, rejected):
        calls.append((label, finished, partial, rejected))
        return ring_model(label)

    monkeypatch.setattr(dpm, "fit", fit)
    return calls


def teach(images="photos", label="ring", **options):
    return bridge.teach(images, label, **{"features": BRIGHTNESS, "threads": 1, **options})


def draw(review, count=3):
    for index in range(count):
        review.add(index, ring_box(10 + index), "ring")


def is_ring(proposal):
    return iou(proposal.xyxy[None], np.array([ring_box(10 + proposal.index)], float)).item() > 0.5


@pytest.mark.parametrize(("features", "drawn"), [(BRIGHTNESS, 3), ("hog", 10)])
def test_from_nothing_to_a_detector(rings, features, drawn):
    with teach(features=features) as review:
        draw(review, drawn)
        review.finish(0, 1)
        for _ in range(2):
            proposal = review.ask()
            assert is_ring(proposal)
            review.tell(proposal, True)
        found = bridge.Detector(review.model(), min_confidence=0).detect(ring_photo(44))
    assert iou(found.xyxy[:1], np.array([ring_box(44)], float)).item() > 0.6


@pytest.mark.parametrize("policy", POLICIES)
def test_every_policy_follows_the_refits_of_a_taught_model(rings, fits, monkeypatch, policy):
    monkeypatch.setattr(Teacher, "fit", lambda *given: fits.append(given) or ring_model())
    with teach(features="hog", policy=policy, background=False) as review:
        draw(review, 1)
        oracle = Oracle(rings)
        oracle.answer(0, np.array(ring_box(10), float))
        oracle.run(review)
        assert [len(review.boxes(index)) for index in range(COUNT)] == [1] * COUNT
    assert len(fits) > 3


def test_three_boxes_on_dinov2_lead_to_the_right_questions(data, neural):
    cars = [i.only("car") for i in dpm.load_dataset(data / "VOC2007", "trainval").containing("car")]
    cars = [i for i in cars if len(i.xyxy) == 1 and area(i.xyxy)[0] > 20_000][:6]
    with bridge.teach([image.path for image in cars], "car") as review:
        for image in cars[:3]:
            review.add(image.path, image.xyxy[0])
        review.wait()
        best = [review.proposals(index, 0)[0].xyxy for index in range(3, 6)]
    overlaps = iou(np.array(best), np.vstack([image.xyxy for image in cars[3:]])).diagonal()
    assert (overlaps > 0.5).sum() >= 2


def test_a_lone_photo_is_counted_from_three_boxes_and_follows_a_no(neural):
    pixels, colonies = dish()
    with bridge.teach(pixels, "colony", background=False) as review:
        for box in colonies[:3]:
            review.add(0, box)
        review.wait()
        likely = review.proposals(0, 0.5)
        assert 3 + len(likely) == pytest.approx(len(colonies), abs=2)
        assert iou(np.array([p.xyxy for p in likely]), colonies[3:]).max(axis=1).min() > 0.5
        review.tell(likely[0], False)
        review.wait()
        assert len(review.proposals(0, 0.5)) == len(likely) - 1  # the examples vouch for the rest


def test_in_a_folder_only_the_photo_on_show_is_counted_and_only_after_an_edit(
    rings, fits, monkeypatch
):
    counted = []

    def count(_, index, *given):
        counted.append(index)
        return dpm.Detections([[150, 100, 170, 120]], [0.9])

    monkeypatch.setattr(Teacher, "count", count)
    with teach(features=dpm.Dinov2(), policy="likeliest", background=False) as review:
        for index, x in product((0, 1), (0, 20, 40)):
            review.add(index, [x, 0, x + 9, 9])
        review.questions.searches.show(1)
        review.wait()
        assert [p.xyxy.tolist() for p in review.proposals(1)] == [[150, 100, 170, 120]]
        review.add(5, ring_box(15))
        review.wait()
        assert counted == [1]
        review.remove(1, review.boxes(1)[0])
        review.wait()
        assert is_ring(review.proposals(1)[0])


def test_there_is_no_question_or_model_before_a_box_and_none_after_the_last_goes(rings, fits):
    with teach() as review:
        assert review.ask() is None
        with pytest.raises(dpm.InputError, match="no box of 'ring'"):
            review.model()
        draw(review, 1)
        review.wait()
        assert len(review.proposals(least=0.5)) == COUNT - 1
        review.undo()
        review.wait()
        assert review.ask() is None


def test_only_finished_photos_are_taught_as_whole(rings, fits):
    with teach(label=["ring", "hoop"]) as review:
        draw(review, 2)
        review.finish(0, 5)
        review.add(1, [0, 0, 9, 9], "hoop")
        review.wait()
        review.tell(refused := review.proposals(7)[0], False)
    review.model(refused.label)
    review.model("ring")
    _, finished, partial, rejected = fits[-1]
    assert [(image.path.name, len(image.xyxy)) for image in finished] == [
        ("10.png", 1),
        ("15.png", 0),
    ]
    assert partial[0].xyxy.tolist() == [ring_box(11)]
    assert [0, 0, 9, 9] in rejected[partial[0].path].tolist()
    assert refused.xyxy.tolist() in np.vstack([*fits[-2][3].values()]).tolist()
    assert [model.label for model in review.model()] == ["ring", "hoop"]


def test_a_no_beside_a_marked_object_is_learned_from(rings, fits):
    with teach(background=False) as review:
        draw(review, 1)
        review.tell(review.propose(0, [150, 0, 170, 20]), False)
        review.model()
    (rejected,) = fits[-1][3].values()
    assert rejected.tolist() == [[150, 0, 170, 20]]


def test_questions_go_on_during_a_refit(rings, fits, monkeypatch):
    started, release, fit = threading.Event(), threading.Event(), dpm.fit

    def slow(*arguments, **options):
        started.set()
        assert release.wait(30)
        return fit(*arguments, **options)

    with teach() as review:
        draw(review)
        review.wait()
        monkeypatch.setattr(dpm, "fit", slow)
        for step in range(COUNT - 3):
            assert step != 3 or started.wait(30)
            proposal = review.ask()
            assert is_ring(proposal)
            review.tell(proposal, True)
        release.set()


def test_a_restart_comes_to_the_same_state(rings, fits):
    states = []
    for first in (True, False):
        with teach(log="log") as review:
            if first:
                draw(review)
                for answer in (True, False, None):
                    review.tell(review.ask(), answer)
            review.wait()
            open_boxes = [(p.index, p.box, p.probability) for p in review.proposals()]
            states.append((review.progress(), open_boxes))
    assert states[0] == states[1]
    assert len(states[0][1]) == COUNT - 6


def test_without_a_thread_the_same_edits_lead_to_the_same_questions(rings):
    def questions(pause):
        threads = threading.active_count()
        with teach(background=False) as review:
            draw(review)
            for step in range(5):
                time.sleep(pause)
                review.tell(review.ask(), step != 2)
            assert threading.active_count() <= threads
        return [(asked.index, asked.box, asked.probability) for asked, _ in review.answers]

    assert questions(0) == questions(0.05)


def test_the_photo_in_view_is_searched_first(rings):
    searched, looked = [], threading.Event()

    def boxes_of(image):
        assert looked.wait(30)
        searched.append(image.name)
        return dpm.Detections()

    with teach(model=dpm.RawBoxes(boxes_of, ["ring"]), features=None) as review:
        review.proposals(9)
        looked.set()
        review.wait()
    assert "19.png" in searched[:2]


@pytest.mark.parametrize(("pulls", "moved"), [([8] * 6, 4.2), ([8, -8] * 3, 0), ([30], 0)])
def test_proposals_follow_a_side_that_is_always_corrected_the_same_way(rings, pulls, moved):
    box = np.array([20, 20, 80, 80.0])
    source = dpm.RawBoxes(lambda image: dpm.Detections([box], [0.9], "ring"), ["ring"])
    with teach(model=source, features=None) as review:
        for pull in pulls:
            review.tell(review.ask(), True, box + np.array([0, 0, 0, pull]))
        asked = review.ask()
        assert asked.xyxy == pytest.approx([20, 20, 80, 80 + moved], abs=0.7)
        review.tell(asked, False)
        assert review.proposals(asked.index) == []


def test_a_taught_box_inside_an_accepted_one_is_less_likely(rings, fits):
    with teach(background=False) as review:
        draw(review, 1)
        review.wait()
        before = review.proposals(5)[0]
        review.add(5, [0, 0, 176, 128])
        after = review.proposals(5, least=0)[0]
    assert after.box == before.box
    assert after.probability < before.probability


def test_uncertainty_coverage_asks_once_about_each_kind_of_look():
    def shortlist(number):
        kind = min(number // 4, 2)
        box, odds = np.array([[0.0, 0, 9, 9]]), np.array([[0.9, 0.8, 0.7][kind]])
        return PickShortlist((20, 20), box, odds, "taught", np.eye(3)[[kind]])

    kinds = {}
    for name in ("likeliest", "uncertainty"):
        with review_shortlists(range(12), shortlist, POLICIES[name], "ring") as review:
            while proposal := review.ask():
                review.tell(proposal, True)
        kinds[name] = [proposal.index // 4 for proposal, _ in review.answers]
        assert sorted(kinds[name]) == [0] * 4 + [1] * 4 + [2] * 4
    assert kinds["likeliest"][:3] == [0, 0, 0]
    assert kinds["uncertainty"][:3] == [2, 1, 0]


def test_a_failure_to_fit_is_reported_and_loses_no_box(rings, monkeypatch):
    def refuse(*_, **__):
        raise dpm.InputError("the weights cannot be fetched")

    monkeypatch.setattr(dpm, "fit", refuse)
    with teach() as review:
        draw(review)
        with pytest.raises(dpm.InputError, match="cannot be fetched"):
            review.ask()
        assert review.ask(wait=False) is None
        review.add(4, ring_box(14))
        assert review.progress().found == 4


def test_a_given_model_asks_at_once_and_the_taught_one_adds_no_duplicates(rings, fits):
    with teach(label="wheel", model="ring.npz") as review:
        assert review.ask().label == "wheel"
        review.tell(review.ask(), True)
        review.wait()
        assert [label for label, *_ in fits] == ["wheel"]
        assert review.progress().left == pytest.approx(COUNT - 1, rel=0.15)


def test_a_datasets_boxes_are_taken_once_and_its_empty_photos_stay_open(rings):
    crowd = [dpm.Annotation("ring", ring_box(11)), dpm.Annotation("ring", [0, 0, 9, 9], crowd=True)]
    others = [
        dpm.AnnotatedImage.of(rings[n].path, n, (176, 128), crowd[: 4 - 2 * n]) for n in (1, 2)
    ]
    known = dpm.Dataset([rings[0], *others])
    for expected in ([1, 1, 0, 0], [0, 1, 0, 0]):
        with teach("photos/13.png", None, dataset=known, features=None, log="log") as review:
            paths = [image.path for image in rings[:4]]
            assert [len(review.boxes(path)) for path in paths] == expected
            assert [review.is_finished(path) for path in paths] == [True, False, False, False]
            for box in review.boxes(paths[0]):
                review.remove(paths[0], box)


def test_quality_counts_only_photos_that_the_fit_never_saw(rings, fits):
    with teach() as review:
        draw(review, 7)
        assert review.quality() is None
        review.add(7, [120, 0, 170, 30])  # where there is no ring
        assert review.quality() == (1, 2, 0)
        review.finish(7)
        assert review.quality() == (1, 2, 1)
    assert [0, 1, 2, 4, 5, 6] in ([image.id for image in partial] for _, _, partial, _ in fits)


def test_a_background_fit_reads_a_bounded_number_of_photos(rings):
    with teach(features=None) as review:
        draw(review, 8)
        review.finish(8, 9, 10, 11)
        assert Teacher(review.photos, "hog").marked(review.annotations, "ring", 4) == [5, 6, 7, 11]


def test_the_first_photos_cover_the_variety():
    colours = [(200, 30, 30)] * 9 + [(30, 200, 30)] * 4 + [(30, 30, 200)]
    images = [np.full((40, 50, 3), colour, np.uint8) for colour in colours]
    with teach(images, features=None) as review:
        assert {tuple(image[0, 0]) for image in review.suggest(3)} == set(colours)


def test_images_may_be_pixels(fits):
    images = [ring_photo(10), np.array(ring_photo(11))]
    with teach(images) as review:
        review.add(images[0], ring_box(10))
        assert review.ask().image is images[1]
    assert dpm.load_image(fits[0][2][0].path).tolist() == np.array(images[0]).tolist()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"label": None}, "must name"),
        ({"label": ["a", "b\nc"]}, "one line"),
        ({"label": 3}, "one line"),
        ({"features": "sift"}, "dinov2, hog"),
        ({"dataset": "photos"}, "load_dataset"),
        ({"label": ["a", "b"], "model": "ring.npz"}, "none of a, b"),
        ({"threads": 0}, "threads"),
    ],
)
def test_bad_arguments(rings, options, message):
    with pytest.raises(dpm.InputError, match=message):
        teach(**options)
