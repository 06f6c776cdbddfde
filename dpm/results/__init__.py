"""Detections in files: reading them for a dataset, writing them, and a long run's journal."""

from dpm.results.journal import Journal as Journal
from dpm.results.lookup import Numbering as Numbering
from dpm.results.reading import read_results as read_results
from dpm.results.writing import RESULT_FORMATS as RESULT_FORMATS
from dpm.results.writing import result_files as result_files
from dpm.results.writing import write_results as write_results
