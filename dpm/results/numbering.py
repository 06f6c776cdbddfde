"""Finding the classes that a results file means by its numbers."""

from collections.abc import Collection
from typing import Literal

from dpm.datasets import Dataset
from dpm.errors import InputError, warn
from dpm.results.records import ClassNumber

Numbering = Literal["dataset", "from-0", "from-1", "coco"]
"""The dataset's own numbers; its classes in order, from 0 or from 1; or COCO's ids up to 90."""

_COCO_IDS = [id for id in range(1, 91) if id not in (12, 26, 29, 30, 45, 66, 68, 69, 71, 83)]


def labels_of(
    keys: Collection[ClassNumber], dataset: Dataset, numbering: Numbering | None, has_names: bool
) -> dict[ClassNumber, str]:
    """The label of each number of one file. `has_names` says that it names its images' files."""
    numbers = sorted({number for _, number in keys})
    if not dataset.has_label_ids and numbering in (None, "dataset"):
        if len(numbers) > 1:
            raise InputError(
                "the dataset does not number its classes, so the results must name them "
                "(a label in each entry, or a classes.txt beside YOLO files)"
            )
        return dict.fromkeys(keys, "")
    tables = _tables(dataset)
    ways = [numbering] if numbering else _possible(keys, dataset, has_names)
    readings = {way: [tables[way].get(number) for number in numbers] for way in ways}
    whole = {way: labels for way, labels in readings.items() if None not in labels}
    if not whole:
        unknown = numbers[readings[ways[0]].index(None)]
        raise InputError(f"the dataset has no class with the number {unknown} (category_id)")
    way = next(iter(whole))
    for at, number in enumerate(numbers):
        if len({labels[at] for labels in whole.values()}) > 1:
            choices = " or ".join(f"{way} ({labels[at]})" for way, labels in whole.items())
            raise InputError(
                f"category_id {number} can be read in more than one way; give `class_numbers` "
                f"{choices}. Ultralytics counts from 1 in JSON, and from 0 in text files"
            )
    if way != ways[0]:
        first = f"category_id {numbers[0]} is {whole[way][0]}"
        warn(f"the results' class numbers fit only as `class_numbers` {way}, so {first}")
    return {key: tables[way][key[1]] for key in keys}


def _possible(keys: Collection[ClassNumber], dataset: Dataset, has_names: bool) -> list[Numbering]:
    if all(kind == "index" for kind, _ in keys):
        return ["dataset", "from-0"] if dataset.format == "coco" else ["dataset"]
    if dataset.format == "yolo" or (has_names and 0 in dataset.label_ids.values()):
        return ["dataset", "from-1", "coco"]
    return ["dataset"]


def _tables(dataset: Dataset) -> dict[Numbering, dict[int, str]]:
    own = {id: label for label, id in sorted(dataset.label_ids.items(), key=lambda pair: pair[1])}
    indices = own if dataset.format == "yolo" else dict(enumerate(own.values()))
    is_coco = len(own) == len(_COCO_IDS) and indices.get(0) == "person"
    return {
        "dataset": own,
        "from-0": indices,
        "from-1": {index + 1: label for index, label in indices.items()},
        "coco": dict(zip(_COCO_IDS, own.values(), strict=True)) if is_coco else {},
    }
