"""The choices that decide which few-box model comes out."""

from dataclasses import dataclass

from dpm.arguments import check_count, check_number, check_type


@dataclass(frozen=True, kw_only=True)
class FewShotSettings:
    """On one machine's CPU, the same images and settings give the same model.

    Attributes:
        detail: how finely the network looks: at 2, twice as many patches lie along each side of a
            photo, in about four times the time. None chooses by the sizes of the boxes.
        partial: whether the photos may hold objects that are not marked. What is like the marked
            ones then counts neither as the class nor as background.
        steps: of the head's training; 0 stops after the closed-form fit. Only DINOv2 has a head.
            None is 800, or 0 if the objects are large and vary much in size.
        cost: the C of the closed-form fit's SVM. None chooses by the number of objects.
        seed: decides the crops, the folds and the head's first weights.
    """

    detail: float | None = None
    partial: bool = False
    steps: int | None = None
    cost: float | None = None
    seed: int = 0

    def __post_init__(self) -> None:
        check_type(self.partial, "partial", bool)
        check_count(self.seed, "seed", 0)
        if self.steps is not None:
            check_count(self.steps, "steps", 0, 100_000)
        if self.detail is not None:
            check_number(self.detail, "detail", 0.25, 16)
        if self.cost is not None:
            check_number(self.cost, "cost", 1e-9, 1e3)
