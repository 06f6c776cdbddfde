"""Detections in files: COCO JSON, CSV, and the text of VOC, YOLO, KITTI and MOT."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
