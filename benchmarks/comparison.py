"""The main workloads in this checkout and in another, by CPU times taken in turn.

The workloads use only names of the released manual, so that any later checkout can run them.
"""

import math
import multiprocessing
import sys
import time
import traceback
from functools import lru_cache, partial
from pathlib import Path

from benchmarks.measuring import duration, row, table

TURNS = 5
SHORTEST = 0.05  # seconds: quicker work is repeated within a turn


def cpu_seconds(work):
    start, runs = time.process_time(), 0
    while (seconds := time.process_time() - start) < SHORTEST:
        work()
        runs += 1
    return seconds / runs


def serve(connection, checkout, data):
    """Answer each workload's name with the seconds of one turn, or with NaN if it fails."""
    sys.path.insert(0, str(checkout))
    from threadpoolctl import threadpool_limits

    import submod
    from benchmarks.main_workloads import WORKLOADS

    assert Path(submod.__file__).is_relative_to(checkout), f"{checkout} is no checkout"

    @lru_cache(maxsize=1)
    def prepared(name):
        work = WORKLOADS[name](data)
        work()  # imports and caches
        threadpool_limits(1)
        return work

    connection.send(list(WORKLOADS))
    while True:
        name = connection.recv()
        try:
            connection.send(cpu_seconds(prepared(name)))
        except Exception:
            traceback.print_exc()
            connection.send(math.nan)


def ask(connection, message):
    connection.send(message)
    return connection.recv()


def start(checkout, data):
    ours, theirs = multiprocessing.Pipe()
    context = multiprocessing.get_context("spawn")
    context.Process(target=partial(serve, theirs, checkout, data), daemon=True).start()
    return ours


def compare(here, other, data, words):
    """Print the table. Returns a message if a workload failed."""
    sides = [start(checkout, data) for checkout in (here, other)]
    names, _ = (side.recv() for side in sides)
    table("Workload", "This checkout", other.name, "Ratio")
    failed = []
    for name in names:
        if words and not any(word in name for word in words):
            continue
        turns = [[ask(side, name) for side in sides]]
        if math.isnan(sum(turns[0])):
            failed.append(name)
            continue
        turns += [[ask(side, name) for side in sides] for _ in range(TURNS - 1)]
        ours, theirs = map(min, zip(*turns, strict=True))
        row(name, duration(ours), duration(theirs), f"{ours / theirs:.2f}")
    return f"These workloads failed: {'; '.join(failed)}" if failed else None
