from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

import dpm
from dpm import AnnotatedImage, Annotation, ImageResult
from dpm.boxes import area, intersection, iou
from dpm.boxes.detections import Detections
from dpm.datasets import ANY_LABEL
from dpm.evaluation import Evaluation, match_boxes, mean_ap, plot_precision_recall
from dpm.results import write_results


def image_with(*objects):
    return AnnotatedImage.of("a.jpg", 1, (500, 500), objects)


def square(x):
    return [x, 0, x + 10, 10]


def from_outcomes(outcomes, positives):
    """Earlier detections are more confident, across all images."""
    outcome = np.concatenate(outcomes)
    return Evaluation.of(-np.arange(len(outcome)), outcome, list(map(len, outcomes)), positives)


def test_each_kind_of_detection_gets_its_outcome():
    truth = image_with(
        Annotation("cat", square(0)),
        Annotation("cat", square(20), difficult=True),
        Annotation(ANY_LABEL, [100, 0, 200, 100], crowd=True),
        Annotation("cat", square(150)),
        Annotation("dog", square(60)),
    ).only("cat")
    boxes = [[0, 0, 10, 5], square(0), square(20), square(20), square(110), square(150), square(60)]
    matches = match_boxes(boxes, truth)
    assert matches.outcome.tolist() == [1, 0, -1, -1, -1, 1, 0]
    assert matches.object.tolist() == [0, 0, 1, 1, -1, 3, -1]


def test_a_box_is_not_passed_on_to_its_second_best_object():
    truth = image_with(Annotation("cat", square(0)), Annotation("cat", square(2)))
    assert match_boxes([square(0), square(0)], truth).outcome.tolist() == [1, 0]


def test_the_figures_of_a_curve_worked_by_hand():
    result = from_outcomes([[1, 0, -1], [0, 1, 1]], [2, 3])
    np.testing.assert_allclose(result.precision, [1, 1 / 2, 1 / 3, 2 / 4, 3 / 5])
    np.testing.assert_allclose(result.recall, [0.2, 0.2, 0.2, 0.4, 0.6])
    assert result.ap == pytest.approx((1 + 0.6 + 0.6) / 5)
    assert result.auc == pytest.approx((1 + 0.5 + 0.6) / 5)
    assert result.ap11 == pytest.approx((3 * 1 + 4 * 0.6) / 11)
    assert result.max_recall == 0.6
    assert result.top(2).ap == pytest.approx((1 + 0.5) / 5)


def test_only_images_with_the_object():
    result = from_outcomes([[0], [1]], [0, 1])
    assert (result.ap, result.where_present().ap) == (0.5, 1)


@pytest.mark.parametrize("objects", [[], [Annotation("cat", square(0))]])
def test_no_detections_score_zero(objects):
    result = dpm.evaluate([image_with(*objects)], [Detections()], "cat")
    assert (result.ap, result.ap11, result.auc, result.max_recall) == (0, 0, 0, 0)


def test_detections_are_ranked_and_other_labels_left_out():
    found = Detections([square(50), square(0), square(70)], [-2, -1, 5], ["Cat", "Cat", "dog"])
    result = dpm.evaluate([image_with(Annotation("cat", square(0)))], [found], "cat")
    assert result.outcome.tolist() == [1, 0]


@pytest.mark.parametrize("count", [0, 2])
def test_one_result_is_needed_for_each_image(count):
    with pytest.raises(dpm.InputError, match="1 images"):
        dpm.evaluate([image_with()], [Detections()] * count, "cat")


@given(
    st.lists(
        st.tuples(st.lists(st.integers(-1, 1), max_size=5), st.integers(0, 3)),
        min_size=1,
        max_size=6,
    )
)
def test_weighting_images_is_the_same_as_repeating_them(images):
    outcomes, weights = zip(*images, strict=True)
    positives = np.array([each.count(1) + 1 for each in outcomes])
    repeated = [np.repeat(each, weight) for each, weight in images]
    expected = from_outcomes(repeated, positives * weights).ap
    assert from_outcomes(outcomes, positives).weighted_ap(np.array(weights)) == pytest.approx(
        expected
    )


def test_the_bootstrap_is_paired_and_as_wide_as_a_binomial():
    half, whole = from_outcomes([[1], []] * 200, [1] * 400), from_outcomes([[1]] * 400, [1] * 400)
    assert dpm.bootstrap_ap(half, half) == (0, 0, 0)
    assert dpm.bootstrap_ap(whole, half) == pytest.approx((0.5, 0.451, 0.549), abs=0.006)


