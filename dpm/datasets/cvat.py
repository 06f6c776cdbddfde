"""CVAT's own export: one `annotations.xml`, with shapes by image or by track."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from xml.etree.ElementTree import Element

from dpm.datasets.annotations import Annotation, Dataset
from dpm.datasets.reading import ImageFinder, annotate, files_in, find_split, only_file, starts_like
from dpm.datasets.shapes import around, bounds, rotated
from dpm.errors import InputError, warn
from dpm.io.documents import read_xml, reading
from dpm.io.fields import corners, finite_number, four_numbers, from_xywh, whole_number
from dpm.io.folders import find_images

_WITHOUT_AREA = {"points", "polyline", "cuboid", "skeleton"}


def recognizes(path: Path) -> bool:
    """Whether this is or holds an XML file that starts as CVAT's do."""
    return bool(_files(path))


def read(path: Path, split: str | None) -> Dataset:
    """Read one subset, or all of them."""
    file = only_file(path, _files(path))
    root = read_xml(file)
    with reading(file):
        entries = [*root.findall("image"), *_frames(root, file.parent / "images")]
    if split is not None:
        split = find_split(path, split, {entry.get("subset", "") for entry in entries} - {""})
        entries = [entry for entry in entries if entry.get("subset") == split]
    if unread := {shape.tag for entry in entries for shape in entry} & _WITHOUT_AREA:
        warn(f"{file}: left out the shapes that give no box: {', '.join(sorted(unread))}")
    find = ImageFinder([file.parent / "images", file.parent])
    images = []
    for entry in entries:
        with reading(f"{file}, image {entry.get('name')}"):
            name = Path(entry.get("subset", ""), entry.attrib["name"])
            objects = filter(None, map(_object, entry))
            size = entry.get("width"), entry.get("height")
            images.append(annotate(find(str(name)), name.with_suffix("").as_posix(), objects, size))
    return Dataset(images, files=[file])


def _files(path: Path) -> list[Path]:
    files = [path] if path.is_file() else files_in(path, ".xml")
    return [file for file in files if starts_like(file, rb"<annotations>\s*<(version|meta|image)")]


def _frames(root: Element, folder: Path) -> Iterator[Element]:
    """A video's tracks, as an `image` element for each frame."""
    shapes: dict[str, list[Element]] = defaultdict(list)
    for track in root.findall("track"):
        if len(root.findall("meta/project/tasks/task")) > 1:
            raise InputError("holds the tracks of several tasks; export it as 'CVAT for images'")
        for shape in track:
            if shape.get("outside") != "1":
                shape.set("label", track.attrib["label"])
                shapes[f"frame_{whole_number(shape.attrib['frame']):06}"].append(shape)
    found = find_images(folder, on_error=lambda _: None) if shapes and folder.is_dir() else []
    names = {image.stem: image.relative_to(folder).as_posix() for image in found}
    if names and names.keys().isdisjoint(shapes):
        raise InputError("its tracks name no image; export it as 'CVAT for images'")
    size = {side: root.findtext(f".//original_size/{side}", "") for side in ("width", "height")}
    for stem in sorted({*names, *shapes}):
        frame = Element("image", size, name=names.get(stem, f"{stem}.png"))
        frame.extend(shapes[stem])
        yield frame


def _object(shape: Element) -> Annotation | None:
    def fields(*names: str) -> list[str]:
        return [shape.attrib[name] for name in names]

    box: Sequence[float]
    if shape.tag == "box":
        box = corners(fields("xtl", "ytl", "xbr", "ybr"))
    elif shape.tag == "mask":
        box = from_xywh(fields("left", "top", "width", "height"))
    elif shape.tag == "ellipse":
        box = around(*four_numbers(fields("cx", "cy", "rx", "ry")))
    elif shape.tag == "polygon":
        box = bounds(shape.attrib["points"].replace(";", ",").split(","))
    else:
        return None
    difficult = shape.findtext("attribute[@name='difficult']", "").lower() == "true"
    box = rotated(box, finite_number(shape.get("rotation", 0)))
    return Annotation(shape.attrib["label"], box, difficult)
