"""Detections in files: COCO JSON, CSV, the VOC devkit's text and YOLO text."""

from dpm.results.reading import Results, read_results
from dpm.results.records import ImageResult
from dpm.results.writing import RESULT_FORMATS, result_files, write_results

__all__ = [
    "RESULT_FORMATS",
    "ImageResult",
    "Results",
    "read_results",
    "result_files",
    "write_results",
]
