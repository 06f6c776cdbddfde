import os

import pytest

from bridge import Detector
from tests.bridge.cli.rings import lay_out_rings, ring_model


@pytest.fixture
def rings(tmp_path, monkeypatch):
    """A working folder with `ring.npz` and three photos; their annotations."""
    monkeypatch.chdir(tmp_path)
    return lay_out_rings(tmp_path)


@pytest.fixture(scope="module")
def browser(request):
    from tests.bridge.review.browsers import BROWSERS

    name = getattr(request, "param", "chromium")
    if (driver := BROWSERS[name]()) is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {name} and its driver")
    with driver:
        yield driver


@pytest.fixture
def page(browser, rings):
    from tests.bridge.review.browsers import Page

    page = Page(browser)
    page.resize(1200, 800)
    yield page
    browser.get("about:blank")


@pytest.fixture
def detector():
    return Detector(ring_model(), threshold=0.1, threads=1)
