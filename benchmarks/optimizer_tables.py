"""Measuring and printing for the optimizer benchmarks."""

import time

from tests.measuring import best_time


def timed(run, patience=1.0):
    """The best CPU time of up to 25 runs, or of one that outlasts the patience, and the answer."""
    return best_time(run, most=25, patience=patience, budget=0.2, clock=time.process_time)


def table(*headings):
    print("\n| " + " | ".join(headings) + " |\n" + "|---" * len(headings) + "|")


def row(*cells):
    print("| " + " | ".join(cells) + " |", flush=True)
