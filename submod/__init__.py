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
from submod.functions.custom import SetFunction
from submod.functions.facility import FacilityLocation
from submod.inputs.matrix import CSR
from submod.maximizers.maximize import maximize
from submod.result import Result
from submod.state import State

__all__ = [
    "CSR",
    "ActiveCoverage",
    "AdaptiveFunction",
    "AdaptiveGreedy",
    "AdaptiveSetFunction",
    "AdaptiveState",
    "Counterexample",
    "FacilityLocation",
    "Function",
    "InputError",
    "Result",
    "ResultWarning",
    "SetFunction",
    "State",
    "StochasticCoverage",
    "Verdict",
    "check_adaptive_monotone",
    "check_adaptive_submodular",
    "check_monotone",
    "check_submodular",
    "maximize",
]
