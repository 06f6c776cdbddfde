"""The operators of functions: `f + g`, `f - g`, `2 * f` and `sum([f, g])`."""

import numpy as np

from submod.functions._states import ModularState, SumState
from submod.functions.base import Function, check_function
from submod.functions.combinators import Penalized, Sum, aligned
from submod.functions.features import Modular
from submod.state import State, all_gains


class Negated(Function):
    """`-f(A)`. Its gains grow wherever those of `f` shrink, so it is marked as not submodular."""

    submodular = False

    def __init__(self, function: Function) -> None:
        self.function, self.ground, self.node_data = function, function.ground, function.node_data
        self.empty_value = -function.empty_value

    def start(self) -> State:
        return SumState(ModularState(np.zeros(self.size)), -1, self.function.fresh_state())


def subtract(first: Function, second: Function) -> Function:
    """`first - second`, which stays submodular if `second` is modular."""
    cut = check_function(second).as_cut()
    if cut is None or cut.edges.count_nonzero():
        return Sum([first, Negated(second)])
    costs = all_gains(aligned(second, first.ground).fresh_state())
    if (costs >= 0).all():
        return Penalized(first, costs)
    return Sum([first, Modular(-costs, candidates=first.ground)])


def add(first: Function, second: Function) -> Function:
    """`first + second`."""
    return Sum([first, second])


def add_to_zero(function: Function, zero: int) -> Function:
    """`0 + function`, with which Python's `sum` starts."""
    return function if np.isscalar(zero) and zero == 0 else NotImplemented


def multiply(function: Function, factor: float) -> Function:
    """`factor * function`."""
    return Sum([function], [factor])


Function.__add__, Function.__radd__, Function.__sub__ = add, add_to_zero, subtract
Function.__mul__ = Function.__rmul__ = multiply
