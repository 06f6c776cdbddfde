"""Whole runs on drawn shapes."""

import json
import re
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

import dpm
from dpm.storage.npz import model_arrays
from dpm.training.checkpoint import Checkpoint
from dpm.training.mining import Sample
from tests.cluster import dask_cluster
from tests.dpm.training.conftest import QUICK
from tests.dpm.training.shapes import shapes
from tests.dpm.training.spots import COLOURS, spots


def assert_same(first, second):
    np.testing.assert_equal(model_arrays(first), model_arrays(second))


def average_precision(model, dataset):
    scanner = dpm.Scanner(model, threads=1)
    found = [scanner.scan(image.path)[0].candidates for image in dataset]
    kept = [each.detections(dpm.nms(each.xyxy, each.score)) for each in found]
    return dpm.evaluate(dataset, kept, model.label).ap


def stop_after(step):
    def report(line):
        if line.startswith(f"[{step}/"):
            raise KeyboardInterrupt

    return report


@pytest.fixture
def interrupted(drawn, tmp_path):
    with pytest.raises(KeyboardInterrupt):
        dpm.train(drawn, "figure", QUICK, checkpoint=tmp_path, report=stop_after(1))
    return Checkpoint(tmp_path)


def test_parts_beat_a_root_alone_on_unseen_images(tmp_path):
    seen, unseen = shapes(tmp_path / "seen", 60, seed=1), shapes(tmp_path / "unseen", 60, seed=2)
    root, parts = (
        average_precision(dpm.train(seen, "figure", settings, workers=1).model, unseen)
        for settings in (dpm.TrainingSettings(parts=count, rounds=3) for count in (0, 4))
    )
    assert parts > 0.8
    assert parts > root + 0.1


def test_the_model_is_a_mirrored_star_that_says_how_it_was_made(trained):
    model = trained.model
    assert model.is_star
    assert [len(component.parts) for component in model.components] == [3, 3]
    assert all(component.predictor is not None for component in model.components)
    np.testing.assert_array_equal(model.filters[3], dpm.mirror(model.filters[0]))
    assert (model.provenance["objects"], model.provenance["settings"]["parts"]) == (12, 2)
    assert "/" not in json.dumps(model.provenance)


def test_quick_filters_span_half_of_the_channels_and_still_find_the_class(drawn, trained):
    def rank(model):
        return np.linalg.matrix_rank(np.concatenate(model.filters, axis=None).reshape(-1, 32))

    model, folds = dpm.train(drawn, "figure", replace(QUICK, quick=True), workers=1)
    assert rank(model) == rank(folds[0][0]) == 16 < rank(trained.model)
    assert average_precision(model, drawn) > average_precision(trained.model, drawn) - 0.1


def test_each_fold_has_a_stand_in_that_is_less_sure_of_its_images(drawn, trained):
    assert sorted(i.id for _, images in trained.folds for i in images) == [i.id for i in drawn]

    def best(model, image):
        found = dpm.Scanner(model, threshold=-2).scan(image.path)[0].candidates
        return found.score[dpm.boxes.iou(found.xyxy, image.xyxy)[:, 0] > 0.5].max()

    for stand_in, images in trained.folds:
        assert best(stand_in, images[0]) < best(trained.model, images[0])


def test_the_model_depends_on_the_seed_and_not_on_the_workers(drawn, trained):
    assert_same(dpm.train(drawn, "FIGURE", QUICK, workers=3).model, trained.model)
    other = dpm.train(drawn, "figure", replace(QUICK, seed=1), workers=1).model
    assert not np.array_equal(other.filters[0], trained.model.filters[0])


def test_a_cluster_that_loses_a_worker_gives_the_same_model(drawn, trained, tmp_path):
    with dask_cluster(tmp_path) as cluster:

        def kill_midway(items, total, description):
            for number, item in enumerate(items):
                if number == 1 and description.startswith("sweep"):
                    cluster.kill_worker()
                yield item

        result = dpm.train(drawn, "figure", QUICK, scheduler=cluster.address, progress=kill_midway)
        assert len(cluster.workers) == 1
    assert_same(result.model, trained.model)


def test_a_run_interrupted_after_every_step_gives_the_same_model(drawn, trained, tmp_path):
    lines = []
    for step in range(1, 9):
        with pytest.raises(KeyboardInterrupt):
            dpm.train(drawn, "figure", QUICK, checkpoint=tmp_path, report=stop_after(step))
    resumed = dpm.train(drawn, "figure", QUICK, checkpoint=tmp_path, report=lines.append)
    assert lines[-1] == "resuming after step 8 of 8"
    assert_same(resumed.model, trained.model)
    assert_same(resumed.folds[2][0], trained.folds[2][0])


def test_a_checkpoint_of_another_run_is_refused_and_kept(drawn, interrupted):
    before = interrupted.path.read_bytes()
    for name, value in ("parts", 3), ("seed", 1), ("quick", True):
        other = replace(QUICK, **{name: value})
        with pytest.raises(dpm.InputError, match=f"differs in its {name}; delete"):
            dpm.train(drawn, "figure", other, checkpoint=interrupted.folder)
    with pytest.raises(dpm.InputError, match="differs in its images"):
        dpm.train(drawn[1:], "figure", QUICK, checkpoint=interrupted.folder)
    assert interrupted.path.read_bytes() == before


def test_a_newer_checkpoint_is_refused(drawn, interrupted):
    with np.load(interrupted.path) as archive:
        header = json.loads(str(archive["header"])) | {"version": 99}
    np.savez(interrupted.path, header=json.dumps(header))
    with pytest.raises(dpm.InputError, match="version 99, which needs a newer"):
        dpm.train(drawn, "figure", QUICK, checkpoint=interrupted.folder)


