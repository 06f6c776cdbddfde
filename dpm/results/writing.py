"""Writing detections in any of the formats."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import chain, islice, starmap
from pathlib import Path, PurePosixPath
from typing import Any

from dpm.boxes.detections import Detections
from dpm.datasets import AnnotatedImage, number_labels
from dpm.errors import InputError
from dpm.formats import coco, mot, tables, voc, yolo
from dpm.formats.records import ImageResult
from dpm.io.files import StrPath
from dpm.io.folders import distinct_numbers, distinct_stems, relative_names
from dpm.io.images import read_header
from dpm.io.video import Frame, is_video_name

_WRITERS = {
    "coco": coco.write_results,
    "csv": tables.write_results,
    "voc": voc.write_results,
    "yolo": yolo.write_results,
    "mot": mot.write_results,
    "counts": tables.write_counts,
}
_BY_SUFFIX = {".json": "coco", ".csv": "csv", ".txt": "voc"}
RESULT_FORMATS = tuple(_WRITERS)

Image = StrPath | AnnotatedImage


def write_results(
    results: Mapping[Any, Detections] | Iterable[tuple[Image | Frame, Detections] | ImageResult],
    path: StrPath,
    label_ids: Mapping[str, int] | None = None,
    format: str | None = None,
) -> None:
    """Write detections as `dpm detect --out` does. Each file appears whole or not at all.

    Args:
        results: Each image's path, `AnnotatedImage` or video `Frame` with its detections: as
            pairs or as a mapping. Or `ImageResult`s. With `label_ids`, those and frames are
            written in constant memory.
        path: The file, or the folder for a format that has several.
        label_ids: The number of every label that can occur, such as a dataset's `label_ids`. By
            default COCO's if all labels are among VOC's twenty, or else 1, 2, 3 and so on.
        format: `"coco"`, `"csv"`, `"voc"`, `"yolo"`, `"mot"`, or `"counts"` for a CSV table of
            how many there are. A path that ends in `.json`, `.csv` or `.txt` needs none: the last
            is MOT for a video, and otherwise VOC.

    Raises:
        InputError: The format cannot hold these results, or would replace annotations.

    Example:
        >>> import pathlib, tempfile
        >>> found = Detections([[0, 0, 4, 4]], [0.9], "cat")
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     write_results({"a.jpg": found}, path := pathlib.Path(folder, "cat.txt"))
        ...     path.read_text().split()
        ['a', '0.9', '1', '1', '4', '4']
    """
    given: Any = iter(results.items() if isinstance(results, Mapping) else results)
    first = list(islice(given, 1))
    if first and not isinstance(first[0], tuple | list):
        raise InputError("results must be pairs of an image's path and its detections")
    stream: Iterable[Any] = chain(first, given)
    if first and isinstance(first[0][0], Frame):
        stream, first = starmap(_of_frame, stream), [_of_frame(*first[0])]
    elif not all(isinstance(each, ImageResult) for each in first):
        stream = first = _named(list(stream), needs_sizes=format == "yolo")
    if label_ids is None:
        stream = first = list(stream)
        label_ids = number_labels([str(c) for each in first for c in each.detections.classes])
    names = list(dict.fromkeys(each.name for each in first))
    result_files(Path(path), format, label_ids, names)

    def checked(result: ImageResult) -> ImageResult:
        if unknown := {*map(str, result.detections.label.tolist())} - label_ids.keys():
            raise InputError(f"label_ids has no number for {min(unknown)!r}")
        return result

    _WRITERS[_format(Path(path), format, names)](map(checked, stream), Path(path), label_ids)


def result_files(
    path: Path, format: str | None, labels: Iterable[str], names: Sequence[str]
) -> list[Path]:
    """The files that `write_results` would write. Replacing annotations is an error."""
    format = _format(path, format, names)
    if format == "mot":
        return mot.result_files(path, labels, names)
    if format == "yolo":
        return yolo.result_files(path, labels, distinct_stems(names))
    files = list(voc.result_files(path, labels).values()) if format == "voc" else [path]
    if annotated := list(filter(coco.is_annotation_file, files)):
        raise InputError(f"{annotated[0]}: holds annotations; will not replace them with results")
    return files


def _of_frame(frame: Frame, found: Detections) -> ImageResult:
    (height, width, _), stem = frame.pixels.shape, PurePosixPath(frame.video).stem
    number = frame.number
    return ImageResult(frame.video, stem, number, (width, height), found, number, frame.time)


def _named(pairs: list[tuple[Image, Detections]], needs_sizes: bool) -> list[ImageResult]:
    paths = [i.path if isinstance(i, AnnotatedImage) else Path(i) for i, _ in pairs]
    names = relative_names(paths)
    ids = distinct_numbers(PurePosixPath(name).stem for name in names)
    results = []
    for (image, found), name, stem, id in zip(
        pairs, names, distinct_stems(names), ids, strict=True
    ):
        if isinstance(image, AnnotatedImage):
            results.append(ImageResult(name, stem, image.id, image.size, found))
        else:
            size = read_header(image).size if needs_sizes else (0, 0)
            results.append(ImageResult(name, stem, id, size, found))
    return results


def _format(path: Path, format: str | None, names: Iterable[str]) -> str:
    has_video = any(map(is_video_name, names))
    by_suffix = _BY_SUFFIX | ({".txt": "mot"} if has_video else {})
    format = format or by_suffix.get(path.suffix.lower())
    if format is None or format not in _WRITERS:
        raise InputError(
            f"{path}: end the name in .json, .csv or .txt, or give `format`: {', '.join(_WRITERS)}"
        )
    if has_video and format in ("voc", "yolo"):
        raise InputError(f"{path}: a video's results are coco, csv or mot, and not {format}")
    return format
