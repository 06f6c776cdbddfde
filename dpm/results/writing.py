"""Writing detections in any of the formats."""

from collections.abc import Iterable, Mapping
from pathlib import Path

from dpm.datasets.coco import is_annotation_file
from dpm.errors import InputError
from dpm.io.files import StrPath
from dpm.results import coco, spreadsheet, voc, yolo
from dpm.results.records import ImageResult

_WRITERS = {"coco": coco.write, "csv": spreadsheet.write, "voc": voc.write, "yolo": yolo.write}
_BY_SUFFIX = {".json": "coco", ".csv": "csv", ".txt": "voc"}
RESULT_FORMATS = tuple(_WRITERS)


def write_results(
    results: Iterable[ImageResult],
    path: StrPath,
    label_ids: Mapping[str, int],
    format: str | None = None,
) -> None:
    """Write results as they arrive, in constant memory. Each file appears whole or not at all.

    `label_ids` numbers every label that can occur. A path that ends in `.json`, `.csv` or `.txt`
    needs no `format`; `"voc"` and `"yolo"` fill a folder.
    """

    def checked(result: ImageResult) -> ImageResult:
        if unknown := {*map(str, result.detections.label.tolist())} - label_ids.keys():
            raise InputError(f"label_ids has no number for {min(unknown)!r}")
        return result

    _WRITERS[_format(Path(path), format)](map(checked, results), Path(path), label_ids)


def result_files(
    path: Path, format: str | None, labels: Iterable[str], stems: Iterable[str]
) -> list[Path]:
    """The files that `write_results` would write. Replacing annotations is an error."""
    format = _format(path, format)
    if format == "yolo":
        return yolo.files(path, labels, stems)
    files = list(voc.files(path, labels).values()) if format == "voc" else [path]
    if annotated := list(filter(is_annotation_file, files)):
        raise InputError(f"{annotated[0]}: holds annotations; will not replace them with results")
    return files


def _format(path: Path, format: str | None) -> str:
    format = format or _BY_SUFFIX.get(path.suffix.lower())
    if format is None or format not in _WRITERS:
        raise InputError(
            f"{path}: end the name in .json, .csv or .txt, or give a format: {', '.join(_WRITERS)}"
        )
    return format
