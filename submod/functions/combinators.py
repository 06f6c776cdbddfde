"""Functions made of other functions. Each works out which properties survive."""

import sys
from collections import deque
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from itertools import chain
from typing import Any

import numpy as np

from submod.errors import InputError
from submod.functions._states import LeastState, MappedState, ModularState, SumState
from submod.functions.base import Cut, Function, check_function
from submod.functions.features import Modular
from submod.functions.relaxations import FixedPlane, PartRelaxation, Relaxation, SumRelaxation
from submod.inputs.values import FrameLabels, as_labels, as_number, as_vector
from submod.state import State, all_gains


class Sum(Function):
    """A sum of functions of the same items, with factors of 0 or more. Also `f + 2 * g`.

    Args:
        functions: The terms. Their items are matched by label.
        factors: One number for all terms, or one for each.
    """

    def __init__(self, functions: Iterable[Function], factors: Any = 1.0) -> None:
        terms = [check_function(function) for function in functions]
        if not terms:
            raise InputError("a sum needs at least one function")
        self.functions: list[Function] = []
        self.factors: list[float] = []
        # Kept flat, so that adding terms one by one does not nest them ever deeper.
        weights = as_vector(factors, range(len(terms)), "factors").tolist()
        for term, factor in zip(terms, weights, strict=True):
            parts, own = (
                (term.functions, term.factors) if isinstance(term, Sum) else ([term], [1.0])
            )
            self.functions += parts
            self.factors += [factor * each for each in own]
        grounds = [function.ground for function in self.functions]
        frames = [ground for ground in grounds if isinstance(ground, FrameLabels)]
        self.ground = frames[0] if frames and isinstance(grounds[0], range) else grounds[0]
        self.functions = [aligned(function, self.ground) for function in self.functions]
        self.node_data = next((f.node_data for f in self.functions if f.node_data), None)
        self.monotone = all(f.monotone for f in self.functions) or None
        declared = [f.submodular for _, f in self._terms()]
        self.submodular = False if False in declared else all(declared) or None
        self.submodular_information = all(f.submodular_information for f in self.functions)
        self.empty_value = float(np.dot(self.factors, [f.empty_value for f in self.functions]))

    @property
    def nonnegative(self) -> bool:
        return all(function.nonnegative for function in self.functions)

    def _total(self, start: Callable[[Function], State]) -> State:
        zero, states = ModularState(np.zeros(self.size)), deque[State]()
        for factor, state in zip(self.factors, map(start, self.functions), strict=True):
            plain = factor == 1 and len(self.functions) > 1
            states.append(state if plain else SumState(zero, factor, state))
        # A balanced tree, as a chain of very many terms would overflow the C stack.
        while len(states) > 1:
            states.append(SumState(states.popleft(), 1, states.popleft()))
        return states[0]

    def start(self) -> State:
        return self._total(lambda function: function.fresh_state())

    def start_removing(self) -> State:
        return self._total(lambda function: function.start_removing())

    @property
    def entries(self) -> int:
        return sum(function.entries for function in self.functions)

    def _terms(self) -> list[tuple[float, Function]]:
        return [term for term in zip(self.factors, self.functions, strict=True) if term[0]]

    def ceiling(self) -> float:
        return sum(factor * function.ceiling() for factor, function in self._terms())

    def relaxation(self, picks: Sequence[int]) -> Relaxation | None:
        own = [(factor, f, f.relaxation(picks)) for factor, f in self._terms()]
        if not any(term for *_, term in own) or not all(term or f.submodular for _, f, term in own):
            return None
        terms = [(factor, term or tangent(f, picks)) for factor, f, term in own]
        return SumRelaxation(terms, self.size)

    def shortcut(
        self, k: int | None, greedy: Callable[[Function], list[int]], improve: bool
    ) -> list[int] | None:
        terms = self._terms()
        return terms[0][1].shortcut(k, greedy, improve) if len(terms) == 1 else None

    def planes(self, picks: Sequence[int]) -> Iterable[tuple[float, np.ndarray] | None] | None:
        terms = self._terms()
        if len(terms) != 1 or (own := terms[0][1].planes(picks)) is None:
            return None
        factor = terms[0][0]
        return (plane and (factor * plane[0], factor * plane[1]) for plane in own)

    def offers(self) -> Any:
        from scipy.sparse import hstack

        blocks = []
        for factor, function in self._terms():
            if (offers := function.offers()) is None:
                return None
            blocks.append(factor * offers)
        return hstack(blocks, "csr") if blocks else None

    def as_cut(self) -> Cut | None:
        values, edges = [], []
        for factor, function in zip(self.factors, self.functions, strict=True):
            if (cut := function.as_cut()) is None:
                return None
            values.append(factor * cut.values)
            edges.append(factor * cut.edges)
        return Cut(np.sum(values, axis=0), sum(edges))

    def missed(self, picks: Sequence[int]) -> tuple[int, Iterator[Hashable]]:
        terms = [f.missed(picks) for _, f in self._terms()]
        return sum(count for count, _ in terms), chain(*(labels for _, labels in terms))

    def demand_met(self, picks: Sequence[int]) -> tuple[float, float]:
        met, whole = np.dot(self.factors, [f.demand_met(picks) for f in self.functions])
        return met, whole


