from enum import IntEnum

import numpy as np

from submod.adaptive.active import ClusteredVotes

class Rule(IntEnum):
    NO_COVER = 0
    FULL_WEIGHTS = 1
    DISCOUNTED_TARGET = 2
    DISCOUNTED_BOTH = 3

class VoteKernel:
    def __init__(
        self,
        graph: ClusteredVotes,
        rule: Rule,
        sigma: np.ndarray,
        zeta: float,
        counts_discount: bool,
        own: bool,
    ) -> None: ...
    def accept(self, item: int) -> None: ...
    def reject(self, item: int) -> None: ...
    def gain_table(self, indices: np.ndarray) -> np.ndarray: ...
    def gained(self) -> float: ...
