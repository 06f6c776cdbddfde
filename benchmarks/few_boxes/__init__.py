"""Detectors from a few boxes: their accuracy and speed, and the fitting of their prior."""
