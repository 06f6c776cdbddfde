"""Algorithms that choose a set. Each is written once, against the interface of a state."""

from submod.maximizers.anytime import effort_of
from submod.maximizers.progress import ProgressBar

__all__ = ["ProgressBar", "effort_of"]
