"""Finding the images and the classes that a results file means by its names and numbers."""

import filecmp
import os
import re
import unicodedata
from collections.abc import Collection, Hashable, Iterable
from functools import cached_property
from itertools import product
from pathlib import Path
from typing import Literal, NamedTuple

from dpm.datasets import Dataset, frame_number
from dpm.errors import InputError, some, warn
from dpm.formats.records import ClassNumber, ImageKey
from dpm.io.folders import as_number, is_image_name, relative_names

Numbering = Literal["dataset", "from-0", "from-1", "coco"]
"""The dataset's own numbers; its classes in order, from 0 or from 1; or COCO's ids up to 90."""

_COCO_IDS = [id for id in range(1, 91) if id not in (12, 26, 29, 30, 45, 66, 68, 69, 71, 83)]


class _Match(NamedTuple):
    """How well a name fits an image: the parts of the path that agree, then the extension."""

    fit: tuple[int, int]
    position: int


class Lookup:
    """Resolves file names and image ids against a dataset.

    With `bare_names`, a name has lost its folders, as in Ultralytics' results, and so says
    nothing of where its image lies.
    """

    def __init__(self, dataset: Dataset, bare_names: bool = False) -> None:
        self._dataset, self._bare_names = dataset, bare_names
        self._ids = _index([str(image.id), as_number(image.id)] for image in dataset)
        is_mot = dataset.format == "mot"
        self._numbers = _index(
            [frame_number(i) if is_mot else as_number(i.path.stem)] for i in dataset
        )

    @cached_property
    def _by_ending(self) -> dict[Hashable, list[int]]:
        """The images by each ending of their path, and whether that has its extension."""
        paths = (_plain(image.path.as_posix()) for image in self._dataset)
        return _index(
            [*product([True], _endings(p)), *product([False], _endings(_stem(p)))] for p in paths
        )

    @cached_property
    def _own_names(self) -> list[str]:
        return relative_names(image.path for image in self._dataset)

    def positions(self, keys: Collection[ImageKey]) -> dict[ImageKey, int]:
        """The position in the dataset of each key of one file, unless it is another image's."""
        texts = [text for kind, text in keys if kind == "either"]
        as_names, as_ids = (sum(bool(f(t)) for t in texts) for f in (self.knows, self._with_id))
        sequences = {text.rpartition("/")[0] for kind, text in keys if kind == "frame"}
        found: dict[ImageKey, int | None] = {}
        named: dict[int, dict[ImageKey, tuple[int, int]]] = {}
        for key in keys:
            kind, text = key
            if kind == "frame":
                found[key] = self._frame(text, is_alone=len(sequences) == 1)
                continue
            if kind == "id" or (kind == "either" and as_ids > as_names):
                if positions := self._with_id(text):
                    found[key] = _only(positions, text)
                    continue
                if self._dataset.format == "coco" and (number := _number(text)) is not None:
                    if str(number) not in self._dataset.image_ids:
                        raise InputError(f"no image of the dataset has the image_id {text}")
                    continue
            if match := self._by_name(text):
                named.setdefault(match.position, {})[key] = match.fit
            elif self._dataset.format == "mot" and (frame := re.fullmatch(r"(.+)_(\d+)", text)):
                found[key] = self._frame("/".join(frame.groups()), is_alone=False)  # Ultralytics'
        for position, fits in named.items():  # of `train/1.jpg` and `val/1.jpg`, one is ours
            best = [key for key, fit in fits.items() if fit == max(fits.values())]
            if len(names := {_plain(text) for _, text in best}) > 1:
                raise InputError(f"{some(sorted(names))} all fit {self._dataset[position].path}")
            found |= dict.fromkeys(best, position)
        return {key: position for key, position in found.items() if position is not None}

    def knows(self, name: str) -> bool:
        """Whether any image has this file name or stem."""
        last = _plain(name).rpartition("/")[2]
        return any(key in self._by_ending for key in _spellings(last))

    def _frame(self, text: str, is_alone: bool) -> int | None:
        """Frames are named by their number. One sequence on each side need not agree in name."""
        sequence, _, number = text.rpartition("/")
        positions = self._numbers.get(int(number), [])
        if not (is_alone and len(self._folders) == 1):
            name = sequence.rpartition("/")[2]
            positions = [
                p for p in positions if name in self._folders[self._dataset[p].path.parent]
            ]
        return _only(positions, text) if positions else None

    @cached_property
    def _folders(self) -> dict[Path, tuple[str, ...]]:
        """What each folder or video of the dataset may be called."""
        folders = {image.path.parent for image in self._dataset}
        return {folder: (folder.name, folder.stem, folder.parent.name) for folder in folders}

    def _with_id(self, text: str) -> list[int]:
        """The images with this id, where 13 and `000013` are the same."""
        return self._ids.get(text.strip()) or self._ids.get(_number(text), [])

    def _by_name(self, name: str) -> _Match | None:
        """The image whose path has the longest ending in common with `name`."""
        text = _plain(name)
        fits = [
            ((ending.count("/") + 1, rank), positions)
            for rank, (has_extension, spelling) in enumerate(_spellings(text))
            for ending in _endings(spelling)
            if (positions := self._by_ending.get((has_extension, ending)))
        ]
        fit, positions = max(fits, default=((0, 0), self._numbers.get(_number(text), [])))
        if not positions:
            return None
        if len(positions) > 1 and not self._bare_names:
            # Our names start in a folder that holds all images: `a.jpg` is not `sub/a.jpg`.
            shallow = (each for each in positions if self._own_names[each].count("/") < fit[0])
            positions = list(shallow) or positions
            exact = (each for each in positions if _is_spelled(self._dataset[each].path, name))
            positions = list(exact) or positions
        position = _only(positions, name)
        image = self._dataset[position].path
        is_ours = _is_spelled(image, name) or not _is_another(text, image)
        return _Match(fit, position) if is_ours else None


