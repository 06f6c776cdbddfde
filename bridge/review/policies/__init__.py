"""The ways to choose questions, by name."""

from bridge.review.policies.base import Policy, Ranked
from bridge.review.policies.coverage import Coverage, ThesisDetector
from bridge.review.policies.learning.policy import Learning
from dpm import InputError

POLICIES: dict[str, Policy] = {
    "learning": Learning(),
    "list": Ranked(),
    "5.10": Coverage("5.10"),
    "5.12R": Coverage("5.12R"),
    "5.12": Coverage("5.12"),
    "5.13": Coverage("5.13"),
    "thesis": ThesisDetector(),
}

DEFAULT_POLICY = "learning"


def as_policy(policy: str | Policy) -> Policy:
    """The policy of that name with its default options, or the policy itself."""
    if isinstance(policy, Policy):
        return policy
    if not isinstance(policy, str) or policy not in POLICIES:
        raise InputError(f"there is no policy {policy!r}; choose from {', '.join(POLICIES)}")
    return POLICIES[policy]


__all__ = [
    "DEFAULT_POLICY",
    "POLICIES",
    "Coverage",
    "Learning",
    "Policy",
    "Ranked",
    "ThesisDetector",
    "as_policy",
]
