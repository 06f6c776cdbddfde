"""Draw the README's picture: the boxes that a detector learns from, what it finds, and a count.

Run it from the repository's root: python -m docs.draw_few_boxes
"""

import tempfile
from pathlib import Path

import matplotlib.pyplot as plt
from matplotlib.patches import Rectangle

import bridge
import dpm
from recipes.few_boxes.drawn import world
from tests.bridge.dishes import dish

SEED, LABEL = 204, "204/2"  # a world that nothing was fitted on; even seeds use no photo

with tempfile.TemporaryDirectory() as folder:
    taught, new, _ = world(Path(folder), SEED, [], photos=3)
    marked = taught.only(LABEL).xyxy
    found = bridge.Detector(dpm.fit([taught], LABEL, dpm.Dinov2())).detect(new.path).xyxy
    photo, colonies, _ = dish()
    counted = bridge.detect_like(photo, colonies[:3]).xyxy
    panels = [
        (f"Mark {len(marked)} objects in one picture", taught.path, marked, []),
        ("It finds them in a new one", new.path, [], found),
        (f"Or mark 3, and it counts {len(counted)}", photo, counted[:3], counted[3:]),
    ]
    figure, axes = plt.subplots(1, 3, figsize=(9, 2.6), layout="constrained")
    for axis, (title, image, given, detected) in zip(axes, panels, strict=True):
        axis.imshow(dpm.load_image(image))
        axis.set_title(title)
        axis.set_axis_off()
        for boxes, colour in ((given, "gold"), (detected, "lime")):
            for x1, y1, x2, y2 in boxes:
                axis.add_patch(Rectangle((x1, y1), x2 - x1, y2 - y1, fill=False, ec=colour, lw=2))
figure.savefig(Path(__file__).with_name("few_boxes.jpg"), dpi=110)
