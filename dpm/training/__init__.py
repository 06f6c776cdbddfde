"""Training a model from boxes alone, with the latent SVM."""

from dpm.training.settings import TrainingSettings
from dpm.training.trainer import Training, train

__all__ = ["Training", "TrainingSettings", "train"]
