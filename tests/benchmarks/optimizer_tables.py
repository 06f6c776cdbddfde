"""Measuring and printing for the optimizer benchmarks."""

import time
import tracemalloc


def timed(run, patience=1.0):
    """The best CPU time of up to 25 runs, or of one that outlasts the patience, and the answer."""
    times = []
    while len(times) < 25 and sum(times) < (patience if len(times) < 3 else 0.2):
        start = time.process_time()
        answer = run()
        times.append(time.process_time() - start)
    return min(times), answer


def peak_bytes(run):
    tracemalloc.start()
    run()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def table(*headings):
    print("\n| " + " | ".join(headings) + " |\n" + "|---" * len(headings) + "|")


def row(*cells):
    print("| " + " | ".join(cells) + " |", flush=True)
