"""PASCAL VOC: one XML file an image, and lists of image ids in `ImageSets/Main`."""

import os
from collections.abc import Iterable
from pathlib import Path, PureWindowsPath
from xml.etree.ElementTree import Element

from dpm.datasets.annotations import AnnotatedImage, Annotation, Dataset
from dpm.datasets.reading import annotate, check_split, child, corners, files_in
from dpm.documents import finite_number, read_lines, read_xml, reading
from dpm.errors import InputError
from dpm.images import is_image_name

_CORNERS = ("xmin", "ymin", "xmax", "ymax")


def from_voc(values: Iterable[object]) -> list[float]:
    """VOC counts pixels from 1 and includes the last, so only the minimum corner moves."""
    x1, y1, x2, y2 = map(finite_number, values)
    return corners([x1 - 1, y1 - 1, x2, y2])


def recognizes(root: Path) -> bool:
    """Whether there are XML files in `Annotations`, or beside the images."""
    return bool(_annotation_files(root))


def read(root: Path, split: str | None) -> Dataset:
    """Read the images of a split, or all that are annotated."""
    files = _annotation_files(root)
    ids = list(files) if split is None else _split_ids(root, split)
    folder = child(root, "JPEGImages", "images") or root
    names: dict[str, list[str]] = {}
    for name in filter(is_image_name, sorted(os.listdir(folder))):  # noqa: PTH208
        names.setdefault(name.rpartition(".")[0], []).append(name)
    if missing := [id for id in ids if id not in files]:
        raise InputError(f"{root}: split {split!r} lists {missing[0]!r}, which has no XML file")
    return Dataset(_read_image(files[id], folder, names.get(id, [])) for id in ids)


def _annotation_files(root: Path) -> dict[str, Path]:
    return {file.stem: file for file in files_in(child(root, "Annotations") or root, ".xml")}


def _split_ids(root: Path, split: str) -> list[str]:
    sets = child(root, "ImageSets")
    lists = {file.stem: file for file in files_in(sets and (child(sets, "Main") or sets), ".txt")}
    if split not in lists:  # VOC's 80 lists of one class each would bury the four real splits
        check_split(root, split, [name for name in lists if name.partition("_")[2] not in lists])
    ids = []
    for _, line in read_lines(lists[split]):
        id, *flag = line.rsplit(maxsplit=1)
        id = id if flag in (["-1"], ["0"], ["1"]) and "_" in split else line
        ids.append(PureWindowsPath(id).stem if is_image_name(id) else id)
    return list(dict.fromkeys(ids))


def _read_image(file: Path, folder: Path, namesakes: list[str]) -> AnnotatedImage:
    root = read_xml(file)
    with reading(file):
        if root.tag != "annotation":
            raise InputError(f"not a VOC annotation: it starts with <{root.tag}>")
        # Files are often renamed after they are annotated, so the XML's own name comes first.
        name = PureWindowsPath(root.findtext("filename", "").strip()).name or f"{file.stem}.jpg"
        if namesakes and name not in namesakes:
            name = namesakes[0]
        sides = [root.findtext(f"size/{side}", "").strip() or 0 for side in ("width", "height")]
        size = [round(finite_number(side)) for side in sides]
        return annotate(folder / name, file.stem, size, map(_read_object, root.findall("object")))


def _read_object(element: Element) -> Annotation:
    return Annotation(
        _text(element, "name"),
        from_voc(_text(element, f"bndbox/{corner}") for corner in _CORNERS),
        difficult=_flag(element, "difficult"),
        truncated=_flag(element, "truncated"),
    )


def _text(element: Element, path: str) -> str:
    if text := element.findtext(path, "").strip():
        return text
    raise InputError(f"an object has no <{path}>")


def _flag(element: Element, tag: str) -> bool:
    text = element.findtext(tag, "").strip().lower()
    if text in ("", "unspecified", "false", "no", "true", "yes"):
        return text in ("true", "yes")
    return finite_number(text) > 0
