"""The main workloads in this checkout and in another, by CPU times taken in turn.

The workloads use only names of the released manual, so that any later checkout can run them.
"""

import multiprocessing
import sys
import time
from functools import partial
from pathlib import Path

from benchmarks.measuring import duration, row, table

TURNS = 5
SHORTEST = 0.05  # seconds: quicker work is repeated within a turn


def serve(connection, checkout, data):
    """Set up each workload that is named, and then time it whenever None comes."""
    sys.path.insert(0, str(checkout))
    from threadpoolctl import threadpool_limits

    import submod
    from benchmarks.main_workloads import WORKLOADS

    assert Path(submod.__file__).is_relative_to(checkout), f"{checkout} is no checkout"
    connection.send(list(WORKLOADS))
    while True:
        if name := connection.recv():
            work = WORKLOADS[name](data)
            work()  # imports and caches
            threadpool_limits(1)
            connection.send(None)
            continue
        start, runs = time.process_time(), 0
        while (seconds := time.process_time() - start) < SHORTEST:
            work()
            runs += 1
        connection.send(seconds / runs)


def ask(connection, message=None):
    connection.send(message)
    return connection.recv()


def start(checkout, data):
    ours, theirs = multiprocessing.Pipe()
    context = multiprocessing.get_context("spawn")
    context.Process(target=partial(serve, theirs, checkout, data), daemon=True).start()
    return ours


def compare(here, other, data, words):
    sides = [start(checkout, data) for checkout in (here, other)]
    names, _ = (side.recv() for side in sides)
    table("Workload", "This checkout", other.name, "Ratio")
    for name in names:
        if words and not any(word in name for word in words):
            continue
        for side in sides:
            ask(side, name)
        turns = [[ask(side) for side in sides] for _ in range(TURNS)]
        ours, theirs = map(min, zip(*turns, strict=True))
        row(name, duration(ours), duration(theirs), f"{ours / theirs:.2f}")
