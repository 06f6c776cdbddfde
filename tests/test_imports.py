import subprocess
import sys

import pytest

FIRST_USES = """
import importlib, sys, threading
from concurrent.futures import ThreadPoolExecutor

package, names = importlib.import_module(sys.argv[1]), sys.argv[2:]
together = threading.Barrier(len(names))

def use(name):
    together.wait()
    return getattr(package, name).__name__

print(*ThreadPoolExecutor(len(names)).map(use, names))
"""


@pytest.mark.parametrize(
    ("package", "names"),
    [
        ("dpm", ["nms", "Model", "evaluate", "soft_nms", "read_results", "load_dataset", "train"]),
        ("submod", ["maximize", "FacilityLocation", "read_network", "distributed_maximize"]),
        ("bridge", ["Detector", "suppress", "calibrate", "NMS"]),
    ],
)
def test_threads_may_be_the_first_to_use_the_public_names(package, names):
    command = [sys.executable, "-c", FIRST_USES, package, *names]
    assert subprocess.check_output(command, text=True).split() == names
