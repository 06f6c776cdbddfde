"""Detection speed beside FFLD2, stage by stage, and for twenty classes.

python -m benchmarks.detection DATA FFLD2_BINARY FFLD2_PERSON_MODEL
"""

import os
import re
import subprocess
import sys
import tempfile
import time
from collections import Counter
from dataclasses import replace
from functools import partial
from pathlib import Path
from statistics import median

import click
import numpy as np
from PIL import Image
from threadpoolctl import threadpool_limits

import bridge
import dpm
from dpm.features import Photo
from dpm.kernels import BUILD
from dpm.scoring.plan import plan_for
from dpm.scoring.tracing import best_first

SIZES = [(500, 375), (640, 480), (1920, 1080)]
PERSON = "models/release5/VOC2007/person_final.mat"

OPERATIONS_A_PIXEL = 110  # of a resized image: 35 to make it, and 75 for its gradient and bin
FFT_SAVING = 36 * 11**2 / (4 * 130)  # 6x6 filters at 11x11 places, against 130 complex products
BYTES_A_VOTE = 4 * 9 * 9  # release 5's parts move by up to four cells

FIRST_CALL = """
import re, sys, time, bridge, dpm
detector, image = bridge.Detector(sys.argv[1]), dpm.load_image(sys.argv[2])
ticks = [time.perf_counter()]
for _ in range(2):
    detector.detect(image)
    ticks.append(time.perf_counter())
peak = int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1]) / 1024
print(f"First call at 640x480: {1e3 * (ticks[1] - ticks[0]):.0f} ms;",
      f"second: {1e3 * (ticks[2] - ticks[1]):.0f} ms; peak of the process: {peak:.0f} MB.")
"""


def milliseconds(work, repeats):
    """The median, after one call that is not timed."""
    work()
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return 1e3 * median(times)


def ffld2_milliseconds(binary, model, photo, threads):
    """Its own timing of features and scoring: no decoding, planning or filter transforms."""
    command = [binary, "--model", model, "--interval", "10", "--threshold=-0.5", photo]
    output = subprocess.check_output(
        command, text=True, cwd=photo.parent, env=os.environ | {"OMP_NUM_THREADS": str(threads)}
    )
    return sum(map(int, re.findall(r"Computed .* in (\d+) ms", output)))


def beside_ffld2(model, photos, binary, peer_model):
    print("| Image | Threads | FFLD2 | `nms` | Default method | FFLD2 / default |")
    print("|---|---|---|---|---|---|")
    for (width, height), photo in zip(SIZES, photos, strict=True):
        image = dpm.load_image(photo)
        for threads in (1, 2):
            peer = min(ffld2_milliseconds(binary, peer_model, photo, threads) for _ in range(3))
            nms, default = (
                milliseconds(partial(detector.detect, image), 9)
                for detector in (
                    bridge.Detector(model, "nms", threads=threads),
                    bridge.Detector(model, threads=threads),
                )
            )
            times = f"{peer} ms | {nms:.1f} ms | {default:.1f} ms | {peer / default:.1f}x"
            print(f"| {width}x{height} | {threads} | {times} |")


def stage_times(model, image):
    clock = Counter()

    def timed(stage, work, *arguments):
        start = time.perf_counter()
        result = work(*arguments)
        clock[stage] += 1e3 * (time.perf_counter() - start)
        return result

    geometry = model.geometry(image.shape[1::-1])
    plan = plan_for(model)
    chain, traces = timed("features", model.features.chains, Photo(image, {}), geometry), []
    for step in range(model.interval):
        levels = timed("features", chain, step)
        tables = timed("tables", plan.score, levels, step, geometry.chains)
        traces.append(timed("votes", plan.models[model].search, tables, model.threshold))
        del tables
    timed("votes", best_first, model, geometry, traces)
    return clock


def core_limits():
    """One core's float32 multiply-adds, and the bytes that it copies in cache, a millisecond."""
    square, block = np.ones((1536, 1536), np.float32), np.ones((2, 2**20))
    with threadpool_limits(1):
        products = len(square) ** 3 / milliseconds(lambda: square @ square, 5)
    return products, block.nbytes / milliseconds(lambda: np.copyto(block[0], block[1]), 25)


