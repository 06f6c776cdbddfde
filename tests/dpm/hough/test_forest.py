import pickle
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageDraw

import bridge
import dpm
from dpm.boxes import iou
from dpm.hough import _loops
from dpm.hough.trees import _WINDOWS, describe
from dpm.storage.npz import fingerprint, model_arrays
from tests.bridge.cli.rings import lay_out_rings, ring_box, ring_photo, run

STORED = Path(__file__).parents[1] / "stored" / "forest_v2.npz"


@pytest.fixture(scope="module")
def rings(tmp_path_factory):
    return lay_out_rings(tmp_path_factory.mktemp("rings"), 8)


@pytest.fixture(scope="module")
def forest(rings):
    return dpm.train_forest(rings, "ring", workers=1)


def rings_at(boxes, size=(330, 200)):
    photo = Image.new("RGB", size)
    for box in boxes:
        ImageDraw.Draw(photo).ellipse(box, outline="white", width=round((box[2] - box[0]) / 8))
    return photo


def test_a_patch_is_its_cell_and_the_means_around_it():
    cells = np.random.default_rng(0).random((5, 9, 32), np.float32)
    padded = np.zeros((19, 23, 32))
    padded[..., -1], padded[7:-7, 7:-7] = 1, cells
    described = describe(cells).reshape(5, 9, -1, 32)
    for index, (top, bottom, left, right) in enumerate(_WINDOWS):
        for y, x in (0, 0), (2, 5), (4, 8):
            window = padded[7 + y + top : 8 + y + bottom, 7 + x + left : 8 + x + right]
            assert described[y, x, index] == pytest.approx(window.mean(axis=(0, 1)), abs=1e-6)


def test_votes_follow_equations_2_8_and_2_9(forest):
    trees = forest.trees
    leaves = trees.leaves(describe(dpm.hog(ring_photo(0))))
    voter = trees.share[leaves].mean(axis=1).argsort()[-20:]
    asked = trees.mean_offsets(leaves[voter])
    room = np.full((len(leaves), 4), 99, np.float32)
    found = _loops.evidence(
        asked, voter, leaves, room, trees.share, trees.starts, trees.offsets, 0.2
    )

    def one_tree(leaf, box):
        offsets = trees.offsets[trees.starts[leaf] : trees.starts[leaf + 1]]
        sigma = 0.2 * np.tile(box[:2] + box[2:] + 1, 2)
        window = np.exp(-np.square((offsets - box) / sigma).sum(axis=1) / 2)
        return window.mean() * trees.share[leaf] if len(offsets) else 0

    right = [
        np.mean([one_tree(leaf, box) for leaf in leaves[i]])
        for i, box in zip(voter, asked, strict=True)
    ]
    assert min(right) > 0.1
    assert found == pytest.approx(right, abs=3e-3)  # the window's far tail is cut


def test_rings_of_other_sizes_and_numbers_are_found(forest):
    boxes = np.array([[20, 30, 84, 94], [160, 40, 288, 168]], float)
    found = bridge.Detector(forest).detect(rings_at(boxes.tolist()))
    assert len(found) == 2
    assert iou(boxes, found.xyxy).max(axis=1).min() > 0.7
    for blank in np.zeros((90, 90, 3), np.uint8), np.zeros((1, 1, 3), np.uint8):
        assert not bridge.Detector(forest).detect(blank)


def test_the_default_method_is_greedy_on_equation_2_12(forest):
    (scene,) = forest.scan(rings_at([[20, 30, 84, 94], [70, 40, 134, 104]]))
    votes = scene.candidates.vote_matrix()
    table = np.zeros((len(scene.candidates), len(votes.xyxy)))
    table[np.repeat(np.arange(len(table)), np.diff(votes.indptr)), votes.voter] = votes.weight
    picks, best = [], np.zeros(table.shape[1])
    while (gains := np.maximum(table - best, 0).sum(axis=1)).max() > votes.cost:
        picks.append(gains.argmax())
        best = np.maximum(best, table[picks[-1]])
    assert len(picks) == 2
    assert bridge.Detector(forest).select([scene]).index.tolist() == picks
    assert np.array_equal(scene.candidates[[3]].vote_matrix().weight, table[3][table[3] > 0])