def aligned(function: Function, ground: Sequence[Hashable]) -> Function:
    """A term of a sum, with its items in the order of `ground`."""
    if function.size != len(ground):
        raise InputError(f"cannot combine functions of {len(ground)} and {function.size} items")
    if function.ground == ground or tuple(function.ground) == tuple(ground):
        return function
    if not (isinstance(function.ground, range) and isinstance(ground, FrameLabels)):
        return Restricted(function, ground)
    if set(ground) == set(function.ground):
        raise InputError(
            "is the term without labels meant in the order of the data frame's rows, or by its "
            "index? Give it candidates"
        )
    renamed = Subfunction(function, range(function.size), [])
    renamed.ground, renamed.empty_value = ground, function.empty_value
    return renamed


def tangent(function: Function, picks: Sequence[int]) -> Relaxation:
    """The gains after the picks, or if some may be negative, those from the empty set."""
    after = picks if function.monotone else []
    return FixedPlane(function.value(after), all_gains(function.state_of(after), after))


class Derived(Function):
    """A function of some or all of another's items, which starts from that one's properties."""

    given: Sequence[int] = ()

    def __init__(self, function: Function, kept: Sequence[int] | None = None) -> None:
        self.function = check_function(function)
        self.monotone, self.submodular = function.monotone, function.submodular
        self.ground, self.node_data = function.ground, function.node_data
        self.kept = np.arange(function.size) if kept is None else np.array(kept, dtype=np.intp)
        if kept is not None:
            self.ground = tuple(map(function.ground.__getitem__, kept))
            self.node_data = function.node_data and [function.node_data[at] for at in kept]

    @property
    def entries(self) -> int:
        return self.function.entries

    def inner(self, picks: Sequence[int]) -> list[int]:
        """What the other function holds when this one holds these picks."""
        return [*self.given, *self.kept[list(picks)].tolist()]

    def missed(self, picks: Sequence[int]) -> tuple[int, Iterator[Hashable]]:
        return self.function.missed(self.inner(picks))

    def demand_met(self, picks: Sequence[int]) -> tuple[float, float]:
        return self.function.demand_met(self.inner(picks))


class Truncated(Derived):
    """`min(f(A), cap)`. It stays submodular only if `f` is monotone.

    Args:
        function: The function `f`.
        cap: The value above which nothing counts.
    """

    def __init__(self, function: Function, cap: float) -> None:
        super().__init__(function)
        self.cap = as_number(cap, "cap", low=-sys.float_info.max)
        self.monotone = function.monotone or None
        self.submodular = (function.monotone and function.submodular) or None
        self.empty_value = min(function.empty_value, self.cap)

    def start(self) -> State:
        cap = ModularState(np.zeros(self.size))
        return LeastState(self.function.fresh_state(), cap, self.cap - self.function.empty_value)

    def ceiling(self) -> float:
        return min(self.cap, self.function.ceiling())


