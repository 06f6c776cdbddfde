import numpy as np

import dpm
from bridge.cli.demo import sample_photo
from dpm.boxes import iou
from tests.bridge.cli.rings import run

HOPPER = np.array([[0.0, 20, 512, 600]])


def test_the_demo_finds_the_person_and_draws_her(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    result = run("demo")
    assert (result.exit_code, result.stderr) == (0, "")
    label, _, _, *box = result.stdout.splitlines()[1].split()
    assert label == "person"
    assert iou(np.array([box], float), HOPPER) > 0.4
    assert 0 < np.mean(dpm.load_image("dpm-demo.png") != dpm.load_image(sample_photo())) < 0.1
