"""Keeping a long batch's finished images on disk, so that a killed run can go on."""

import hashlib
import json
from pathlib import Path

from dpm.detections import Detections
from dpm.errors import InputError

_VERSION = 1


class Journal:
    """A hidden file beside `output`, with a line of JSON for each finished image.

    It is picked up only by a run with the same `settings`, and only for images that have not
    changed since. Use it in a `with` block: it is deleted when the block ends well.
    """

    def __init__(self, output: Path, settings: bytes) -> None:
        output = output.resolve()
        output.parent.mkdir(parents=True, exist_ok=True)
        digest = hashlib.sha256(output.name.encode(errors="replace") + settings).hexdigest()
        self.path = output.with_name(f".{output.name[:50]}.{digest[:16]}.journal")
        self._file = self.path.open("a+b")
        self._offsets: dict[bytes, int] = {}
        self._scan()

    def __enter__(self) -> "Journal":
        return self

    def __exit__(self, failure: type[BaseException] | None, *details: object) -> None:
        self._file.close()
        if failure is None or not self._offsets:
            self.path.unlink(missing_ok=True)

    def __len__(self) -> int:
        return len(self._offsets)

    def add(self, key: bytes, size: tuple[int, int], found: Detections) -> None:
        """Record an image's size, and the boxes, confidences and labels found in it."""
        content = size, found.xyxy.tolist(), found.confidence.tolist(), found.label.tolist()
        line = b"%s %s\n" % (key, json.dumps(content).encode())
        self._file.write(line)
        self._file.flush()
        self._offsets[key] = self._file.tell() - len(line)

    def __contains__(self, key: bytes) -> bool:
        return key in self._offsets

    def __getitem__(self, key: bytes) -> tuple[tuple[int, int], Detections]:
        self._file.seek(self._offsets[key])
        size, *columns = json.loads(self._file.readline().partition(b" ")[2])
        return (size[0], size[1]), Detections(*columns)

    @staticmethod
    def key(image: Path) -> bytes:
        """What stands for an image file in its present state."""
        try:
            status = image.stat()
        except OSError:
            return b"absent"
        identity = ascii((str(image.absolute()), status.st_size, status.st_mtime_ns))
        return hashlib.sha256(identity.encode()).hexdigest()[:32].encode()

    def _scan(self) -> None:
        """Index the whole lines, and cut off one that a kill left unfinished."""
        header = b"dpm journal %d\n" % _VERSION
        self._file.seek(0)
        first = self._file.readline()
        if first.endswith(b"\n") and first != header:
            self._file.close()
            raise InputError(f"{self.path}: written by another version; delete it to start again")
        end = len(first) if first == header else 0
        for line in self._file:
            key, _, content = line.partition(b" ")
            if not content.endswith(b"]\n") or b"\0" in line:
                break
            self._offsets[key] = end
            end += len(line)
        self._file.truncate(end)
        self._file.seek(end)
        self._file.write(b"" if end else header)
