import numpy as np
import pytest
from pycocotools.coco import COCO

import dpm
from tests.dpm.datasets.samples import sample


@pytest.mark.parametrize("format", ["coco", "voc", "yolo"])
def test_a_written_dataset_reads_back(tmp_path, format):
    original = sample(tmp_path / "photos")
    dpm.write_dataset(original, tmp_path / "out", format)
    copy = dpm.load_dataset(tmp_path / "out", "train")
    assert copy.labels == original.labels
    for before, after in zip(original, copy, strict=True):
        assert after.path.read_bytes() == before.path.read_bytes()
        assert (after.size, after.labels.tolist()) == (before.size, before.labels.tolist())
        np.testing.assert_allclose(after.xyxy, before.xyxy, atol=1e-4)


def test_pycocotools_reads_our_dataset_with_its_ids(tmp_path):
    dpm.write_dataset(sample(tmp_path / "photos"), tmp_path / "out")
    truth = COCO(tmp_path / "out/annotations/instances_train.json")
    assert (truth.getImgIds(), truth.getCatIds()) == ([7, 0, 12], [1, 10])


def test_a_folder_with_files_is_left_alone(tmp_path):
    with pytest.raises(dpm.InputError, match="already exists"):
        dpm.write_dataset(sample(tmp_path), tmp_path)


def test_a_failure_leaves_nothing_behind(tmp_path):
    dataset = sample(tmp_path / "photos")
    dataset[2].path.unlink()
    with pytest.raises(FileNotFoundError):
        dpm.write_dataset(dataset, tmp_path / "out")
    assert [entry.name for entry in tmp_path.iterdir()] == ["photos"]
