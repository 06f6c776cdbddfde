"""Training on 10 boxes, a refit, and 20 classes in a photo beside the network alone.

python -m benchmarks.few_boxes.speed DATA
"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

import bridge
import dpm
from bridge.cli.terminal import table
from dpm.fewshot.backbone import PATCH, grid_of, usual_zoom


def seconds(work, *arguments):
    start = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - start


def main(data, folder):
    import torch
    from transformers import Dinov2Model

    trainval, test = (dpm.load_dataset(data / "VOC2007", split) for split in ("trainval", "test"))
    taught = {}
    for label in trainval.labels:
        holding = trainval.containing(label)
        boxes = np.cumsum([image.only(label).required.sum() for image in holding])
        taught[label] = holding[: np.searchsorted(boxes, 10) + 1]
    dpm.write_dataset(dpm.Dataset(taught["cat"]), folder / "cats")
    command = [sys.executable, "-m", "bridge", "train", folder / "cats", "--label", "cat"]
    command += ["--features", "dinov2", "--out", folder / "cat.npz"]
    whole = seconds(lambda: subprocess.run(command, check=True))

    network = dpm.Dinov2()
    for label, some in taught.items():
        dpm.save_model(dpm.fit(some, label, network), folder / f"{label}.npz")
    refit = min(seconds(dpm.fit, taught["cat"], "cat", network) for _ in range(3))

    detector = bridge.Detector([folder / f"{label}.npz" for label in taught])
    stock = Dinov2Model.from_pretrained("facebook/dinov2-small", dtype=torch.bfloat16).eval()
    times = []
    for image in test[:31]:
        rows, columns = (PATCH * side for side in grid_of(image.size, usual_zoom(image.size)))
        with torch.inference_mode():
            theirs = seconds(stock, torch.zeros(1, 3, rows, columns, dtype=torch.bfloat16))
        ours = seconds(network.function, np.zeros((rows, columns, 3), np.uint8))
        times.append([theirs, ours, seconds(detector.detect, image.path)])
    theirs, ours, twenty = np.mean(times[1:], axis=0)
    results = [
        [f"`dpm train` on {len(taught['cat'])} photos, whole process", f"{whole:.1f} s"],
        ["A refit", f"{refit:.2f} s"],
        ["The model file", f"{(folder / 'cat.npz').stat().st_size / 1e3:.0f} kB"],
        ["The network alone, as transformers runs it in bfloat16", f"{1e3 * theirs:.0f} ms"],
        ["The network alone, as we run it", f"{1e3 * ours:.0f} ms"],
        ["20 classes, file to boxes", f"{1e3 * twenty:.0f} ms"],
        ["Over the two", f"{twenty / theirs:.2f}, {twenty / ours:.2f}"],
    ]
    print(table(["Task", "Result"], results))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(sys.argv[1]), Path(scratch))
