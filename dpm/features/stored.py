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
from dpm.features.learned import Backbone, Dinov2, Learned, prior
from dpm.features.learned.cues import Cues
from dpm.features.learned.wholes import Wholes

_PREFIX = "features/"
_MAX_VALUE = 1e6


def features_arrays(features: Features) -> dict[str, Any]:
    """The named arrays that describe `features`. Plain HOG needs none."""
    arrays: dict[str, Any]
    if isinstance(features, Hog):
        arrays = {} if features == HOG else {"kind": "hog", "scale": features.scale}
    elif isinstance(features, Learned):
        arrays = (
            features.cues._asdict()
            | features.wholes._asdict()
            | {
                "kind": "learned",
                "backbone": features.backbone.name,
                "prior": prior.VERSION,
                "detail": features.detail,
                "directions": features.directions,
                "habit": features.habit,
            }
        )
    else:
        raise InputError("a model file cannot hold features of your own; use a dpm.Backbone")
    return {_PREFIX + name: np.asarray(value) for name, value in arrays.items()}


def features_from_arrays(arrays: Mapping[str, Any], backbone: Backbone | None = None) -> Features:
    """The inverse of `features_arrays`. Learned ones run on `backbone`; by default on DINOv2."""
    own = {k.removeprefix(_PREFIX): array for k, array in arrays.items() if k.startswith(_PREFIX)}
    if not own:
        return HOG
    if (kind := own["kind"].item()) == "hog":
        return Hog(own["scale"].item())
    if (kind, own["prior"].item()) != ("learned", prior.VERSION):
        raise InputError("the model's features need a newer release; upgrade submod-dpm")
    name, detail = own["backbone"].item(), own["detail"].item()
    if (backbone := backbone or _usual_backbone()).name != name:
        raise InputError(
            f"the model was trained on the backbone {name!r}, not {backbone.name!r}; "
            "open it in Python, with dpm.load_model(path, backbone=...)"
        )
    check_number(detail, "detail", 0.25, 16)
    cues, wholes = ([_numbers(own[n], n) for n in kind._fields] for kind in (Cues, Wholes))
    directions, habit = (_numbers(own[name], name) for name in ("directions", "habit"))
    return Learned(backbone, Cues(*cues), Wholes(*wholes), directions, detail, habit)


def _numbers(array: Any, name: str) -> Any:
    if np.abs(as_floats(array, name)).max(initial=0) > _MAX_VALUE:
        raise InputError(f"the features' {name} holds a number beyond {_MAX_VALUE:g}")
    return np.asarray(array, np.float32)


@cache
def _usual_backbone() -> Backbone:
    """Detection sees each photo once, so it keeps none."""
    return Dinov2(memory=0)
