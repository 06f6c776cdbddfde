"""Timing, peak memory and Markdown tables, for all the benchmarks."""

import multiprocessing
import os
import subprocess
import sys
import time
import tracemalloc


def table(*headings):
    """Start a table, whose lines `row` prints."""
    print("\n| " + " | ".join(headings) + " |\n" + "|---" * len(headings) + "|")


def row(*cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def duration(seconds):
    """Three digits, in the unit that suits them."""
    return f"{seconds:.3g} s" if seconds >= 0.9995 else f"{1000 * seconds:.3g} ms"


def once(work):
    """The seconds that one run takes, and the outcome."""
    start = time.perf_counter()
    outcome = work()
    return time.perf_counter() - start, outcome


def best_time(work, *, most=25, patience=0.6, budget=0.1, least=3, clock=time.perf_counter):
    """The least seconds of up to `most` runs, and the outcome.

    Until there are `least` runs they may take `patience` seconds in all, and after that `budget`.
    """
    times = []
    while len(times) < most and sum(times) < (patience if len(times) < least else budget):
        start = clock()
        outcome = work()
        times.append(clock() - start)
    return min(times), outcome


def peak_bytes(work):
    """The most that is allocated at once while `work` runs."""
    tracemalloc.start()
    try:
        work()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def small_and_large(headings, small, large):
    """A table of the times of the same jobs, `{name: callable}`, on two inputs."""
    table(*headings)
    for name in small:
        row(name, *(duration(best_time(jobs[name])[0]) for jobs in (small, large)))


def whole_process(module, *arguments):
    """The seconds and the peak megabytes of `python -m module arguments`.

    On Linux the peak is at least what this process holds, so time commands before large work.
    """
    command = [sys.executable, "-m", module, *map(str, arguments)]
    start = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    return time.perf_counter() - start, usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)


def apart(work, seconds):
    """What `work` returns in a silent process of its own, or None if it outlasts the seconds."""

    def child():
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
        sender.send(work())

    receiver, sender = multiprocessing.Pipe(duplex=False)
    process = multiprocessing.get_context("fork").Process(target=child)
    process.start()
    sender.close()
    try:
        return receiver.recv() if receiver.poll(seconds) else None
    finally:
        process.kill()
        process.join()
