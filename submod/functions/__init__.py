"""Set functions. Each is immutable and picklable, and starts states for the algorithms."""

from submod.functions import arithmetic as arithmetic  # gives every function its operators
from submod.functions.base import check_function
from submod.functions.bipartite import BipartiteFunction
from submod.functions.facility import FacilityLocation
from submod.functions.relaxations import Relaxation

__all__ = ["BipartiteFunction", "FacilityLocation", "Relaxation", "check_function"]