def stages(model, image):
    # With parts that cannot move, filling the tables costs only the responses and their sums.
    rigid = replace(model, max_displacement=0)
    pairs = [(stage_times(model, image), stage_times(rigid, image)) for _ in range(25)]
    took = {stage: median(free[stage] for free, _ in pairs) for stage in ("features", "votes")}
    responses = median(fixed["tables"] for _, fixed in pairs)
    moves = median(free["tables"] - fixed["tables"] for free, fixed in pairs)
    products, traffic = core_limits()

    levels = dpm.build_pyramid(image, model).levels
    cells = [level.shape[0] * level.shape[1] for level in levels]
    pixels = model.cell_size**2 * sum(cells[model.interval :])
    roots = [model.filters[component.parts[0].content].size for component in model.components]
    parts = sum(weights.size for weights in model.filters) - sum(roots)
    direct = parts * sum(cells[: -model.interval]) + sum(roots) * sum(cells[model.interval :])
    table_bytes = 4 * sum(cells) * len(model.filters)
    votes = dpm.Scanner(model).scan(image)[0].candidates.votes.filter.size
    rows = [
        (
            "Resize and HOG",
            took["features"],
            OPERATIONS_A_PIXEL * pixels / (products / 2),
            "its float64 operations at peak",
        ),
        ("Responses", responses, direct / products, "direct correlation at peak"),
        ("", None, direct / FFT_SAVING / products, "the tiles' products at peak"),
        ("Distance transforms", moves, table_bytes / traffic, "one read of the responses"),
        (
            "Search, votes and boxes",
            took["votes"],
            votes * BYTES_A_VOTE / traffic,
            "one read of each vote's window",
        ),
    ]
    print(f"\nOne core multiplies {products / 1e6:.0f} G/s and copies {traffic / 1e6:.0f} GB/s.\n")
    print("| Stage, 500x375, 1 thread | Time | Limit | The limit is |\n|---|---|---|---|")
    for name, *times, basis in rows:
        print("|", " | ".join([name, *(f"{t:.1f} ms" if t else "" for t in times), basis]), "|")


def twenty_classes(data, image):
    models = [dpm.load_model(path) for path in sorted(data.glob("models/release3/VOC2008/*.mat"))]

    alone = [bridge.Detector(model, "nms", threads=1) for model in models]
    shared = bridge.Detector(models, "nms", threads=1)
    # The two take turns, so that a drift in the machine's speed reaches both.
    rounds = [
        (
            np.mean([milliseconds(partial(each.detect, image), 1) for each in alone]),
            milliseconds(partial(shared.detect, image), 1),
        )
        for _ in range(7)
    ]
    one, together = np.median(rounds, axis=0)
    print(
        f"\nRelease 3's {len(models)} classes at 500x375 on 1 thread: {together:.0f} ms together,"
    )
    print(f"{one:.1f} ms for the mean class alone: {together / one:.1f}x.")


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, path_type=Path, resolve_path=True))
@click.argument("binary", type=click.Path(exists=True, resolve_path=True))
@click.argument("peer_model", type=click.Path(exists=True, resolve_path=True))
def main(data, binary, peer_model):
    model = dpm.load_model(data / PERSON)
    source = Image.open(data / "formats/yolo/images/val2017/000000001000.jpg")
    print(f"Kernels: {BUILD}.\n")
    with tempfile.TemporaryDirectory() as folder:
        photos = [Path(folder, f"{width}.jpg") for width, _ in SIZES]
        for size, photo in zip(SIZES, photos, strict=True):
            source.resize(size, Image.Resampling.LANCZOS).save(photo, quality=95)
        beside_ffld2(model, photos, binary, peer_model)
        stages(model, dpm.load_image(photos[0]))
        twenty_classes(data, dpm.load_image(photos[0]))
        print(flush=True)
        subprocess.run([sys.executable, "-c", FIRST_CALL, data / PERSON, photos[1]], check=True)


if __name__ == "__main__":
    main()
