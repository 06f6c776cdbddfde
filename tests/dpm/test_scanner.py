import pickle
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

import dpm
from tests.dpm.random_models import noise, star_model

IMAGE = noise(120, 150)


def candidates(model, image=IMAGE, **options):
    return dpm.Scanner(model, **options).scan(image)[0].candidates


def assert_identical(first, second):
    assert len(first) > 0
    np.testing.assert_array_equal(first.score, second.score)
    np.testing.assert_array_equal(first.xyxy, second.xyxy)
    np.testing.assert_array_equal(first.votes.xyxy, second.votes.xyxy)


@pytest.mark.parametrize("threads", [2, 7])
def test_threads_change_nothing(threads):
    model = star_model()
    assert_identical(candidates(model, threads=1), candidates(model, threads=threads))


def test_a_used_scanner_pickles():
    scanner = dpm.Scanner(star_model())
    before = scanner.scan(IMAGE)[0].candidates
    assert_identical(before, pickle.loads(pickle.dumps(scanner)).scan(IMAGE)[0].candidates)


def test_kept_responses_give_the_same_candidates():
    (scene,) = dpm.Scanner(star_model()).scan(IMAGE, keep_responses=True)
    found = scene.candidates
    assert_identical(found, scene.responses.candidates())
    assert_identical(found, scene.responses.trace(found.component, found.level, found.cell))
    window = scene.responses.windows(found.component[0], found.level[0], found.cell[0])
    np.testing.assert_array_equal(window, found.window[0])


@pytest.mark.parametrize(
    "place", [(2, 3, (0, 0)), (0, 0, (0, 0)), (0, -1, (0, 0)), (0, 3, (99, 0))]
)
def test_tracing_a_place_that_does_not_exist_is_an_error(place):
    (scene,) = dpm.Scanner(star_model()).scan(IMAGE, keep_responses=True)
    with pytest.raises(dpm.InputError, match="no placement"):
        scene.responses.trace(*place)


def test_models_scanned_together_score_as_they_do_alone():
    models = [star_model(seed, interval=2 + seed % 5 // 4) for seed in range(7)]
    for model, scene in zip(models, dpm.Scanner(models).scan(IMAGE), strict=True):
        assert scene.candidates.model is model
        np.testing.assert_allclose(scene.candidates.score, candidates(model).score, atol=1e-5)


def test_competing_components_leave_the_best_at_each_place():
    every, best = (candidates(star_model(components_compete=c, threshold=0)) for c in (False, True))
    _, first = np.unique(np.column_stack([every.level, every.cell]), axis=0, return_index=True)
    assert len(best) < len(every)
    assert_identical(every[np.sort(first)], best)


def test_a_parts_score_is_its_response_less_its_deformation():
    found = candidates(model := star_model())
    for slot in (1, 2):
        ax, bx, ay, by = model.components[0].parts[slot].deformation
        dy, dx = found.votes.displacement[:, slot].T
        cost = ax * dx**2 + bx * dx + ay * dy**2 + by * dy
        assert cost.any()
        paid = (found.votes.response - found.votes.score)[:, slot]
        np.testing.assert_allclose(paid, cost, atol=1e-6)


@pytest.mark.parametrize("shape", [(0, 0), (0, 50), (1, 1), (2, 900), (900, 3), (23, 23), (39, 39)])
def test_an_image_too_small_for_an_object_has_no_candidates(shape):
    assert len(candidates(star_model(), noise(*shape), threshold=-100)) == 0


def test_a_strip_too_thin_for_an_object_is_not_scored():
    (scene,) = dpm.Scanner(star_model()).scan(noise(12, 20_000), keep_responses=True)
    assert sum(level.size for level in scene.responses.pyramid.levels) == 0


def test_min_size_scales_the_image_and_keeps_its_pixels_for_boxes():
    model = star_model()
    doubled = Image.fromarray(IMAGE).resize((300, 240), Image.Resampling.BICUBIC)
    found, expected = candidates(model, min_size=20), candidates(model, doubled)
    np.testing.assert_array_equal(found.score, expected.score)
    np.testing.assert_allclose(found.window, expected.window / 2)
    assert found.xyxy[:, 2].max() <= 150


def test_max_size_drops_large_boxes():
    every = candidates(model := star_model())
    small = (every.xyxy[:, 2:] - every.xyxy[:, :2]).max(axis=1) <= 60
    assert not small.all()
    assert_identical(every[small], candidates(model, max_size=60))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"threads": 0}, "threads"),
        ({"min_size": -1}, "min_size"),
        ({"min_size": 0.1}, "raise min_size"),
        ({"min_size": 1e-300}, "raise min_size"),
        ({"min_size": 50, "max_size": 40}, "greater than max_size"),
        ({"threshold": float("nan")}, "threshold"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(dpm.InputError, match=message):
        candidates(star_model(), **options)


def test_a_pyramid_of_another_geometry_is_refused():
    pyramid = dpm.build_pyramid(IMAGE, model := star_model())
    with pytest.raises(dpm.InputError, match="built for another"):
        dpm.compute_responses(replace(model, interval=5), pyramid)


def test_a_filter_that_is_both_root_and_part_has_responses_wherever_it_is_read():
    twice = dpm.Component((dpm.Part(0), dpm.Part(0, finer=True)), size=(5, 3))
    model = replace(star_model(), components=(twice,), part_padding=(6, 6))
    pyramid = dpm.build_pyramid(IMAGE, model)
    responses = dpm.compute_responses(model, pyramid)
    assert all(responses.filter(0, level) for level in range(len(pyramid.levels)))
