from .adaptive.active import ActiveCoverage
from .adaptive.base import AdaptiveFunction, AdaptiveState
from .adaptive.custom import AdaptiveSetFunction
from .adaptive.greedy import AdaptiveGreedy
from .adaptive.stochastic import StochasticCoverage
from .applications.networks.classic import dominating_set, maximum_coverage
from .applications.networks.closeness import group_closeness
from .applications.networks.influence import influence_seeds
from .applications.networks.outbreaks import Sensors
from .applications.networks.sampling import SampledResult
from .applications.networks.sensors import outbreak_sensors
from .applications.rows.farthest import FarthestPoints, farthest_points
from .applications.rows.medoids.function import FacilityLocation
from .applications.rows.reranking import rerank
from .applications.rows.selector import SubsetSelector
from .applications.rows.targeted import similar_rows
from .applications.siting.center import p_center
from .applications.siting.covering import maximal_covering_location, set_covering_location
from .applications.siting.dispersion import p_dispersion
from .applications.siting.median import fixed_charge_location, p_median
from .applications.siting.pairs import Pairs
from .applications.siting.plan import CoveringPlan, SitingPlan
from .applications.siting.points import Points
from .checks.measures import curvature, curvature_guarantee, submodularity_ratio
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
from .errors import AmbiguousInputError, InfeasibleError, InputError, ResultWarning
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
from .functions.extensions import lovasz_extension, multilinear_extension
from .functions.features import ConcaveFeatures, Modular
from .functions.flow import CapacitatedLocation
from .functions.pairwise import GraphCut, LogDeterminant
from .inputs.matrix import CSR
from .io.network_file import read_network
from .maximizers.cover import cover
from .maximizers.maximize import maximize, picks
from .maximizers.worst import maximize_worst
from .minimizers.minimize import minimize
from .result import CoverResult, Pick, Result, Selection
from .state import State

__all__ = [
    "CSR",
    "ActiveCoverage",
    "AdaptiveFunction",
    "AdaptiveGreedy",
    "AdaptiveSetFunction",
    "AdaptiveState",
    "Allowance",
    "AmbiguousInputError",
    "Budget",
    "CapacitatedLocation",
    "ConcaveFeatures",
    "Conditioned",
    "Constraint",
    "Counterexample",
    "CoverResult",
    "CoveringPlan",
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
    "Pairs",
    "Penalized",
    "Pick",
    "Points",
    "ProbabilisticCover",
    "Quotas",
    "Restricted",
    "Result",
    "ResultWarning",
    "SampledResult",
    "SaturatedCover",
    "Selection",
    "Sensors",
    "SetCover",
    "SetFunction",
    "Shard",
    "SitingPlan",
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
    "curvature",
    "curvature_guarantee",
    "distributed_maximize",
    "dominating_set",
    "farthest_points",
    "fixed_charge_location",
    "group_closeness",
    "influence_seeds",
    "lovasz_extension",
    "maximal_covering_location",
    "maximize",
    "maximize_worst",
    "maximum_coverage",
    "minimize",
    "multilinear_extension",
    "outbreak_sensors",
    "p_center",
    "p_dispersion",
    "p_median",
    "picks",
    "random_shards",
    "read_network",
    "rerank",
    "set_covering_location",
    "similar_rows",
    "submodularity_ratio",
]
