"""Submodular maximization on weighted bipartite graphs."""

from submod.adaptive.active import ActiveCoverage
from submod.adaptive.base import AdaptiveFunction, AdaptiveState
from submod.adaptive.custom import AdaptiveSetFunction
from submod.adaptive.greedy import AdaptiveGreedy
from submod.adaptive.stochastic import StochasticCoverage
from submod.checks.properties import (
    check_adaptive_monotone,
    check_adaptive_submodular,
    check_monotone,
    check_submodular,
)
from submod.checks.verdict import Counterexample, Verdict
from submod.errors import InputError, ResultWarning
from submod.functions.base import Function
from submod.functions.combinators import (
    Conditioned,
    MutualInformation,
    Penalized,
    Restricted,
    Sum,
    Truncated,
)
from submod.functions.covers import ProbabilisticCover, SaturatedCover, SetCover
from submod.functions.custom import SetFunction
from submod.functions.edges import EdgeCoverage
from submod.functions.facility import FacilityLocation
from submod.functions.features import ConcaveFeatures, Modular
from submod.functions.pairwise import GraphCut, LogDeterminant
from submod.inputs.matrix import CSR
from submod.maximizers.cover import cover
from submod.maximizers.maximize import maximize, picks
from submod.result import CoverResult, Pick, Result
from submod.state import State

__all__ = [
    "CSR",
    "ActiveCoverage",
    "AdaptiveFunction",
    "AdaptiveGreedy",
    "AdaptiveSetFunction",
    "AdaptiveState",
    "ConcaveFeatures",
    "Conditioned",
    "Counterexample",
    "CoverResult",
    "EdgeCoverage",
    "FacilityLocation",
    "Function",
    "GraphCut",
    "InputError",
    "LogDeterminant",
    "Modular",
    "MutualInformation",
    "Penalized",
    "Pick",
    "ProbabilisticCover",
    "Restricted",
    "Result",
    "ResultWarning",
    "SaturatedCover",
    "SetCover",
    "SetFunction",
    "State",
    "StochasticCoverage",
    "Sum",
    "Truncated",
    "Verdict",
    "check_adaptive_monotone",
    "check_adaptive_submodular",
    "check_monotone",
    "check_submodular",
    "cover",
    "maximize",
    "picks",
]
