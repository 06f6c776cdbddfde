"""The choices that decide which model comes out."""

from dataclasses import dataclass
from numbers import Real

from dpm.arguments import check_count, check_number, check_type
from dpm.errors import InputError
from dpm.fewshot import FewShotSettings

FEWEST_OBJECTS = 10
"""For each pair of components."""

_OBJECTS_FOR_ANOTHER_PAIR = 40

# Few objects need a greater cost each, or the regularizer would flatten the weights.
_USUAL_COST = 0.006
_LEAST_COST_OF_A_PAIR = 0.7


@dataclass(frozen=True, kw_only=True)
class TrainingSettings:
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

    pairs: int | None = None
    parts: int = 8
    rounds: int = 8
    cost: float | None = None
    quick: bool = False
    detail: float | None = None
    seed: int = 0
    memory: float = 4.0

    def __post_init__(self) -> None:
        if self.pairs is not None:
            check_count(self.pairs, "pairs", 1, 16)
        check_count(self.parts, "parts", 0, 32)
        check_count(self.rounds, "rounds", 1, 1000)
        check_count(self.seed, "seed", 0)
        check_type(self.quick, "quick", bool)
        if self.detail is not None:
            check_number(self.detail, "detail", 0.25, 16)
        if self.cost is not None and not (isinstance(self.cost, Real) and 0 < self.cost <= 1e3):
            raise InputError(f"cost must be above 0 and at most 1000, not {self.cost!r}")
        if not (isinstance(self.memory, Real) and 0.5 <= self.memory <= 1e6):
            raise InputError(f"memory must be from 0.5 to 1e6 (gigabytes), not {self.memory!r}")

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
