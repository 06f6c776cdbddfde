"""Results as CSV, with one row for each detection."""

import csv
import io
from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from itertools import chain, islice
from pathlib import Path

from dpm.datasets import Dataset
from dpm.datasets.box_table import CORNERS, BoxTable, as_cell, from_cell, read_table
from dpm.errors import InputError
from dpm.io.documents import reading
from dpm.io.fields import finite_number, whole_number
from dpm.io.files import atomic_write
from dpm.results.records import ClassNumber, Entry, ImageKey, ImageResult, image_key

_HEADER = ("file_name", "image_id", "label", "category_id", "confidence", *CORNERS)


def write(results: Iterable[ImageResult], path: Path, label_ids: Mapping[str, int]) -> None:
    """Write comma-separated UTF-8 with a header."""
    with atomic_write(path) as file:
        text = io.TextIOWrapper(file, "utf-8", "backslashreplace", newline="")
        writer = csv.writer(text)
        first = list(islice(results := iter(results), 1))
        has_frames = any(result.frame for result in first)
        writer.writerow((*_HEADER, *(("frame", "time") if has_frames else ())))
        for result in chain(first, results):
            if result.frame and not has_frames:
                raise InputError(f"{path}: give the frames of videos before any photos")
            moment = (result.frame, result.time) if has_frames else ()
            image = as_cell(result.name), as_cell(str(result.id))
            for label, confidence, box in result.rows():
                numbers = label_ids[label], confidence, *(round(value, 4) for value in box)
                writer.writerow((*image, as_cell(label), *numbers, *moment))
        text.detach()


def read(path: Path, dataset: Dataset) -> Iterator[Entry]:
    """Read a CSV file."""
    return table_entries(path, read_table(path), dataset)


def table_entries(path: Path, table: BoxTable, dataset: Dataset) -> Iterator[Entry]:
    """The detections in the table that the file at `path` holds."""
    image_of = table.texts("file_name", "frame", "image_id")
    class_of = table.texts("label", "category_id")
    numbers_of, to_box = table.numbers("confidence", *table.box_roles), table.to_box

    @cache
    def image(name: str, frame: str, id: str) -> ImageKey:
        if not (name or id or frame):
            raise InputError("the row names no image")
        return image_key(from_cell(name), frame, {"image_id": from_cell(id)})

    @cache
    def label(text: str, category: str) -> str | ClassNumber:
        if text.isdecimal() and text not in dataset.label_ids:
            return "index", whole_number(text)
        return ("category", whole_number(category)) if category and not text else from_cell(text)

    def parse(cells: list[str]) -> Entry:
        numbers = numbers_of(cells)
        confidence, box = finite_number(numbers[0]), to_box(numbers[1:])
        return image(*image_of(cells)), label(*class_of(cells)), confidence, box

    with reading(path):
        if "confidence" not in table.columns:
            raise InputError("has no column of confidences; call it confidence or score")
        yield from table.each(parse)
