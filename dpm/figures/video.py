"""Videos with their detections drawn in."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from fractions import Fraction

import numpy as np

from dpm.boxes.detections import Detections
from dpm.errors import InputError
from dpm.figures.drawing import SIGNATURE, draw_detections
from dpm.io.files import StrPath, atomic_write
from dpm.io.video import Frame, import_av

_TICKS = 90_000  # in a second
_BT601 = 6  # FFmpeg's number for the colours that it converts to; players guess unless told


@contextmanager
def draw_video(
    path: StrPath, fps: float, *, parts: bool = False
) -> Iterator[Callable[[Frame, Detections], None]]:
    """Write an H.264 MP4 file, without sound, in which each frame keeps its time.

    Use it in a `with` block. The file appears when the block ends well.

    Args:
        path: The file to write.
        fps: The frames a second, which sets how long the last one lasts.
        parts: Draw each detection's parts too.

    Yields:
        A function that takes the next `Frame` and its `Detections`.

    Raises:
        InputError: No frame was given, or PyAV is not installed.
    """
    av, last = import_av(), -1

    def add(frame: Frame, found: Detections) -> None:
        nonlocal last
        pixels = np.asarray(draw_detections(frame.pixels, found, parts=parts))
        height, width, _ = pixels.shape
        if height % 2 or width % 2:  # H.264 has even sides
            pixels = np.pad(pixels, [(0, height % 2), (0, width % 2), (0, 0)], "edge")
        if last < 0:
            stream.codec_context.height, stream.codec_context.width, _ = pixels.shape
        picture = av.VideoFrame.from_numpy_buffer(pixels, "rgb24")
        last = max(round(frame.time * _TICKS), last + 1)
        picture.pts, picture.time_base = last, stream.time_base
        container.mux(stream.encode(picture))

    with atomic_write(path, is_large=True) as file:
        with av.open(file, "w", "mp4") as container:
            rate = Fraction(fps).limit_denominator(10_000)
            stream = container.add_stream("libx264", rate, {"preset": "ultrafast", "crf": "23"})
            stream.time_base = stream.codec_context.time_base = Fraction(1, _TICKS)
            stream.codec_context.colorspace = _BT601
            yield add
            if last < 0:
                raise InputError(f"{path}: there is no frame to write")
            container.mux(stream.encode())
        file.seek(0, 2)
        file.write(SIGNATURE)
