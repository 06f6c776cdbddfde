"""Time the commands besides `detect` and `evaluate`, and how two of them grow with the images.

python -m tests.benchmarks.other_commands DATA

The larger review repeats the scored images of the trainval split.
"""

import os
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np

import dpm
from bridge import Detector
from bridge.cli.terminal import table
from bridge.review import Learning, Review
from bridge.review.policies.learning.fitting import survey_cases
from bridge.review.simulation import Oracle
from tests.measuring import peak_bytes

QUESTIONS = 200


def whole_process(*arguments):
    """Seconds, and peak megabytes."""
    start, quiet = time.perf_counter(), subprocess.DEVNULL
    command = [sys.executable, "-m", "bridge", *map(str, arguments)]
    _, status, usage = os.wait4(subprocess.Popen(command, stdout=quiet, stderr=quiet).pid, 0)
    if status:
        raise SystemExit(f"dpm {arguments[0]} failed")
    return f"{time.perf_counter() - start:.2f}", f"{usage.ru_maxrss / 1024:.0f}"


def command_table(dataset, scratch):
    few, many = dataset[: len(dataset) // 10], dataset
    for each in (few, many):
        dpm.write_dataset(each, scratch / str(len(each)))
    out = "--out", scratch / "model.npz"
    commands = {
        "`dpm demo`": ["demo", "--out", scratch / "demo.png"],
        "`dpm show`, a model": ["show", "--out", scratch / "shown"],
        "`dpm show`, a photo": ["show", dataset[0].path, "--out", scratch / "shown"],
        **{
            f"`dpm calibrate`, {len(each)} images": ["calibrate", scratch / str(len(each)), *out]
            for each in (few, many)
        },
        f"`dpm train --rounds 1`, {len(few)} images": [
            *("train", scratch / str(len(few)), "--label", "person", "--rounds", 1, *out)
        ],
    }
    rows = ([name, *whole_process(*arguments)] for name, arguments in commands.items())
    return table(["Whole process", "Seconds", "Peak MB"], rows)


def question_times(cases):
    sheets, truth = zip(*cases, strict=True)
    oracle, marks = Oracle(truth), [time.perf_counter()]
    with Review(sheets, lambda sheet: sheet, Learning(), "person", budget=QUESTIONS) as review:
        review.wait()
        while proposal := review.ask():
            review.progress()
            marks.append(time.perf_counter())
            review.tell(proposal, oracle.answer(proposal.index, proposal.xyxy))
    return 1000 * np.diff(marks)


def review_table(dataset):
    scored, rows = survey_cases(Detector("person"), dataset), []
    question_times(scored[:10])  # imports
    for cases in (2 * scored, 20 * scored):
        first, *rest = question_times(cases)
        peak = peak_bytes(partial(question_times, cases)) / 1e6
        rows.append([f"{len(cases):,}", f"{first:.0f}", f"{np.median(rest):.1f}", f"{peak:.0f}"])
    return table(["Scored images in a review", "Setting up, ms", "A question, ms", "Peak MB"], rows)


def main(data):
    dataset = dpm.load_dataset(data / "VOC2007", "trainval")
    with tempfile.TemporaryDirectory() as scratch:
        print(command_table(dataset, Path(scratch)), end="\n\n", flush=True)
    print(review_table(dataset))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
