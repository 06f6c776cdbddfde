"""The objectives of chapter 5: coverage by both accepted and rejected hypotheses."""

from typing import Any, NamedTuple, Self

import numpy as np

from submod.adaptive._votes import Rule, VoteKernel
from submod.adaptive.base import AdaptiveFunction, AdaptiveState
from submod.adaptive.clustered_votes import ClusteredVotes
from submod.errors import InputError
from submod.inputs.graphs import copy_node_data, edge_matrix, find_sides, node_values
from submod.inputs.matrix import Matrix
from submod.inputs.values import as_number


class Objective(NamedTuple):
    """How an equation departs from 5.10."""

    rule: Rule = Rule.FULL_WEIGHTS
    unit_weights: bool = False
    takes_sigma: bool = False
    counts_discount: bool = True


OBJECTIVES = {
    "5.6": Objective(Rule.NO_COVER, unit_weights=True),
    "5.7": Objective(Rule.NO_COVER),
    "5.8": Objective(unit_weights=True),
    "5.10": Objective(),
    "5.12": Objective(Rule.DISCOUNTED_TARGET, takes_sigma=True),
    "5.12R": Objective(takes_sigma=True),
    "5.13": Objective(Rule.DISCOUNTED_BOTH, counts_discount=False),
    "5.13+": Objective(Rule.DISCOUNTED_BOTH),
}


class ActiveCoverage(AdaptiveFunction):
    """The weight of the votes that yes/no answers explain.

    A "yes" covers the other votes of the same elements. A "no" covers a share of every vote that is
    in a cluster with one of its own: `1 - zeta**n` of it after n such answers.

    Args:
        W: The votes, with a row for each candidate and a column for each element.
        clusters: Whole numbers that say which votes look alike: a dense or sparse matrix of W's
            shape, one number for each candidate, or a single row with one for each element. By
            default each candidate's votes form a cluster.
        objective: The equation: "5.6", "5.7", "5.8", "5.10", "5.12", "5.13", "5.13+" (5.13 plus
            the weight discounted) or "5.12R" (5.12 made submodular; without sigma it is 5.10).
        zeta: The share of a vote that a "no" leaves.
        sigma: For 5.12 and 5.12R, a factor from 0 to 1 on what each candidate covers of others.
        own: For 5.8, 5.10 and 5.12R, whether a "no" covers the candidate's own votes in full.
            Every run can then reach `total`, and so any quota below it.
        probabilities: The probability of a "yes", for all candidates or for each. By default 1/2.
        weights: How many times each element counts, such as the area of a cell of pixels.
        candidates: The labels of the rows.
        elements: The labels of the columns.

    Attributes:
        total: The weight of all votes, which no value exceeds.

    Example:
        >>> f = ActiveCoverage([[1], [4]])
        >>> f({0: True}), f({0: True, 1: False})
        (2.0, 4.0)
    """

    def __init__(
        self,
        W: Any,
        clusters: Any = None,
        *,
        objective: str = "5.12R",
        zeta: float = 0.5,
        sigma: Any = None,
        own: bool = False,
        probabilities: Any = None,
        weights: Any = None,
        candidates: Any = None,
        elements: Any = None,
    ) -> None:
        if not isinstance(objective, str) or objective not in OBJECTIVES:
            raise InputError(f"objective must be one of {list(OBJECTIVES)}, not {objective!r}")
        form = OBJECTIVES[objective]
        if sigma is not None and not form.takes_sigma:
            raise InputError(f"objective {objective} has no sigma; use '5.12R'")
        if own and form.rule != Rule.FULL_WEIGHTS:
            raise InputError(f"own=True needs objective 5.8, 5.10 or 5.12R, not {objective}")
        matrix = Matrix(W, "W", candidates, elements)
        super().__init__(matrix.candidates, probabilities)
        self.objective, self.own = objective, bool(own)
        self.zeta = as_number(zeta, "zeta", 0, 1)
        self.sigma = self.labels.item_numbers(1 if sigma is None else sigma, "sigma")
        if (self.sigma > 1).any():
            at = int(self.sigma.argmax())
            raise InputError(f"sigma[{self.ground[at]!r}] is {self.sigma[at]}; the most is 1")

        counts = matrix.per_element(1 if weights is None else weights, "weights")
        self._votes = ClusteredVotes(matrix, clusters, counts)
        if form.unit_weights:
            self._votes.weight.fill(1)
        with np.errstate(over="ignore"):
            self.total = float((self._votes.weight * counts[self._votes.element]).sum())
        if not np.isfinite(self.total):
            raise InputError("the weighted votes add up to more than a float64 holds")

        self.adaptive_monotone = form.rule != Rule.DISCOUNTED_BOTH
        mixed_sigma = form.rule == Rule.DISCOUNTED_TARGET and len(np.unique(self.sigma)) > 1
        self.pointwise_submodular = self.adaptive_monotone and not mixed_sigma
        self.adaptive_submodular = self.pointwise_submodular

    @classmethod
    def from_networkx(
        cls,
        graph: Any,
        candidates: Any = None,
        elements: Any = None,
        *,
        weight: str | None = "weight",
        cluster: str | None = None,
        **options: Any,
    ) -> Self:
        """The function of a graph's edges.

        Args:
            graph: Any networkx graph.
            candidates: The nodes to ask about, as for `FacilityLocation.from_networkx`.
            elements: The nodes that vote, likewise.
            weight: The edge attribute that holds the votes. An edge without it weighs 1.
            cluster: An edge attribute that holds any hashable label.
            **options: For the constructor. `sigma`, `probabilities` and `weights` may name node
                attributes.
        """
        sides = find_sides(graph, candidates, elements)
        for name in options.keys() & {"sigma", "probabilities", "weights"}:
            nodes = sides.elements if name == "weights" else sides.candidates
            options[name] = node_values(graph, nodes, options[name])
        function = cls(
            edge_matrix(graph, sides, weight),
            None if cluster is None else edge_matrix(_numbered(graph, cluster), sides, "weight"),
            candidates=sides.candidates,
            elements=sides.elements,
            **options,
        )
        function.labels.node_data = copy_node_data(graph, sides.candidates)
        return function

    def start(self) -> AdaptiveState:
        form = OBJECTIVES[self.objective]
        options = self.sigma, self.zeta, form.counts_discount, self.own
        return _VoteState(VoteKernel(self._votes, form.rule, *options))


