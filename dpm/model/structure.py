"""One model type for star mixtures and grammars.

A rule's score is its bias plus the scores of its parts. A part holds a filter, or a choice among
further rules. A component is a rule that stands for a whole object. In a star model every part
holds a filter, and a component's first part is its root.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from numpy.typing import NDArray

from dpm.boxes import Floats
from dpm.features import HOG, Cells, Features, Geometry, Spacing


class Deformation(NamedTuple):
    """What moving costs a part: `ax*dx**2 + bx*dx + ay*dy**2 + by*dy`.

    `(dy, dx)` is the anchor minus the placement, in the part's cells.
    """

    ax: float
    bx: float
    ay: float
    by: float

    def mirrored(self) -> "Deformation":
        return self._replace(bx=-self.bx)


@dataclass(frozen=True, eq=False)
class Part:
    """Something placed relative to the rule that owns it.

    Attributes:
        content: an index into `Model.filters`, or a choice among rules.
        anchor: `(row, column)` from the rule's corner, in the part's own cells. With the rule at
            cell `u`, the part rests at `u + anchor`, or `2*u + 1 + anchor` if it is `finer`.
        finer: whether the part is read an octave down, at twice the resolution.
        deformation: what moving costs; None if the part cannot move.
    """

    content: "int | Choice"
    anchor: tuple[int, int] = (0, 0)
    finer: bool = False
    deformation: Deformation | None = None


@dataclass(frozen=True, eq=False)
class Rule:
    """A sum of parts.

    Attributes:
        parts: what is placed, and where.
        bias: added in the pyramid's first octave, its second, and all later ones. Minus infinity
            bars the rule from that octave.
    """

    parts: tuple[Part, ...]
    bias: tuple[float, float, float] = (0.0, 0.0, 0.0)


@dataclass(frozen=True, eq=False)
class Choice:
    """The best of several `rules`; the first on a tie."""

    rules: tuple[Rule, ...]


@dataclass(frozen=True, eq=False)
class BoxPredictor:
    """A linear map from where the filters landed to the object's box.

    Attributes:
        weights: `(inputs, 4)`, a column for each of `x1 y1 x2 y2`.
        inputs: `"centres"` (releases 4 and 5; see `dpm.scoring._prediction`) or `"corners"`
            (release 3).
    """

    weights: Floats
    inputs: Literal["centres", "corners"] = "centres"


@dataclass(frozen=True, eq=False, kw_only=True)
class Component(Rule):
    """A rule for the whole object.

    Attributes:
        parts: as in any `Rule`. In a star model the root comes first.
        bias: as in any `Rule`.
        size: the window's `(rows, columns)`, in cells.
        predictor: turns where the filters landed into a box. Without one, the box is the window.
    """

    size: tuple[int, int]
    predictor: BoxPredictor | None = None


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Model:
    """A detector for one class. It is immutable: derive others with `dataclasses.replace`.

    Attributes:
        label: the class's name.
        filters: `(rows, columns, 32)` weights. Mirrored twins are written out.
        components: the alternatives for the whole object.
        threshold: candidates score above this. It is low, for high recall.
        features: what the filters are applied to; HOG by default.
        cell_size: the side of a root's cell at scale 1, in pixels.
        interval: pyramid levels in an octave.
        extra_octave: whether the pyramid starts an octave finer, to find smaller objects.
        padding: `(rows, columns)` of cells beyond each edge of the image where filters may lie.
        part_padding: the same for finer parts, if it differs.
        max_displacement: how many cells a part may move along each axis; None for no limit.
        components_compete: whether only the best component at a position is a candidate.
        clip_before_suppression: whether the model's own NMS sees boxes clipped to the image.
        calibration: named arrays that turn picks into probabilities; `bridge` gives them meaning.
        provenance: how the model was made, as JSON values.
    """

    label: str
    filters: tuple[Cells, ...]
    components: tuple[Component, ...]
    threshold: float
    padding: tuple[int, int]
    part_padding: tuple[int, int] | None = None
    features: Features = HOG
    cell_size: int = 8
    interval: int = 10
    extra_octave: bool = False
    max_displacement: int | None = 4
    components_compete: bool = True
    clip_before_suppression: bool = True
    calibration: Mapping[str, NDArray[Any]] = field(default_factory=dict)
    provenance: Mapping[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        from dpm.model.validation import check_model, frozen_filters

        object.__setattr__(self, "filters", frozen_filters(self.filters))
        object.__setattr__(self, "components", tuple(self.components))
        check_model(self)

    def __repr__(self) -> str:
        shape = f"{len(self.components)} components, {len(self.filters)} filters"
        return f"<Model {self.label!r}: {shape}>"

    @property
    def spacing(self) -> Spacing:
        """How densely the scales are sampled."""
        return Spacing(self.cell_size, self.interval, self.extra_octave)

    def geometry(self, image_size: tuple[int, int], zoom: float = 1.0) -> Geometry:
        """The levels of this model's pyramid, for an image of `(width, height)`."""
        return self.features.geometry(image_size, self.spacing, zoom)

    @property
    def is_star(self) -> bool:
        """Whether each component is a fixed root filter followed by finer, movable filters."""
        return all(
            isinstance(part.content, int)
            and part.finer == (part.deformation is not None) == (slot > 0)
            for component in self.components
            for slot, part in enumerate(component.parts)
        )

    def choices(self) -> list[Choice]:
        """Every choice once, each after those that it contains."""
        seen: dict[Choice, None] = {}

        def visit(rules: tuple[Rule, ...]) -> None:
            for part in (part for rule in rules for part in rule.parts):
                if isinstance(part.content, Choice) and part.content not in seen:
                    visit(part.content.rules)
                    seen[part.content] = None

        visit(self.components)
        return list(seen)

    def rules(self) -> Iterator[Rule]:
        """The rules of every choice, then the components."""
        for choice in self.choices():
            yield from choice.rules
        yield from self.components