def test_ap_agrees_with_pycocotools_on_real_annotations(data, tmp_path):
    dataset = dpm.load_dataset(data / "formats/coco")
    random = np.random.default_rng(0)
    results = []
    for image in dataset:
        boxes = image.only("person").xyxy
        boxes = np.vstack([boxes + random.normal(0, spread, (len(boxes), 1)) for spread in (4, 90)])
        found = Detections(boxes, random.random(len(boxes)), "person")
        results.append(ImageResult(image.path.name, "", image.id, image.size, found))
    write_results(results, tmp_path / "found.json", dataset.label_ids)
    truth = COCO(dataset.files[0])
    theirs = COCOeval(truth, truth.loadRes(str(tmp_path / "found.json")), "bbox")
    theirs.params.catIds, theirs.params.iouThrs = [1], np.array([0.5])
    theirs.params.recThrs = np.linspace(0, 1, 10_001)
    theirs.evaluate()
    theirs.accumulate()
    ours = dpm.evaluate(dataset, [result.detections for result in results], "person")
    assert 0.2 < ours.ap < 0.8
    assert ours.ap == pytest.approx(theirs.eval["precision"][0, :, 0, 0, -1].mean(), abs=1e-3)


def test_the_plot_takes_names_as_plain_text(tmp_path):
    plot_precision_recall({r"$\nonsense$": from_outcomes([[1, 0, 1]], [3])}, tmp_path / "pr.png")
    assert Image.open(tmp_path / "pr.png").size == (910, 715)


def test_labels_that_the_dataset_tells_apart_are_scored_apart():
    dataset = dpm.Dataset([image_with(Annotation("a", square(0)), Annotation("A", square(20)))])
    found = Detections([square(20), square(0)], [2, 1], ["A", "a"])
    assert [dpm.evaluate(dataset, [found], label).ap for label in "aA"] == [1, 1]


def plain_outcomes(found, truth, min_iou):
    """The rule, one detection at a time."""
    taken = set()
    for box in found.ranked().xyxy[:, None]:
        overlaps = np.where(truth.crowd, -1, iou(box, truth.xyxy)[0])
        nearest = overlaps.argmax() if overlaps.max(initial=0) >= min_iou else None
        inside = intersection(box, truth.xyxy[truth.crowd]).max(initial=0)
        if nearest is not None and (truth.difficult[nearest] or nearest not in taken):
            taken.add(nearest)
            yield -1 if truth.difficult[nearest] else 1
        else:
            yield -1 if inside > 0 and inside >= min_iou * area(box)[0] else 0


@pytest.mark.parametrize("min_iou", [0.25, 0.5, 1])
def test_batches_of_images_and_labels_follow_the_plain_rule(monkeypatch, min_iou):
    monkeypatch.setattr("dpm.evaluation.evaluator._BATCH", 7)
    random = np.random.default_rng(0)

    def rows(labels):
        count = random.integers(9)
        boxes = np.sort(random.integers(5, size=(count, 2, 2)), axis=1).reshape(count, 4)
        return random.choice(labels, count), boxes, *(random.random((2, count)) < 0.2)

    images = [image_with(*map(Annotation, *rows(["a", "b", ANY_LABEL]))) for _ in range(60)]
    drawn = (rows(["a", "b", "c", ""]) for _ in images)
    found = [Detections(boxes, tied, labels) for labels, boxes, tied, _ in drawn]
    evaluations = dpm.evaluate_labels(images, found, min_iou=min_iou)
    assert list(evaluations) == ["a", "b"]
    for label, result in evaluations.items():
        for index, (image, each) in enumerate(zip(images, found, strict=True)):
            ours, truth = each[np.isin(each.label, [label, ""])], image.only(label)
            outcomes = result.outcome[result.image == index].tolist()
            assert outcomes == list(plain_outcomes(ours, truth, min_iou))
            assert result.positives[index] == truth.required.sum()


def test_columns_of_unequal_length_are_refused():
    truth = replace(image_with(Annotation("cat", square(0))), crowd=np.zeros(0, bool))
    with pytest.raises(dpm.InputError, match="one row for each object"):
        match_boxes([square(0)], truth)


