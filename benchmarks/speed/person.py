"""The bundled `person`.

Decoding is included. The photos are VOC's, of about 500x375. The video is 1280x720 H.264, and pans
over six or more of them. Commands are timed as whole processes, on all cores.
"""

import tempfile
from functools import partial
from pathlib import Path

import av
from PIL import Image

import bridge
from benchmarks import inputs
from benchmarks.measuring import best_time, duration, once, row, table, whole_process

FRAMES = 200


def write_video(path, picture):
    with av.open(str(path), "w") as container:
        stream = container.add_stream("libx264", 30, {"preset": "veryfast"}, width=1280, height=720)
        for left in range(0, 8 * FRAMES, 8):
            frame = av.VideoFrame.from_ndarray(picture[:, left : left + 1280].copy(), "rgb24")
            container.mux(stream.encode(frame))
        container.mux(stream.encode())


def main(data):
    paths = inputs.photos(data)[:1000]
    detector = bridge.Detector("person", threads=1)
    seconds, _ = best_time(lambda: [detector.detect(path) for path in paths[:50]], patience=2)
    table("Job", "Result")
    row("`Detector.detect`, one thread", f"{duration(seconds / 50)} a photo")
    with tempfile.TemporaryDirectory() as folder:
        large, clip, out = (Path(folder, name) for name in ("large.jpg", "clip.mp4", "out.json"))

        def command(*sources):
            return whole_process("bridge", "detect", *sources, "--out", out)[0]

        row("`dpm detect`, one photo", duration(min(command(paths[0]) for _ in range(3))))
        row(f"`dpm detect`, {len(paths):,} photos", duration(command(*paths)))
        Image.fromarray(inputs.wall(paths[:16], 4, (1500, 1000))).save(large, quality=92)
        row("`dpm detect`, 24 megapixels", duration(command(large)))
        write_video(clip, inputs.wall(paths[:16], 8, (480, 360)))
        frames = partial(bridge.Detector("person").detect_video, clip)
        seconds, _ = once(lambda: sum(1 for _ in frames()))
        row("`Detector.detect_video`", f"{FRAMES / seconds:.0f} frames/s")
        row("`dpm detect`, video", f"{FRAMES / command(clip):.0f} frames/s")
