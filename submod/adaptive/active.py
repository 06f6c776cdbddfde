"""The objectives of chapter 5: coverage by both accepted and rejected hypotheses."""

from typing import Any, NamedTuple, Self

import numpy as np

from submod.adaptive._votes import Rule, VoteKernel
from submod.adaptive.base import AdaptiveFunction, AdaptiveState
from submod.errors import InputError
from submod.functions.bipartite import BipartiteItems, full_width
from submod.inputs.graphs import edge_matrix, find_sides
from submod.inputs.grouping import group
from submod.inputs.matrix import Matrix
from submod.inputs.values import as_floats, as_number, in_order

# Edges are numbered in 32 bits.
MAX_EDGES = 2**31 - 1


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


class ActiveCoverage(BipartiteItems, AdaptiveFunction):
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

    candidate_options = ("sigma", "probabilities")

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
        self.sigma = self.item_numbers(1 if sigma is None else sigma, "sigma")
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
        cls, graph: Any, candidates: Any = None, elements: Any = None, **options: Any
    ) -> Self:
        """The function of a graph's edges, with the arguments of `FacilityLocation.from_networkx`.

        The further option `cluster` names an edge attribute that holds any hashable label.
        `sigma`, `probabilities` and `weights` may name node attributes.
        """
        if (cluster := options.pop("cluster", None)) is not None:
            sides = find_sides(graph, candidates, elements)
            options["clusters"] = edge_matrix(_numbered(graph, cluster), sides, "weight")
        return super().from_networkx(graph, candidates, elements, **options)

    def start(self) -> AdaptiveState:
        form = OBJECTIVES[self.objective]
        options = self.sigma, self.zeta, form.counts_discount, self.own
        return _VoteState(self._votes, form.rule, *options)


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


class _VoteState(VoteKernel, AdaptiveState):
    def gains(self, index: int) -> list[float]:
        return self.gain_table(np.array([index]))[0].tolist()

    def add(self, index: int, outcome: int) -> None:
        (self.accept, self.reject)[outcome](index)

    observe = add  # The kernel keeps track of the value itself.


class ClusteredVotes:
    """Edges are numbered element by element. `x_edges[x_start[i]:x_start[i + 1]]` belong to i."""

    def __init__(self, matrix: Matrix, clusters: Any, multiplicity: np.ndarray) -> None:
        from scipy.sparse import csr_array

        votes = matrix.edges()
        (items, elements), edges = votes.shape, votes.nnz
        if edges > MAX_EDGES:
            raise InputError(f"W has {edges} edges; the limit is {MAX_EDGES}")
        numbers = np.arange(edges, dtype=np.int32)
        self.item_start = votes.indptr.astype(np.int32)
        item = np.repeat(np.arange(items, dtype=np.int32), np.diff(votes.indptr))
        column = full_width(matrix, votes).indices
        if hasattr(clusters, "iloc"):
            clusters = _by_label(clusters, matrix)
        cluster, count = _edge_clusters(clusters, matrix.shape, item, column)

        self.element_start, order = group(votes.indices, elements)
        self.weight = votes.data[order]
        self.element = votes.indices[order].astype(np.int32, copy=False)
        self.item, self.cluster = item[order], cluster[order]
        self.multiplicity = multiplicity
        self.item_edges = np.empty(edges, np.int32)
        self.item_edges[order] = numbers
        self.cluster_start, self.cluster_edges = group(self.cluster, count)

        owned = csr_array((np.ones(edges, bool), (item, cluster)), shape=(items, count))
        self.item_cluster_start = owned.indptr.astype(np.int32, copy=False)
        self.item_clusters = owned.indices.astype(np.int32)


def _by_label(clusters: Any, matrix: Matrix) -> np.ndarray:
    """A Series by candidate, or a data frame by edge or by element, in the order of the matrix."""
    if clusters.ndim == 1 or clusters.shape[1] == 1:
        return in_order(clusters, matrix.candidates, "clusters")
    columns = in_order(clusters.T, matrix.elements, "clusters").T
    if len(clusters) == 1:
        return columns[None]
    return in_order(type(clusters)(columns, clusters.index), matrix.candidates, "clusters")


def _edge_clusters(
    clusters: Any, shape: tuple[int, int], rows: np.ndarray, columns: np.ndarray
) -> tuple[np.ndarray, int]:
    """The cluster of each edge, renumbered from 0, and the number of clusters."""
    if clusters is None:
        return rows, shape[0]
    if hasattr(clusters, "tocsr") or hasattr(clusters, "indptr"):
        table = full_width(Matrix(clusters, "clusters"))
        if table.shape != shape:
            raise InputError(f"clusters must have W's shape, {shape}, not {table.shape}")
        ids = table[rows, columns] if len(rows) else rows
    else:
        table = clusters
        if not (isinstance(table, np.ndarray) and table.dtype.kind in "iu"):
            table = as_floats(clusters, "clusters")
        try:
            table = np.broadcast_to(table[:, None] if table.ndim == 1 else table, shape)
        except ValueError:
            raise InputError(
                f"clusters must have shape {shape} (by edge), {shape[:1]} (by candidate) "
                f"or {(1, shape[1])} (by element), not {table.shape}"
            ) from None
        ids = table[rows, columns]
    if ids.dtype.kind == "f":
        whole = (abs(ids) < 2**53) & (ids == np.floor(ids))
        if not whole.all():
            raise InputError(f"clusters must be whole numbers, but one is {ids[whole.argmin()]}")
    if not len(ids) or ids.min() < 0 or ids.max() >= len(ids):
        ids = np.unique(ids, return_inverse=True)[1]
    return ids.astype(np.int32), int(ids.max(initial=0)) + 1
