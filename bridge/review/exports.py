"""Exports from which no trainer can learn an unmarked object as background."""

from collections.abc import Sequence
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import dpm
from bridge.review.annotations import Annotations
from bridge.review.photos import PhotoList
from dpm.arguments import look_up
from dpm.errors import some
from dpm.formats import DATASET_FORMATS
from dpm.io import SKIP_MARKER

_VALIDATION, _MOST_VALIDATION = 0.2, 0.25
_README = """\
The train and val splits hold only photos that were marked as finished.

unfinished/ holds photos with boxes that were not. They may show objects without a box, which a
trainer would learn as background. Finish them in dpm review, or in another tool, before training.
"""


class Export(NamedTuple):
    """What an export holds.

    Attributes:
        train: Finished photos, with or without boxes.
        val: About a fifth of the finished photos, chosen by their content.
        unfinished: The other photos that have boxes.
        lost: Why a marked photo is in none of these.
    """

    train: dpm.Dataset
    val: dpm.Dataset
    unfinished: dpm.Dataset
    lost: list[str]

    @classmethod
    def of(cls, photos: PhotoList, annotations: Annotations, labels: Sequence[str]) -> "Export":
        paths, ranks, unfinished, lost = photos.paths, {}, [], []
        for index in sorted(annotations.photos, key=paths.__getitem__):
            finished = annotations[index].finished.issuperset(labels)
            if not (finished or annotations[index].boxes):
                continue
            if problem := photos.problem(index):
                lost.append(problem)
            elif finished:
                ranks[index] = int(str(photos.fingerprint(index).file)[:8], 16) / 16**8
            else:
                unfinished.append(index)
        # Each split gets a photo with boxes, if there are two.
        boxed = sorted({rank for index, rank in ranks.items() if annotations[index].boxes})
        low = sorted({rank for rank in ranks.values() if rank < _VALIDATION})
        val = {*low[: int(_MOST_VALIDATION * len(ranks))], *boxed[:1]}
        val = val - {boxed[-1]} if len(boxed) > 1 else set()
        numbers = {index: n for n, index in enumerate([*ranks, *unfinished], 1)}

        def image(index: int) -> dpm.AnnotatedImage:
            objects = [dpm.Annotation(*box) for box in annotations[index].boxes]
            return dpm.AnnotatedImage.of(paths[index], numbers[index], photos.size(index), objects)

        label_ids = {label: number for number, label in enumerate(labels, 1)}
        return cls(
            dpm.Dataset((image(i) for i, rank in ranks.items() if rank not in val), label_ids),
            dpm.Dataset((image(i) for i, rank in ranks.items() if rank in val), label_ids),
            dpm.Dataset(map(image, unfinished), label_ids),
            lost,
        )

    def finished(self) -> dpm.Dataset:
        """Both splits together, in the order of their paths."""
        images = sorted([*self.train, *self.val], key=lambda image: image.path)
        return dpm.Dataset(images, self.train.label_ids)

    def write(self, folder: Path, format: str) -> None:
        """Fill a new or empty folder, which appears whole or not at all."""
        look_up(dict.fromkeys(DATASET_FORMATS), format, "dataset format")
        if not (_boxes(self.finished()) or self.unfinished):
            raise dpm.InputError("no box has been accepted, so there is nothing to export")
        target = folder.resolve()
        if target.exists() and (target.is_file() or any(target.iterdir())):
            raise dpm.InputError(f"{folder}: already exists; a dataset goes into a new folder")
        target.parent.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(prefix=".", dir=target.parent) as draft:
            content = Path(draft, format)
            splits = {name: getattr(self, name) for name in ("train", "val") if getattr(self, name)}
            if splits:
                dpm.write_dataset(splits, content, format)
            if self.unfinished:
                # Two levels down, where no reader of the export looks for a split.
                dpm.write_dataset(self.unfinished, content / "unfinished" / format, format)
                (content / "unfinished" / "README.md").write_text(_README, "utf-8")
            (content / SKIP_MARKER).touch()  # so that the copies never join a review of a parent
            if target.exists():
                target.rmdir()  # Windows replaces no folder, even an empty one
            content.replace(target)

    def write_into(self, out: Path, format: str) -> str:
        """Write `out/coco`, or `out/coco-2` if that exists, and so on. Return what to tell."""
        folders = (out / (format if number == 1 else f"{format}-{number}") for number in count(1))
        self.write(folder := next(each for each in folders if not each.exists()), format)
        finished = self.finished()
        background = sum(not len(image.xyxy) for image in finished)
        lines = [
            f"Wrote {folder.absolute()}",
            f"Finished photos: {len(self.train):,} for training and {len(self.val):,} for "
            f"validation (boxes: {_boxes(finished):,}, background photos: {background:,})",
        ]
        if not self.train:
            lines[1] = "Nothing to train on yet: no photo is finished."
        if self.unfinished:
            lines.append(
                f"Unfinished photos: {len(self.unfinished):,} (boxes: {_boxes(self.unfinished):,})"
                ", kept apart in unfinished/. Finish them on the page to train on them."
            )
        return "\n".join(lines + [f"Left out: {some(self.lost)}"] * bool(self.lost))


def save_models(models: list[dpm.Model], out: Path) -> str:
    """Write `out/LABEL.npz` for each model. Return what to tell the user."""
    paths: list[Path] = []
    for model in models:
        names = (file_name(model.label) + "-" * repeat for repeat in count())
        taken = {path.stem.casefold() for path in paths}
        paths.append(out / f"{next(name for name in names if name.casefold() not in taken)}.npz")
        dpm.save_model(model, paths[-1])
    return "\n".join(f"Wrote {path.absolute()}" for path in paths)


def file_name(label: str) -> str:
    """A label as part of a file's name."""
    return "".join(c if c.isalnum() else "-" for c in label)[:60]


def _boxes(dataset: dpm.Dataset) -> int:
    return sum(len(image.xyxy) for image in dataset)
