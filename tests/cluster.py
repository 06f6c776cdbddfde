"""A real Dask scheduler with two workers, each a process of its own, on loopback.

    from tests.cluster import dask_cluster

    with dask_cluster(tmp_path) as cluster:
        ...                      # give cluster.address to the code under test
        cluster.kill_worker()    # no goodbye, as when a machine loses power

Starting costs some seconds of CPU, so start one cluster for a test module.
"""

import json
import os
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
PATIENCE = 120  # seconds


@dataclass
class Cluster:
    address: str
    workers: list[subprocess.Popen]

    def kill_worker(self, pid=None):
        """Kill the worker with this process id, or else the first."""
        worker = next(each for each in self.workers if pid in (None, each.pid))
        worker.kill()
        worker.wait()
        self.workers.remove(worker)


def wait_until(condition, what):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError(f"gave up waiting for {what}")
        time.sleep(0.05)


@contextmanager
def _dask(folder, *arguments):
    # Workers import what this process can, the tests included.
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))}
    with (folder / "dask.log").open("ab") as log:
        process = subprocess.Popen(
            [sys.executable, "-m", "dask", *arguments, *LOOPBACK],
            cwd=folder,
            env=environment | {"DASK_TEMPORARY_DIRECTORY": str(folder)},
            stdout=log,
            stderr=log,
        )
    try:
        yield process
    finally:
        process.kill()
        process.wait()


@contextmanager
def dask_cluster(folder: Path, workers=2):
    """Run `dask scheduler` and one-thread `dask worker`s. They log to dask.log in `folder`."""
    from distributed import Client

    card = folder / "scheduler.json"
    with ExitStack() as stack:
        stack.enter_context(_dask(folder, "scheduler", "--port", "0", "--scheduler-file", card))
        wait_until(lambda: card.exists() and card.read_text().endswith("}"), "the scheduler")
        address = json.loads(card.read_text())["address"]
        worker = ["worker", address, "--no-nanny", "--nthreads", "1", "--memory-limit", "0"]
        processes = [stack.enter_context(_dask(folder, *worker)) for _ in range(workers)]
        with Client(address, set_as_default=False) as client:
            client.wait_for_workers(workers, timeout=PATIENCE)
        yield Cluster(address, processes)
