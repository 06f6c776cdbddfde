"""Pictures and videos with their detections drawn in."""

import io
import zlib
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from fractions import Fraction
from pathlib import Path, PurePath

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from dpm.boxes import Floats
from dpm.boxes.detections import Detections
from dpm.errors import InputError
from dpm.io.files import StrPath, atomic_write
from dpm.io.images import FORMAT_OF_SUFFIX, ImageLike, load_image
from dpm.io.video import Frame, import_av

ROOT_COLOUR, PART_COLOUR = "#ffd23f", "#35c9ff"
# Light colours, so that black text can be read on each.
_COLOURS = (ROOT_COLOUR, "#3ddc84", "#ff7eb6", "#ff9f45", "#b69cff", "#c6f432", "#ff6b6b")
_CROWD = 15

# Ends the file of every picture. Decoders stop before it, except those of AVIF and JPEG 2000, to
# which it is a box of free space. An editor drops it, and so makes the picture the user's own.
SIGNATURE = b"\0\0\0\x14freedrawn by dpm"

_TICKS = 90_000  # in a second
_BT601 = 6  # FFmpeg's number for the colours that it converts to; players guess unless told


def draw_detections(image: ImageLike, found: Detections, *, parts: bool = False) -> Image.Image:
    """Draw each box with its label and confidence.

    In a crowd of more than 15, captions would hide the objects, so one in the corner counts them.

    Args:
        image: Anything that `load_image` takes. It is not changed.
        found: The detections in it.
        parts: Draw each detection's parts too.

    Returns:
        A new Pillow image.
    """
    picture = Image.fromarray(load_image(image))
    canvas = ImageDraw.Draw(picture)
    stroke = max(2, round((picture.width * picture.height) ** 0.5 / 320))
    font = ImageFont.load_default(6 * stroke)
    found = found.ranked()[::-1]  # the most confident is drawn last, on top
    if parts:
        for box in found.parts[:, 1:].reshape(-1, 4):
            if np.isfinite(box).all():
                canvas.rectangle(_pixels(box, picture), outline=PART_COLOUR, width=stroke // 2)
    captions = []  # drawn after all the boxes, whose lines would strike them out
    for box, label, confidence in zip(found.xyxy, found.label, found.confidence, strict=True):
        left, top, *_ = outline = _pixels(box, picture)
        canvas.rectangle(outline, outline=_colour(label), width=stroke)
        captions.append((f"{label!s:.60} {confidence:.2f}", _colour(label), left, top))
    if len(found) > _CROWD:
        counts = enumerate(Counter(found.label.tolist()).most_common(), 1)
        captions = [
            (f"{n} {name!s:.60}", _colour(name), 0, 8 * stroke * row) for row, (name, n) in counts
        ]
    for text, colour, left, top in captions:
        caption = " ".join(text.split())
        width, height = font.getlength(caption) + 2 * stroke, 8 * stroke
        left, top = max(min(left, picture.width - width), 0), max(top - height, 0)
        canvas.rectangle((left, top, left + width, top + height), fill=colour)
        canvas.text((left + stroke, top + height / 2), caption, "black", font, anchor="lm")
    return picture


def encode_picture(picture: Image.Image, name: StrPath) -> bytes:
    """The picture as the content of a file, in the format that the extension of `name` says."""
    format = FORMAT_OF_SUFFIX.get(PurePath(name).suffix.lower())
    if format is None:
        raise InputError(f"{name}: end the picture's name in .jpg or .png")
    buffer = io.BytesIO()
    picture.save(buffer, format, quality=90, compress_level=2)
    return buffer.getvalue() + SIGNATURE


def check_drawn(paths: Iterable[Path]) -> None:
    """Raise `InputError` if one of the paths holds a file that does not end in the `SIGNATURE`."""
    for path in filter(Path.is_file, paths):
        with path.open("rb") as file:
            file.seek(max(path.stat().st_size - len(SIGNATURE), 0))
            if file.read() != SIGNATURE:
                raise InputError(
                    f"{path}: is not marked as drawn by dpm, so it will not be replaced; "
                    "move it, or draw into another folder"
                )


def _colour(label: object) -> str:
    return _COLOURS[zlib.crc32(ascii(str(label)).encode()) % len(_COLOURS)]


def _pixels(box: Floats, picture: Image.Image) -> list[float]:
    """Pillow's inclusive corners. Those far outside stay outside, but within its integers."""
    x1, y1, x2, y2 = np.clip(box, -max(picture.size), 2 * max(picture.size)).round().tolist()
    return [x1, y1, max(x2 - 1, x1), max(y2 - 1, y1)]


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
