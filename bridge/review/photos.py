"""The images under review, known by their content."""

import hashlib
import os
import tempfile
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image

import dpm
from dpm.io import StrPath, read_header, reading

MAX_IMAGES = 50_000


class Fingerprint(NamedTuple):
    """What a photo is known by. An old log has only the path and the size.

    Attributes:
        size: `(width, height)` as shown.
        length: The file's, in bytes.
        file: The SHA-256 of its bytes, which outlasts a new name.
        pixels: The SHA-256 of its pixels, which outlasts a new caption or rating.
    """

    path: Path
    size: tuple[int, int]
    length: int | None = None
    file: str | None = None
    pixels: str | None = None


class PhotoList:
    """A list of images that remembers what each file held when it was first looked at.

    Attributes:
        sources: The images as `given`, but safe from a change of the working folder.
    """

    def __init__(self, given: Sequence[Any]) -> None:
        self.given, self._home = given, Path.cwd()
        self.sources = [located(image) if _is_path(image) else image for image in given]
        self._positions = {_key(source): index for index, source in enumerate(self.sources)}
        self._seen: dict[int, Fingerprint] = {}
        self._stamps: dict[int, object] = {}

    def __len__(self) -> int:
        return len(self.given)

    @cached_property
    def paths(self) -> list[Path]:
        """The images as files; an error if any was given as pixels."""
        if not all(map(_is_path, self.given)):
            raise dpm.InputError("logs, datasets and the page need images given as paths")
        return self.sources

    def index(self, image: Any) -> int:
        """The position of an image that is named as it was given, by any path, or by position."""
        if isinstance(image, int | np.integer) and 0 <= image < len(self):
            return int(image)
        keys = [located(self._home / image), located(image)] if _is_path(image) else [id(image)]
        for key in keys:
            if key in self._positions:
                return self._positions[key]
        name = image if _is_path(image) or np.isscalar(image) else "this image"
        raise dpm.InputError(f"{name} is not one of the images under review")

    def problem(self, index: int) -> str | None:
        """Why the image cannot be used, if its file is gone or not what was first seen."""
        try:
            if _is_path(self.sources[index]):
                self.fingerprint(index)
        except dpm.InputError as error:
            return str(error)
        return None

    def file(self, index: int) -> Path:
        """A file that holds the image: for one given as pixels, a temporary one."""
        if _is_path(source := self.sources[index]):
            return source
        if not (path := Path(self._temporary.name, f"{index}.bmp")).exists():
            Image.fromarray(dpm.load_image(source)).save(path)
        return path

    def size(self, index: int) -> tuple[int, int]:
        """`(width, height)` as shown."""
        if _is_path(self.sources[index]):
            return (self._seen.get(index) or self.fingerprint(index)).size
        height, width, _ = self.load(index).shape
        return width, height

    def load(self, index: int) -> NDArray[np.uint8]:
        """The pixels; an error if they are not those that were first seen."""
        known = self.fingerprint(index) if _is_path(self.sources[index]) else None
        pixels = dpm.load_image(self.sources[index])
        if known and not known.pixels:
            self._seen[index] = known._replace(pixels=_digest(pixels))
        return pixels

    def fingerprint(self, index: int, *, pixels: bool = False) -> Fingerprint:
        """What the file holds; an error if that is not what it held when it was first seen."""
        path, first = self.sources[index], self._seen.get(index)
        with reading(path):
            status = path.stat()
        stamp = status.st_size, status.st_mtime_ns, status.st_ctime_ns
        if stamp != self._stamps.get(index):
            size = read_header(path).size
            with reading(path), path.open("rb") as file:
                digest = hashlib.file_digest(file, "sha256").hexdigest()
            if first and first.file != digest and first.pixels != _digest(dpm.load_image(path)):
                raise dpm.InputError(f"{path}: has changed during the review; start it again")
            now = Fingerprint(path, size, status.st_size, digest, first.pixels if first else None)
            self._seen[index], self._stamps[index] = now, stamp
        if pixels and not self._seen[index].pixels:
            self.load(index)
        return self._seen[index]

    def find(self, known: Mapping[int, Fingerprint]) -> dict[int, int]:
        """The index of each known photo that is here, perhaps renamed. No two share one."""
        numbers: dict[int, int] = {}
        left = dict(known)
        for candidates in (self._in_place, self._renamed):
            for number, old in list(left.items()):
                if (index := next((i for i in candidates(old) if i not in numbers), None)) is None:
                    continue
                numbers[index], now = number, self._seen[index]
                self._seen[index] = now._replace(pixels=now.pixels or old.pixels)
                del left[number]
        return {number: index for index, number in numbers.items()}

    def _in_place(self, old: Fingerprint) -> Iterator[int]:
        """The photo at its old path, if it is unchanged or was saved again with the same pixels."""
        with suppress(KeyError, dpm.InputError):
            now = self.fingerprint(index := self._positions[old.path])
            same = now.size == old.size and old.file in (None, now.file)
            if same or (old.pixels and self.fingerprint(index, pixels=True).pixels == old.pixels):
                yield index

    def _renamed(self, old: Fingerprint) -> Iterator[int]:
        same_length = self._by_length.get(old.length, ())
        return (i for i in same_length if not self.problem(i) and self._seen[i].file == old.file)

    @cached_property
    def _by_length(self) -> dict[int | None, list[int]]:
        indices: dict[int | None, list[int]] = defaultdict(list)
        for index, path in enumerate(self.paths):
            with suppress(OSError):
                indices[path.stat().st_size].append(index)
        return indices

    @cached_property
    def _temporary(self) -> tempfile.TemporaryDirectory[str]:
        return tempfile.TemporaryDirectory()


def list_images(images: Any) -> list[Any]:
    """One image or many as a list. Folders are replaced by their images; a file is listed once."""
    one = isinstance(images, str | os.PathLike | Image.Image) or (
        isinstance(images, np.ndarray) and images.ndim in (2, 3)
    )
    if not one and not isinstance(images, Iterable):
        raise dpm.InputError(f"expected images, paths or a folder, not {type(images).__name__}")
    listed: dict[object, Any] = {}
    for image in [images] if one else images:
        if not _is_path(image):
            listed[len(listed)] = image
        elif not Path(image).exists():
            raise dpm.InputError(f"{image}: no such file or folder")
        else:
            for member in dpm.find_images(image) if Path(image).is_dir() else [image]:
                listed.setdefault(located(member), member)
        if len(listed) > MAX_IMAGES:
            raise dpm.InputError(f"a review takes at most {MAX_IMAGES:,} images; split the folder")
    return list(listed.values())


def located(path: StrPath) -> Path:
    """One spelling for all the ways to a file. A link to an image keeps its own name."""
    return Path(path).parent.resolve() / Path(path).name


def _is_path(image: Any) -> bool:
    return isinstance(image, str | os.PathLike)


def _key(source: Any) -> object:
    return source if _is_path(source) else id(source)


def _digest(pixels: NDArray[np.uint8]) -> str:
    digest = hashlib.sha256(repr(pixels.shape).encode())
    digest.update(pixels.data)
    return digest.hexdigest()
