"""Published DPMs.

From an array to detections with release 5's person model, scoring every position. FFLD2, the
fastest exact peer, runs its own model of that size, is compiled for this CPU, and reports only its
features and scoring.
"""

import os
import re
import subprocess
import tempfile
from functools import partial
from pathlib import Path

from PIL import Image

import bridge
import dpm
from benchmarks.measuring import best_time, duration, row, table

RUNS = [((500, 375), 1), ((500, 375), 2), ((1920, 1080), 2)]  # image sizes and threads


def ffld2_seconds(photo, threads):
    """Its own timing leaves out decoding, planning and the filters' transforms."""
    program, model = (Path(os.environ[name]).resolve() for name in ("FFLD2", "FFLD2_MODEL"))
    command = [program, "--model", model, "--interval", "10", "--threshold=-0.5", photo]
    settings = os.environ | {"OMP_NUM_THREADS": str(threads)}
    output = subprocess.check_output(command, text=True, cwd=photo.parent, env=settings)
    return sum(map(int, re.findall(r"Computed .* in (\d+) ms", output))) / 1000


def main(data):
    if not {"FFLD2", "FFLD2_MODEL"} <= os.environ.keys():
        raise SystemExit("Set FFLD2 to FFLD2's test program, and FFLD2_MODEL to its person_2d.txt.")
    model = dpm.load_model(data / "models/release5/VOC2007/person_final.mat")
    source = Image.open(data / "formats/yolo/images/val2017/000000001000.jpg")
    table("Image", "Threads", "Ours", "FFLD2", "Lead")
    with tempfile.TemporaryDirectory() as folder:
        photo = Path(folder, "photo.jpg")
        for (width, height), threads in RUNS:
            source.resize((width, height), Image.Resampling.LANCZOS).save(photo, quality=95)
            theirs = min(ffld2_seconds(photo, threads) for _ in range(2))
            detector = bridge.Detector(model, threads=threads)
            ours, _ = best_time(partial(detector.detect, dpm.load_image(photo)), budget=0.5)
            lead = f"{theirs / ours:.1f}x"
            row(f"{width}x{height}", threads, duration(ours), duration(theirs), lead)
