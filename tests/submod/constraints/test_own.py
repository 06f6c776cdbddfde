"""A new kind of constraint is one class."""

import pytest

import submod
from submod import InputError, maximize
from submod.constraints._allowance import Allowance
from submod.constraints.base import Constraint, Inequalities

f = submod.Modular({"a": 3, "b": 2, "c": 1})


class Rows(Constraint):
    def __init__(self, *arguments):
        self.arguments = arguments

    def rows(self, function):
        return Inequalities(*self.arguments)


class Apart(Constraint):
    matroids = 2

    def start(self, function):
        return Neighbours()


class Neighbours(Allowance):
    taken = ()

    def admits(self, index):
        return all(abs(index - other) > 1 for other in self.taken)

    def add(self, index):
        self.taken += (index,)


@pytest.mark.parametrize("constraint", [Apart(), Rows([0, 0, 1, 1], [0, 1, 1, 2], [1, 1])])
@pytest.mark.parametrize("options", [{}, {"improve": True}, {"method": "exact"}])
def test_a_rule_holds_as_rows_or_as_an_allowance(constraint, options):
    result = maximize(f, constraints=[constraint], **options)
    assert result.items == ["a", "c"]
    assert result.guarantee == (1 if "method" in options else 1 / 3)
    assert result.upper_bound() >= 4


@pytest.mark.parametrize(
    "arguments",
    [(1, [0], 1), (0, [0], -1), ([0, 0], [0], 1)]
    + [(0, items, 1) for items in ([3], [-1], [0, 0], ["a"], [True, False])],
)
def test_rows_that_cannot_be_are_refused(arguments):
    with pytest.raises(InputError):
        maximize(f, constraints=[Rows(*arguments)])


@pytest.mark.parametrize("method", ["rows", "start", "misspelt"])
def test_a_rule_that_says_nothing_usable_is_refused(method):
    rule = type("Rule", (Constraint,), {method: lambda self, function: [1, 1, 0]})
    with pytest.raises(InputError, match="Rule must give"):
        maximize(f, constraints=[rule()])
