"""What differs between Linux, macOS and Windows: Ctrl-C, locks, ports, open files and encodings."""

import json
import os
import re
import signal
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path
from urllib.request import ProxyHandler, Request, build_opener

import numpy as np
import pytest

import dpm
from tests.bridge.cli.rings import RING, lay_out_rings, ring_photo

PATIENCE = 120  # seconds, after which a process is taken to hang
REVIEW = ["-m", "bridge", "review", "photos", "--model", "ring.npz", "--no-browser"]
fetch = build_opener(ProxyHandler({})).open

# Windows sends Ctrl-C to all processes of a console, so the sender joins that of the receiver.
SEND_CTRL_C = """
import ctypes, sys
kernel = ctypes.windll.kernel32
kernel.FreeConsole()
assert kernel.AttachConsole(int(sys.argv[1]))
kernel.SetConsoleCtrlHandler(None, True)
assert kernel.GenerateConsoleCtrlEvent(0, 0)
"""


@pytest.fixture(autouse=True)
def rings(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(Path(dpm.__file__).parents[1]))
    monkeypatch.chdir(tmp_path)
    lay_out_rings(tmp_path)


@contextmanager
def running(*arguments):
    with subprocess.Popen(
        [sys.executable, "-u", *arguments],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),  # a console of its own
    ) as process:
        try:
            yield process
        finally:
            process.kill()


def finished(*arguments):
    with running(*arguments) as process:
        output = process.communicate(timeout=PATIENCE)[0]
    return process.returncode, output


def press_ctrl_c(process):
    """Returns what the process prints from then on."""
    if os.name == "nt":
        assert finished("-c", SEND_CTRL_C, str(process.pid)) == (0, "")
    else:
        process.send_signal(signal.SIGINT)
    return process.communicate(timeout=PATIENCE)[0]


def address(review):
    return next(found[0] for line in review.stdout if (found := re.search(r"http://\S+", line)))


def test_a_review_holds_its_log_and_its_port_until_it_is_killed_or_stopped():
    pytest.importorskip("waitress")
    with running(*REVIEW) as first:
        url = address(first)
        revision = json.load(fetch(f"{url}state"))["revision"]
        edit = {"do": "add", "photo": 0, "xyxy": [10, 10, 60, 60], "revision": revision}
        body, kind = json.dumps(edit).encode(), {"Content-Type": "application/json"}
        fetch(Request(f"{url}edit", body, kind)).close()
        assert "another review is using" in finished(*REVIEW)[1]
        port = re.search(r":(\d+)/", url)[1]
        assert "cannot listen" in finished(*REVIEW, "--out", "other", "--port", port)[1]
    with running(*REVIEW) as second:
        fetch(address(second)).close()
        assert "Saved: 1 found" in press_ctrl_c(second)
        assert second.returncode == 0


def test_the_page_keeps_its_types_where_the_system_has_them_wrong():
    pytest.importorskip("waitress")
    program = (
        "import mimetypes; mimetypes.add_type('text/plain', '.js'); "  # as in many registries
        "from bridge.cli import main; main()"
    )
    with running("-c", program, *REVIEW[2:]) as review:
        url = address(review)
        script = re.search(r'src="([^"]+\.js)"', fetch(url).read().decode())[1]
        assert "javascript" in fetch(url + script).headers["Content-Type"]


def test_ctrl_c_ends_a_search_with_its_best_answer():
    program = """
import numpy as np, submod
sets = np.random.default_rng(0).random((2000, 1000)) < 0.02
submod.cover(submod.SetCover(sets[:50, :20]), time_limit=1)
print("searching")
found = submod.cover(submod.SetCover(sets), time_limit=3600)
print("covers", sets[found.items].any(axis=0).all(), found.optimal)
"""
    with running("-W", "ignore", "-c", program) as search:
        assert search.stdout.readline() == "searching\n"
        time.sleep(3)
        assert press_ctrl_c(search) == "covers True False\n"


def test_ctrl_c_ends_a_map_on_threads():
    program = """
import itertools, time, dpm
for number, _ in enumerate(dpm.parallel_map(time.sleep, itertools.repeat(0.01))):
    number or print("mapping")
"""
    with running("-c", program) as mapping:
        mapping.stdout.readline()
        assert "KeyboardInterrupt" in press_ctrl_c(mapping)


def test_a_file_that_another_program_holds_open_is_replaced_whole_or_kept():
    Path("found.csv").write_text("old")
    with Path("found.csv").open():
        status, output = finished("-m", "bridge", "detect", "photos", *RING, "--out", "found.csv")
    if os.name == "nt":
        assert (status, Path("found.csv").read_text()) == (1, "old")
        assert re.search(r"Error: \S*found\.csv: .*open in another program", output)
    else:
        assert (status, Path("found.csv").read_text().count("ring")) == (0, 3)
    assert not list(Path().glob("*.part"))


def test_any_name_can_be_printed_where_the_locale_is_not_utf8(monkeypatch):
    monkeypatch.setenv("PYTHONIOENCODING", "cp1252")  # that of a pipe on many Windows machines
    ring_photo(0).save("照片.png")
    assert "照片.png" in finished("-m", "bridge", "detect", "照片.png", *RING)[1]
    Path("edges.csv").write_text("site,tract\nŁódź,x\n", "utf-8")
    assert "Łódź" in finished("-m", "submod", "select", "edges.csv", "-k", "1")[1]


def test_a_loaded_file_is_closed():
    """Windows cannot delete or replace one that is open or mapped."""
    model, image = dpm.load_model("ring.npz"), dpm.load_image("photos/10.png")
    dpm.save_model(model, "ring.npz")
    Path("photos/10.png").unlink()
    assert np.array_equal(image, ring_photo(10))
    assert dpm.load_model("ring.npz").label == "ring"
