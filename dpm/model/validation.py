"""What makes a model well formed. The compiled kernels rely on all of it."""

import math
from collections.abc import Iterable
from functools import cache

import numpy as np

from dpm.arguments import check_count, check_number, check_type
from dpm.boxes import as_floats
from dpm.errors import InputError
from dpm.features import CHANNELS, Cells, Features
from dpm.model.structure import Choice, Component, Model, Part, Rule

MAX_FILTERS = 4096
MAX_WEIGHTS = 16_000_000
MAX_CELLS = 128  # of a filter's side, a window's side, the padding or an anchor
MAX_PARTS = 16_384
MAX_VOTES = 256
MAX_WEIGHT = 1e12  # so that no sum overflows float32


def frozen_filters(filters: Iterable[Cells]) -> tuple[Cells, ...]:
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


def check_model(model: Model) -> None:
    """Raise `InputError` unless `model` can be scored."""
    if not isinstance(model.label, str):
        raise InputError(f"the label must be text, not {model.label!r}")
    check_type(model.features, "features", Features)
    check_count(len(model.filters), "the number of filters", 1, MAX_FILTERS)
    check_count(sum(f.size for f in model.filters), "the number of weights", 1, MAX_WEIGHTS)
    check_count(len(model.components), "the number of components", 1, MAX_FILTERS)
    check_count(model.interval, "interval", 1, 64)
    for name in ("extra_octave", "components_compete", "clip_before_suppression"):
        if not isinstance(flag := getattr(model, name), bool | np.bool_):
            raise InputError(f"{name} must be true or false, not {flag!r}")
    divisor = 4 if model.extra_octave else 2
    check_count(model.cell_size, "cell_size", 2 * divisor, 64)
    if model.cell_size % divisor:
        raise InputError(f"cell_size must be a multiple of {divisor}, not {model.cell_size}")
    if model.max_displacement is not None:
        check_count(model.max_displacement, "max_displacement", 0, MAX_CELLS)
    check_number(model.threshold, "threshold")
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
