"""Which label file belongs to each image of a YOLO dataset."""

from collections.abc import Iterable, Mapping
from functools import cache
from pathlib import Path

from dpm.datasets.reading import child, files_in, starts_like
from dpm.datasets.yolo_splits import images_of
from dpm.datasets.yolo_text import CLASS_LIST
from dpm.errors import InputError, some, warn
from dpm.io.folders import find_images


class LabelFiles:
    """Finds an image's label file in any case, as Windows would, listing each folder once."""

    def __init__(self) -> None:
        self._texts = cache(self._list)

    def of(self, image: Path) -> Path | None:
        """The image's label file, if it has one."""
        files, stems = self._texts(image.parent), (image.stem, image.name, image.stem.lower())
        return next((files[stem] for stem in stems if stem in files), None)

    def annotated(self, root: Path, splits: Iterable[list[Path]]) -> dict[Path, Path | None]:
        """Each image's label file. A split without any is not annotated, rather than empty."""
        files: dict[Path, Path | None] = {}
        doubts = []
        for sources in dict.fromkeys(map(tuple, splits)):
            members = {image: self.of(image) for each in sources for image in images_of(each)}
            if not any(members.values()):
                doubts.append(f"{some(sources)}: no image has a label file, so they are left out")
                continue
            files |= members
            folders = {image.parent for image in members}
            if bare := sorted(folders - {image.parent for image in members if members[image]}):
                doubts.append(f"{some(bare)}: no image has a label file, so none has objects")
        if not files:
            raise InputError(f"{root}: no label file belongs to any of its images")
        for doubt in doubts:
            warn(doubt)
        return {image: files[image] for image in find_images(files)}

    def check_all_are_used(self, folders: list[Path], files: Mapping[Path, Path | None]) -> None:
        """Report labels without an image. Beside an image without labels, they are an error."""
        tops = {*folders, *(image.parent for image in files)}
        tops = {top for top in tops if tops.isdisjoint(top.parents)}
        homes = {*tops, *filter(None, map(_label_folder, tops))}
        unused = {file for home in homes for file in home.rglob("[!.]*.[tT][xX][tT]")}
        if unused := unused - set(files.values()):  # their images may be in another split
            unused -= set(map(self.of, find_images(tops, on_error=lambda _: None)))
        row = rb"\A\W*\d+(\.0*)?([ \t]+[-+.\deE]+){4}"
        orphans = sorted(f for f in unused if f.parent.name[0] != "." and starts_like(f, row))
        bare = {_label_folder(i.parent) or i.parent: i for i, file in files.items() if not file}
        for orphan in orphans:
            if orphan.parent in bare:
                raise InputError(
                    f"{orphan} has no image, and {bare[orphan.parent].name} has no labels; "
                    "rename the label file, or remove it"
                )
        if orphans:
            warn(f"left out the labels that have no image: {some(orphans)}")

    @staticmethod
    def _list(folder: Path) -> dict[str, Path]:
        files = files_in(folder, ".txt") + files_in(_label_folder(folder), ".txt")
        files = [f for f in files if f.name != CLASS_LIST or starts_like(f, rb"\A\d+ [\d.]+ ")]
        return {f.stem.lower(): f for f in files} | {f.stem: f for f in files}


def _label_folder(folder: Path) -> Path | None:
    """The folder's path with `labels` in place of the last `images`."""
    for images in (folder, *folder.parents):
        if images.name.lower() == "images":
            labels = child(images.parent, "labels")
            return labels and labels / folder.relative_to(images)
    return None
