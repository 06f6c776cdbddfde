"""What the greedy and the passive detectors do that NMS does not, and on every kind of model."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from PIL import Image, ImageDraw

import bridge
import dpm
import submod
from bridge.graphs import Merged, Separate, Weighting
from bridge.methods.greedy import Clustering, Greedy
from bridge.methods.passive import Pixel, Window
from tests.bridge.cli.rings import ring_model
from tests.dpm.random_models import models, noise, star_model

VARIANTS = [
    Greedy(),
    Greedy(clustering=Clustering()),
    *(
        method(layout, Weighting(size_corrected=True))
        for method in (Window, Pixel)
        for layout in (Merged(), Separate("equal"))
    ),
    Window(Merged("direct-equal")),
    Pixel(weighting=Weighting(centring=3), objective="sum-max"),
    Pixel(objective="edge-count"),
]


def matches(found, truth):
    return (dpm.boxes.iou(np.array(truth, float), found.xyxy) > 0.5).sum(axis=1).tolist()


@pytest.mark.parametrize(
    ("method", "expected"),
    [("nms", [1, 0]), ("greedy", [1, 1]), ("window", [1, 1]), ("pixel", [1, 1])],
)
def test_a_small_object_inside_a_larger_one_is_kept_where_nms_drops_it(method, expected):
    large, small = [32, 32, 288, 288], [112, 144, 176, 208]
    photo = Image.new("RGB", (320, 320))
    ImageDraw.Draw(photo).ellipse(large, outline="white", width=32)
    photo.paste(photo.crop(large).reduce(4), (small[0] + 1, small[1]))
    # The filter is cut from the large ring, which therefore scores best.
    cells = dpm.hog(photo.reduce(4))
    weights = cells - cells.mean()
    weights[2:6, 2:6] = 0
    model = replace(ring_model(), filters=(weights / (weights * cells).sum(),), threshold=0.4)
    found = bridge.Detector(model, method, max_detections=2).detect(photo)
    assert matches(found, [large, small]) == expected


@pytest.mark.parametrize("method", [Window, Pixel])
def test_picks_stop_at_the_cost(method):
    (scene,) = dpm.Scanner(star_model()).scan(noise(120, 150))
    every = method(cost=0).select(scene, None)
    assert every.gain.sum() == pytest.approx((scene.candidates.score - scene.threshold).sum())
    assert len(method(cost=every.gain[4]).select(scene, 10)) == 4
    assert len(method().select(scene, None)) == (every.gain > 0.002 * every.gain[0]).sum()


@pytest.mark.parametrize("method", [Window(Separate()), Pixel(Separate())])
def test_lazy_picks_on_separate_graphs_equal_plain_greedys(method):
    (scene,) = dpm.Scanner(star_model()).scan(noise(120, 150))
    scene = replace(scene, candidates=scene.candidates[:150])
    found, plain = (
        method.select(scene, 12),
        submod.maximize(method.graph(scene), 12, method="naive"),
    )
    assert found.index.tolist() == plain.items
    assert found.gain == pytest.approx(plain.gains)


@settings(max_examples=25)
@given(models())
def test_every_variant_runs_on_any_grammar(model):
    (scene,) = dpm.Scanner(model, threads=1).scan(noise(60, 70), keep_responses=True)
    scene = replace(scene, candidates=scene.candidates[:30])
    for method in VARIANTS:
        found = method.select(scene, 4)
        assert bool(found) == bool(scene.candidates)
        assert (found.gain > 0).all()
        assert (np.diff(found.gain) <= 1e-9).all()
        assert len(set(found.index)) == len(found)


def test_every_variant_finds_the_person_grammars_best_detection(data):
    model = dpm.load_model(data / "models/release5/VOC2007/person_grammar_final.mat")
    (scene,) = dpm.Scanner(model).scan(data / "reference/release3/000084.png", keep_responses=True)
    for method in (*VARIANTS[:6], Window(), Pixel()):
        assert matches(method.select(scene, 5), scene.candidates.xyxy[:1])[0] >= 1
