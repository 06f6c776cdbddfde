"""PASCAL VOC, whose corners count from 1 and are inclusive.

A dataset has one XML file an image, and lists of image ids in `ImageSets/Main`. The devkit's
results are one text file a class.
"""

import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from functools import cache
from pathlib import Path, PureWindowsPath
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from dpm.datasets import ANY_LABEL, AnnotatedImage, Annotation, Dataset
from dpm.errors import InputError
from dpm.formats.finding import (
    child,
    files_in,
    files_under,
    images_by_stem,
    starts_like,
    warn_of_unannotated,
)
from dpm.formats.objects import annotate, as_flag, rotated, warn_of_shapes
from dpm.formats.records import ImageResult, ResultRow
from dpm.formats.splits import files_of_split, split_lists
from dpm.io.documents import parse_each, read_text, read_xml, reading
from dpm.io.fields import corners, finite_number, four_numbers
from dpm.io.files import atomic_write

IMAGE_FOLDER = "JPEGImages"

_CORNERS = ("xmin", "ymin", "xmax", "ymax")

_DEVKIT_NAME = re.compile(r"(?:^|_)det_[^_]+_(.+)")
_BLANK_OR_COMMENT = re.compile(r"\s*(#(?!.*( [-+.\de]+){5}$).*)?")


def from_voc(values: Iterable[object]) -> Sequence[float]:
    """VOC counts pixels from 1 and includes the last, so only the minimum corner moves."""
    x1, y1, x2, y2 = four_numbers(values)
    return corners([x1 - 1, y1 - 1, x2, y2])


def to_voc(xyxy: Iterable[float]) -> list[str]:
    """The inverse of `from_voc`, as text."""
    x1, y1, x2, y2 = xyxy
    return [f"{round(value, 4):.10g}" for value in (x1 + 1, y1 + 1, x2, y2)]


def recognizes(root: Path) -> bool:
    """Whether there are VOC's XML files under `Annotations` or `labels`, or beside the images."""
    return any(_annotation_files(root))


def read_dataset(root: Path, split: str | None) -> Dataset:
    """Read the images of a split, or all that are annotated."""
    files = files_of_split(root, split, dict(_annotation_files(root)))
    top = child(root, IMAGE_FOLDER, "images") or root
    names = cache(images_by_stem)
    images: dict[Path, AnnotatedImage] = {}
    unread: list[tuple[str, str]] = []
    for id, file in files.items():
        folder = twin if "/" in id and (twin := (top / id).parent).is_dir() else top
        image, boxless = _read_image(file, id, folder, names(folder).get(file.stem, []))
        unread += [(file.name, name) for name in boxless]
        key = image.path if image.path.stem in names(folder) else folder / file.stem
        if (first := images.setdefault(key, image)) is not image:
            raise InputError(f"{image.path}: annotated twice, in {files[str(first.id)]} and {file}")
    warn_of_shapes(root, unread)
    if split is None:
        warn_of_unannotated(image.path for image in images.values())
    return Dataset(images.values(), files=[*files.values(), *split_lists(root)])


def documents(splits: Mapping[str, Dataset]) -> Iterator[tuple[str, str]]:
    """The name and text of each annotation file. Crowds become difficult objects."""
    for image in (image for dataset in splits.values() for image in dataset):
        root = Element("annotation")
        _add(root, filename=image.path.name)
        _add(SubElement(root, "size"), width=image.size[0], height=image.size[1], depth=3)
        for each in image.objects:
            if each.label != ANY_LABEL:
                element = SubElement(root, "object")
                _add(element, name=each.label, truncated=int(each.truncated))
                _add(element, difficult=int(each.difficult or each.crowd))
                # Many readers call `int` on a corner's text.
                x1, y1, x2, y2 = map(round, each.xyxy)
                whole = x1, y1, max(x2, x1 + 1), max(y2, y1 + 1)
                box = dict(zip(_CORNERS, to_voc(whole), strict=True))
                _add(SubElement(element, "bndbox"), **box)
        indent(root)
        yield f"Annotations/{image.path.stem}.xml", tostring(root, "unicode") + "\n"
    for split, dataset in splits.items():
        yield f"ImageSets/Main/{split}.txt", "".join(f"{image.path.stem}\n" for image in dataset)


def _add(parent: Element, **children: object) -> None:
    for tag, value in children.items():
        SubElement(parent, tag).text = str(value)


def _annotation_files(root: Path) -> Iterator[tuple[str, Path]]:
    """Each file with its image's id, which includes any subfolders."""
    for top in (child(root, "Annotations"), child(root, "labels")):
        if top and any(files_under(top, ".xml")):
            return ((f.relative_to(top).as_posix()[:-4], f) for f in files_under(top, ".xml"))
    images = images_by_stem(root)
    files = files_in(root, ".xml")
    return ((f.stem, f) for f in files if f.stem in images or starts_like(f, rb"(?i)<annotation\b"))


