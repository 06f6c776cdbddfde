"""Frames a second on 1280 x 720 H.264 video, decoding included.

python -m benchmarks.video PHOTOS

The video pans over a wall of the photos, six or more in view. The command is timed as a whole
process, start included, on all cores.
"""

import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image

import bridge
import dpm
from bridge.cli.terminal import table
from dpm.io.video import Video
from tests.dpm.io.clips import write_clip
from tests.measuring import best_time

FRAMES = 300


def panning(photos):
    tiles = [np.array(Image.fromarray(dpm.load_image(p)).resize((480, 360))) for p in photos[:16]]
    wall = np.vstack([np.hstack(tiles[:8]), np.hstack(tiles[8:])])
    return [wall[:, 8 * number : 8 * number + 1280] for number in range(FRAMES)]


def command(*arguments):
    line = [sys.executable, "-m", "bridge", "detect", *map(str, arguments)]
    subprocess.run(line, check=True, stdout=subprocess.DEVNULL)


def main(photos):
    with tempfile.TemporaryDirectory() as scratch:
        clip, out, drawn = (Path(scratch, name) for name in ("clip.mp4", "out.json", "drawn.mp4"))
        write_clip(clip, panning(dpm.find_images(photos)), fps=30, preset="veryfast")
        detector = bridge.Detector("person")
        jobs = {
            "Decoding alone": lambda: sum(1 for _ in Video(clip).frames()),
            "`Detector.detect_video`": lambda: sum(1 for _ in detector.detect_video(clip)),
            "`dpm detect --out`": partial(command, clip, "--out", out),
            "The same with `--draw`": partial(command, clip, "--out", out, "--draw", drawn),
            "`dpm detect --out --min-size 160`": partial(
                command, clip, "--out", out, "--min-size", 160
            ),
        }
        rates = {name: FRAMES / best_time(job, most=2, patience=8)[0] for name, job in jobs.items()}
    print(table(["1280 x 720", "Frames a second"], ([k, f"{v:.0f}"] for k, v in rates.items())))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
