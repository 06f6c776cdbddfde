"""Hypothesis strategies for testing set functions. Needs `pip install submod-dpm[hypothesis]`.

Problems are small enough for brute force, rich in zeros and ties, and shrink towards few items and
small whole weights.
"""

import operator
from collections.abc import Hashable, Iterable, Sequence
from typing import Any

import numpy as np
from hypothesis import strategies as st

from submod.adaptive.active import OBJECTIVES, ActiveCoverage
from submod.adaptive.base import YES_NO
from submod.adaptive.stochastic import StochasticCoverage
from submod.constraints.kinds import Budget
from submod.constraints.quotas import Quotas
from submod.functions.base import Function
from submod.functions.covers import SetCover
from submod.functions.edges import EdgeCoverage
from submod.functions.facility import FacilityLocation
from submod.functions.features import ConcaveFeatures, Modular
from submod.functions.pairwise import GraphCut
from submod.inputs.values import as_labels

Size = int | tuple[int, int]


def weights(*, exact: bool = True) -> st.SearchStrategy[float]:
    """Numbers from 0 to 8: quarters, whose sums and products never round, or any float."""
    if not exact:
        return st.one_of(weights(), st.floats(1e-6, 8))
    return st.sampled_from([0.0, 1.0, 2.0, 3.0, 4.0] * 4 + [0.0] * 8 + [n / 4 for n in range(33)])


def fractions() -> st.SearchStrategy[float]:
    """Eighths from 0 to 1, for probabilities, sigma and zeta."""
    return st.sampled_from([n / 8 for n in (8, 4, 0, 2, 6, 1, 3, 5, 7)])


def vectors(
    size: int, values: st.SearchStrategy[Any] | None = None
) -> st.SearchStrategy[np.ndarray]:
    """Arrays of `size` values, by default `weights()`."""
    values = weights() if values is None else values
    return st.lists(values, min_size=size, max_size=size).map(np.array)


@st.composite
def matrices(
    draw: st.DrawFn,
    candidates: Size = (1, 5),
    elements: Size = (1, 5),
    values: st.SearchStrategy[Any] | None = None,
) -> np.ndarray:
    """Candidates-by-elements arrays. A size is a number, or the least and the most."""
    rows, columns = (
        draw(st.integers(*size)) if isinstance(size, tuple) else size
        for size in (candidates, elements)
    )
    return draw(vectors(rows * columns, values)).reshape(rows, columns)


def clusters(shape: tuple[int, ...], most: int = 4) -> st.SearchStrategy[np.ndarray]:
    """One of at most `most` clusters for each entry of a matrix of this shape."""
    return matrices(shape[0], shape[1], st.integers(0, most - 1))


def subsets(ground: int | Iterable[Hashable]) -> st.SearchStrategy[list[Any]]:
    """Distinct items of `ground`, in any order."""
    items = as_labels(ground, "ground")
    return st.lists(st.sampled_from(items), unique=True) if items else st.builds(list)


@st.composite
def nested_subsets(
    draw: st.DrawFn, ground: int | Iterable[Hashable]
) -> tuple[list[Any], list[Any], Any]:
    """The A, B and e of definition 2.2: A lies within B, and e outside it. Needs an item."""
    item, *others = draw(st.permutations(as_labels(ground, "ground")))
    larger = others[: draw(st.integers(0, len(others)))]
    return larger[: draw(st.integers(0, len(larger)))], larger, item


@st.composite
def answers(
    draw: st.DrawFn, ground: int | Iterable[Hashable], outcomes: Sequence[Hashable] = YES_NO
) -> dict[Any, Any]:
    """Outcomes for some items of `ground`, in any order."""
    return {item: draw(st.sampled_from(outcomes)) for item in draw(subsets(ground))}


def facility_locations(
    candidates: Size = (1, 5), elements: Size = (1, 5), values: st.SearchStrategy[Any] | None = None
) -> st.SearchStrategy[FacilityLocation]:
    """Monotone submodular functions, to build on or to give to an algorithm."""
    return matrices(candidates, elements, values).map(FacilityLocation)


def monotone_functions(size: int = 5) -> st.SearchStrategy[Function]:
    """Monotone submodular functions of `size` items, of several kinds."""
    kinds = st.sampled_from([FacilityLocation, SetCover, ConcaveFeatures, EdgeCoverage])
    return st.builds(lambda kind, votes: kind(votes), kinds, matrices(size))


def graph_cuts(size: int = 5) -> st.SearchStrategy[GraphCut]:
    """Directed cuts of `size` nodes: submodular and never negative, but seldom monotone."""
    return matrices(size, size).map(GraphCut)


def submodular_functions(size: int = 5) -> st.SearchStrategy[Function]:
    """Submodular functions of `size` items, whose gains and values can have either sign."""
    costs = vectors(size).map(Modular)
    return st.builds(operator.sub, monotone_functions(size) | graph_cuts(size), costs)


@st.composite
def quotas(draw: st.DrawFn, size: int = 5) -> Quotas:
    """Upper limits on up to three groups of `size` items that do not overlap: a matroid."""
    return Quotas(draw(vectors(size, st.integers(0, 2))), draw(vectors(3, st.integers(0, 2))))


def budgets(size: int = 5) -> st.SearchStrategy[Budget]:
    """A budget, with a cost for each of `size` items."""
    return st.builds(Budget, weights(), vectors(size))


def bipartite_graphs(
    candidates: Size = (1, 5), elements: Size = (1, 5), values: st.SearchStrategy[Any] | None = None
) -> st.SearchStrategy[Any]:
    """Weighted networkx graphs, isolated nodes included, whose candidates have `bipartite=0`."""
    return facility_locations(candidates, elements, values).map(FacilityLocation.to_networkx)


@st.composite
def stochastic_coverages(
    draw: st.DrawFn, candidates: Size = (1, 4), elements: Size = (1, 5)
) -> StochasticCoverage:
    """Adaptive monotone submodular functions whose items cover something under either outcome."""
    yes = draw(matrices(candidates, elements))
    reach = {True: yes, False: draw(matrices(*yes.shape))}
    return StochasticCoverage(reach, draw(vectors(len(yes), fractions())))


@st.composite
def active_coverages(
    draw: st.DrawFn,
    objective: str = "5.12R",
    candidates: Size = (1, 4),
    elements: Size = (1, 4),
    **fixed: Any,
) -> ActiveCoverage:
    """An objective of chapter 5. Its arguments are drawn, unless they are among `fixed`."""
    votes = draw(matrices(candidates, elements))
    drawn: dict[str, st.SearchStrategy[Any]] = {
        "clusters": clusters(votes.shape),
        "zeta": fractions(),
        "probabilities": vectors(len(votes), fractions()),
    }
    if objective in OBJECTIVES and OBJECTIVES[objective].takes_sigma:
        drawn["sigma"] = vectors(len(votes), fractions())
    options = {name: draw(strategy) for name, strategy in drawn.items() if name not in fixed}
    return ActiveCoverage(votes, objective=objective, **options, **fixed)
