"""A dataset's splits: finding one by its name, listing its files, and joining several."""

import re
from collections.abc import Collection, Mapping
from itertools import chain
from pathlib import Path, PureWindowsPath

from dpm.datasets import Dataset
from dpm.errors import InputError
from dpm.formats.finding import child, files_in
from dpm.io.documents import parse_lines


def splits_like(split: str, known: Collection[str]) -> list[str]:
    """The names that may stand for `split`: `val`, `Valid` and `val2017` for `valid`."""
    for stem in (split, re.sub(r"(?i)(id|idation|ing)$", "", split)):
        pattern = re.compile(rf"{re.escape(stem)}(id|idation|ing)?([\d_-].*)?", re.IGNORECASE)
        if alike := list(filter(pattern.fullmatch, known)):
            break
    return alike


def joined(root: Path, splits: Mapping[str, Dataset]) -> Dataset:
    """Several splits as one dataset. Its classes keep their numbers if all agree on them."""
    parts = splits.values()
    pairs = dict.fromkeys(pair for part in parts for pair in part.label_ids.items())
    agree = all(part.has_label_ids for part in parts) and len({id for _, id in pairs}) == len(pairs)
    files = (file for part in parts for file in part.files)
    dataset = Dataset(chain(*parts), dict(pairs.keys()) if agree else None, files)
    if len(dataset.image_ids) < len(dataset) > len({image.path for image in dataset}):
        raise InputError(f"{root}: its splits share images; choose one of: {', '.join(splits)}")
    return dataset


def find_split(root: Path, split: str, known: Collection[str]) -> str:
    """The dataset's name for `split`: `val` also finds `valid` and `val2017`, if it is alone."""
    if split in known:
        return split
    if len(alike := splits_like(split, known)) != 1:
        listed = f"its splits are: {', '.join(sorted(known))}" if known else "it has no splits"
        raise InputError(f"{root}: no split {split!r}; {listed}")
    return alike[0]


def split_lists(root: Path) -> list[Path]:
    """The text files that list the images of each split, in VOC and KITTI."""
    sets = child(root, "ImageSets")
    return files_in(sets and (child(sets, "Main") or sets), ".txt")


def files_of_split(root: Path, split: str | None, by_id: Mapping[str, Path]) -> dict[str, Path]:
    """The annotation files that a list under `ImageSets` names, or that a subfolder holds."""
    if split is None:
        return dict(by_id)
    lists = {file.stem: file for file in split_lists(root)}
    if not lists:
        split = find_split(root, split, {id.partition("/")[0] for id in by_id if "/" in id})
        return {id: file for id, file in by_id.items() if id.startswith(f"{split}/")}
    if split not in lists:  # VOC's 80 lists for single classes would bury the four real splits
        split = find_split(root, split, [n for n in lists if n.partition("_")[2] not in lists])

    def listed(line: str) -> str:
        # A list for one class has a flag after each id; some tools list file names.
        for id in (line, line.rsplit(maxsplit=1)[0], PureWindowsPath(line).stem):
            if id in by_id:
                return id
        raise InputError(f"{line!r:.80} has no annotation file")

    return {id: by_id[id] for id in parse_lines(listed, lists[split])}
