"""Deformable part models: features, responses, votes, datasets, evaluation and training."""

from dpm.datasets import AnnotatedImage, Annotation, Dataset, load_dataset, write_dataset
from dpm.detections import Detections
from dpm.drawing import draw_detections
from dpm.errors import InputError
from dpm.evaluation import Evaluation, bootstrap_ap, evaluate
from dpm.images import find_images, load_image
from dpm.model.loading import bundled_models, load_model
from dpm.model.npz import save_model
from dpm.model.structure import (
    BoxPredictor,
    Choice,
    Component,
    Deformation,
    Model,
    Part,
    Rule,
    mirror,
)
from dpm.parallel import parallel_map
from dpm.results import read_results
from dpm.scoring.candidates import Candidates, Votes
from dpm.scoring.pyramid import Pyramid, build_pyramid, hog
from dpm.scoring.responses import Responses, ScoreMap, compute_responses, distance_transform
from dpm.scoring.scanner import Scanner, Scene
from dpm.suppression import nms, soft_nms
from dpm.training import Training, TrainingSettings, train

__all__ = [
    "AnnotatedImage",
    "Annotation",
    "BoxPredictor",
    "Candidates",
    "Choice",
    "Component",
    "Dataset",
    "Deformation",
    "Detections",
    "Evaluation",
    "InputError",
    "Model",
    "Part",
    "Pyramid",
    "Responses",
    "Rule",
    "Scanner",
    "Scene",
    "ScoreMap",
    "Training",
    "TrainingSettings",
    "Votes",
    "bootstrap_ap",
    "build_pyramid",
    "bundled_models",
    "compute_responses",
    "distance_transform",
    "draw_detections",
    "evaluate",
    "find_images",
    "hog",
    "load_dataset",
    "load_image",
    "load_model",
    "mirror",
    "nms",
    "parallel_map",
    "read_results",
    "save_model",
    "soft_nms",
    "train",
    "write_dataset",
]
