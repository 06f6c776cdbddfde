"""The frames of video files, through PyAV."""

import io
import math
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from dpm.arguments import check_count
from dpm.errors import InputError, warn
from dpm.io.decoding import LONGEST_GAP, whole_frames
from dpm.io.files import StrPath, atomic_write, open_file
from dpm.io.images import check_size, load_image

_SUFFIXES = {
    ".mp4", ".m4v", ".mov", ".3gp", ".mkv", ".webm", ".avi", ".wmv", ".asf", ".flv", ".ogv",
    ".mpg", ".mpeg", ".ts", ".mts", ".m2ts", ".h264", ".h265", ".hevc", ".y4m", ".mxf", ".vob",
    ".m2v", ".264", ".3g2",
}  # fmt: skip
# Naming the containers keeps out playlists, which would open other files and addresses.
_CONTAINERS = "mov,matroska,avi,asf,flv,ogg,mxf,mpeg,mpegts,mpegvideo,h264,hevc,yuv4mpegpipe"

# Of the tags that FFmpeg will not convert: "reserved" says nothing, and BT.2020 has a second form.
_NEAREST_COLOUR_SPACE = {3: 2, 10: 9}
_YCGCO, _UNSPECIFIED = 8, 2
_RGB_OF_YCGCO = (1, -1, 1, 0, 1, 1, 0, -128, 1, -1, -1, 256)  # for each colour, with an offset


class Frame(NamedTuple):
    """One picture of a video.

    Attributes:
        number: Its place in the video, from 1.
        time: The seconds since the first frame.
        pixels: uint8 RGB of shape `(H, W, 3)`, as a player shows it.
        video: The name of its file.
    """

    number: int
    time: float
    pixels: NDArray[np.uint8]
    video: str = "video.mp4"


def is_video(path: StrPath) -> bool:
    """Whether `path` has a video's extension, in any case, and is not a folder."""
    return is_video_name(os.fspath(path)) and not os.path.isdir(path)  # noqa: PTH112


def is_video_name(name: str) -> bool:
    """Whether a file name has a video's extension."""
    return name[name.rfind(".") :].lower() in _SUFFIXES


def import_av() -> Any:
    """PyAV, or an error that says how to get it."""
    try:
        import av
    except ImportError as error:
        raise InputError("video needs PyAV: pip install 'submod-dpm[video]'") from error
    return av


class Video:
    """A video file. It needs the `video` extra.

    Args:
        path: The file: MP4, MOV, Matroska, WebM, AVI, MPEG and the like.

    Attributes:
        fps: Its mean number of frames a second.
        duration: The seconds that it says it lasts, or 0.

    Raises:
        InputError: It is not a video, or PyAV is not installed.
    """

    def __init__(self, path: StrPath) -> None:
        self.path = Path(path)
        with self._open() as (container, stream):
            is_bare = container.format.name in ("h264", "hevc")  # then only the codec knows
            self.fps = float((not is_bare and stream.average_rate) or stream.guessed_rate or 25)
            self.duration = max(container.duration or 0, 0) / 1e6

    def frames(self, every: int = 1, *, start: int = 1) -> Iterator[Frame]:
        """Decode the frames in order, holding one at a time.

        Args:
            every: Give only frames 1, 1 + `every`, 1 + 2 * `every` and so on.
            start: Leave out those with a lower number.

        Yields:
            Each frame, turned and stretched as a player shows it.

        Raises:
            InputError: The file is damaged or cut short. All frames before that come first.
        """
        check_count(every, "every", 1)
        check_count(start, "start", 1)
        reformatter = import_av().video.reformatter.VideoReformatter()
        with self._open() as (container, stream):
            stretch = float(stream.sample_aspect_ratio or 1)
            for number, time, frame in _timed_frames(container, stream, self.fps):
                if number >= start and (number - 1) % every == 0:
                    pixels = _as_shown(frame, stretch, reformatter)
                    yield Frame(number, time, pixels, self.path.name)

    def count(self) -> int:
        """The number of frames that `frames` gives. They are decoded: a packet is not a frame.

        A damaged video gives an `InputWarning`, and the number of frames before the damage.
        """

        def decoded() -> Iterator[Any]:
            with self._open() as (container, stream):
                yield from _timed_frames(container, stream, self.fps)

        return sum(1 for _ in _until_damage(decoded()))

    @contextmanager
    def _open(self) -> Iterator[tuple[Any, Any]]:
        av = import_av()
        options = {"format_whitelist": _CONTAINERS, "protocol_whitelist": "file"}
        try:
            open_file(self.path).close()
            name = f"file:{self.path.absolute()}"
            with av.open(name, container_options=options) as container:
                stream = container.streams.best("video")
                if stream is None or stream.codec_context is None:
                    raise InputError("holds no video that can be decoded")
                check_size(stream.codec_context.width, stream.codec_context.height)
                yield container, stream
        except av.FFmpegError as error:
            raise InputError(
                f"{self.path}: not a video, or a damaged one: {error.strerror}"
            ) from error
        except (OSError, InputError) as error:
            raise InputError(f"{self.path}: {getattr(error, 'strerror', None) or error}") from error


