"""The answers on disk: a header line, then one JSON line for each answer or undo."""

import hashlib
import json
import os
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from filelock import FileLock, Timeout

from dpm.errors import InputError
from dpm.io.documents import read_text, reading
from dpm.io.fields import corners
from dpm.io.files import StrPath, atomic_write
from dpm.io.images import read_header

FORMAT = "dpm-review"
VERSION = 1
VERDICTS = {"yes": True, "no": False, "skip": None}
_LONGEST_LINE = 1 << 16


class Entry(NamedTuple):
    """One answer. `size` is (width, height), `accepted` None for a skip, `digest` the file's."""

    path: Path
    size: tuple[int, int]
    xyxy: tuple[float, ...]
    accepted: bool | None
    digest: str | None = None


class AnswerLog:
    """An append-only log, held by one review at a time.

    Images are named relative to the log, so the two can be moved together.

    Attributes:
        entries: the answers that stood when the log was opened, oldest first.
    """

    def __init__(self, path: StrPath, label: str) -> None:
        self.path = Path(path)
        self._file = self.path.absolute()
        self._folder = self.path.parent.resolve()
        with reading(self.path):
            self._folder.mkdir(parents=True, exist_ok=True)
            self._lock = FileLock(self._folder / f".{self.path.name}.lock", thread_local=False)
            try:
                self._lock.acquire(timeout=0)
            except Timeout:
                raise InputError("another review is using this log") from None
        try:
            self.entries = self._load(label)
        except BaseException:
            self.close()
            raise

    def entries_about(self, images: Collection[Path]) -> list[Entry]:
        """The entries about those of the `located` images that can be read, and are unchanged."""
        answered = {entry.path for entry in self.entries if entry.path in images}
        if self.entries and not answered:
            raise InputError(
                f"{self.path}: its answers are about other images; keep this review's elsewhere"
            )
        known = {}
        for image in answered:
            with suppress(InputError):  # scoring reports it as unreadable
                size = read_header(image).size
                known[image] = (size, digest_of(image)), (size, None)
        return [e for e in self.entries if (e.size, e.digest) in known.get(e.path, ())]

    def append(self, entry: Entry) -> None:
        """Return once the answer is on disk."""
        self._write(entry, next(w for w, verdict in VERDICTS.items() if verdict is entry.accepted))

    def withdraw(self, entry: Entry) -> None:
        """Take an answer back."""
        self._write(entry, "undo")

    def close(self) -> None:
        self._lock.release()

    def _write(self, entry: Entry, word: str) -> None:
        name = Path(os.path.relpath(located(entry.path), self._folder)).as_posix()
        record = {"image": name, "size": entry.size, "xyxy": entry.xyxy, "answer": word}
        record["sha256"] = entry.digest
        with self._file.open("r+b") as file:
            # The end is found anew each time, since an editor may have saved the log meanwhile.
            file.seek(max(file.seek(0, os.SEEK_END) - _LONGEST_LINE, 0))
            tail = file.read().rpartition(b"\n")[2]
            end = file.tell()
            if _parse(tail) is None:  # a torn line, which was never acknowledged
                end, tail = end - len(tail), b""
            file.truncate(end)
            file.seek(end)
            try:
                file.write(b"\n" * bool(tail) + _line(record))
                file.flush()
                os.fsync(file.fileno())
            except OSError:
                file.truncate(end)
                raise

    def _load(self, label: str) -> list[Entry]:
        if not self.path.exists() or not self.path.stat().st_size:
            with atomic_write(self.path) as file:
                file.write(_line({"format": FORMAT, "version": VERSION, "label": label}))
        lines = read_text(self.path).split("\n")
        self._check_header(lines[0], label)
        if _parse(lines[-1]) is None:
            lines.pop()
        standing: list[Entry] = []
        for number, line in enumerate(lines[1:], 2):
            if line.strip():
                with reading(f"{self.path}, line {number}"):
                    self._apply(json.loads(line), standing)
        return standing

    def _check_header(self, line: str, label: str) -> None:
        header = _parse(line)
        with reading(self.path):
            if not isinstance(header, dict) or header.get("format") != FORMAT:
                raise InputError("not a review log")
            if header["version"] != VERSION:
                raise InputError(
                    f"this log has version {header['version']!r}, and this release reads "
                    f"version {VERSION}; upgrade submod-dpm"
                )
            if header["label"] != label:
                raise InputError(f"these answers are about {header['label']!r}, not {label!r}")

    def _apply(self, record: Any, standing: list[Entry]) -> None:
        path = Path(os.path.normpath(self._folder / record["image"]))
        xyxy, word = corners(record["xyxy"]), record["answer"]
        (width, height), digest = record["size"], record.get("sha256")
        if word in VERDICTS:
            standing.append(Entry(path, (int(width), int(height)), xyxy, VERDICTS[word], digest))
        elif word == "undo":
            for step in reversed(range(len(standing))):
                if (standing[step].path, standing[step].xyxy) == (path, xyxy):
                    del standing[step]
                    break
        else:
            raise InputError(f"the answer {word!r:.40} is not yes, no, skip or undo")


def located(path: StrPath) -> Path:
    """One spelling for all the ways to a file. A link to an image keeps its own name."""
    return Path(path).parent.resolve() / Path(path).name


def digest_of(path: Path) -> str:
    """The SHA-256 of a file's bytes."""
    with reading(path), path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _line(record: dict[str, Any]) -> bytes:
    return json.dumps(record).encode() + b"\n"


def _parse(line: str | bytes) -> Any:
    try:
        return json.loads(line)
    except (ValueError, RecursionError):
        return None
