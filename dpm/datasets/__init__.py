"""Datasets of images with boxes, in the layouts of benchmarks and labelling tools."""

from dpm.datasets.annotations import ANY_LABEL, AnnotatedImage, Annotation, Dataset
from dpm.datasets.labels import number_labels
from dpm.datasets.layouts import load_dataset
from dpm.datasets.writing import DATASET_FORMATS, write_dataset

__all__ = [
    "ANY_LABEL",
    "DATASET_FORMATS",
    "AnnotatedImage",
    "Annotation",
    "Dataset",
    "load_dataset",
    "number_labels",
    "write_dataset",
]
