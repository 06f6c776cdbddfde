"""Draw the README's picture: the candidates in a photo, the parts of the best, and the result."""

from pathlib import Path

import matplotlib.pyplot as plt
from matplotlib.cbook import get_sample_data
from matplotlib.patches import Rectangle

import bridge
import dpm

photo = dpm.load_image(get_sample_data("grace_hopper.jpg", asfileobj=False))
detector = bridge.Detector("person")
scenes = detector.score(photo)
candidates, found = scenes[0].candidates, detector.select(scenes)

panels = [
    ("dpm scores many candidates", candidates.xyxy[:40], "gold", 0.7),
    ("Each is a root and moving parts", candidates.votes.xyxy[0], "cyan", 1.5),
    ("submod picks among them", found.xyxy, "lime", 3),
]
figure, axes = plt.subplots(1, 3, figsize=(9, 3.8), layout="constrained")
for axis, (title, boxes, colour, width) in zip(axes, panels, strict=True):
    axis.imshow(photo)
    axis.set_title(title)
    axis.set_axis_off()
    for x1, y1, x2, y2 in boxes:
        axis.add_patch(Rectangle((x1, y1), x2 - x1, y2 - y1, fill=False, ec=colour, lw=width))
for (x1, y1, _, _), confidence in zip(found.xyxy, found.confidence, strict=True):
    axes[2].text(x1 + 8, y1 + 8, f"person {confidence:.2f}", va="top", backgroundcolor="lime")
figure.savefig(Path(__file__).with_name("overview.jpg"), dpi=100)
