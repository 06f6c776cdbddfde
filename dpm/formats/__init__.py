"""The file formats of datasets and of results: a module for each, and what they share."""

from dpm.formats.datasets import DATASET_FORMATS as DATASET_FORMATS
