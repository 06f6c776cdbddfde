"""Features as they lie in a model file: names and plain arrays, never code or a place to fetch."""

from collections.abc import Mapping
from functools import cache
from typing import Any

import numpy as np

from dpm.arguments import check_number
from dpm.boxes import as_floats
from dpm.errors import InputError
from dpm.features.base import Features
from dpm.features.hog import HOG, Hog
from dpm.fewshot import Backbone, ClassFeatures, Dinov2, pretrained
from dpm.fewshot.pooling import PooledScores
from dpm.fewshot.similarity import Similarity
from dpm.fewshot.tiles import TILING, VERSION_2_TILING

_PREFIX = "features/"
_ARRAYS = (*Similarity._fields, *PooledScores._fields, "directions", "habit")
_MAX_VALUE = 1e6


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
