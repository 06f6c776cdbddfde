"""A review on disk: a header, then a JSON line for each photo, step, undo and redo."""

import json
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from bridge.review.annotations import KINDS, VERDICTS, Box, Change, Step
from bridge.review.photos import Fingerprint, PhotoList
from dpm.errors import InputError
from dpm.io import StrPath, atomic_write, corners, finite_number, read_text, reading

FORMAT = "dpm-review"
VERSION = 2

Record = dict[str, Any]


@dataclass
class History:
    """The steps that stand and those that can be redone, by number, the next to move last.

    Attributes:
        labels: Those that the review is about.
        absent: The photos that have annotations, but are gone or changed.
    """

    labels: list[str]
    steps: dict[int, Step] = field(default_factory=dict)
    undone: dict[int, Step] = field(default_factory=dict)
    last: int = 0
    absent: list[Path] = field(default_factory=list)

    def do(self, number: int, step: Step) -> None:
        self.steps[number], self.undone, self.last = step, {}, max(number, self.last)

    def move(self, action: str, number: int) -> None:
        """The `action` is "undo" or "redo"."""
        undo = action == "undo"
        source, target = (self.steps, self.undone) if undo else (self.undone, self.steps)
        if number in source:
            target[number] = source.pop(number)

    def close(self) -> None:
        """Let go of any file."""


class Log(History):
    """A history in an append-only file, held by one review at a time, and written before it moves.

    The file knows a photo by a number; the review knows it by its index in `photos`.

    Args:
        labels: Those that the review is about, besides the log's others that have boxes. With
            none, those that the log was last about.
    """

    def __init__(self, path: StrPath, photos: PhotoList, labels: Sequence[str]) -> None:
        super().__init__([])
        self.path, self._file, self._photos = Path(path), Path(path).absolute(), photos
        self._folder = self.path.parent.resolve()
        self._folders = {image.parent for image in photos.paths}
        self._known: dict[int, Fingerprint] = {}
        self._numbers: dict[int, int] = {}
        with reading(self.path):
            self._folder.mkdir(parents=True, exist_ok=True)
            self._lock = FileLock(self._folder / f".{self.path.name}.lock", thread_local=False)
            try:
                self._lock.acquire(timeout=0)
            except Timeout:
                raise InputError("another review is using this log") from None
        try:
            self._open(labels)
        except BaseException:
            self.close()
            raise

    def do(self, number: int, step: Step) -> None:
        indices = dict.fromkeys(change.image for change in step)
        # One photo can be decoded while its user waits; a whole dataset cannot.
        now = {i: self._photos.fingerprint(i, pixels=len(indices) == 1) for i in indices}
        new = [index for index in indices if index not in self._numbers]
        first = max(self._known, default=0) + 1
        numbers = self._numbers | {index: first + n for n, index in enumerate(new)}
        news = {numbers[i]: now[i] for i in indices if self._known.get(numbers[i]) != now[i]}
        changes = [_encode(change, numbers[change.image]) for change in step]
        self._write(*self._declarations(news), {"step": number, "changes": changes})
        self._numbers = numbers
        self._known |= news
        super().do(number, step)

    def move(self, action: str, number: int) -> None:
        self._write({action: number})
        super().move(action, number)

    def close(self) -> None:
        self._lock.release()

    def _write(self, *records: Record) -> None:
        """Return once they are on disk. If that fails, none of them is left in the file."""
        with self._file.open("r+b", buffering=0) as file:
            end = file.seek(-1, os.SEEK_END) + 1
            newline = b"" if file.read() == b"\n" else b"\n"  # an editor may have dropped it
            unwritten = memoryview(newline + b"".join(map(_line, records)))
            try:
                while unwritten:
                    unwritten = unwritten[file.write(unwritten) :]
                os.fsync(file.fileno())
            except OSError:
                file.truncate(end)
                raise

    def _open(self, labels: Sequence[str]) -> None:
        records, current = self._read(labels)
        for number, record in records:
            with reading(f"{self.path}, line {number}"):
                self._apply(record)
        changes = [change for step in self.steps.values() for change in step]
        if labels and not set(labels) & set(self.labels):
            about, wanted = (", ".join(map(repr, each)) for each in (self.labels, labels))
            raise InputError(f"{self.path}: these answers are about {about}, not {wanted}")
        found = self._photos.find(self._known)
        folders = {photo.path.parent for photo in self._known.values()}
        if changes and not found and folders.isdisjoint(self._folders):
            raise InputError(
                f"{self.path}: its answers are about other images; keep this review's elsewhere"
            )
        if not current:
            with atomic_write(self.path) as file:
                file.writelines(_line(record) for _, record in records)
        self._numbers = {index: number for number, index in found.items()}
        self.absent = [self._known[n].path for n in sorted({c.image for c in changes} - {*found})]
        self.steps, self.undone = _about(self.steps, found), _about(self.undone, found)

        changes += [change for step in self.undone.values() for change in step]
        used = {c.box.label for c in changes if c.kind in ("yes", "add", "change")}
        kept = [each for each in self.labels if each in used or each in (labels or self.labels)]
        kept += [label for label in labels if label not in kept]
        now = {number: self._photos.fingerprint(index) for number, index in found.items()}
        moved = {number: each for number, each in now.items() if each != self._known[number]}
        if news := [*self._declarations(moved), *[{"labels": kept}] * (kept != self.labels)]:
            self._write(*news)
        self.labels = kept
        self._known |= moved

    def _read(self, labels: Sequence[str]) -> tuple[list[tuple[int, Record]], bool]:
        """The numbered records in today's form, and whether the file holds just those."""
        if not self.path.exists() or not self.path.stat().st_size:
            if not labels:
                raise InputError(f"{self.path}: holds no answers")
            return [(1, _header(labels))], False
        lines = read_text(self.path).split("\n")
        header = _parse(lines[0])
        with reading(self.path):
            if not isinstance(header, dict) or header.get("format") != FORMAT:
                raise InputError("not a review log")
            if header["version"] not in (1, VERSION):
                raise InputError(
                    f"this log has version {header['version']!r}, and this release reads "
                    f"versions 1 and {VERSION}; upgrade submod-dpm"
                )
        torn = _parse(lines[-1]) is None and lines.pop()  # which was never acknowledged
        records = []
        for number, line in enumerate(lines, 1):
            if line.strip():
                with reading(f"{self.path}, line {number}"):
                    records.append((number, json.loads(line)))
        if header["version"] != VERSION:
            return list(_upgraded(records, self.path)), False
        return records, not torn

    def _apply(self, record: Record) -> None:
        if "labels" in record.keys():  # noqa: SIM118 (anything but an object is an error)
            self.labels = [_text(label) for label in record["labels"]]
        elif "image" in record:
            path = Path(os.path.normpath(self._folder / record["image"]))
            width, height = map(int, record["size"])
            content = record.get("bytes"), record.get("sha256"), record.get("pixels")
            self._known[int(record["photo"])] = Fingerprint(path, (width, height), *content)
        elif action := next((each for each in ("undo", "redo") if each in record), None):
            super().move(action, record[action])
        elif step := tuple(map(_decode, record["changes"])):
            if unknown := {change.image for change in step} - self._known.keys():
                raise InputError(f"no earlier line names photo {min(unknown)}")
            super().do(int(record["step"]), step)

    def _declarations(self, photos: dict[int, Fingerprint]) -> Iterator[Record]:
        for number, photo in photos.items():
            name = Path(os.path.relpath(photo.path, self._folder)).as_posix()
            content = {"bytes": photo.length, "sha256": photo.file, "pixels": photo.pixels}
            yield {"photo": number, "image": name, "size": photo.size, **content}


