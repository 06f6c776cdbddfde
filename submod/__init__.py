"""Submodular maximization on weighted bipartite graphs."""

from typing import TYPE_CHECKING, Any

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
from submod.distributed import Shard, distributed_maximize, random_shards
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
from submod.problems.classic import dominating_set, maximal_covering_location, maximum_coverage
from submod.problems.influence import influence_seeds
from submod.readers.network_file import read_network
from submod.result import CoverResult, Pick, Result
from submod.state import State

if TYPE_CHECKING:
    from submod.selector import SubsetSelector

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
    "Shard",
    "State",
    "StochasticCoverage",
    "SubsetSelector",
    "Sum",
    "Truncated",
    "Verdict",
    "check_adaptive_monotone",
    "check_adaptive_submodular",
    "check_monotone",
    "check_submodular",
    "cover",
    "distributed_maximize",
    "dominating_set",
    "influence_seeds",
    "maximal_covering_location",
    "maximize",
    "maximum_coverage",
    "picks",
    "random_shards",
    "read_network",
]


def __getattr__(name: str) -> Any:
    if name != "SubsetSelector":
        raise AttributeError(f"module 'submod' has no attribute {name!r}")
    from submod.selector import SubsetSelector  # importing scikit-learn takes a second

    return SubsetSelector
