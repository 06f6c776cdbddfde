import pytest

from bridge import Detector
from tests.bridge.cli.rings import lay_out_rings, ring_model


@pytest.fixture
def rings(tmp_path, monkeypatch):
    """A working folder with `ring.npz` and three photos; their annotations."""
    monkeypatch.chdir(tmp_path)
    return lay_out_rings(tmp_path)


@pytest.fixture
def detector():
    return Detector(ring_model(), threshold=0.1, threads=1)
