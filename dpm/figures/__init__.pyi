from .model import plot_model
from .responses import plot_responses

__all__ = ["plot_model", "plot_responses"]
