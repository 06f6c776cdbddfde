"""The ways to choose questions, by name."""

from bridge.review.policies.base import Policy, Ranked
from bridge.review.policies.coverage import ThesisDetector, VoteCoverage
from bridge.review.policies.learning.policy import Learning
from bridge.review.policies.likeliest import Likeliest
from dpm.arguments import look_up

POLICIES: dict[str, Policy] = {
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

TEACHING_POLICY = "likeliest"
"""That of `teach`, and of `Detector.review` with several classes."""


def as_policy(policy: str | Policy) -> Policy:
    """The policy of that name with its default options, or the policy itself."""
    if isinstance(policy, Policy):
        return policy
    return look_up(POLICIES, policy, "policy")


__all__ = [
    "DEFAULT_POLICY",
    "POLICIES",
    "TEACHING_POLICY",
    "Learning",
    "Likeliest",
    "Policy",
    "Ranked",
    "ThesisDetector",
    "VoteCoverage",
    "as_policy",
]
