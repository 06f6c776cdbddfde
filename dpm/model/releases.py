"""The published models of voc-release 3, 4 and 5. Their 1-based indices end here."""

import math
from functools import cache
from typing import Any

import numpy as np

from dpm.errors import InputError
from dpm.features import CHANNELS, mirror
from dpm.io.fields import whole_number
from dpm.model.matfile import read_variable
from dpm.model.structure import (
    BoxPredictor,
    Choice,
    Component,
    Deformation,
    Model,
    Part,
    Rule,
)

Struct = dict[str, Any]

# The releases say "never" with a cost or a bias of this size.
_PROHIBITIVE = 1000


def read_release(content: bytes, label: str) -> Model:
    """The model in a MAT-file. Release 3 stores no class name, and takes `label`."""
    (model,) = read_variable(content, "model")
    return _release_3(model, label) if "rootfilters" in model else _Grammar(model).model(label)


def _release_3(model: Struct, label: str) -> Model:
    roots, parts = ([cell for (cell,) in model[name]] for name in ("rootfilters", "partfilters"))

    def part(entry: Struct) -> Part:
        (move,) = model["defs"][_index(entry["defindex"])]
        x, y = _integers(move["anchor"])
        index = len(roots) + _index(entry["partindex"])
        return Part(index, (y - 1, x - 1), True, Deformation(*move["w"].ravel().tolist()))

    def component(entry: Struct) -> Component:
        root = _index(entry["rootindex"])
        (offset,) = model["offsets"][_index(entry["offsetindex"])]
        return Component(
            parts=(Part(root), *(part(cell) for (cell,) in entry["parts"])),
            bias=(offset["w"].item(),) * 3,
            size=roots[root]["w"].shape[:2],
            predictor=BoxPredictor(_corners(entry), "corners") if "x1" in entry else None,
        )

    for each in roots + parts:
        if each["w"].shape[2:] != (CHANNELS - 1,):
            raise InputError(f"release 3 filters have 31 channels, not shape {each['w'].shape}")
    rows, columns = (math.ceil(side / 2 + 1) for side in _integers(model["maxsize"]))
    return Model(
        label=label,
        filters=tuple(np.pad(each["w"], [(0, 0), (0, 0), (0, 1)]) for each in roots + parts),
        components=tuple(component(entry) for (entry,) in model["components"]),
        padding=(rows, columns),
        part_padding=(2 * rows, 2 * columns),
        max_displacement=None,
        components_compete=False,
        clip_before_suppression=False,
        provenance={"source": "voc-release 3"},
        **_settings(model),
    )


