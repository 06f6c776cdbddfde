from typing import Any

from bridge.network import Matrix
from dpm.boxes import Floats, Ints

def describe_picks(
    explained: tuple[Any, ...],
    picks: tuple[Ints, Ints],
    voters: tuple[Floats, Floats, Floats, Floats],
    settings: tuple[float, ...],
    table: Matrix,
) -> Floats: ...
def describe_context(boxes: Floats, odds: Matrix, kinds: Ints) -> Matrix: ...
