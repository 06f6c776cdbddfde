from typing import Any

import numpy as np
from numpy.typing import NDArray

CELL_CHANNELS: int
VECTOR_LANES: int
USABLE_BUILDS: int

class Planes:
    def __init__(self, pixels: NDArray[np.uint8]) -> None: ...

class Bank:
    def __init__(
        self,
        weights: NDArray[np.float32],
        blocks: NDArray[np.void],
        frequencies: NDArray[np.intp],
        size: tuple[int, int],
        basis: NDArray[np.float32],
    ) -> None: ...

class Tables:
    def __init__(
        self,
        nodes: NDArray[np.void],
        links: NDArray[np.void],
        live: NDArray[np.uint8],
        banks: list[list[Bank]],
        levels: list[NDArray[np.float32]],
        step: int,
        interval: int,
    ) -> None: ...
    def table(
        self, node: int, octave: int
    ) -> tuple[NDArray[np.float32], tuple[int, int]] | None: ...

def search(
    chain: Tables, components: NDArray[np.intc], threshold: float, compete: bool
) -> NDArray[np.intc]: ...
def trace(
    chain: Tables, components: NDArray[np.intc], places: NDArray[np.intc], votes: NDArray[np.void]
) -> NDArray[np.float64]: ...
def chain_features(
    source: Planes, scale: float, cells: list[list[int]]
) -> list[NDArray[np.float32]]: ...
def distance_transform(
    scores: NDArray[np.float32], deformation: Any, limit: int
) -> NDArray[np.float32]: ...
