"""Label Studio's own exports, JSON and JSON-MIN: a list of tasks, with boxes in per cent."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from dpm.datasets.annotations import Annotation, Dataset
from dpm.datasets.reading import ImageFinder, annotate, files_in, find_split, only_file, starts_like
from dpm.datasets.shapes import around, bounds, rotated
from dpm.errors import InputError, some, warn
from dpm.io.documents import read_json, reading
from dpm.io.fields import finite_number, four_numbers, from_xywh
from dpm.io.folders import is_image_name

Json = dict[str, Any]


def recognizes(path: Path) -> bool:
    """Whether this is or holds a JSON list with Label Studio's regions."""
    return bool(_files(path))


def read(path: Path, split: str | None) -> Dataset:
    """Read the tasks that are annotated. Predictions, drafts and skipped tasks are not."""
    file = only_file(path, _files(path))
    if split is not None:
        find_split(path, split, ())
    find = ImageFinder([file.parent / "images", file.parent])
    images, unfinished, absent, unread = {}, [], [], []
    for number, task in enumerate(read_json(file), 1):
        with reading(f"{file}, task {number}"):
            name, regions = _image_name(task.get("data", task)), _regions(task)
            if regions is None:
                unfinished.append(name)
                continue
            # An upload gets eight random digits in front of its name.
            image = find(name, re.sub(r"(^|/)[0-9a-f]{8}-(?=[^/]*$)", r"\1", name))
            if image in images:
                raise InputError(f"{image} is annotated twice; keep one annotation")
            objects = [each for region in regions for each in _objects(region)]
            unread += [image.name] if _has_unread(regions) else []
            size = next((_size(region) for region in regions if "original_width" in region), ())
            if size or image.is_file():
                images[image] = annotate(image, image.stem, objects, size)
            else:
                absent.append(name)
    for what, names in (
        ("tasks without an annotation", unfinished),
        ("empty tasks without an image", absent),
        ("regions without a box or a label, in", unread),
    ):
        if names:
            warn(f"{file}: left out the {what}: {some(names)}")
    return Dataset(images.values(), files=[file])


def _files(path: Path) -> list[Path]:
    files = [path] if path.is_file() else files_in(path, ".json")
    start = rb'(?s)\A[^\[{]*\[.*"(original_width|annotator|completed_by|total_annotations)"'
    return [file for file in files if starts_like(file, start)]


def _image_name(data: Json) -> str:
    texts = (value.rpartition("?d=")[2] for value in data.values() if isinstance(value, str))
    names = [unquote(text.partition("?")[0]) for text in texts]
    names = [name for name in names if is_image_name(name.rpartition("/")[2])]
    if len(set(names)) != 1:
        raise InputError(f"names {len(names)} images, not one")
    return names[0]


def _regions(task: Json) -> list[Json] | None:
    if "data" not in task:  # JSON-MIN
        lists = (value for value in task.values() if isinstance(value, list))
        regions = [each for value in lists for each in value if isinstance(each, dict)]
        return regions if regions or task.get("annotation_id") else None
    done = [each for each in task.get("annotations", ()) if not each.get("was_cancelled")]
    done = [each for each in done if each.get("ground_truth")] or done
    if len(done) > 1:
        raise InputError(f"has {len(done)} annotations; keep one, or mark one as ground truth")
    return [each | each.get("value", {}) for each in done[0]["result"]] if done else None


def _size(region: Json) -> tuple[float, float]:
    return finite_number(region["original_width"]), finite_number(region["original_height"])


def _has_unread(regions: list[Json]) -> bool:
    """A region may be split over several entries with one id: a shape, a label and its notes."""
    drawn = [
        (each.get("id", at), each) for at, each in enumerate(regions) if "original_width" in each
    ]
    return bool({id for id, _ in drawn} - {id for id, each in drawn if any(_objects(each))})


def _objects(region: Json) -> Iterator[Annotation]:
    keys = "rectanglelabels", "polygonlabels", "ellipselabels", "labels"
    labels = next(filter(None, map(region.get, keys)), ())
    if not labels or region.keys().isdisjoint(("points", "radiusX", "height")):
        return
    if "points" in region:
        shares = bounds(value for point in region["points"] for value in point)
    elif "radiusX" in region:
        shares = around(*four_numbers(region[key] for key in ("x", "y", "radiusX", "radiusY")))
    else:
        shares = from_xywh([region[key] for key in ("x", "y", "width", "height")])
    box = [share * side / 100 for share, side in zip(shares, _size(region) * 2, strict=True)]
    pivot = None if "radiusX" in region else box[:2]
    for label in labels:
        yield Annotation(label, rotated(box, finite_number(region.get("rotation", 0)), pivot))
