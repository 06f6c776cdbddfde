from pathlib import Path

import pytest

import dpm
from tests.dpm.training.test_trainer import average_precision

NAMES = ["bicycle", "car", "person"]


@pytest.mark.parametrize("name", NAMES)
def test_a_bundled_model_is_small_calibrated_and_trained_with_the_usual_settings(name):
    assert (Path(dpm.__file__).parent / f"model/bundled/{name}.npz").stat().st_size < 10**6
    model = dpm.load_model(name)
    assert model.label == name
    assert model.calibration
    assert (model.provenance["split"], model.provenance["images"]) == ("trainval", 5011)
    defaults, used = dpm.TrainingSettings(), model.provenance["settings"]
    assert all(used[key] == getattr(defaults, key) for key in ("parts", "rounds", "seed"))
    assert used["cost"] == defaults.cost_for(model.provenance["objects"])


@pytest.mark.parametrize("name", NAMES)
def test_a_bundled_model_finds_its_class(name, data):
    images = dpm.load_dataset(data / "VOC2007", "trainval").containing(name)[:15]
    assert average_precision(dpm.load_model(name), images) > 0.3
