"""Peak memory and best times, for the tests and the benchmarks."""

import time
import tracemalloc


def peak_bytes(work):
    """The most that is allocated at once while `work` runs."""
    tracemalloc.start()
    try:
        work()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def best_time(work, *, most, patience, budget=0, least=3, clock=time.perf_counter):
    """The least seconds of up to `most` runs, and the outcome.

    Until there are `least` runs they may take `patience` seconds in all, and after that `budget`.
    """
    times = []
    while len(times) < most and sum(times) < (patience if len(times) < least else budget):
        start = clock()
        outcome = work()
        times.append(clock() - start)
    return min(times), outcome
