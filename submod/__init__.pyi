from .adaptive.active import ActiveCoverage
from .adaptive.base import AdaptiveFunction, AdaptiveState
from .adaptive.custom import AdaptiveSetFunction
from .adaptive.greedy import AdaptiveGreedy
from .adaptive.stochastic import StochasticCoverage
from .checks.properties import (
    check_adaptive_monotone,
    check_adaptive_submodular,
    check_monotone,
    check_submodular,
)
from .checks.verdict import Counterexample, Verdict
from .constraints._allowance import Allowance
from .constraints.base import Constraint, Inequalities
from .constraints.budget import Budget
from .constraints.count import Exactly
from .constraints.fixed import Fixed
from .constraints.independent import Independent
from .constraints.quotas import Quotas
from .distributed.greedy import distributed_maximize
from .distributed.shards import Shard, random_shards
from .errors import InfeasibleError, InputError, ResultWarning
from .functions.base import Function
from .functions.combinators import (
    Conditioned,
    MutualInformation,
    Penalized,
    Restricted,
    Sum,
    Truncated,
)
from .functions.covers import ProbabilisticCover, SaturatedCover, SetCover
from .functions.custom import SetFunction
from .functions.edges import EdgeCoverage
from .functions.facility import FacilityLocation
from .functions.features import ConcaveFeatures, Modular
from .functions.pairwise import GraphCut, LogDeterminant
from .inputs.matrix import CSR
from .io.network_file import read_network
from .maximizers.cover import cover
from .maximizers.maximize import maximize, picks
from .problems.classic import dominating_set, maximal_covering_location, maximum_coverage
from .problems.influence import influence_seeds
from .result import CoverResult, Pick, Result
from .rows.farthest import FarthestPoints, farthest_points
from .rows.reranking import rerank
from .rows.selector import SubsetSelector
from .rows.targeted import similar_rows
from .state import State

__all__ = [
    "CSR",
    "ActiveCoverage",
    "AdaptiveFunction",
    "AdaptiveGreedy",
    "AdaptiveSetFunction",
    "AdaptiveState",
    "Allowance",
    "Budget",
    "ConcaveFeatures",
    "Conditioned",
    "Constraint",
    "Counterexample",
    "CoverResult",
    "EdgeCoverage",
    "Exactly",
    "FacilityLocation",
    "FarthestPoints",
    "Fixed",
    "Function",
    "GraphCut",
    "Independent",
    "Inequalities",
    "InfeasibleError",
    "InputError",
    "LogDeterminant",
    "Modular",
    "MutualInformation",
    "Penalized",
    "Pick",
    "ProbabilisticCover",
    "Quotas",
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
    "farthest_points",
    "influence_seeds",
    "maximal_covering_location",
    "maximize",
    "maximum_coverage",
    "picks",
    "random_shards",
    "read_network",
    "rerank",
    "similar_rows",
]
