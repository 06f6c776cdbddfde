"""Run every timing benchmark, on an idle machine. It takes over half an hour.

python -m benchmarks DATA VOC2007_TRAINVAL FFLD2_BINARY FFLD2_PERSON_MODEL
"""

import subprocess
import sys
from pathlib import Path

if len(sys.argv) != 5:
    sys.exit(__doc__)
data, trainval, ffld2 = Path(sys.argv[1]), sys.argv[2], sys.argv[3:]
photos = data / "VOC2007" / "JPEGImages"

for name, *arguments in [
    ("siting", "medians", data),
    ("siting", "towns", data),
    ("siting", "cities"),
    ("siting", "country"),
    ("optimum", data / "coverage"),
    ("rows",),
    ("networks", data),
    ("networks", data, "--million"),
    ("files",),
    ("files", "--hard"),
    ("optimizers",),
    ("interfaces",),
    ("adaptive",),
    ("few_boxes.speed", data),
    ("review_speed", data / "VOC2007"),
    ("detection", data, *ffld2),
    ("selection_time", photos, data / "models/release3/VOC2008/person_final.mat"),
    ("raw_boxes", "time", data, trainval),
    ("suppress",),
    ("video", photos),
    ("commands", photos),
    ("other_commands", data),
    ("datasets", data),
]:
    print(f"\n## {name}\n", flush=True)
    subprocess.run([sys.executable, "-m", f"benchmarks.{name}", *arguments], check=True)
