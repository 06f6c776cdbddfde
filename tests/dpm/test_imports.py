import subprocess
import sys

FIRST_USES = """
import threading
from concurrent.futures import ThreadPoolExecutor
import dpm

names = ["nms", "Model", "evaluate", "soft_nms"]
together = threading.Barrier(len(names))

def use(name):
    together.wait()
    return getattr(dpm, name).__name__

print(*ThreadPoolExecutor(len(names)).map(use, names))
"""


def test_threads_may_be_the_first_to_use_the_public_names():
    printed = subprocess.check_output([sys.executable, "-c", FIRST_USES], text=True)
    assert printed.split() == ["nms", "Model", "evaluate", "soft_nms"]
