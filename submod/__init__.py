"""Submodular maximization on weighted bipartite graphs."""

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
    "FacilityLocation",
    "Function",
    "InputError",
    "Result",
    "ResultWarning",
    "SetFunction",
    "State",
    "maximize",
]
