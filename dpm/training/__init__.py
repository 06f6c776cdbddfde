"""Training a model from boxes alone, with the latent SVM."""

from dpm.training.checkpoint import Checkpoint as Checkpoint
from dpm.training.forest import train_forest as train_forest
from dpm.training.result import Estimate as Estimate
from dpm.training.result import Training as Training
from dpm.training.settings import FEWEST_OBJECTS as FEWEST_OBJECTS
from dpm.training.settings import TrainingSettings as TrainingSettings
from dpm.training.trainer import train as train
