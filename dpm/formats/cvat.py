"""CVAT's own export: one `annotations.xml`, with shapes by image or by track."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path, PurePosixPath
from xml.etree.ElementTree import Element

from dpm.datasets import Annotation
from dpm.errors import InputError
from dpm.formats.objects import as_flag, bounds, ellipse, rotated
from dpm.formats.tools import Entry, Tool
from dpm.io.documents import read_xml, reading
from dpm.io.fields import corners, finite_number, four_numbers, from_xywh, whole_number
from dpm.io.folders import find_images


def _entries(file: Path) -> Iterator[Entry]:
    root = read_xml(file)
    for image in (*root.findall("image"), *_frames(root, file.parent / "images")):
        subset = image.get("subset", "")
        name = PurePosixPath(subset, image.attrib["name"])
        with reading(f"image {name}"):
            shapes = [_object(shape) for shape in image if shape.tag != "tag"]
        size = image.get("width"), image.get("height")
        yield Entry(image.attrib["name"], shapes, size, subset, str(name.with_suffix("")))


def _frames(root: Element, images: Path) -> Iterator[Element]:
    """A video's tracks, as an `image` element for each frame."""
    if not (tracks := root.findall("track")):
        return
    if len(root.findall("meta/project/tasks/task")) > 1:
        raise InputError("holds the tracks of several tasks; export it as 'CVAT for images'")
    shapes: dict[str, list[Element]] = defaultdict(list)
    for track in tracks:
        for shape in track:
            if shape.get("outside") != "1":
                shape.set("label", track.attrib["label"])
                shapes[f"frame_{whole_number(shape.attrib['frame']):06}"].append(shape)
    subset = tracks[0].get("subset", "")
    folder = images / subset if (images / subset).is_dir() else images
    found = find_images(folder, on_error=lambda _: None) if folder.is_dir() else []
    names = {image.stem: image.relative_to(folder).as_posix() for image in found}
    if names and shapes and names.keys().isdisjoint(shapes):
        raise InputError("its tracks name no image; export it as 'CVAT for images'")
    size = {side: root.findtext(f".//original_size/{side}", "") for side in ("width", "height")}
    for stem in sorted({*names, *shapes}):
        frame = Element("image", size, name=names.get(stem, f"{stem}.png"), subset=subset)
        frame.extend(shapes[stem])
        yield frame


def _object(shape: Element) -> Annotation | str:
    def fields(*names: str) -> list[str]:
        return [shape.attrib[name] for name in names]

    box: Sequence[float]
    degrees = finite_number(shape.get("rotation", 0))
    if shape.tag == "box":
        box = rotated(corners(fields("xtl", "ytl", "xbr", "ybr")), degrees)
    elif shape.tag == "mask":
        box = from_xywh(fields("left", "top", "width", "height"))
    elif shape.tag == "ellipse":
        box = ellipse(*four_numbers(fields("cx", "cy", "rx", "ry")), degrees)
    elif shape.tag == "polygon":
        box = bounds(shape.attrib["points"].replace(";", ",").split(","))
    else:
        return shape.tag
    difficult = as_flag(shape.findtext("attribute[@name='difficult']"))
    return Annotation(shape.attrib["label"], box, difficult)


CVAT = Tool((".xml",), rb"<annotations>\s*<(version|meta|image)", _entries)