def _timed_frames(container: Any, stream: Any, fps: float) -> Iterator[tuple[int, float, Any]]:
    """The number, the time and PyAV's form of each frame."""
    av, kind = import_av(), container.format.name
    # AVI has no times for frames that are stored out of order.
    is_timed = not (kind == "avi" and stream.codec_context.has_b_frames)
    longest_gap = LONGEST_GAP if kind in ("mpegts", "mpeg") else math.inf
    number, time, origin = 0, 0.0, 0.0
    try:
        for number, frame in enumerate(whole_frames(container, stream, fps), 1):
            stamp = frame.time if is_timed and frame.time is not None else origin + time + 1 / fps
            if number == 1:
                origin = stamp
            elif not 0 <= stamp - origin - time <= longest_gap:  # a joined clip has its own clock
                origin = stamp - time - 1 / fps
            time = stamp - origin
            yield number, round(time, 6), frame
    except (av.FFmpegError, EOFError) as error:
        place = f"after frame {number} ({time:.2f} s)" if number else "at its start"
        raise InputError(f"damaged {place}: {getattr(error, 'strerror', None) or error}") from error
    if not number:
        raise InputError("holds no frame")


def _as_shown(frame: Any, stretch: float, reformatter: Any) -> NDArray[np.uint8]:
    width = max(round(frame.width * stretch), 1)
    check_size(width, frame.height)
    frame.colorspace = _NEAREST_COLOUR_SPACE.get(frame.colorspace, frame.colorspace)
    convert = partial(reformatter.reformat, frame, width, frame.height)
    try:
        if frame.colorspace == _YCGCO:  # FFmpeg can only scale its planes
            frame.colorspace = _UNSPECIFIED
            planes = np.dstack(convert("yuv444p", dst_color_range="JPEG").to_ndarray())
            pixels = np.array(Image.fromarray(planes).convert("RGB", _RGB_OF_YCGCO))
        else:
            pixels = convert("rgb24").to_ndarray()
    except OSError as error:
        raise InputError(
            f"its colours ({frame.format.name}, colour space {int(frame.colorspace)}) are of a "
            "kind that is not read; export it in BT.709"
        ) from error
    if (matrix := frame.side_data.get("DISPLAYMATRIX")) is not None:
        # A stored pixel (x, y) is shown at (a x + c y, b x + d y).
        a, b, _, c, d = np.frombuffer(matrix, np.int32)[:5].tolist()
        if abs(b) > abs(a):
            pixels, a, d = pixels.swapaxes(0, 1), c, b
        pixels = pixels[:: -1 if d < 0 else 1, :: -1 if a < 0 else 1]
    return np.ascontiguousarray(pixels)


def with_frames_decoded(paths: Iterable[Path]) -> Iterator[Path | NDArray[np.uint8]]:
    """The paths, but pixels for those like `clip.mp4/000007.jpg`. Those must be in order."""
    for folder, members in groupby(paths, lambda path: path.parent):
        if not is_video(folder):
            yield from members
            continue
        numbers = [int(path.stem) for path in members]
        frames = Video(folder).frames(math.gcd(*(number - 1 for number in numbers)) or 1)
        for number in numbers:
            if (frame := next((each for each in frames if each.number == number), None)) is None:
                raise InputError(f"{folder}: has no frame {number}")
            yield frame.pixels


def extract_frames(video: StrPath, folder: StrPath, every: int = 1) -> list[Path]:
    """Write a video's frames as JPEG files, for labelling or training.

    A damaged video gives an `InputWarning`, and the frames before the damage.

    Args:
        video: The video file.
        folder: Where to write `000001.jpg` and so on. A file that is there already is kept.
        every: Write only frames 1, 1 + `every`, 1 + 2 * `every` and so on.

    Returns:
        The files, in order.

    Raises:
        InputError: No frame can be read, or the folder holds the frames of another video.
    """
    source, paths = Video(video), []
    _check_frames_in(Path(folder), source)
    for frame in _until_damage(source.frames(every)):
        paths.append(path := Path(folder, f"{frame.number:06}.jpg"))
        if not path.exists():
            with atomic_write(path) as file:
                file.write(_as_jpeg(frame))
    return paths


def _check_frames_in(folder: Path, video: Video) -> None:
    """Compare every frame that is there: two clips of a fixed camera may differ in one only."""
    kept = {int(path.stem): path for path in folder.glob("[0-9]" * 6 + ".jpg")}
    step = math.gcd(*(number - 1 for number in kept)) or 1
    with suppress(InputError):  # damage is reported as the frames are written
        for frame in video.frames(step) if kept else ():
            if frame.number in kept and not _is_copy(kept[frame.number], frame):
                break
            kept.pop(frame.number, None)
    if kept:
        raise InputError(
            f"{kept[min(kept)]}: is not a frame of {video.path}; choose another folder"
        )


def _until_damage(frames: Iterator[Any]) -> Iterator[Any]:
    yield next(frames)
    try:
        yield from frames
    except InputError as error:
        warn(f"{error}; only the frames before that are used")


def _as_jpeg(frame: Frame) -> bytes:
    buffer = io.BytesIO()
    Image.fromarray(frame.pixels).save(buffer, "JPEG", quality=95)
    return buffer.getvalue()


def _is_copy(path: Path, frame: Frame) -> bool:
    if (content := _as_jpeg(frame)) == path.read_bytes():
        return True
    kept, fresh = load_image(path).astype(np.int16), load_image(content)
    # Another build of FFmpeg or libjpeg may round differently, but changes no spot by much.
    return kept.shape == fresh.shape and (off := abs(kept - fresh)).mean() < 2 and off.max() < 24