def _read_image(
    file: Path, id: str, folder: Path, namesakes: list[str]
) -> tuple[AnnotatedImage, list[str]]:
    """The image, and the names of its objects that have no box."""
    root = read_xml(file)
    for element in root.iter():
        element.tag = element.tag.lower()
    with reading(file):
        if root.tag != "annotation":
            raise InputError(f"not a VOC annotation: it starts with <{root.tag}>")
        # Pairs of files are often renamed after annotation, which leaves <filename> stale.
        name = PureWindowsPath(root.findtext("filename", "").strip()).name or f"{file.stem}.jpg"
        if namesakes and name not in namesakes:
            name, *others = namesakes
            if others:
                raise InputError(f"fits both {name} and {others[0]}; name one in <filename>")
        path = folder / name
        if not namesakes and not path.exists():  # labelImg may save into another folder
            home = PureWindowsPath(root.findtext("folder", "").strip()).name
            places = (base / home / name for base in (folder, folder.parent))
            path = next(filter(os.path.isfile, places), path)
        size = [root.findtext(f"size/{side}", "").strip() for side in ("width", "height")]
        to_box = corners if _counts_from_zero(root) else from_voc
        objects, boxless = [], []
        for element in root.iter("object"):
            if (box := element.find("bndbox")) is not None:
                objects.append(_read_object(element, to_box([_text(box, c) for c in _CORNERS])))
            elif any(part.tag in ("polygon", "robndbox") for part in element):
                raise InputError("an object has a shape but no <bndbox>; export it with boxes")
            else:
                boxless.append(element.findtext("name", "an object"))
        return annotate(path, id, objects, size), boxless


def _counts_from_zero(root: Element) -> bool:
    """CVAT, Label Studio and X-AnyLabeling write the corners as they are."""
    return (
        root.findtext("source/annotation") == root.findtext("source/image") == "Unknown"
        or root.findtext("owner/name") == "Label Studio"
        or "X-AnyLabeling" in root.findtext("source/database", "")
    )


def _read_object(element: Element, box: Sequence[float]) -> Annotation:
    degrees = element.findtext("attributes/attribute[name='rotation']/value") or 0  # CVAT's
    return Annotation(
        _text(element, "name"),
        rotated(box, finite_number(degrees)),
        difficult=as_flag(element.findtext("difficult")),
        truncated=as_flag(element.findtext("truncated")),
    )


def _text(element: Element, tag: str) -> str:
    if text := element.findtext(tag, "").strip():
        return text
    raise InputError(f"an object has no <{tag}>")


def result_files(path: Path, labels: Iterable[str]) -> dict[str, Path]:
    """The file of each label: `path` itself if it ends in `.txt`, or else one inside it."""
    names = {label: _in_a_name(label) for label in labels}
    if len(set(names.values())) < len(names):
        raise InputError(f"{path}: two labels would have one VOC file; choose another format")
    if path.suffix.lower() != ".txt":
        return {label: path / f"comp3_det_test_{name}.txt" for label, name in names.items()}
    if len(names) > 1:
        raise InputError(f"{path}: a VOC results file holds one label; give a folder for several")
    return dict.fromkeys(names, path)


def write_results(results: Iterable[ImageResult], path: Path, label_ids: Mapping[str, int]) -> None:
    """Write `id confidence x1 y1 x2 y2` lines."""
    with ExitStack() as stack:
        files = result_files(path, label_ids)
        opened = {label: stack.enter_context(atomic_write(files[label])) for label in files}
        stems: dict[str, str] = {}
        for result in results:
            id = " ".join(result.stem.splitlines())
            if stems.setdefault(id, result.stem) != result.stem:
                raise InputError(f"{path}: two images would be called {id!r}; write JSON or CSV")
            for label, confidence, box in result.rows():
                line = f"{id} {confidence} {' '.join(to_voc(box))}\n"
                opened[label].write(line.encode(errors="backslashreplace"))


def is_named(path: Path) -> bool:
    """Whether a file has the devkit's kind of name, `comp3_det_test_<label>.txt`."""
    return bool(_DEVKIT_NAME.search(path.stem))


def read_results(path: Path, dataset: Dataset, is_alone: bool = True) -> Iterator[ResultRow]:
    """Read one file, whose name gives the label. A file that is alone need not name it."""
    named = _DEVKIT_NAME.search(path.stem)
    name = named[1] if named else path.stem
    spelled = (label for label in dataset.labels if _in_a_name(label) == name)
    label = dataset.matching_label(name) or next(spelled, name if named or not is_alone else "")

    def parse(line: str) -> ResultRow:
        id, *values = line.rsplit(maxsplit=5)
        if len(values) != 5:
            raise InputError("expected an image id, a confidence and four corners")
        return ("either", id), label, finite_number(values[0]), from_voc(values[1:])

    # An image's name may start with a space, or like a comment.
    lines = enumerate(read_text(path).splitlines(), 1)
    rows = (row for row in lines if not _BLANK_OR_COMMENT.fullmatch(row[1]))
    return parse_each(parse, rows, f"{path}, line")


def _in_a_name(label: str) -> str:
    return re.sub(r"[^\w .-]", "_", label)
