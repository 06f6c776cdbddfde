"""Training on a backbone's features, from one box up."""

from dpm.training.learned.fitting import fit
from dpm.training.learned.photos import shared_detail

__all__ = ["fit", "shared_detail"]
