"""The ways to choose questions, by name."""

from bridge.review.policies.base import Policy, Ranked
from bridge.review.policies.coverage import ThesisDetector, VoteCoverage
from bridge.review.policies.learning.policy import Learning
from bridge.review.policies.likeliest import Likeliest
from bridge.review.policies.uncertainty import UncertaintyCoverage

POLICIES: dict[str, Policy] = {
    "uncertainty": UncertaintyCoverage(),
    "learning": Learning(),
    "likeliest": Likeliest(),
    "list": Ranked(),
    "5.10": VoteCoverage("5.10"),
    "5.12R": VoteCoverage("5.12R"),
    "5.12": VoteCoverage("5.12"),
    "5.13": VoteCoverage("5.13"),
    "thesis": ThesisDetector(),
}

DEFAULT_POLICY = "learning"
"""That of `Detector.review` with one class."""
