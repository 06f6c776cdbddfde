from collections.abc import Callable, Hashable
from typing import Any

from submod.state import CompiledState

def evaluate(function: Callable[[frozenset[Any]], float], items: frozenset[Any]) -> float: ...

class CallableState(CompiledState):
    def __init__(
        self,
        function: Callable[[frozenset[Any]], float],
        ground: tuple[Hashable, ...],
        empty_value: float,
    ) -> None: ...
