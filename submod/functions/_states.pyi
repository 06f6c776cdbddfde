from collections.abc import Callable, Hashable
from typing import Any

import numpy as np

from submod.state import CompiledState, State

def evaluate(function: Callable[[Any], float], argument: Any) -> float: ...

class CallableState(CompiledState):
    def __init__(
        self,
        function: Callable[[frozenset[Any]], float],
        ground: tuple[Hashable, ...],
        empty_value: float,
    ) -> None: ...

class ModularState(CompiledState):
    def __init__(self, values: np.ndarray) -> None: ...

class SumState(CompiledState):
    def __init__(self, first: State, factor: float, second: State) -> None: ...

class LeastState(CompiledState):
    def __init__(self, first: State, second: State, lead: float) -> None: ...

class MappedState(CompiledState):
    def __init__(self, inner: State, positions: np.ndarray) -> None: ...
