"""The choices that decide which model comes out."""

from dataclasses import dataclass
from typing import Annotated

from dpm.arguments import ABOVE_ZERO, Checked
from dpm.errors import InputError
from dpm.fewshot import FewShotSettings

FEWEST_OBJECTS = 10
"""For each pair of components."""

_OBJECTS_FOR_ANOTHER_PAIR = 40

# Few objects need a greater cost each, or the regularizer would flatten the weights.
_USUAL_COST = 0.006
_LEAST_COST_OF_A_PAIR = 0.7


@dataclass(frozen=True, kw_only=True)
class TrainingSettings(Checked):
    """The same images and settings give the same model.

    Attributes:
        pairs: mirrored pairs of components. None gives one for every 40 objects, up to 3.
        parts: parts in each component; 0 trains roots alone.
        rounds: rounds of searching and solving with the parts, before the sweeps of all images.
        cost: the SVM's C. None chooses by the number of objects.
        quick: hold the filters to combinations of half of HOG's channels. Detection then takes
            about a seventh less time, and is slightly less accurate.
        detail: for a network only, as in `FewShotSettings`.
        seed: decides the order of the images and the first negatives.
        memory: the budget in gigabytes. It bounds the cache and the images searched at a time.
    """

    pairs: Annotated[int, 1, 16] | None = None
    parts: Annotated[int, 0, 32] = 8
    rounds: Annotated[int, 1, 1000] = 8
    cost: Annotated[float, ABOVE_ZERO, 1e3] | None = None
    quick: bool = False
    detail: Annotated[float, 0.25, 16] | None = None
    seed: int = 0
    memory: Annotated[float, 0.5, 1e6] = 4.0

    def few_shot(self) -> FewShotSettings:
        """The same `detail`, `cost` and `seed`, for training on a network.

        Raises:
            InputError: if a setting is given that only HOG has.
        """
        for name in ("pairs", "parts", "rounds", "quick"):
            if getattr(self, name) != getattr(TrainingSettings, name):
                raise InputError(f"`{name}` is for HOG features only")
        return FewShotSettings(detail=self.detail, cost=self.cost, seed=self.seed)

    def pairs_for(self, objects: int) -> int:
        return int(self.pairs or min(max(objects // _OBJECTS_FOR_ANOTHER_PAIR, 1), 3))

    def cost_for(self, objects: int) -> float:
        least = _LEAST_COST_OF_A_PAIR * self.pairs_for(objects) / objects
        return float(self.cost or max(_USUAL_COST, least))
