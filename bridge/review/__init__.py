"""Labelling by yes/no questions (chapter 5 of the thesis), and models that learn from it."""

from bridge.review.annotations import Box, Proposal
from bridge.review.labelling import Labelling
from bridge.review.policies import DEFAULT_POLICY, POLICIES
from bridge.review.policies.base import Policy, Ranked
from bridge.review.policies.coverage import ThesisDetector, VoteCoverage
from bridge.review.policies.learning.policy import Learning
from bridge.review.session import Answer, Progress, Review
from bridge.review.start import teach
from bridge.review.teacher import Quality

__all__ = [
    "DEFAULT_POLICY",
    "POLICIES",
    "Answer",
    "Box",
    "Labelling",
    "Learning",
    "Policy",
    "Progress",
    "Proposal",
    "Quality",
    "Ranked",
    "Review",
    "ThesisDetector",
    "VoteCoverage",
    "teach",
]
