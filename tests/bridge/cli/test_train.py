import os
import subprocess
import sys

import numpy as np
import pytest
from click.testing import CliRunner

import bridge
import dpm
from bridge.cli import main
from bridge.cli.train import _classes
from dpm.storage.npz import model_arrays
from tests.dpm.training.shapes import shapes
from tests.dpm.training.spots import spots


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    root = tmp_path_factory.mktemp("train")
    dpm.write_dataset(shapes(root / "drawn", 30, seed=0), root / "figures")
    return root / "figures"


def arguments(folder, out, label="figure"):
    quick = ["--parts", "2", "--rounds", "1", "--workers", "1"]
    return ["train", str(folder), "--label", label, "--out", str(out), *quick]


@pytest.fixture(scope="module")
def finished(folder):
    out = folder.parent / "figure.npz"
    result = CliRunner().invoke(main, arguments(folder, out))
    assert result.exit_code == 0, result.output
    return result, out


def test_it_writes_a_calibrated_model_and_nothing_else(finished, tmp_path):
    result, out = finished
    assert "objective" in result.stderr
    assert result.stdout == ""
    assert sorted(path.name for path in out.parent.iterdir()) == ["drawn", "figure.npz", "figures"]
    model = dpm.load_model(out)
    assert model.calibration
    assert model.provenance["dataset"] == "figures"
    unseen = shapes(tmp_path, 20, seed=1)
    detector = bridge.Detector(model, min_confidence=0)
    found = [detector.detect(image.path) for image in unseen]
    assert dpm.evaluate(unseen, found, "figure").ap > 0.5


def test_a_killed_run_resumes_and_gives_the_same_model(folder, finished, tmp_path):
    out = tmp_path / "figure.npz"
    command = [sys.executable, "-m", "bridge", *arguments(folder, out)]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        next(line for line in process.stderr if line.startswith("[3/"))
        process.kill()
    assert not out.exists()
    result = CliRunner().invoke(main, arguments(folder, out))
    assert "resuming after step" in result.stderr
    np.testing.assert_equal(*(model_arrays(dpm.load_model(path)) for path in (out, finished[1])))
    assert list(tmp_path.iterdir()) == [out]


def test_an_unknown_label_is_one_line(folder, tmp_path):
    result = CliRunner().invoke(main, arguments(folder, tmp_path / "dog.npz", "dog"))
    assert result.exit_code == 1
    assert result.stderr == "Error: the dataset has no label 'dog'; its labels are: figure\n"
    assert not list(tmp_path.iterdir())


def test_it_will_not_overwrite_the_dataset(folder):
    dataset = dpm.load_dataset(folder)
    for target in (dataset.files[0], dataset[0].path):
        result = CliRunner().invoke(main, arguments(folder, target))
        assert "will not overwrite an input" in result.stderr


def test_dinov2_learns_every_class_of_several_datasets(neural, tmp_path):
    for seed in (0, 1):
        dpm.write_dataset(spots(tmp_path / "spots", 1, seed), tmp_path / f"day{seed}")
    days, out = [str(tmp_path / f"day{seed}") for seed in (0, 1)], tmp_path / "models"
    result = CliRunner().invoke(
        main, ["train", *days, "--features", "dinov2", "--steps", "60", "--out", str(out)]
    )
    assert "red: 4 objects, 2 images" in result.stderr
    assert "too few boxes to know" in result.stderr
    assert sorted(path.name for path in tmp_path.glob("models*")) == ["models"]
    (photo,) = spots(tmp_path / "spots", 1, seed=2)
    found = bridge.Detector(out).detect(photo.path)
    assert [dpm.evaluate([photo], [found], label).ap for label in ("red", "blue")] == [1, 1]
    assert len(found) == 4


def test_offline_without_the_weights_it_says_what_to_do(neural, folder, tmp_path):
    command = [sys.executable, "-m", "bridge", "train", folder, "--features", "dinov2"]
    offline = os.environ | {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(tmp_path), "DPM_DINOV2": ""}
    result = subprocess.run(
        [*command, "--out", tmp_path / "a.npz"], env=offline, capture_output=True, text=True
    )
    assert result.returncode == 1
    assert "set the environment variable DPM_DINOV2" in result.stderr.splitlines()[-1]


def test_a_dataset_that_never_names_a_class_is_no_background_for_it(tmp_path):
    both = spots(tmp_path, 3, seed=0)
    kept = {"reds": "red", "blues": "blue", "empty": "nothing"}
    datasets = {n: dpm.Dataset([i.only(c)]) for (n, c), i in zip(kept.items(), both, strict=True)}
    assert [i.path for i in _classes(datasets, ["red"])["red"]] == [both[0].path, both[2].path]


def test_dinov2_tells_apart_things_that_differ_only_in_colour(neural, tmp_path):
    detector = bridge.Detector(dpm.fit(spots(tmp_path, 3, seed=0), "red", dpm.Dinov2()))
    (photo,) = spots(tmp_path, 1, seed=1)
    found = detector.detect(photo.path)
    assert (len(found), dpm.evaluate([photo], [found], "red").ap) == (2, 1)