def _plain(name: str) -> str:
    """A name without what writing it down may change: separators, accents and white space."""
    text = unicodedata.normalize("NFC", name.encode(errors="backslashreplace").decode())
    return "/".join(" ".join(part.split()) for part in text.replace("\\", "/").split("/"))


def _spellings(name: str) -> list[tuple[bool, str]]:
    """From the loosest: a name with another extension, without any, or with the image's own."""
    return [(False, _stem(name)), (False, name), (True, name)]


def _is_spelled(image: Path, name: str) -> bool:
    path = f"/{image.as_posix()}"
    return path.endswith((f"/{name}", f"/{name}{image.suffix}"))


def _is_another(name: str, image: Path) -> bool:
    """Whether `name` is a different file nearby, as `train/1.jpg` is for `val/1.jpg`."""
    name = name if _stem(name) != name else name + image.suffix
    if image.as_posix().endswith(f"/{name}") or not image.is_file():
        return False
    others = filter(os.path.isfile, (folder / name for folder in image.parents))
    return any(not filecmp.cmp(other, image) for other in others)


def _index(keys_of_images: Iterable[Iterable[Hashable]]) -> dict[Hashable, list[int]]:
    index: dict[Hashable, list[int]] = {}
    for position, keys in enumerate(keys_of_images):
        for key in keys:
            if key is not None:
                index.setdefault(key, []).append(position)
    return index


def _endings(path: str) -> list[str]:
    parts = path.split("/")[-32:]
    return ["/".join(parts[start:]) for start in range(len(parts))]


def _stem(path: str) -> str:
    stem, dot, suffix = path.rpartition(".")
    return stem.rstrip() if dot and is_image_name(f"a.{suffix}") else path


def _number(text: str) -> int | None:
    return as_number(text.strip().removesuffix(".0"))  # pandas spells 9 as 9.0


def _only(positions: list[int], name: str) -> int:
    if len(positions) > 1:
        raise InputError(f"{name!r} fits {len(positions)} images of the dataset; choose a split")
    return positions[0]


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
    own = dict(sorted((id, label) for label, id in dataset.label_ids.items()))
    indices = own if dataset.format == "yolo" else dict(enumerate(own.values()))
    is_coco = len(own) == len(_COCO_IDS) and indices.get(0) == "person"
    tables = {
        "dataset": own,
        "from-0": indices,
        "from-1": {index + 1: label for index, label in indices.items()},
        "coco": dict(zip(_COCO_IDS, own.values(), strict=True)) if is_coco else {},
    }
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
