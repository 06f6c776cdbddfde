"""Time `dpm review` through its page's requests, answering from a dataset's annotations.

python -m tests.benchmarks.review_speed VOC2007 MODEL [POLICY]

The test split is reviewed. A question's time runs from sending an answer, which is written to
disk, to holding the next box and its photo. Peak memory is read from Linux's /proc.
"""

import json
import re
import sys
import tempfile
import time
from pathlib import Path
from urllib.request import ProxyHandler, Request, build_opener

import numpy as np

import dpm
from bridge.cli.terminal import table
from bridge.review.simulation import Oracle
from tests.bridge.review.serving import serving

THINKING, QUESTIONS = 0.1, 1000
fetch = build_opener(ProxyHandler({})).open


def state_after(url, answer=None):
    request = Request(url + "state")
    if answer:
        body, headers = json.dumps(answer).encode(), {"Content-Type": "application/json"}
        request = Request(url + "answer", body, headers)
    state = json.load(fetch(request))
    if state["question"]:
        fetch(f"{url}images/{state['question']['image']}").read()
    return state


def first_question(url):
    while not (state := state_after(url))["question"]:
        time.sleep(0.05)
    return state


def main(path, model, policy="learning"):
    label = dpm.load_model(model).label
    truth = [image.only(label) for image in dpm.load_dataset(path, "test")]
    truth.sort(key=lambda image: image.path.name)
    oracle, times = Oracle(truth), {True: [], False: []}
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "photos").mkdir()
        for image in truth:
            Path(folder, "photos", image.path.name).symlink_to(image.path)
        command = f"{folder}/photos", "--model", model, "--policy", policy, "--out", f"{folder}/out"
        start = time.perf_counter()
        with serving(*command) as (process, url):
            state = first_question(url)
            rows = [["First question", f"{time.perf_counter() - start:.2f} s"]]
            while (box := state["question"]) and len(times[False]) < QUESTIONS:
                scoring = state["scored"] < state["images"]
                time.sleep(THINKING * scoring)
                yes = oracle.answer(box["image"], np.array(box["xyxy"]))
                start = time.perf_counter()
                state = state_after(url, {"answer": "yes" if yes else "no", "id": box["id"]})
                times[scoring].append(1000 * (time.perf_counter() - start))
            peak = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text())
        for scoring, when in ((True, "while scoring"), (False, "after scoring")):
            spread = "{:.0f} / {:.0f} / {:.0f} ms".format(
                *np.percentile(times[scoring], [50, 99, 100])
            )
            rows.append([f"Next question {when}: median / 99% / worst", spread])
        start = time.perf_counter()
        with serving(*command) as (_, url):
            asked = first_question(url)["asked"]
            rows.append([f"Resuming after {asked} answers", f"{time.perf_counter() - start:.2f} s"])
    rows.append(["Peak memory", f"{int(peak[1]) / 1024:.0f} MB"])
    print(table([f"dpm review, {len(truth)} images", policy], rows))


if __name__ == "__main__":
    main(*sys.argv[1:])