def _numbered(graph: Any, attribute: str) -> Any:
    """A simple copy of the graph, whose edge weights number the values of an attribute."""
    import networkx as nx

    numbered = nx.DiGraph() if graph.is_directed() else nx.Graph()
    numbered.add_nodes_from(graph)
    numbers: dict[Any, int] = {}
    for source, target, label in graph.edges(data=attribute):
        if label is None:
            raise InputError(f"the edge {source!r}, {target!r} has no attribute {attribute!r}")
        number = numbers.setdefault(label, len(numbers) + 1)
        if numbered.get_edge_data(source, target, {}).get("weight", number) != number:
            raise InputError(f"the parallel edges {source!r}, {target!r} differ in {attribute!r}")
        numbered.add_edge(source, target, weight=number)
    return numbered


class _VoteState(AdaptiveState):
    def __init__(self, kernel: VoteKernel) -> None:
        self.kernel = kernel

    def gains(self, index: int) -> list[float]:
        return self.gain_table(np.array([index]))[0].tolist()

    def gain_table(self, indices: np.ndarray) -> np.ndarray:
        return self.kernel.gains(np.ascontiguousarray(indices, np.intp))

    def add(self, index: int, outcome: int) -> None:
        (self.kernel.accept, self.kernel.reject)[outcome](index)

    observe = add  # The kernel keeps track of the value itself.

    def gained(self) -> float:
        return self.kernel.value()
