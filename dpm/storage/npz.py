"""Our own model file: a versioned `.npz` of names and plain arrays, never code or a place to fetch.

docs/models.md describes it.
"""

import hashlib
import io
import json
import math
import zipfile
import zlib
from collections.abc import Callable, Mapping
from functools import cache, partial
from tokenize import TokenError
from typing import Any

import numpy as np

from dpm.arguments import check_number
from dpm.boxes import as_floats
from dpm.errors import InputError
from dpm.features import CHANNELS
from dpm.features.base import Features
from dpm.features.hog import HOG, Hog
from dpm.fewshot import Backbone, ClassFeatures, Dinov2, FewShotModel, pretrained
from dpm.fewshot.pooling import PooledScores
from dpm.fewshot.similarity import Similarity
from dpm.fewshot.tiles import TILING, VERSION_2_TILING
from dpm.hough.forest import Forest, forest_arrays, forest_from_arrays
from dpm.io.files import StrPath, atomic_write
from dpm.model.structure import BoxPredictor, Choice, Component, Deformation, Model, Part, Rule

FORMAT_VERSION = 3
MAX_UNPACKED_BYTES = 2**28

_SETTINGS = (
    "label",
    "threshold",
    "padding",
    "part_padding",
    "cell_size",
    "interval",
    "extra_octave",
    "max_displacement",
    "components_compete",
    "clip_before_suppression",
)
_CALIBRATION, _HEAD = "calibration/", "head/"

Json = dict[str, Any]

_PREFIX = "features/"
_ARRAYS = (*Similarity._fields, *PooledScores._fields, "directions", "habit")
_MAX_VALUE = 1e6


def save_model(model: Model | Forest, path: StrPath) -> None:
    """Write a model atomically. Read back, it gives the same scores.

    Args:
        model: what to write.
        path: the file, usually a `.npz`.

    Raises:
        InputError: if the model has a `Features` class of your own, which a file cannot hold.
    """
    arrays = model_arrays(model)
    with atomic_write(path) as file:
        np.savez_compressed(file, allow_pickle=False, **arrays)


def unpack_npz(content: bytes) -> dict[str, Any]:
    """The arrays in the bytes of a `.npz` file."""
    try:
        with np.load(io.BytesIO(content), allow_pickle=False) as archive:
            if sum(member.file_size for member in archive.zip.infolist()) > MAX_UNPACKED_BYTES:
                raise InputError(
                    f"unpacks to more than the limit of {MAX_UNPACKED_BYTES >> 20} MiB"
                )
            arrays = dict(archive)
    except (
        zipfile.BadZipFile,
        zlib.error,
        EOFError,
        MemoryError,
        RuntimeError,
        TokenError,
    ) as error:
        raise InputError("the .npz file is truncated or damaged") from error
    return arrays


def model_arrays(model: Model | Forest) -> dict[str, Any]:
    """The named arrays that a model's file holds."""
    arrays = features_arrays(model.features)
    arrays |= forest_arrays(model) if isinstance(model, Forest) else _filter_arrays(model)
    if isinstance(model, FewShotModel):
        arrays |= {_HEAD + name: weights for name, weights in model.head.items()}
        if model.pixel_zoom:
            arrays["pixel_zoom"] = np.array(model.pixel_zoom)
    # The earliest version that holds it all, so that a model's fingerprint never changes.
    version = 2 if {"features/kind", "kind"} & set(arrays) else 1
    if any(name.startswith((_HEAD, "pixel_zoom", "features/tiling")) for name in arrays):
        version = 3
    return arrays | {"format_version": np.array(version)}


def _filter_arrays(model: Model) -> dict[str, Any]:
    choices = {choice: index for index, choice in enumerate(model.choices())}
    structure = {name: getattr(model, name) for name in _SETTINGS} | {
        "filters": [weights.shape[:2] for weights in model.filters],
        "choices": [[_rule_json(rule, choices) for rule in choice.rules] for choice in choices],
        "components": [_component_json(component, choices) for component in model.components],
        "provenance": dict(model.provenance),
    }
    return {
        "structure": np.array(json.dumps(structure, default=lambda array: array.tolist())),
        "weights": np.concatenate([weights.reshape(-1, CHANNELS) for weights in model.filters]),
    } | {_CALIBRATION + name: array for name, array in model.calibration.items()}


def fingerprint(model: Model | Forest) -> str:
    """A digest of all that a model's file holds, the same for equal models in any release."""
    digest = hashlib.sha256()
    for name, array in sorted(model_arrays(model).items()):
        digest.update(name.encode() + np.asarray(array).tobytes())
    return digest.hexdigest()


def model_from_arrays(arrays: Mapping[str, Any], backbone: Backbone | None = None) -> Any:
    """The inverse of `model_arrays`."""
    if not ({"format_version", "structure"} <= arrays.keys() and {"weights", "kind"} & set(arrays)):
        raise InputError("the archive is not a submod-dpm model")
    if (version := arrays["format_version"].item()) not in range(1, FORMAT_VERSION + 1):
        raise InputError(
            f"the model has format version {version}, and this release reads up to "
            f"{FORMAT_VERSION}; upgrade submod-dpm"
        )
    if "kind" in arrays:
        if (kind := arrays["kind"].item()) != "hough":
            raise InputError(f"a model of the kind {kind!r} needs a newer release of submod-dpm")
        return forest_from_arrays(arrays, features_from_arrays(arrays, backbone))
    structure = json.loads(arrays["structure"].item())
    sizes = structure["filters"]
    cells = np.split(arrays["weights"], np.cumsum([math.prod(size) for size in sizes])[:-1])
    choices: dict[int, Choice] = {}
    for index, rules in enumerate(structure["choices"]):
        choices[index] = Choice(tuple(_rule(rule, choices) for rule in rules))
    features = features_from_arrays(arrays, backbone)
    make: Callable[..., Model] = Model
    if isinstance(features, ClassFeatures):
        head = {name: checked_numbers(each, name) for name, each in _group(arrays, _HEAD).items()}
        zoom = arrays["pixel_zoom"].item() if "pixel_zoom" in arrays else None
        make = partial(FewShotModel, head=head, pixel_zoom=zoom)
    return make(
        filters=tuple(each.reshape(*size, -1) for each, size in zip(cells, sizes, strict=True)),
        components=tuple(_component(entry, choices) for entry in structure["components"]),
        features=features,
        provenance=dict(structure["provenance"]),
        calibration=_group(arrays, _CALIBRATION),
        **{name: _tupled(structure[name]) for name in _SETTINGS},
    )


