from . import boxes, features, training
from .boxes.detections import Detections
from .boxes.nms import nms, soft_nms
from .datasets import AnnotatedImage, Annotation, Dataset, load_dataset, write_dataset
from .errors import InputError, InputWarning
from .evaluation import Evaluation, bootstrap_ap, evaluate, evaluate_labels, mean_ap
from .features import Features, Pyramid
from .features.hog import hog, mirror
from .figures.drawing import draw_detections
from .io.folders import find_images
from .io.images import load_image
from .model.loading import bundled_models, load_model
from .model.npz import save_model
from .model.structure import BoxPredictor, Choice, Component, Deformation, Model, Part, Rule
from .parallel import parallel_map
from .results import read_results
from .scoring.candidates import Placements, Votes
from .scoring.responses import (
    Responses,
    ScoreMap,
    build_pyramid,
    compute_responses,
    distance_transform,
)
from .scoring.scanner import Scanner
from .sources import Candidates, Measures, RawBoxes, Scene, Source, VoteMatrix
from .training import Training, TrainingSettings, train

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
    "Features",
    "InputError",
    "InputWarning",
    "Measures",
    "Model",
    "Part",
    "Placements",
    "Pyramid",
    "RawBoxes",
    "Responses",
    "Rule",
    "Scanner",
    "Scene",
    "ScoreMap",
    "Source",
    "Training",
    "TrainingSettings",
    "VoteMatrix",
    "Votes",
    "bootstrap_ap",
    "boxes",
    "build_pyramid",
    "bundled_models",
    "compute_responses",
    "distance_transform",
    "draw_detections",
    "evaluate",
    "evaluate_labels",
    "features",
    "find_images",
    "hog",
    "load_dataset",
    "load_image",
    "load_model",
    "mean_ap",
    "mirror",
    "nms",
    "parallel_map",
    "read_results",
    "save_model",
    "soft_nms",
    "train",
    "training",
    "write_dataset",
]
