from typing import Any

import numpy as np

from submod.state import CompiledState

class FlowState(CompiledState):
    def __init__(self, edges: Any, capacities: np.ndarray, demands: np.ndarray) -> None: ...
    def flows(self) -> np.ndarray: ...
