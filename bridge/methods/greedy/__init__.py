"""The greedy discount detector of chapter 3, which works on the response maps."""

from bridge.methods.greedy.method import Greedy
from bridge.methods.greedy.options import Clustering, Expansion, Influence, OverlapDiscount
from bridge.methods.greedy.state import DiscountState

__all__ = ["Clustering", "DiscountState", "Expansion", "Greedy", "Influence", "OverlapDiscount"]
