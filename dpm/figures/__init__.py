"""Matplotlib figures of models and response maps. Importing this imports matplotlib."""

from dpm.figures.model import plot_model
from dpm.figures.responses import plot_responses

__all__ = ["plot_model", "plot_responses"]
