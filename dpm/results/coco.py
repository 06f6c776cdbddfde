"""COCO results: one JSON list. Our entries also have a `file_name` and a `label`."""

import json
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from dpm.datasets import Dataset
from dpm.datasets.box_table import BoxTable, is_header
from dpm.datasets.coco import to_xywh
from dpm.errors import InputError
from dpm.io.documents import parse_each, read_json, reading
from dpm.io.fields import finite_number, from_xywh, whole_number
from dpm.io.files import atomic_write
from dpm.results.records import Entry, ImageResult, image_key
from dpm.results.spreadsheet import table_entries


def write(results: Iterable[ImageResult], path: Path, label_ids: Mapping[str, int]) -> None:
    """Write the list with one entry a line."""
    with atomic_write(path) as file:
        file.write(b"[")
        separator = "\n"
        for result in results:
            moment = {"frame": result.frame, "time": result.time} if result.frame else {}
            for label, confidence, box in result.rows():
                entry = {
                    "image_id": result.id,
                    "file_name": result.name,
                    **moment,
                    "category_id": label_ids[label],
                    "label": label,
                    "bbox": to_xywh(box),
                    "score": confidence,
                }
                file.write((separator + json.dumps(entry)).encode())
                separator = ",\n"
        file.write(b"\n]\n")


def read(path: Path, dataset: Dataset) -> Iterator[Entry]:
    """Read the entries, or a table's rows. A file name and a label count for more than the ids."""
    content = read_json(path)
    if not isinstance(content, list):
        raise InputError(f"{path}: not in a format that is read: COCO results are a JSON list")
    with reading(path):
        if content and "bbox" not in content[0] and is_header(list(content[0])):  # supervision's
            header = list(dict.fromkeys(key for entry in content for key in entry))
            rows = [
                ["" if each.get(key) is None else str(each[key]).strip() for key in header]
                for each in content
            ]
            return table_entries(path, BoxTable(header, list(enumerate(rows, 1))), dataset)

    def parse(entry: dict[str, Any]) -> Entry:
        name, label = entry.get("file_name"), entry.get("label") or entry.get("category_name")
        if not label and isinstance(number := entry.get("category_id"), str):
            label = number if number in dataset.label_ids and not number.isdecimal() else None
        return (
            image_key(name, entry.get("frame"), entry),
            label.strip()
            if isinstance(label, str)
            else ("category", whole_number(entry["category_id"])),
            finite_number(entry["score"]),
            from_xywh(entry["bbox"]),
        )

    return parse_each(parse, enumerate(content, 1), f"{path}, entry")
