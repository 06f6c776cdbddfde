"""Finding the image and the label that an entry of a results file means."""

from collections.abc import Hashable, Iterable
from functools import cache
from pathlib import Path

from dpm.datasets import Dataset
from dpm.errors import InputError
from dpm.io.fields import whole_number
from dpm.io.folders import is_image_name
from dpm.io.naming import as_number


class Lookup:
    """Resolves the file names, image ids and category ids of a results file against a dataset."""

    def __init__(self, dataset: Dataset) -> None:
        self.dataset = dataset
        self._labels = {id: label for label, id in dataset.label_ids.items()}
        self._unnamed: set[int] = set()
        self._ids = _index([str(image.id), as_number(image.id)] for image in dataset)
        self._paths = _index(_endings(image.path.as_posix()) for image in dataset)
        self._stems = _index(_endings(_stem(image.path.as_posix())) for image in dataset)
        # A file asks about the same few images and classes again and again.
        self.by_name, self.by_id = cache(self._by_name), cache(self._by_id)
        self.label = cache(self._label)

    def _by_id(self, id: int | str) -> int | None:
        """The position of the image with this id, where 13 and `000013` are the same."""
        text = str(id).strip().removesuffix(".0")
        found = self._ids.get(text) or self._ids.get(as_number(text))
        return _only(found, text) if found else self.by_name(text)

    def _label(self, category_id: object) -> str:
        """The label of a category id, or no label if the dataset does not number its own."""
        number = whole_number(category_id)
        if self.dataset.has_label_ids:
            if number not in self._labels:
                raise InputError(f"the dataset has no class with the number {number}")
            return self._labels[number]
        self._unnamed.add(number)
        if len(self._unnamed) > 1:
            raise InputError(
                "the dataset does not number its classes, so the results must name them "
                "(a label in each entry, or a classes.txt beside YOLO files)"
            )
        return ""

    def _by_name(self, name: str) -> int | None:
        """The position of the image whose path has the longest ending in common with `name`."""
        name = name.strip().replace("\\", "/")
        for index, text in ((self._paths, name), (self._stems, _stem(name))):
            for ending in _endings(text):
                if ending in index:
                    position = _only(index[ending], name)
                    return None if _is_another(name, self.dataset[position].path) else position
        return None


def _is_another(name: str, image: Path) -> bool:
    """Whether `name` is a different file nearby, as `train/1.jpg` is for `val/1.jpg`."""
    name = name if _stem(name) != name else name + image.suffix
    if image.as_posix().endswith(f"/{name}") or not image.is_file():
        return False
    others = (folder / name for folder in image.parents)
    return any(o.is_file() and o.stat().st_size != image.stat().st_size for o in others)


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
    return path.rpartition(".")[0] if is_image_name(path.rpartition("/")[2]) else path


def _only(positions: list[int], name: str) -> int:
    if len(positions) > 1:
        raise InputError(f"{name!r} fits {len(positions)} images of the dataset; choose a split")
    return positions[0]
