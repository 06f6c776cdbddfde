from .drawing import PART_COLOUR, ROOT_COLOUR, SIGNATURE, check_drawn, encode_picture
from .model import plot_model
from .panels import Backdrop, outline, panel_grid
from .responses import kept_responses, plot_responses, show_map

__all__ = [
    "PART_COLOUR",
    "ROOT_COLOUR",
    "SIGNATURE",
    "Backdrop",
    "check_drawn",
    "encode_picture",
    "kept_responses",
    "outline",
    "panel_grid",
    "plot_model",
    "plot_responses",
    "show_map",
]
