from . import boxes, features, training
from .boxes.detections import Detections
from .boxes.nms import nms, soft_nms
from .datasets import AnnotatedImage, Annotation, Dataset
from .errors import InputError, InputWarning
from .evaluation import Evaluation, OperatingPoint, bootstrap_ap, evaluate, evaluate_labels, mean_ap
from .features import Features, Pyramid
from .features.hog import hog, mirror
from .fewshot import Backbone, Dinov2, FewShotModel, FewShotSettings, fit
from .figures.drawing import draw_detections
from .figures.video import draw_video
from .formats import load_dataset, write_dataset
from .hough import Forest
from .io.folders import find_images
from .io.images import load_image
from .io.video import Frame, Video, extract_frames, is_video
from .model.structure import BoxPredictor, Choice, Component, Deformation, Model, Part, Rule
from .parallel import parallel_map
from .results import ImageResult, read_results, write_results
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
from .storage.loading import bundled_models, load_model
from .storage.npz import save_model
from .training import Estimate, Training, TrainingSettings, train, train_forest

__all__ = [
    "AnnotatedImage",
    "Annotation",
    "Backbone",
    "BoxPredictor",
    "Candidates",
    "Choice",
    "Component",
    "Dataset",
    "Deformation",
    "Detections",
    "Dinov2",
    "Estimate",
    "Evaluation",
    "Features",
    "FewShotModel",
    "FewShotSettings",
    "Forest",
    "Frame",
    "ImageResult",
    "InputError",
    "InputWarning",
    "Measures",
    "Model",
    "OperatingPoint",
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
    "Video",
    "VoteMatrix",
    "Votes",
    "bootstrap_ap",
    "boxes",
    "build_pyramid",
    "bundled_models",
    "compute_responses",
    "distance_transform",
    "draw_detections",
    "draw_video",
    "evaluate",
    "evaluate_labels",
    "extract_frames",
    "features",
    "find_images",
    "fit",
    "hog",
    "is_video",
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
    "train_forest",
    "training",
    "write_dataset",
    "write_results",
]
