"""The names and numbers that the well-known datasets give to the same classes."""

from collections.abc import Sequence

_VOC_NAMES = {
    "airplane": "aeroplane",
    "couch": "sofa",
    "motorcycle": "motorbike",
    "pedestrian": "person",
    "tv": "tvmonitor",
}

_COCO_IDS = {
    "person": 1, "bicycle": 2, "car": 3, "motorbike": 4, "aeroplane": 5, "bus": 6, "train": 7,
    "boat": 9, "bird": 16, "cat": 17, "dog": 18, "horse": 19, "sheep": 20, "cow": 21, "bottle": 44,
    "chair": 62, "sofa": 63, "pottedplant": 64, "diningtable": 67, "tvmonitor": 72,
}  # fmt: skip


def same_label(a: str, b: str) -> bool:
    """Whether two labels differ only in case, in spacing, or as VOC's, COCO's and KITTI's do."""
    return _plain(a) == _plain(b)


def number_labels(labels: Sequence[str]) -> dict[str, int]:
    """COCO's category ids if all labels are among VOC's twenty, or else 1, 2, 3 and so on."""
    labels = list(dict.fromkeys(labels))
    ids = {label: _COCO_IDS[_plain(label)] for label in labels if _plain(label) in _COCO_IDS}
    if len(set(ids.values())) == len(labels):
        return ids
    return {label: number for number, label in enumerate(labels, 1)}


def _plain(label: str) -> str:
    squeezed = label.casefold().replace(" ", "").replace("_", "")
    return _VOC_NAMES.get(squeezed, squeezed)
