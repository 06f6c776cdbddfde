"""Long batches lose nothing when a process is killed."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from dpm.results.journal import Journal
from tests.bridge.cli.rings import RING, lay_out_rings, ring_photo, run
from tests.cluster import dask_cluster

DETECT = ["detect", "photos", *RING, "--out", "found.json"]

DIE_AFTER_FIVE_IMAGES = """
import itertools, os
from bridge.cli import main
from dpm.results.journal import Journal

def add(*arguments, add=Journal.add, calls=itertools.count()):
    if next(calls) == 5:
        os._exit(9)
    add(*arguments)

Journal.add = add
main()
"""


@pytest.fixture(autouse=True)
def rings(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    lay_out_rings(tmp_path, 24)


@pytest.fixture
def added(monkeypatch):
    """The keys of the images that runs in this process have finished."""
    keys, add = [], Journal.add
    monkeypatch.setattr(Journal, "add", lambda *given: keys.append(given[1]) or add(*given))
    return keys


def undisturbed():
    run("detect", "photos", *RING, "--out", "undisturbed.json", "--workers", 1)
    return Path("undisturbed.json").read_text()


def test_a_killed_run_resumes(added):
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    killed = subprocess.run([sys.executable, "-c", DIE_AFTER_FIVE_IMAGES, *DETECT], env=environment)
    assert killed.returncode == 9
    assert not Path("found.json").exists()
    ring_photo(0).save("photos/11.png")
    assert "Resuming: 4 of 24 images done." in run(*DETECT).stdout
    assert len(added) == 20
    assert Path("found.json").read_text() == undisturbed()
    assert not list(Path().glob(".*"))


def test_a_dask_worker_dies_midway_and_then_the_last_one(tmp_path, monkeypatch, added):
    add = Journal.add

    def add_and_kill(*given):
        add(*given)
        if len(added) == 5:
            cluster.kill_worker()

    monkeypatch.setattr(Journal, "add", add_and_kill)
    Path("photos/bad.png").touch()
    with dask_cluster(tmp_path) as cluster:
        result = run(*DETECT, "--scheduler", cluster.address, "--draw", "drawn")
        assert len(cluster.workers) == 1
        cluster.kill_worker()
        monkeypatch.setattr("dpm.parallel._IDLE_SECONDS", 0)
        deserted = run("detect", "photos", *RING, "--scheduler", cluster.address)
    assert (deserted.exit_code, deserted.stderr.count("\n")) == (1, 1)
    assert "has had no workers" in deserted.stderr
    assert (result.exit_code, result.stderr.count("bad.png: not an image")) == (1, 1)
    assert len(list(Path("drawn").iterdir())) == 24
    assert Path("found.json").read_text() == undisturbed()
