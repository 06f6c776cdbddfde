"""Print requirements from pyproject.toml: `build`, `run`, an extra by name, or all light `extras`.

With --lowest, each is pinned at the least version that it allows. Markers are dropped from those.
"""

import sys
import tomllib
from pathlib import Path

settings = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text("utf-8"))
lists = {
    "build": settings["build-system"]["requires"],
    "run": settings["project"]["dependencies"],
    **settings["project"]["optional-dependencies"],
}
lowest = "--lowest" in sys.argv
names = [name for name in sys.argv[1:] if name != "--lowest"]
if "extras" in names:  # The neural extra's PyTorch is a download of several gigabytes.
    names += lists.keys() - {"build", "run", "neural", "test"}
    names.remove("extras")

for requirement in sorted({each for name in names for each in lists[name]}):
    if requirement.startswith(settings["project"]["name"]):
        continue
    if lowest:
        requirement = requirement.partition(";")[0].replace(">=", "==")
        if "==" not in requirement:
            sys.exit(f"{requirement} has no lowest version in pyproject.toml")
    print(requirement)
