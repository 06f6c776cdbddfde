"""Label Studio's own exports, JSON and JSON-MIN: a list of tasks, with boxes in per cent."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from dpm.datasets import Annotation
from dpm.errors import InputError, some, warn
from dpm.formats.objects import bounds, ellipse, rotated
from dpm.formats.tools import Entry, Tool
from dpm.io.documents import read_json, reading
from dpm.io.fields import finite_number, four_numbers, from_xywh
from dpm.io.folders import is_image_name

Json = dict[str, Any]


def _entries(file: Path) -> Iterator[Entry]:
    """The tasks that are annotated. Predictions, drafts and skipped tasks are not."""
    unfinished = []
    for number, task in enumerate(read_json(file), 1):
        with reading(f"task {number}"):
            name, regions = _image_name(task.get("data", task)), _regions(task)
            if regions is None:
                unfinished.append(name)
                continue
            drawn = [
                each
                for each in regions
                if "original_width" in each or each.keys() & {"x", "points"}
            ]
            yield Entry(name, _shapes(drawn), _size(drawn[0]) if drawn else ())
    if unfinished:
        warn(f"{file}: left out the tasks without an annotation: {some(unfinished)}")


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


def _shapes(regions: list[Json]) -> list[Annotation | str]:
    """A region may be split over several entries with one id: a shape, a label and its notes."""
    by_id: dict[object, list[Annotation | str]] = {}
    for at, region in enumerate(regions):
        by_id.setdefault(region.get("id", at), []).extend(_objects(region))
    return [shape for objects in by_id.values() for shape in objects or ["a region"]]


def _objects(region: Json) -> list[Annotation]:
    keys = "rectanglelabels", "polygonlabels", "ellipselabels", "labels"
    labels = next(filter(None, map(region.get, keys)), ())
    if not labels or region.keys().isdisjoint(("points", "radiusX", "height")):
        return []

    def in_pixels(percentages: Iterable[object]) -> list[float]:
        return [
            n * side / 100
            for n, side in zip(four_numbers(percentages), _size(region) * 2, strict=True)
        ]

    box: Sequence[float]
    degrees = finite_number(region.get("rotation", 0))
    if "points" in region:
        box = in_pixels(bounds(value for point in region["points"] for value in point))
    elif "radiusX" in region:
        x, y, across, down = in_pixels(region[key] for key in ("x", "y", "radiusX", "radiusY"))
        box = ellipse(x, y, across, down, degrees)
    else:
        box = from_xywh(in_pixels(region[key] for key in ("x", "y", "width", "height")))
        box = rotated(box, degrees, pivot=box[:2])
    return [Annotation(label, box) for label in labels]


_START = rb'(?s)\A[^\[{]*\[.*"(original_width|annotator|completed_by|total_annotations)"'
LABEL_STUDIO = Tool((".json",), _START, _entries)
