"""Deformable part models: features, responses, votes, datasets, evaluation and training."""

from dpm.datasets import AnnotatedImage, Annotation, Dataset, load_dataset, write_dataset
from dpm.drawing import draw_detections
from dpm.errors import InputError
from dpm.evaluation import Evaluation, bootstrap_ap, evaluate
from dpm.images import find_images, load_image
from dpm.parallel import parallel_map
from dpm.results import read_results

__all__ = [
    "AnnotatedImage",
    "Annotation",
    "Dataset",
    "Evaluation",
    "InputError",
    "bootstrap_ap",
    "draw_detections",
    "evaluate",
    "find_images",
    "load_dataset",
    "load_image",
    "parallel_map",
    "read_results",
    "write_dataset",
]