def logged_images(path: Path) -> list[Path]:
    """The files that a log names and that exist. Its faults are reported when it is opened."""
    records = (r for r in map(_parse, read_text(path).split("\n")) if isinstance(r, dict))
    names = {r["image"] for r in records if isinstance(r.get("image"), str)}
    files = (Path(os.path.normpath(path.parent.resolve() / name)) for name in sorted(names))
    return [file for file in files if file.is_file()]


def _upgraded(records: list[tuple[int, Record]], path: Path) -> Iterator[tuple[int, Record]]:
    """Version 1 has one label, and a line for each answer or undo that names its image and box."""
    (_, header), *answers = records
    with reading(path):
        label = header["label"]
    yield 1, _header([label])
    photos: dict[str, int] = {}
    standing: dict[object, list[int]] = {}
    for line, record in answers:
        with reading(f"{path}, line {line}"):
            word, xyxy = record["answer"], corners(record["xyxy"])
            photo = {key: record[key] for key in ("image", "size")}
            if (key := repr(photo)) not in photos:
                photos[key] = len(photos) + 1
                yield line, {"photo": photos[key], **photo}
            steps = standing.setdefault((record["image"], xyxy), [])
            if word in VERDICTS:
                steps.append(line - 1)
                change = _encode(Change(word, 0, Box(label, xyxy)), photos[key])
                yield line, {"step": line - 1, "changes": [change]}
            elif word != "undo":
                raise InputError(f"the answer {word!r:.40} is not yes, no, skip or undo")
            elif steps:
                yield line, {"undo": steps.pop()}


def _about(steps: dict[int, Step], indices: dict[int, int]) -> dict[int, Step]:
    here = (
        (number, tuple(c._replace(image=indices[c.image]) for c in step if c.image in indices))
        for number, step in steps.items()
    )
    return {number: step for number, step in here if step}


def _header(labels: Sequence[str]) -> Record:
    return {"format": FORMAT, "version": VERSION, "labels": list(labels)}


def _encode(change: Change, photo: int) -> Record:
    record = {"do": change.kind, "photo": photo, **change.box._asdict()}
    record |= {"old": change.old and change.old._asdict(), "probability": change.probability}
    return {key: value for key, value in record.items() if value not in (None, ())}


def _decode(record: Record) -> Change:
    if (kind := record["do"]) not in KINDS:
        raise InputError(f"{kind!r:.40} is not one of {', '.join(KINDS)}")
    return Change(
        kind,
        int(record["photo"]),
        Box(_text(record["label"])) if kind in ("finish", "reopen") else _box(record),
        _box(record["old"]) if "old" in record else None,
        finite_number(record["probability"]) if "probability" in record else None,
    )


def _box(record: Record) -> Box:
    return Box(_text(record["label"]), tuple(corners(record["xyxy"])))


def _text(label: object) -> str:
    if not isinstance(label, str):
        raise InputError(f"a label is text, not {label!r:.40}")
    return label


def _line(record: Record) -> bytes:
    return json.dumps(record).encode() + b"\n"


def _parse(line: str | bytes) -> Any:
    try:
        return json.loads(line)
    except (ValueError, RecursionError):
        return None
