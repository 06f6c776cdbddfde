import pytest

import dpm
from tests.dpm.training.shapes import shapes

QUICK = dpm.TrainingSettings(parts=2, rounds=1)


@pytest.fixture(scope="session")
def drawn(tmp_path_factory):
    return shapes(tmp_path_factory.mktemp("drawn"), 12, seed=0)


@pytest.fixture(scope="session")
def trained(drawn):
    return dpm.train(drawn, "figure", QUICK, workers=1)
