"""The own formats of labelling tools: files that name images and list the shapes on each."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

from dpm.datasets import AnnotatedImage, Annotation, Dataset
from dpm.errors import InputError, some, warn
from dpm.formats.finding import ImageFinder, child, files_in, starts_like, warn_of_unannotated
from dpm.formats.objects import annotate, as_label, warn_of_shapes
from dpm.formats.splits import find_split
from dpm.io.documents import reading

_SUBFOLDERS = ("annotations", "labels")


class Entry(NamedTuple):
    """What a file says of one image.

    Attributes:
        name: The image's path, as the tool knew it.
        shapes: Each as an object or, if it gives no box, as the name of its kind.
        size: The (width, height) that the file states, if any.
        split: The part of the dataset that the image is in.
        id: By default, the stem of the image's file.
    """

    name: str
    shapes: Sequence[Annotation | str]
    size: Sequence[object] = ()
    split: str = ""
    id: str = ""


class Tool(NamedTuple):
    """A format whose files have one of `suffixes`, match `start`, and hold `entries`."""

    suffixes: tuple[str, ...]
    start: bytes
    entries: Callable[[Path], Iterable[Entry]]

    def recognizes(self, path: Path) -> bool:
        """Whether `path` is or holds such a file."""
        return any(self._files(path))

    def read_dataset(self, path: Path, split: str | None) -> Dataset:
        """Read one `split` of the files at `path`, or all."""
        files = [path] if path.is_file() else list(self._files(path))
        entries = []
        for file in files:
            with reading(file):
                entries += [(file, entry) for entry in self.entries(file)]
        if split is not None:
            split = find_split(path, split, {entry.split for _, entry in entries} - {""})
            entries = [(file, entry) for file, entry in entries if entry.split == split]
        home = files[0].parent
        bases = [home, home.parent] if home.name.lower() in _SUBFOLDERS else [home]
        tops = [child(base, "images", "JPEGImages") or base for base in bases] + bases
        finder = cache(lambda split: ImageFinder([top / split for top in tops] + tops))
        images: dict[Path, AnnotatedImage] = {}
        unread, absent = [], []
        for file, entry in entries:
            with reading(f"{file}, image {entry.name}"):
                if (image := finder(entry.split)(entry.name)) in images:
                    raise InputError(f"{image} is annotated twice; keep one annotation")
                boxes = (shape for shape in entry.shapes if isinstance(shape, Annotation))
                objects = [box._replace(label=as_label(box.label)) for box in boxes]
                unread += [(image.name, kind) for kind in entry.shapes if isinstance(kind, str)]
                if objects or entry.size or image.is_file():
                    images[image] = annotate(image, entry.id or image.stem, objects, entry.size)
                else:
                    absent.append(entry.name)
        warn_of_shapes(path, unread)
        if path.is_dir() and split is None:
            warn_of_unannotated(images)
        if absent:
            warn(f"{path}: left out the images that are missing and have no box: {some(absent)}")
        return Dataset(images.values(), files=files)

    def _files(self, path: Path) -> Iterator[Path]:
        folders = path, child(path, *_SUBFOLDERS)
        files = (file for folder in folders for file in files_in(folder, *self.suffixes))
        return (
            file for file in ([path] if path.is_file() else files) if starts_like(file, self.start)
        )
