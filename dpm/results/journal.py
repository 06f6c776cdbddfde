"""Keeping a long batch's finished images on disk, so that a killed run can go on."""

import hashlib
import json
import os
import shutil
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from dpm.boxes.detections import Detections
from dpm.errors import InputError
from dpm.io.files import exclusively

_VERSION = 1


class Journal:
    """A hidden file beside `output`, with a line of JSON for each finished image or frame.

    It is picked up only by a run with the same `settings`, and only for images that have not
    changed since. Use it in a `with` block: it is deleted when the block ends well. Only
    one run at a time can have a journal for an output.
    """

    def __init__(self, output: Path, settings: bytes) -> None:
        output = output.resolve()
        output.parent.mkdir(parents=True, exist_ok=True)
        self._prefix = f".dpm-{_digest(os.fsencode(output.name))}-"
        self.path = output.with_name(f"{self._prefix}{_digest(settings)}.journal")
        self._offsets: dict[bytes, tuple[int, int]] = {}  # of the first and last line of a key
        with ExitStack() as stack:
            stack.enter_context(exclusively(output, output.with_name(f"{self._prefix}run.lock")))
            self._file = stack.enter_context(self.path.open("a+b"))
            if output.is_file():
                shutil.copymode(output, self.path)  # private results stay private on the way
            self._scan()
            self._opened = stack.pop_all()

    def __enter__(self) -> "Journal":
        return self

    def __exit__(self, failure: type[BaseException] | None, *details: object) -> None:
        with self._opened:
            self._file.close()
            if not self._offsets:
                self.path.unlink(missing_ok=True)
            elif failure is None:  # the output is done, so runs with other settings are obsolete
                for journal in self.path.parent.glob(f"{self._prefix}*.journal"):
                    journal.unlink(missing_ok=True)

    def add(
        self,
        key: bytes,
        size: tuple[int, int],
        found: Detections,
        moment: tuple[int, float] | None = None,
    ) -> None:
        """Record an image's size and detections. A video's frames share a key.

        A frame also has its number and time as `moment`, and keeps its parts for drawing.
        """
        content = [size, found.xyxy.tolist(), found.confidence.tolist(), found.label.tolist()]
        content += [*moment, found.parts.round(1).tolist() or None] if moment else []
        line = b"%s %s\n" % (key, json.dumps(content).encode())
        self._file.seek(0, os.SEEK_END)
        self._file.write(line)
        self._file.flush()
        self._index(key, self._file.tell() - len(line))

    def entries(self, key: bytes) -> Iterator[tuple[tuple[int, int], Detections, Any, Any]]:
        """The size, detections, number and time of each frame so far; a photo has None for both."""
        at, last = self._offsets.get(key, (1, 0))
        while at <= last:
            self._file.seek(at)
            line = self._file.readline()
            at += len(line)
            if line.startswith(key + b" "):
                size, xyxy, confidence, label, *moment = json.loads(line[len(key) :])
                number, time, parts = moment or (None, None, None)
                yield tuple(size), Detections(xyxy, confidence, label, parts=parts), number, time

    def __contains__(self, key: bytes) -> bool:
        return key in self._offsets

    @staticmethod
    def key(image: Path) -> bytes:
        """What stands for an image file in its present state."""
        try:
            status = image.stat()
        except OSError:
            return b"absent"
        identity = ascii((str(image.absolute()), status.st_size, status.st_mtime_ns))
        return _digest(identity.encode()).encode()

    def _index(self, key: bytes, offset: int) -> None:
        self._offsets[key] = self._offsets.get(key, (offset, offset))[0], offset

    def _scan(self) -> None:
        """Index the whole lines, and cut off one that a kill left unfinished."""
        header = b"dpm journal %d\n" % _VERSION
        self._file.seek(0)
        first = self._file.readline()
        if first.endswith(b"\n") and first != header:
            raise InputError(f"{self.path}: written by another version; delete it to start again")
        end = len(first) if first == header else 0
        for line in self._file:
            key, _, content = line.partition(b" ")
            if not content.endswith(b"]\n") or b"\0" in line:
                break
            self._index(key, end)
            end += len(line)
        self._file.truncate(end)
        self._file.seek(end)
        self._file.write(b"" if end else header)


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:20]