class Penalized(Sum):
    """`f(A)` less a cost for each item: equation 3.11. It is no longer monotone.

    Args:
        function: The function `f`.
        costs: One number, a sequence, a mapping from labels or the name of a node attribute.
    """

    def __init__(self, function: Function, costs: Any) -> None:
        self.function, self.costs = function, check_function(function).item_numbers(costs, "costs")
        super().__init__([function, Modular(-self.costs, candidates=function.ground)])
        self.monotone = False if self.costs.any() else function.monotone


def without_costs(function: Function) -> tuple[Function, np.ndarray]:
    """What is inside any layers of `Penalized`, and the costs that they take off."""
    costs = np.zeros(function.size)
    while isinstance(function, Penalized):
        costs, function = costs + function.costs, function.function
    return function, costs


class Subfunction(Derived):
    """A function of the `kept` items, to which the `given` ones are added beforehand."""

    def __init__(self, function: Function, kept: Sequence[int], given: Sequence[int]) -> None:
        super().__init__(function, kept)
        self.given = given
        self.submodular_information = function.submodular_information

    def start(self) -> State:
        return MappedState(self.function.state_of(self.given), self.kept)

    def relaxation(self, picks: Sequence[int]) -> Relaxation | None:
        inner = self.function.relaxation(self.inner(picks))
        if inner is None:
            return None
        shift = self.empty_value - self.function.value(self.given)
        return PartRelaxation(inner, self.function.size, self.kept, self.given, shift)

    def ceiling(self) -> float:
        shift = self.empty_value - self.function.value(self.given)
        return min(super().ceiling(), self.function.ceiling() + shift)

    def offers(self) -> Any:
        if (whole := self.function.offers()) is None:
            return None
        offers = whole[self.kept]
        if len(self.given):
            levels = whole[list(self.given)].max(axis=0).toarray().ravel()
            offers.data = np.maximum(offers.data - levels[offers.indices], 0)
            offers.eliminate_zeros()
        return offers

    def as_cut(self) -> Cut | None:
        if (cut := self.function.as_cut()) is None:
            return None
        given, never = np.zeros(self.function.size), np.ones(self.function.size)
        given[list(self.given)] = 1
        never[self.inner(range(self.size))] = 0
        # A pick cuts its edges to the items that are never in, and mends those from the given ones.
        values = cut.values + cut.edges @ never - given @ cut.edges
        return Cut(values[self.kept], cut.edges[self.kept][:, self.kept])


class Restricted(Subfunction):
    """The same function, of only these items.

    Args:
        function: Any function.
        items: The labels of the items that can still be picked.
    """

    def __init__(self, function: Function, items: Iterable[Hashable]) -> None:
        kept = check_function(function).positions(as_labels(items, "items"))
        super().__init__(function, kept, [])
        self.empty_value = function.empty_value


class Conditioned(Subfunction):
    """`f(A | given) - f(given)`, of the other items: what they add to those already chosen.

    Args:
        function: The function `f`.
        given: The labels of the items already chosen.
    """

    def __init__(self, function: Function, given: Iterable[Hashable]) -> None:
        chosen = sorted(check_function(function).positions(given))
        super().__init__(function, np.delete(np.arange(function.size), chosen).tolist(), chosen)


class MutualInformation(Derived):
    """What the other items share with `query`: `f(A) + f(query) - f(A | query) - f({})`.

    It is monotone if `f` is submodular. It is submodular for facility location, set cover,
    probabilistic cover and graph cut, but not for every submodular `f`.

    Args:
        function: The function `f`.
        query: The labels of the items that the picks should resemble.
    """

    def __init__(self, function: Function, query: Iterable[Hashable]) -> None:
        self._beyond_query = Conditioned(function, query)
        super().__init__(function, self._beyond_query.kept.tolist())
        self.monotone = function.submodular or None
        self.submodular = function.submodular_information or None

    def start(self) -> State:
        alone = MappedState(self.function.fresh_state(), self.kept)
        return SumState(alone, -1, self._beyond_query.start())

    # Its value does not come from covering all of the elements.
    missed, demand_met = Function.missed, Function.demand_met
