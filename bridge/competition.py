"""Classes that were learned apart, competing for the same box."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

import dpm
from dpm.boxes import Floats, iou

_SAME_IOU = 0.6
_NEGLIGIBLE = 0.01


def compete(found: Sequence[dpm.Detections], competing: Sequence[bool]) -> list[dpm.Detections]:
    """Each of `found`, with less confidence where a `competing` one of another class is likelier.

    A model from a few boxes has seen few other things, so a horse's fires on cows too. The cow's
    model usually fires more. Confidences must be probabilities; a box's best class keeps its own.
    """
    entrants = [i for i, each in enumerate(found) if competing[i] and len(each)]
    result = list(found)
    if len(entrants) < 2:
        return result
    rivals = dpm.Detections.merge([found[i] for i in entrants])
    rivals = rivals[rivals.confidence > _NEGLIGIBLE]
    for index in entrants:
        own = found[index]
        others = rivals.label != own.label[0]
        same = iou(own.xyxy, rivals.xyxy[others]) > _SAME_IOU
        best = np.maximum((same * rivals.confidence[others]).max(axis=1, initial=0), 1e-300)
        confidence = own.confidence * np.minimum(_odds(own.confidence) / _odds(best), 1)
        result[index] = replace(own, confidence=confidence)[np.argsort(-confidence, kind="stable")]
    return result


def _odds(probability: Floats) -> Floats:
    """Between two sure models, 0.98 is much likelier than 0.9."""
    return probability / np.maximum(1 - probability, 1e-9)
