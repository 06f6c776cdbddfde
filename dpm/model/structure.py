"""One model type for star mixtures and grammars.

A rule's score is its bias plus the scores of its parts. A part holds a filter, or a choice among
further rules. A component is a rule that stands for a whole object. In a star model every part
holds a filter, and a component's first part is its root.

A `Model` checks that it is well formed, and the compiled kernels rely on all of those checks.
"""

import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cache
from typing import Annotated, Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from dpm.arguments import Checked, check_count
from dpm.boxes import Floats, as_floats
from dpm.errors import InputError
from dpm.features import CHANNELS, HOG, Cells, Features, Geometry, Spacing

MAX_FILTERS = 4096
MAX_WEIGHTS = 16_000_000
MAX_CELLS = 128  # of a filter's side, a window's side, the padding or an anchor
MAX_PARTS = 16_384
MAX_VOTES = 256
MAX_WEIGHT = 1e12  # so that no sum overflows float32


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
        inputs: `"centres"` (releases 4 and 5; see `dpm.scoring.candidates`) or `"corners"`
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
class Model(Checked):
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
    interval: Annotated[int, 1, 64] = 10
    extra_octave: bool = False
    max_displacement: Annotated[int, 0, MAX_CELLS] | None = 4
    components_compete: bool = True
    clip_before_suppression: bool = True
    calibration: Mapping[str, NDArray[Any]] = field(default_factory=dict)
    provenance: Mapping[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        object.__setattr__(self, "filters", _frozen_filters(self.filters))
        object.__setattr__(self, "components", tuple(self.components))
        super().__post_init__()
        _check_model(self)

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


def _frozen_filters(filters: Iterable[Cells]) -> tuple[Cells, ...]:
    """Read-only float32 copies, since scoring caches their spectra."""
    copies = []
    for index, weights in enumerate(filters):
        name = f"filter {index}"
        array = _bounded(weights, name)
        if array.ndim != 3 or array.shape[2] != CHANNELS:
            raise InputError(f"{name} has shape {array.shape}, not (rows, columns, {CHANNELS})")
        _check_pair(array.shape[:2], f"the size of {name}", 1)
        copies.append(array.astype(np.float32))
        copies[-1].flags.writeable = False
    return tuple(copies)


def _check_model(model: Model) -> None:
    """Raise `InputError` unless `model` can be scored."""
    check_count(len(model.filters), "the number of filters", 1, MAX_FILTERS)
    check_count(sum(f.size for f in model.filters), "the number of weights", 1, MAX_WEIGHTS)
    check_count(len(model.components), "the number of components", 1, MAX_FILTERS)
    divisor = 4 if model.extra_octave else 2
    check_count(model.cell_size, "cell_size", 2 * divisor, 64)
    if model.cell_size % divisor:
        raise InputError(f"cell_size must be a multiple of {divisor}, not {model.cell_size}")
    _check_pair(model.padding, "padding", 0)
    _check_pair(model.part_padding or model.padding, "part_padding", 0)
    rules = list(model.rules())
    check_count(sum(len(rule.parts) for rule in rules), "the number of parts", 1, MAX_PARTS)
    for rule in rules:
        _check_rule(rule, len(model.filters))
    check_count(most_votes(model), "the number of filters in one detection", 1, MAX_VOTES)
    for component in model.components:
        _check_component(component)


def most_votes(model: Model) -> int:
    """The greatest number of filters that one detection places."""

    @cache
    def count(rules: tuple[Rule, ...]) -> int:
        return max(
            sum(count(p.content.rules) if isinstance(p.content, Choice) else 1 for p in rule.parts)
            for rule in rules
        )

    return count(model.components)


def _check_rule(rule: Rule, filters: int) -> None:
    check_count(len(rule.parts), "the number of parts in a rule", 1)
    if len(rule.bias) != 3 or not all(b == -math.inf or abs(b) <= MAX_WEIGHT for b in rule.bias):
        raise InputError(f"a bias must be three numbers, not {rule.bias!r}")
    for part in rule.parts:
        _check_part(part, filters)


def _check_part(part: Part, filters: int) -> None:
    if isinstance(part.content, Choice):
        check_count(len(part.content.rules), "the number of rules in a choice", 1)
    else:
        check_count(part.content, "a part's filter index", 0, filters - 1)
    _check_pair(part.anchor, "an anchor", -MAX_CELLS)
    if part.deformation is not None and _bounded(part.deformation, "a deformation").shape != (4,):
        raise InputError(f"a deformation must be four numbers, not {part.deformation!r}")


def _check_component(component: Component) -> None:
    _check_pair(component.size, "a component's size", 1)
    if component.predictor is None:
        return
    if any(isinstance(part.content, Choice) for part in component.parts):
        raise InputError("a box predictor needs a component whose parts are all filters")
    if component.predictor.inputs not in ("centres", "corners"):
        raise InputError(f"a box predictor has unknown inputs {component.predictor.inputs!r}")
    shape = _bounded(component.predictor.weights, "a box predictor").shape
    if shape != (expected := (2 * len(component.parts) + 1, 4)):
        raise InputError(f"a box predictor has shape {shape}, not {expected}")


def _check_pair(pair: tuple[int, ...], name: str, least: int) -> None:
    if len(pair) != 2:
        raise InputError(f"{name} must be two numbers, not {pair!r}")
    for value in pair:
        check_count(value, name, least, MAX_CELLS)


def _bounded(values: object, name: str) -> np.ndarray:
    array = as_floats(np.asarray(values), name)
    if np.abs(array).max(initial=0) > MAX_WEIGHT:
        raise InputError(f"{name} holds a number beyond {MAX_WEIGHT:g}")
    return array