@pytest.mark.parametrize("length", [0, 3, 5000])
def test_a_damaged_checkpoint_is_refused(drawn, interrupted, length):
    interrupted.path.write_bytes(interrupted.path.read_bytes()[:length])
    with pytest.raises(dpm.InputError, match="cannot resume"):
        dpm.train(drawn, "figure", QUICK, checkpoint=interrupted.folder)


def test_a_missing_image_is_named_before_any_work(drawn, tmp_path):
    dataset = dpm.Dataset([*drawn, replace(drawn[0], path=tmp_path / "gone.png")])
    with pytest.raises(dpm.InputError, match=r"gone\.png"):
        dpm.train(dataset, "figure", QUICK, report=pytest.fail)


def test_specks_of_images_and_empty_boxes_do_no_harm(drawn, tmp_path):
    Image.new("L", (1, 1)).save(path := tmp_path / "speck.png")
    boxes = [dpm.Annotation("figure", box) for box in ([0, 0, 0, 1], [50, 50, 90, 90])]
    dataset = dpm.Dataset([*drawn, dpm.AnnotatedImage.of(path, "speck", (1, 1), boxes)])
    assert dpm.train(dataset, "figure", QUICK, workers=1).model.provenance["objects"] == 12


def test_objects_beyond_the_memory_budget_are_left_out_and_counted(drawn):
    lines = []

    def report(line):
        lines.append(line)
        raise KeyboardInterrupt

    many = dpm.Dataset(list(drawn) * 300)
    with pytest.raises(KeyboardInterrupt):
        dpm.train(many, "figure", dpm.TrainingSettings(memory=0.5), report=report)
    kept = int(re.search(r"(\d+) objects \(of 3600: memory is short\)", lines[0])[1])
    assert 2500 < kept < 3000


def test_an_unknown_label_lists_the_known_ones(drawn):
    with pytest.raises(dpm.InputError, match="no label 'dog'; its labels are: figure"):
        dpm.train(drawn, "dog")


def test_too_few_examples_are_said_plainly(drawn):
    with pytest.raises(dpm.InputError, match="too few examples: the dataset has 9 of 'figure'"):
        dpm.train(drawn[:9], "figure")
    with pytest.raises(dpm.InputError, match="10 for each pair"):
        dpm.train(drawn, "figure", dpm.TrainingSettings(pairs=2))


def test_objects_that_no_window_fits_are_said_plainly(drawn, tmp_path):
    speck = np.array([[20.0, 20, 22, 22]])  # too small even at the greatest enlargement
    specks = dpm.Dataset(replace(image, xyxy=speck) for image in drawn[:10])
    with pytest.raises(dpm.InputError, match="windows fit only 0 of the objects"):
        dpm.train(specks, "figure", QUICK, checkpoint=tmp_path / "state")
    assert not (tmp_path / "state").exists()


@pytest.mark.parametrize(
    "bad",
    [{"pairs": 0}, {"parts": -1}, {"rounds": 1.5}, {"cost": np.nan}, {"seed": -1}, {"memory": 0.1}],
)
def test_bad_settings_are_named(bad):
    with pytest.raises(dpm.InputError, match=next(iter(bad))):
        dpm.TrainingSettings(**bad)


@pytest.mark.parametrize("margin", [0, 5])
@pytest.mark.parametrize("empty", [0, 20])
def test_tight_crops_are_refused_even_beside_empty_photos(drawn, margin, empty):
    box = np.array([[margin, margin, *np.subtract(drawn[0].size, margin)]], float)
    photos = [image.only("nothing") for image in drawn[:empty]]
    crops = dpm.Dataset([*(replace(image, xyxy=box) for image in drawn), *photos])
    with pytest.raises(dpm.InputError, match="no background to learn from"):
        dpm.train(crops, "figure", QUICK)


def test_a_budget_beyond_the_machine_is_said_plainly(drawn):
    with pytest.raises(dpm.InputError, match="lower the memory budget"):
        dpm.train(drawn, "figure", dpm.TrainingSettings(memory=1e6))


def test_objects_of_twenty_pixels_are_enlarged(tmp_path):
    small = spots(tmp_path, 9, seed=0, size=(120, 80), side=20)
    both = dpm.Dataset(replace(image, labels=np.full(4, "spot")) for image in small)
    settings = dpm.TrainingSettings(parts=0, rounds=1)
    dpm.save_model(dpm.train(both[:6], "spot", settings, workers=1).model, tmp_path / "spot.npz")
    scanner = dpm.Scanner(dpm.load_model(tmp_path / "spot.npz"))
    found = [scanner.scan(image.path)[0].candidates for image in both[6:]]
    kept = [each.detections(dpm.nms(each.xyxy, each.score, 0.3)) for each in found]
    assert dpm.evaluate(both[6:], kept, "spot").ap > 0.9


def test_each_object_of_a_large_photo_is_learned_in_one_tile(tmp_path):
    (photo,) = spots(tmp_path, 1, seed=0, size=(1500, 1000), side=20)
    tiles = Sample.tiles(0, 1, photo, "red", 2.4)
    assert sum(len(tile.objects) for tile in tiles) == 2
    for tile in tiles:
        for x, y in ((tile.objects[:, :2] + tile.objects[:, 2:]) // 2).astype(int):
            assert tuple(tile.pixels()[y, x]) == COLOURS["red"]
