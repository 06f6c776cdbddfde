from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import bridge
import dpm
from bridge.figures import plot_gains, plot_votes
from bridge.methods.passive import Window
from dpm.figures import plot_model, plot_responses
from dpm.figures.model import glyphs
from tests.bridge.cli.rings import lay_out_rings, run
from tests.dpm.random_models import noise, star_model

SHOW = ["show", "--model", "ring.npz"]


@pytest.fixture(autouse=True)
def rings(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    lay_out_rings(tmp_path, 1)


def pictures(folder="shown"):
    assert all(np.ptp(dpm.load_image(path)) > 200 for path in Path(folder).iterdir())
    return {path.stem for path in Path(folder).iterdir()}


def test_a_model_alone():
    result = run(*SHOW)
    assert (result.exit_code, result.stdout) == (0, f"{Path('shown/model.png')}\n")
    assert pictures() == {"model"}


def test_an_image_with_a_graph():
    assert run(*SHOW, "photos/10.png", "--picks", 1, "--out", "a/b").exit_code == 0
    assert pictures("a/b") == {"model", "responses", "votes", "gains"}


def test_an_image_with_the_greedy_detector():
    dpm.save_model(star_model(label=r"$\oops$"), "star.npz")
    Image.fromarray(noise(120, 150)).save("noise.png")
    result = run("show", "noise.png", "--model", "star.npz", "--method", "greedy", "--picks", 1)
    assert result.exit_code == 0
    assert pictures() == {"model", "responses", "votes", "gains", "discounts"}


@pytest.mark.parametrize("name", ["coverage", "window", "greedy"])
def test_captions_count_what_is_drawn_of_the_methods_own_detections(name):
    image, method = noise(120, 150), bridge.METHODS[name]
    (scene,) = dpm.Scanner(star_model(threshold=0.3)).scan(image, keep_responses=True)
    panels = plot_votes(image, scene, method, 2).axes
    for above, below, box in zip(panels, panels[2:], method.select(scene, 2).xyxy, strict=False):
        assert above.collections[1].get_paths()[0].vertices[[0, 2]].ravel() == pytest.approx(box)
        count = int(below.get_title().split()[1].replace(",", ""))
        assert 0 < min(count, 80) == len(below.collections[0].get_paths())


def test_an_image_without_detections_says_so():
    Image.new("RGB", (90, 90)).save("blank.png")
    assert "nothing was detected" in run(*SHOW, "blank.png").stdout
    assert pictures() == {"model"}


def test_an_input_is_never_overwritten():
    content = Path("photos/10.png").rename("votes.png").read_bytes()
    assert "will not overwrite" in run(*SHOW, "votes.png", "--out", ".").stderr
    assert Path("votes.png").read_bytes() == content


def test_only_drawn_pictures_are_replaced():
    assert [run(*SHOW).exit_code for _ in range(2)] == [0, 0]
    content = Path("photos/10.png").replace("shown/model.png").read_bytes()
    assert "is not marked as drawn" in run(*SHOW).stderr
    assert Path("shown/model.png").read_bytes() == content


def test_bad_input_gets_one_line():
    assert "--method needs an IMAGE" in run(*SHOW, "--method", "pixel").stderr
    result = run(*SHOW, "missing.jpg")
    assert (result.exit_code, result.stderr.count("\n")) == (1, 1)
    assert not Path("shown").exists()


def test_a_horizontal_gradient_is_drawn_as_a_vertical_stroke():
    weights = np.zeros((1, 2, 32), np.float32)
    weights[0, 1, 18] = 1
    assert set(np.nonzero(glyphs(weights) > 0.5)[1]) == {21 + 10}


def test_a_grammar_is_drawn_by_its_first_rules():
    star = star_model()
    choice = dpm.Choice(tuple(dpm.Rule(component.parts) for component in star.components))
    grammar = replace(star, components=(dpm.Component((dpm.Part(choice),), size=(5, 3)),))
    assert [len(panel.images) for panel in plot_model(grammar).axes] == [1, 2, 2]


def test_maps_and_curves_show_the_true_values():
    image = noise(120, 150)
    (scene,) = dpm.Scanner(star_model()).scan(image, keep_responses=True)
    total = plot_responses(image, scene).axes[1].images[0]
    (left, right, bottom, top), scores = total.get_extent(), total.get_array()
    row, column = np.unravel_index(scores.argmax(), scores.shape)
    x = left + (right - left) * (column + 0.5) / scores.shape[1]
    y = top + (bottom - top) * (row + 0.5) / scores.shape[0]
    assert [x, y] == pytest.approx(scene.candidates.window[0].reshape(2, 2).mean(axis=0))
    picks = Window().select(scene, 5)
    curve = plot_gains(image, picks).axes[2].lines[0].get_ydata()
    assert curve[-1] == pytest.approx(Window().graph(scene)(picks.index))
