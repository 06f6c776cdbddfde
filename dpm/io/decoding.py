"""Decoding a video up to its first damage. FFmpeg itself would patch that up, and go on."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import islice, pairwise
from pathlib import Path
from typing import Any

_WITH_LENGTH = ("mov", "matroska", "avi", "asf", "flv", "mxf")  # for others, FFmpeg guesses one

# A file may end this many seconds before the length that it states, and still be whole.
_SLACK = 0.25

# Matroska and FLV have fewer bytes than this between one packet and the next.
_FRAMING = 256

_TS_PACKETS = (188, 192, 204)

#: A clock that leaps by more seconds has been reset, as FFmpeg's own command takes it.
LONGEST_GAP = 10

# FFmpeg flags a join of MPEG-TS clips up to this many packets before it.
_BEFORE_A_JOIN = 3


def whole_frames(container: Any, stream: Any, fps: float) -> Iterator[Any]:
    """PyAV's frames. Damage is an `av.FFmpegError` or an `EOFError`, after the frames before it."""
    from av import FFmpegError

    stream.codec_context.thread_count = 1  # with more, H.264 does not mark what it patches
    last, kind = None, container.format.name
    try:
        for packet in _uncorrupted(_whole_packets(container, stream, fps), kind == "mpegts", fps):
            for frame in packet.decode():
                if frame.is_corrupt:
                    last = None  # what follows is built on it
                    raise EOFError("a frame cannot be decoded whole")
                yield frame
                last = frame.time
    except (FFmpegError, EOFError):
        with suppress(FFmpegError):
            for frame in stream.decode(None):  # held back, and whole while none is skipped
                if None in (last, frame.time) or frame.is_corrupt or frame.time - last > 1.5 / fps:
                    break
                yield frame
                last = frame.time
        raise


def _whole_packets(container: Any, stream: Any, fps: float) -> Iterator[Any]:
    kind = container.format.name.split(",")[0]
    stated = (container.duration or 0) / 1e6 if kind in _WITH_LENGTH else 0
    ends: dict[int, float] = {}  # the time that each stream has reached
    place, has_skipped = 0, False
    for packet in container.demux():
        is_ours = packet.stream.index == stream.index
        if not packet.size:
            if is_ours and packet.dts is None:  # the last one, which empties the decoder
                if max(ends.values(), default=0) + max(_SLACK, 2 / fps) < stated:
                    raise EOFError(f"it ends early, and should last {stated:.2f} s")
                if _is_cut(container, stream, kind):
                    raise EOFError("it ends early")
                is_open_ended = kind == "flv" or (kind == "matroska" and not stated)
                has_rest = is_open_ended and container.size - place > _FRAMING
                if has_rest or (kind == "mov" and _has_another_clip(container, stream)):
                    raise EOFError("what follows cannot be read; was it cut, or joined with cat?")
                yield packet
            continue
        start = float((packet.pts or packet.dts or 0) * packet.time_base)
        # Past bytes that make no sense FFmpeg finds its feet again, and the numbers would shift.
        if kind in ("matroska", "flv") and packet.pos is not None:
            has_skipped |= packet.pos - place > _FRAMING
            extra = packet.get_sidedata("matroska_block_additional").data_size  # transparency
            place = max(place, packet.pos) + packet.size + extra
        if is_ours:
            is_late = start > ends.get(stream.index, start) + 0.5 / fps
            if (has_skipped and is_late) or (kind == "avi" and _is_past_its_place(packet)):
                raise EOFError("some frames are missing")
            has_skipped = False
            yield packet
        end = start + float((packet.duration or 0) * packet.time_base)
        ends[packet.stream.index] = max(ends.get(packet.stream.index, end), end)


def _is_cut(container: Any, stream: Any, kind: str) -> bool:
    """Times do not always show it: the one packet of a timecode track lasts the whole file."""
    if kind == "mov" and len(index := stream.index_entries):
        return index[-1].pos + index[-1].size > container.size
    return kind == "mpegts" and all(container.size % size for size in _TS_PACKETS)


def _has_another_clip(container: Any, stream: Any) -> bool:
    """MP4 is a row of boxes, each with its size. A clip starts with one of the type `ftyp`."""
    start, index = 0, stream.index_entries
    with Path(container.name.removeprefix("file:")).open("rb") as file:
        while len(index) and len(head := file.read(16)) == 16:
            if head[4:8] == b"ftyp" and start > index[-1].pos:
                return True
            size = int.from_bytes(head[8:] if head[:4] == b"\0\0\0\1" else head[:4])
            start = file.seek(min(start + size, container.size) if size else container.size)
    return False


def _uncorrupted(packets: Iterator[Any], may_be_joined: bool, fps: float) -> Iterator[Any]:
    """The packets before a corrupt one. Where clips were joined, only their counters restart."""
    for packet in packets:
        if not packet.is_corrupt:
            yield packet
            continue
        near = [packet, *islice(packets, _BEFORE_A_JOIN if may_be_joined else 0)]
        times = [each.dts * each.time_base for each in near if each.dts is not None]
        has_hole = any(1.5 / fps < b - a < LONGEST_GAP for a, b in pairwise(times))
        if has_hole or not any(each.is_keyframe for each in near[1:]):
            raise EOFError("part of a frame is missing")
        yield from near


def _is_past_its_place(packet: Any) -> bool:
    """AVI's frames are timed by counting them, so only its index shows that one was skipped."""
    index = packet.stream.index_entries
    at = index.search_timestamp(packet.dts or 0, any_frame=True)
    return 0 <= at < len(index) - 1 and index[at].pos < index[at + 1].pos <= (packet.pos or 0)
