"""The review page.

Through the page's own requests, on 5,000 photos, answered from the annotations for 15 s. A
question's time runs from sending an answer, which is written to disk, to holding the next box and
its photo.
"""

import json
import re
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path
from urllib.request import ProxyHandler, Request, build_opener

import numpy as np
from PIL import Image

import dpm
from benchmarks.measuring import row, table
from bridge.review.simulation import Oracle

PHOTOS, THINKING, DRAWING = 5000, 0.3, 3.0
fetch = build_opener(ProxyHandler({})).open


@contextmanager
def serving(*arguments):
    command = [sys.executable, "-m", "bridge", "review", *map(str, arguments), "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            line = next(line for line in process.stdout if "http://" in line)
            yield process, re.search(r"http://\S+", line).group()
        finally:
            process.kill()


class Page:
    def __init__(self, url):
        self.url, self.state = url, None

    def send(self, query="", **edit):
        request = Request(f"{self.url}state?{query}")
        if edit:
            body = json.dumps(edit | {"revision": self.state["revision"]}).encode()
            request = Request(f"{self.url}edit?{query}", body, {"Content-Type": "application/json"})
        self.state = json.load(fetch(request))
        if self.state["photo"]:
            fetch(f"{self.url}images/{self.state['photo']['index']}/1024").read()
        return self.state

    def question(self):
        while not self.state["question"]:
            time.sleep(0.05)
            self.send()
        return self.state["question"]


def session(folder, truth, seconds, *options):
    oracle, times, fitting = Oracle(truth), [], []
    start = time.perf_counter()
    with serving(folder, *options, "--out", tempfile.mkdtemp(dir=folder.parent)) as (process, url):
        page = Page(url)
        if (first := page.send()["start"]) is not None:
            page.send(f"view=photo&which={first}")
        else:
            page.question()
        first_photo = time.perf_counter() - start
        having = (index for index, image in enumerate(truth) if len(image.xyxy) == 1)
        while page.state["wanted"]:
            time.sleep(DRAWING)
            oracle.answer(index := next(having), xyxy := truth[index].xyxy[0])
            start = time.perf_counter()
            page.send(do="add", photo=index, xyxy=xyxy.tolist())
        page.question()
        first_question, end = time.perf_counter() - start, time.perf_counter() + seconds
        while time.perf_counter() < end:
            time.sleep(THINKING)
            page.send()  # as the page does between two answers
            box, start = page.state["question"], time.perf_counter()
            yes = oracle.answer(box["photo"]["index"], np.array(box["xyxy"]))
            named = box | {"photo": box["photo"]["index"], "answer": "yes" if yes else "no"}
            fitting.append(page.send(do="answer", answers=[named])["fitting"])
            page.question()
            times.append(1000 * (time.perf_counter() - start))
        peak = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text())
    return [
        f"{first_photo:.1f} s",
        f"{first_question:.1f} s",
        "{:.0f} / {:.0f} / {:.0f} ms".format(*np.percentile(times, [50, 95, 100])),
        f"{np.compress(fitting, times).max():.0f} ms" if any(fitting) else "",
        f"{page.state['scored']:,}",
        f"{int(peak[1]) / 1024:.0f} MB",
    ]


def main(data, seconds=15):
    truth = [image.only("person") for image in dpm.load_dataset(data / "VOC2007", "test")]
    with tempfile.TemporaryDirectory() as scratch:
        (folder := Path(scratch, "photos")).mkdir()
        for number, image in enumerate(truth):
            with Image.open(image.path) as photo:
                for copy in range(number, PHOTOS, len(truth)):
                    photo.putpixel((0, 0), (60 * (copy // len(truth)),) * len(photo.getbands()))
                    photo.save(folder / f"{copy:04}.jpg", quality=90)
        truth = [truth[number % len(truth)] for number in range(PHOTOS)]
        options = ("--label", "person"), ("--model", "person")
        columns = [session(folder, truth, float(seconds), *each) for each in options]
    names = [
        "First photo",
        "First question, after the third box or the start",
        "Next question: median / 95% / worst",
        "The worst during a refit",
        "Photos searched by the end",
        "Peak memory",
    ]
    table("`dpm review`", *(f"`{' '.join(each)}`" for each in options))
    for cells in zip(names, *columns, strict=True):
        row(*cells)