def test_sizes_can_be_limited(forest):
    photo = rings_at([[20, 30, 84, 94], [160, 40, 288, 168]])
    assert bridge.Detector(forest, max_size=80).detect(photo).xyxy[0, 0] < 100
    assert bridge.Detector(forest, min_size=110).detect(photo).xyxy[0, 0] > 100
    with pytest.raises(dpm.InputError, match="greater than max_size"):
        bridge.Detector(forest, min_size=9, max_size=8)


def test_the_seed_decides_the_forest_and_the_workers_do_not(rings, forest):
    assert fingerprint(dpm.train_forest(rings, "ring", workers=2)) == fingerprint(forest)
    assert fingerprint(dpm.train_forest(rings, "ring", seed=1)) != fingerprint(forest)


def test_a_backbone_and_its_file(rings, tmp_path):
    def brightness(pixels):
        return pixels.reshape(len(pixels) // 4, 4, -1, 4, 3).mean(axis=(1, 3)) - [128, 0, 255]

    backbone = dpm.Backbone(brightness, "brightness", patch=4)
    grown = dpm.train_forest(rings, "ring", features=backbone, workers=1)
    dpm.save_model(grown, tmp_path / "forest.npz")
    found = bridge.Detector(grown).detect(ring_photo(0))
    assert iou(found.xyxy[:1], np.array([ring_box(0)], float)) > 0.7
    again = bridge.Detector(dpm.load_model(tmp_path / "forest.npz", backbone=backbone))
    assert np.array_equal(again.detect(ring_photo(0)).confidence, found.confidence)


def test_a_stored_forest_still_detects_the_same():
    for forest in dpm.load_model(STORED), pickle.loads(pickle.dumps(dpm.load_model(STORED))):
        found = bridge.Detector(forest).detect(ring_photo(0))
        assert found.xyxy[0] == pytest.approx([16.0, 16.0, 80.0, 80.0], abs=0.1)
        assert found.confidence[0] == pytest.approx(1.41, abs=0.01)


@pytest.mark.parametrize(
    ("name", "spoil"),
    [
        ("trees/children", lambda array: array * 0),
        ("trees/children", lambda array: array + len(array)),
        ("trees/test", lambda array: array + 1000),
        ("trees/roots", lambda array: array - 1),
        ("trees/roots", lambda array: array[:0]),
        ("trees/starts", lambda array: array + 5),
        ("trees/starts", lambda array: array[::-1]),
        ("trees/share", lambda array: array + 1),
        ("trees/split", lambda array: array[1:]),
        ("trees/offsets", lambda array: array * np.nan),
        ("trees/offsets", lambda array: array.astype(str)),
        ("structure", lambda array: "{}"),
        ("kind", lambda array: "shrub"),
    ],
)
def test_a_damaged_file_is_refused(tmp_path, name, spoil):
    arrays = model_arrays(dpm.load_model(STORED))
    np.savez(tmp_path / "forest.npz", **arrays | {name: spoil(arrays[name])})
    with pytest.raises(dpm.InputError, match=r"forest\.npz"):
        dpm.load_model(tmp_path / "forest.npz")


@pytest.mark.parametrize(
    ("box", "message"), [([0, 0, 176, 128], "tight crops"), ([1, 1, 3, 3], "too few patches")]
)
def test_boxes_that_cannot_teach_are_refused(rings, box, message):
    image = dpm.AnnotatedImage.of(rings[0].path, 1, (176, 128), [dpm.Annotation("ring", box)])
    with pytest.raises(dpm.InputError, match=message):
        dpm.train_forest(dpm.Dataset([image]), "ring")


def test_the_commands(rings, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    dpm.write_dataset(dpm.Dataset(list(rings)[:2]), "rings")
    train = "train", "rings", "--kind", "hough", "--out", "forest.npz"
    assert "--parts does not apply" in run(*train, "--parts", 2).stderr
    assert run(*train).exit_code == 0
    assert sorted(path.name for path in tmp_path.iterdir()) == ["forest.npz", "rings"]
    for method in "coverage", "nms":
        assert (
            "1.000" in run("evaluate", "rings", "--model", "forest.npz", "--method", method).stdout
        )
    assert (
        run("detect", rings[5].path, "--model", "forest.npz", "--out", "found.json").exit_code == 0
    )
    assert Path("found.json").read_text().count('"bbox"') == 1
    shown = run("show", rings[5].path, "--model", "forest.npz").stdout.split()
    assert [Path(path).name for path in shown] == ["votes.png", "gains.png"]