class _Grammar:
    """Releases 4 and 5. The later one keeps its weights in shared blocks."""

    def __init__(self, source: Struct) -> None:
        self.source = source
        self.blocks = source.get("blocks")
        self.features = source["features"][0] if self.blocks else {}
        self.content = cache(self._content)

    def model(self, label: str) -> Model:
        source = self.source
        if self.blocks and (channels := _integer(self.features["dim"])) != CHANNELS:
            raise InputError(f"the model declares {channels} channels, not {CHANNELS}")
        rules = source["rules"][_index(source["start"])]
        predictors = source.get("bboxpred") or [[]] * len(rules)
        rows, columns = (math.ceil(side) + 1 for side in source["maxsize"].ravel())
        return Model(
            label=source.get("class") or label,
            filters=tuple(map(self._filter, source["filters"])),
            components=tuple(
                self._component(*both) for both in zip(rules, predictors, strict=True)
            ),
            padding=(rows, columns),
            extra_octave=bool(self.features.get("extra_octave", False)),
            max_displacement=4 if self.blocks else None,
            provenance={"source": f"voc-release {5 if self.blocks else 4}"},
            **_settings(source),
        )

    def _weights(self, owner: Struct) -> np.ndarray:
        if not self.blocks:
            return owner["w"]
        block = self.blocks[_index(owner["blocklabel"])]
        return block["w"].reshape(_integers(block["shape"]), order="F")

    def _flipped(self, owner: Struct) -> bool:
        return bool(self.blocks and owner["flip"])

    def _filter(self, entry: Struct) -> np.ndarray:
        weights = self._weights(entry)
        if weights.shape != (declared := (*_integers(entry["size"]), CHANNELS)):
            raise InputError(f"a filter of shape {declared} holds weights of shape {weights.shape}")
        return mirror(weights) if self._flipped(entry) else weights

    def _component(self, rule: Struct, predictor: list[Struct]) -> Component:
        if np.any(rule.get("shiftwindow", 0)):
            raise InputError("a start rule shifts its window, which is not supported")
        body = self._rule(rule)
        rows, columns = _integers(rule["detwindow"])
        fitted = None
        if len(predictor):
            # The file orders a predictor's inputs by filter; here they follow the parts.
            ranks = np.array([part.content for part in body.parts]).argsort().argsort()
            inputs = [*(2 * ranks[:, None] + [0, 1]).ravel(), 2 * len(ranks)]
            fitted = BoxPredictor(_corners(predictor[0])[inputs])
        return Component(body.parts, body.bias, size=(rows, columns), predictor=fitted)

    def _rule(self, rule: Struct) -> Rule:
        offset = self._weights(rule["offset"][0]).item()
        bias = np.full(3, offset)
        if self.blocks:
            bias = offset * self.features["bias"].item() + self._weights(rule["loc"][0]).ravel()
        bias[bias <= -_PROHIBITIVE / 2] = -math.inf
        children = [symbol - 1 for symbol in _integers(rule["rhs"])]
        if rule["type"] == "D":
            parts = [Part(self.content(children[0]), deformation=self._cost(rule["def"][0]))]
        else:
            parts = [self._part(*both) for both in zip(children, rule["anchor"], strict=True)]
        return Rule(tuple(parts), tuple(bias.tolist()))

    def _cost(self, entry: Struct) -> Deformation | None:
        cost = Deformation(*self._weights(entry).ravel().tolist())
        if min(cost.ax, cost.ay) >= _PROHIBITIVE:
            return None
        return cost.mirrored() if self._flipped(entry) else cost

    def _part(self, symbol: int, anchor: np.ndarray) -> Part:
        x, y, octaves = _integers(anchor)
        if octaves not in (0, 1):
            raise InputError(f"a part lies {octaves} octaves down; only 0 and 1 are supported")
        inner = Part(self.content(symbol))
        # A symbol that only wraps one part needs no table of its own.
        if isinstance(inner.content, Choice) and len(inner.content.rules) == 1:
            (rule,) = inner.content.rules
            first = rule.parts[0]
            if len(rule.parts) == 1 and not any((*rule.bias, *first.anchor, first.finer)):
                inner = first
        return Part(inner.content, (y, x), bool(octaves), inner.deformation)

    def _content(self, symbol: int) -> int | Choice:
        entry = self.source["symbols"][symbol]
        if entry["type"] == "T":
            return _index(entry["filter"])
        return Choice(tuple(map(self._rule, self.source["rules"][symbol])))


def _settings(model: Struct) -> Struct:
    return {
        "threshold": model["thresh"].item(),
        "cell_size": _integer(model["sbin"]),
        "interval": _integer(model["interval"]),
    }


def _corners(entry: Struct) -> np.ndarray:
    return np.column_stack([entry[name].ravel() for name in ("x1", "y1", "x2", "y2")])


def _integers(array: np.ndarray) -> list[int]:
    return [whole_number(value) for value in array.ravel().tolist()]


def _integer(array: np.ndarray) -> int:
    return whole_number(array.item())


def _index(array: np.ndarray) -> int:
    if (number := _integer(array)) < 1:
        raise InputError(f"the index {number} is out of range")
    return number - 1
