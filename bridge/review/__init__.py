"""Active detection: find the objects with few yes/no questions (chapter 5 of the thesis)."""

from bridge.review.policies import (
    DEFAULT_POLICY,
    POLICIES,
    Learning,
    Policy,
    Ranked,
    ThesisDetector,
    VoteCoverage,
)
from bridge.review.session import Answer, Progress, Proposal, Review

__all__ = [
    "DEFAULT_POLICY",
    "POLICIES",
    "Answer",
    "Learning",
    "Policy",
    "Progress",
    "Proposal",
    "Ranked",
    "Review",
    "ThesisDetector",
    "VoteCoverage",
]
