"""Questions needed to confirm a share of the test split's objects, for each review policy.

python -m benchmarks.review VOC2007 MODEL [POLICY...]
"""

import sys

import dpm
from bridge import Detector
from bridge.cli.terminal import table
from bridge.review import POLICIES, VoteCoverage
from bridge.review.simulation import simulate

SHARES = 0.25, 0.5, 0.6, 0.65, 0.7
QUESTIONS = 1000, 2000, 4000
ROWS = {
    **{name: POLICIES[name] for name in ("learning", "list", "5.10", "5.12R")},
    "5.12R, pixel": VoteCoverage(granularity="pixel"),
    "thesis": POLICIES["thesis"],
}


def main(path, model, *names):
    dataset = dpm.load_dataset(path, "test")
    policies = {name: ROWS[name] for name in ("list", *names)} if names else ROWS
    runs = simulate(Detector(model), dataset, policies, budget=QUESTIONS[-1])
    rows = [
        [
            name,
            *(run.questions_for(share) or "-" for share in SHARES),
            *(run.found[: asked + 1][-1] for asked in QUESTIONS),
        ]
        for name, run in runs.items()
    ]
    print(f"{runs['list'].objects} objects in {len(dataset)} images\n")
    print(
        table(
            ["Policy", *(f"{s:.0%}" for s in SHARES), *(f"Found by {q}" for q in QUESTIONS)], rows
        )
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
