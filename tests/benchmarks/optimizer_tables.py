"""Measuring and printing for the optimizer benchmarks."""

import time
import tracemalloc


def timed(run, repeats=5, seconds=1.0):
    """The best CPU time of several runs, or of fewer if they are slow, and the answer."""
    times = []
    while len(times) < repeats and sum(times) < seconds:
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
