"""From the files and folders that a user names to a list of images."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from dpm.errors import InputError
from dpm.io.files import StrPath
from dpm.io.images import FORMAT_OF_SUFFIX

#: A file that marks a subfolder of drawn pictures, so that a second run does not detect in them.
SKIP_MARKER = ".dpm-drawn"

# HEIC cannot be read, but such a photo in a folder is to be reported, not passed over.
_SUFFIXES = {*FORMAT_OF_SUFFIX, ".heic", ".heif"}


def is_image_name(name: str) -> bool:
    """Whether a file name has an image's extension, in any case, and is not hidden."""
    return not name.startswith(".") and name[name.rfind(".") :].lower() in _SUFFIXES


def find_images(paths: StrPath | Iterable[StrPath]) -> list[Path]:
    """List the files given and the images in the folders given, at any depth, each once.

    A folder's images come in order of name. Hidden files and folders are left out, and so are
    subfolders that hold a `SKIP_MARKER`. A folder without images is an error.
    """
    found: dict[str, Path] = {}
    for path in map(Path, [paths] if isinstance(paths, str | os.PathLike) else paths):
        members = sorted(_walk(path)) if path.is_dir() else [path]
        if not members:
            raise InputError(f"{path}: no images in this folder")
        for member in members:
            found.setdefault(os.path.normpath(member.absolute()), member)
    return list(found.values())


def _walk(root: Path) -> Iterator[Path]:
    visited = {root.resolve()}

    def refuse(error: OSError) -> None:
        raise InputError(f"{error.filename}: {error.strerror}")

    for folder, subfolders, names in os.walk(root, onerror=refuse, followlinks=True):
        yield from (Path(folder, name) for name in names if is_image_name(name))
        unseen = []
        for name in sorted(subfolders):
            real = Path(folder, name).resolve()
            if not (name.startswith(".") or real in visited or (real / SKIP_MARKER).exists()):
                visited.add(real)
                unseen.append(name)
        subfolders[:] = unseen
