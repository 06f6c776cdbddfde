"""Small videos for tests."""

from fractions import Fraction

import av
import numpy as np


def write_clip(
    path, pictures, codec="libx264", fps=10, ticks=None, turn=None, title="", tags=(), **options
):
    """Encode the pictures, at even times or at the given hundredths of a second."""
    index_first = {"movflags": "faststart"} if str(path).endswith("mp4") else {}
    with av.open(str(path), "w", options=index_first) as container:
        container.metadata["title"] = title
        stream = container.add_stream(
            codec, fps, options | ({"qmax": "3"} if codec == "mpeg4" else {})
        )
        stream.metadata.update(tags)
        coder = stream.codec_context
        coder.height, coder.width, _ = np.shape(pictures[0])
        coder.pix_fmt = "yuvj420p" if codec == "mjpeg" else "yuv420p"
        if ticks:
            coder.time_base = Fraction(1, 100)
        if turn:
            stream.set_display_rotation(**turn)
        for number, picture in enumerate(pictures):
            frame = av.VideoFrame.from_ndarray(np.asarray(picture), "rgb24")
            frame.pts = ticks[number] if ticks else number
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


def numbered(count):
    """Noisy pictures, in which the left edge's grey is five times the frame's number."""
    pictures = np.random.default_rng(0).integers(0, 256, (count, 48, 64, 3), np.uint8)
    pictures[:, :, :32] = 5 * np.arange(1, count + 1)[:, None, None, None]
    return pictures


def number_in(pixels):
    return round(pixels[:, :16].mean() / 5)
