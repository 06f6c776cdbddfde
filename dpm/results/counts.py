"""Results as a table of counts: a row for each photo or frame, and a column for each label."""

import csv
import io
from collections import Counter
from collections.abc import Iterable, Mapping
from pathlib import Path

from dpm.datasets.box_table import as_cell
from dpm.io.files import atomic_write
from dpm.results.records import ImageResult


def write(results: Iterable[ImageResult], path: Path, label_ids: Mapping[str, int]) -> None:
    """Write comma-separated UTF-8 with a header. Photos leave `frame` and `time` blank."""
    with atomic_write(path) as file:
        text = io.TextIOWrapper(file, "utf-8", "backslashreplace", newline="")
        writer = csv.writer(text)
        writer.writerow(["file_name", "frame", "time", *map(as_cell, label_ids)])
        for result in results:
            found = Counter(map(str, result.detections.label.tolist()))
            counts = [found[label] for label in label_ids]
            writer.writerow([as_cell(result.name), result.frame, result.time, *counts])
        text.detach()
