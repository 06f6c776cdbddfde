"""Run every timing benchmark, on an idle machine. It takes about ten minutes.

python -m tests.benchmarks DATA FFLD2_BINARY FFLD2_PERSON_MODEL
"""

import subprocess
import sys
from pathlib import Path

if len(sys.argv) != 4:
    sys.exit(__doc__)
data, ffld2 = Path(sys.argv[1]), sys.argv[2:]
photos = data / "VOC2007" / "JPEGImages"

for name, *arguments in [
    ("detection", data, *ffld2),
    ("selection_time", photos, data / "models/release3/VOC2008/person_final.mat"),
    ("suppress",),
    ("commands", photos),
    ("other_commands", data),
    ("datasets", data),
    ("optimizers",),
    ("interfaces",),
    ("files",),
    ("files", "--hard"),
    ("adaptive",),
    ("review_speed", data / "VOC2007", "person"),
]:
    print(f"\n## {name}\n", flush=True)
    subprocess.run([sys.executable, "-m", f"tests.benchmarks.{name}", *arguments], check=True)
