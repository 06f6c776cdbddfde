"""Training a model from boxes alone, with the latent SVM."""

from dpm.fewshot import fit, shared_detail
from dpm.training.checkpoint import Checkpoint
from dpm.training.forest import train_forest
from dpm.training.result import Estimate, Training
from dpm.training.settings import FEWEST_OBJECTS, TrainingSettings
from dpm.training.trainer import train

__all__ = [
    "FEWEST_OBJECTS",
    "Checkpoint",
    "Estimate",
    "Training",
    "TrainingSettings",
    "fit",
    "shared_detail",
    "train",
    "train_forest",
]
