"""A tiny dataset, and a way to lay out files."""

from PIL import Image

import dpm
from dpm import AnnotatedImage, Annotation

KITTI_TAIL = "1.8 0.5 1.2 1.8 1.5 8.4 0.01"


def lay_out(root, files):
    """Write each text, or a blank picture for a (width, height). Returns `root`."""
    for name, content in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, tuple):
            Image.new("RGB", content).save(root / name)
        else:
            (root / name).write_text(content, "utf-8")
    return root


def sample(root):
    """Three images, two of them with one stem, and one without objects."""
    lay_out(root, {"a.jpg": (200, 100), "a.png": (100, 200), "sub/é b.jpg": (50, 50)})
    person = Annotation("person", [10, 20, 60.5, 90], truncated=True)
    light = Annotation("traffic light", [0, 0, 30, 40])
    return dpm.Dataset(
        [
            AnnotatedImage.of(root / "a.jpg", 7, (200, 100), [person, light]),
            AnnotatedImage.of(root / "a.png", 0, (100, 200), [person]),
            AnnotatedImage.of(root / "sub/é b.jpg", 12, (50, 50)),
        ],
        {"person": 1, "traffic light": 10},
    )


def voc_xml(objects, size=(200, 100)):
    sides = "<size><width>{}</width><height>{}</height></size>".format(*size)
    return f"<annotation><filename>stale.jpg</filename>{sides}{objects}</annotation>"


def bndbox(*corners):
    tags = zip(("xmin", "ymin", "xmax", "ymax"), corners, strict=True)
    return f"<bndbox>{''.join(f'<{tag}>{value}</{tag}>' for tag, value in tags)}</bndbox>"
