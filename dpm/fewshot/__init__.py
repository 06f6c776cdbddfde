"""Detectors from a few boxes, on a pretrained network's patches."""
