"""From the files and folders that a user names to a list of images."""

import os
from collections.abc import Callable, Iterable, Iterator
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


def find_images(
    paths: StrPath | Iterable[StrPath], *, on_error: Callable[[InputError], object] | None = None
) -> list[Path]:
    """List the files given and the images in the folders given, at any depth, each once.

    Hidden files and folders are left out, and so are the subfolders that `dpm` has filled with
    drawn pictures or exports.

    Args:
        paths: A file or a folder, or several.
        on_error: Called for each folder that cannot be read or has no images, instead of raising.

    Returns:
        The paths in the order given, and each folder's in order of name.

    Raises:
        InputError: A folder cannot be read, or a given one has no images.
    """
    report = on_error or _raise
    found: dict[str, Path] = {}
    for path in map(Path, [paths] if isinstance(paths, str | os.PathLike) else paths):
        members = sorted(_walk(path, report)) if os.path.isdir(path) else [path]  # noqa: PTH112
        if not members and os.access(path, os.R_OK):
            report(InputError(f"{path}: no images in this folder"))
        for member in members:
            found.setdefault(os.path.normpath(member.absolute()), member)
    return list(found.values())


def _raise(error: InputError) -> None:
    raise error


def _walk(root: Path, report: Callable[[InputError], object]) -> Iterator[Path]:
    visited = {root.resolve()}

    def refuse(error: OSError) -> None:
        report(InputError(f"{error.filename}: {error.strerror}"))

    for folder, subfolders, names in os.walk(root, onerror=refuse, followlinks=True):
        yield from (Path(folder, name) for name in names if is_image_name(name))
        unseen = []
        for name in sorted(subfolders):
            real = Path(folder, name).resolve()
            if not (name[0] == "." or real in visited or os.access(real / SKIP_MARKER, os.F_OK)):
                visited.add(real)
                unseen.append(name)
        subfolders[:] = unseen
