"""The greedy discount detector of chapter 3, which works on the response maps."""

from bridge.methods.greedy.method import DiscountState, Greedy
from bridge.methods.greedy.options import Clustering, Expansion, Influence, OverlapDiscount

__all__ = ["Clustering", "DiscountState", "Expansion", "Greedy", "Influence", "OverlapDiscount"]