def _group(arrays: Mapping[str, Any], prefix: str) -> dict[str, Any]:
    return {k.removeprefix(prefix): array for k, array in arrays.items() if k.startswith(prefix)}


def _rule_json(rule: Rule, choices: dict[Choice, int]) -> Json:
    def content(part: Part) -> Json:
        inner = part.content
        return {"choice": choices[inner]} if isinstance(inner, Choice) else {"filter": inner}

    return {
        "bias": [None if bias == -math.inf else bias for bias in rule.bias],
        "parts": [
            content(part)
            | {"anchor": part.anchor, "finer": part.finer, "deformation": part.deformation}
            for part in rule.parts
        ],
    }


def _component_json(component: Component, choices: dict[Choice, int]) -> Json:
    predictor = component.predictor and vars(component.predictor)
    return _rule_json(component, choices) | {"size": component.size, "predictor": predictor}


def _rule(entry: Json, choices: dict[int, Choice]) -> Rule:
    parts = tuple(
        Part(
            choices[part["choice"]] if "choice" in part else part["filter"],
            _tupled(part["anchor"]),
            bool(part["finer"]),
            None if part["deformation"] is None else Deformation(*part["deformation"]),
        )
        for part in entry["parts"]
    )
    return Rule(parts, _tupled([-math.inf if bias is None else bias for bias in entry["bias"]]))


def _component(entry: Json, choices: dict[int, Choice]) -> Component:
    rule, predictor = _rule(entry, choices), entry["predictor"]
    if predictor is not None:
        predictor = BoxPredictor(np.array(predictor["weights"], np.float64), predictor["inputs"])
    return Component(rule.parts, rule.bias, size=_tupled(entry["size"]), predictor=predictor)


def _tupled(value: Any) -> Any:
    return tuple(value) if isinstance(value, list) else value


def features_arrays(features: Features) -> dict[str, Any]:
    """The named arrays that describe `features`. Plain HOG needs none."""
    arrays: dict[str, Any]
    if isinstance(features, Hog):
        arrays = {} if features == HOG else {"kind": "hog", "scale": features.scale}
    elif isinstance(features, ClassFeatures):
        arrays = (
            features.similarity._asdict()
            | features.pooled_scores._asdict()
            | {
                "kind": "learned",
                "backbone": features.backbone.name,
                "prior": pretrained.VERSION,
                "detail": features.detail,
                "directions": features.directions,
                "habit": features.box_bias,
            }
        )
        if features.tiling != VERSION_2_TILING:
            arrays["tiling"] = features.tiling
    else:
        raise InputError("a model file cannot hold features of your own; use a dpm.Backbone")
    return {_PREFIX + name: np.asarray(value) for name, value in arrays.items()}


def features_from_arrays(arrays: Mapping[str, Any], backbone: Backbone | None = None) -> Features:
    """The inverse of `features_arrays`. A class's run on `backbone`; by default on DINOv2."""
    own = {k.removeprefix(_PREFIX): array for k, array in arrays.items() if k.startswith(_PREFIX)}
    if not own:
        return HOG
    if (kind := own["kind"].item()) == "hog":
        return Hog(own["scale"].item())
    if (kind, own["prior"].item()) != ("learned", pretrained.VERSION):
        raise InputError("the model's features need a newer release; upgrade submod-dpm")
    name, detail = own["backbone"].item(), own["detail"].item()
    if (backbone := backbone or _usual_backbone()).name != name:
        raise InputError(
            f"the model was trained on the backbone {name!r}, not {backbone.name!r}; "
            "open it in Python, with dpm.load_model(path, backbone=...)"
        )
    check_number(detail, "detail", 0.25, 16)
    numbers = {name: checked_numbers(own[name], name) for name in _ARRAYS}
    if "tiling" in own and own["tiling"].tolist() != list(TILING):
        raise InputError("the model's tiles need a newer release; upgrade submod-dpm")
    return ClassFeatures(
        backbone,
        Similarity(*(numbers[name] for name in Similarity._fields)),
        PooledScores(*(numbers[name] for name in PooledScores._fields)),
        numbers["directions"],
        detail,
        box_bias=numbers["habit"],
        tiling=TILING if "tiling" in own else VERSION_2_TILING,
    )


def checked_numbers(array: Any, name: str) -> Any:
    """The `array` as float32, or an `InputError` that gives its `name`."""
    if np.abs(as_floats(array, name)).max(initial=0) > _MAX_VALUE:
        raise InputError(f"the model's {name} holds a number beyond {_MAX_VALUE:g}")
    return np.asarray(array, np.float32)


@cache
def _usual_backbone() -> Backbone:
    """Detection sees each photo once, so it keeps none."""
    return Dinov2(memory=0)