def test_a_stream_of_detections_may_reuse_its_arrays():
    images = [image_with(Annotation("cat", square(20 * i))) for i in range(3)]
    box, confidence, label = np.empty((1, 4)), np.empty(1), np.array(["cat"])

    def stream():
        for i, name in enumerate(["cat", "cat", "dog"]):
            box[0], confidence[0], label[0] = square(20 * i), 3 - i, name
            yield Detections(box, confidence, label)

    evaluation = dpm.evaluate(images, stream(), "cat")
    assert evaluation.confidence.tolist() == [3, 2]
    assert evaluation.ap == pytest.approx(2 / 3)


def test_an_image_without_objects_may_be_built_from_empty_lists():
    empty = AnnotatedImage("b.jpg", 2, (500, 500), *[np.array([])] * 5)
    found = [Detections([square(0)], [2], "cat"), Detections([square(0)], [1], "cat")]
    assert dpm.evaluate([empty, image_with(Annotation("cat", square(0)))], found, "cat").ap == 0.5


@pytest.mark.parametrize("seed", range(8))
def test_coco_ap_agrees_with_pycocotools(tmp_path, seed):
    """With crowds, objects that overlap, equal scores, and more than 100 boxes in an image."""
    random, images, found = np.random.default_rng(seed), [], []
    Image.new("L", (99, 99)).save(tmp_path / "a.png")
    for id in range(6):
        corners = random.integers(0, 12, (random.integers(1, 9), 2))
        boxes = np.hstack([corners, corners + random.integers(20, 30, corners.shape)])
        labels = random.choice(["a", "b"], len(boxes))
        objects = map(Annotation, labels, boxes, [False] * 9, random.random(9) < 0.15)
        images.append(AnnotatedImage.of(tmp_path / "a.png", id, (99, 99), objects))
        rows = random.integers(len(boxes), size=random.choice([0, 9, 300]))
        near = boxes[rows] + random.integers(-3, 4, (len(rows), 4))
        found.append(Detections(near, random.random(len(rows)).round(2), labels[rows]))
    dpm.write_dataset(images, tmp_path / "set")
    dataset = dpm.load_dataset(tmp_path / "set")
    write_results(zip(dataset, found, strict=True), tmp_path / "found.json", dataset.label_ids)
    truth = COCO(dataset.files[0])
    theirs = COCOeval(truth, truth.loadRes(str(tmp_path / "found.json")), "bbox")
    theirs.evaluate()
    theirs.accumulate()
    ours = [each.coco_ap for each in dpm.evaluate_labels(dataset, found).values()]
    assert ours == pytest.approx(theirs.eval["precision"][..., 0, -1].mean(axis=(0, 1)), abs=1e-9)


def test_the_figures_at_a_threshold():
    cats = [Annotation("cat", square(x)) for x in (0, 20, 40)]
    dataset = [image_with(*cats, Annotation("cat", square(60), difficult=True)), image_with()]
    first = Detections([square(x) for x in (0, 60, 80, 20, 90)], [0.9, 0.8, 0.7, 0.6, 0.6])
    result = dpm.evaluate(dataset, [first, Detections([square(0)], [0.5])], "cat")
    assert result.at(0.7) == pytest.approx((0.7, 1 / 2, 1 / 3, 2 / 5, 1 / 2))
    assert result.at(0) == pytest.approx((0, 2 / 5, 2 / 3, 1 / 2, 1))
    assert result.where_present().at(0.9).count_error == 2
    assert result.best_f1() == pytest.approx((0.6, 1 / 2, 2 / 3, 4 / 7, 1 / 2))


@given(st.lists(st.tuples(st.integers(0, 5), st.integers(-1, 1)), min_size=1))
def test_no_threshold_beats_the_best_f1(rows):
    confidence, outcome = zip(*rows, strict=True)
    result = Evaluation.of(confidence, outcome, [len(rows)], [outcome.count(1) + 1])
    assert result.best_f1().f1 == max(result.at(threshold).f1 for threshold in range(7))


def test_the_mean_leaves_out_classes_without_objects():
    objects = Annotation("a", square(0)), Annotation("b", square(20))
    dataset = dpm.Dataset([image_with(*objects)], {"a": 1, "b": 2, "c": 3})
    assert mean_ap(dpm.evaluate_labels(dataset, [Detections([square(0)], [1], "a")])) == 0.5


def test_coco_ap_breaks_ties_by_image_id_as_pycocotools_does():
    empty = AnnotatedImage.of("2.jpg", 2, (99, 99))
    dataset = [empty, image_with(Annotation("cat", square(0)))]
    result = dpm.evaluate(dataset, [Detections([square(0)], [0.5], "cat")] * 2, "cat")
    assert (result.coco_ap, result.top(1).coco_ap) == (1, 1)
