"""Detections in files: COCO JSON, CSV, and the text of VOC, YOLO, KITTI and MOT."""

from dpm.results.journal import Journal
from dpm.results.numbering import Numbering
from dpm.results.reading import Results, read_results
from dpm.results.records import ImageResult
from dpm.results.writing import RESULT_FORMATS, result_files, write_results

__all__ = [
    "RESULT_FORMATS",
    "ImageResult",
    "Journal",
    "Numbering",
    "Results",
    "read_results",
    "result_files",
    "write_results",
]
