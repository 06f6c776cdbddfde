"""The frames of video files, through PyAV."""

import io
import math
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from dpm.arguments import check_count
from dpm.errors import InputError, warn
from dpm.io.decoding import whole_frames
from dpm.io.files import StrPath, atomic_write, open_file
from dpm.io.images import check_size, load_image

_SUFFIXES = {
    ".mp4", ".m4v", ".mov", ".3gp", ".mkv", ".webm", ".avi", ".wmv", ".asf", ".flv", ".ogv",
    ".mpg", ".mpeg", ".ts", ".mts", ".m2ts", ".h264", ".h265", ".hevc", ".y4m", ".mxf", ".vob",
    ".m2v", ".264", ".3g2",
}  # fmt: skip
# Naming the containers keeps out playlists, which would open other files and addresses.
_CONTAINERS = "mov,matroska,avi,asf,flv,ogg,mxf,mpeg,mpegts,mpegvideo,h264,hevc,yuv4mpegpipe"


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
        av = import_av()
        reformatter = av.video.reformatter.VideoReformatter()
        number, time, origin = 0, 0.0, None
        with self._open() as (container, stream):
            stretch = float(stream.sample_aspect_ratio or 1)
            # AVI has no times for frames that are stored out of order.
            is_timed = not (container.format.name == "avi" and stream.codec_context.has_b_frames)
            try:
                for number, frame in enumerate(whole_frames(container, stream, self.fps), 1):
                    has_time = is_timed and frame.time is not None
                    stamp = frame.time if has_time else (number - 1) / self.fps
                    origin = stamp if origin is None else origin
                    time = round(stamp - origin, 6)
                    if number >= start and (number - 1) % every == 0:
                        pixels = _as_shown(frame, stretch, reformatter)
                        yield Frame(number, time, pixels, self.path.name)
            except (av.FFmpegError, EOFError) as error:
                place = f"after frame {number} ({time:.2f} s)" if number else "at its start"
                reason = getattr(error, "strerror", None) or error
                raise InputError(f"damaged {place}: {reason}") from error
            if not number:
                raise InputError("holds no frame")

    def count(self) -> int:
        """The number of frames, found by reading the file without decoding it."""
        with self._open() as (container, stream):
            return sum(bool(each.size) and not each.is_discard for each in container.demux(stream))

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


def _as_shown(frame: Any, stretch: float, reformatter: Any) -> NDArray[np.uint8]:
    width = max(round(frame.width * stretch), 1)
    check_size(width, frame.height)
    pixels = reformatter.reformat(frame, width, frame.height, "rgb24").to_ndarray()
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
    paths: list[Path] = []
    for frame in _until_damage(Video(video).frames(every)):
        paths.append(path := Path(folder, f"{frame.number:06}.jpg"))
        if not path.exists():
            with atomic_write(path) as file:
                Image.fromarray(frame.pixels).save(file, "JPEG", quality=95)
        elif len(paths) % 25 == 1 and not _is_copy(path, frame):
            raise InputError(f"{path}: is not a frame of {video}; choose another folder")
    return paths


def _until_damage(frames: Iterator[Frame]) -> Iterator[Frame]:
    yield next(frames)
    try:
        yield from frames
    except InputError as error:
        warn(f"{error}; only the frames before that are used")


def _is_copy(path: Path, frame: Frame) -> bool:
    buffer = io.BytesIO()
    Image.fromarray(frame.pixels).save(buffer, "JPEG", quality=95)
    kept, fresh = load_image(path), load_image(buffer.getvalue())
    # Another build of FFmpeg or libjpeg may round differently.
    return kept.shape == fresh.shape and np.abs(kept.astype(np.int16) - fresh).mean() < 2
