"""Telling a dataset's format from its layout."""

from pathlib import Path

from dpm.datasets import voc
from dpm.datasets.annotations import Dataset
from dpm.errors import InputError
from dpm.files import StrPath


def load_dataset(path: StrPath, split: str | None = None) -> Dataset:
    """Read a dataset: one split, or all of its annotated images."""
    root = Path(path).absolute()
    if not voc.recognizes(root):
        raise InputError(f"{path}: not a dataset")
    return voc.read(root, split)
