"""What a user can say about the meaning of a file's columns, and about the job."""

from collections.abc import Sequence
from dataclasses import dataclass

from submod.errors import AmbiguousInputError

FORMATS = ("edges", "matrix", "mtx", "graphml", "orlib", "scp", "rail")
KINDS = ("bipartite", "directed", "undirected")
ROLES = ("source", "target", "weight", "distance", "demand", "cost")


@dataclass(frozen=True)
class Columns:
    """Where each role is found: a column's name or its number from 1, or a GraphML attribute."""

    source: str | None = None
    target: str | None = None
    weight: str | None = None
    distance: str | None = None
    demand: str | None = None
    cost: str | None = None
    ignore: Sequence[str] = ()
    """Columns that have no role, whatever their names."""
    unweighted: bool = False
    """Ignore the numbers on the edges."""
    as_distances: bool = False
    """The numbers on the edges are distances, as a radius implies."""
    as_weights: bool = False
    """The numbers on the edges are weights."""
    needs_costs: bool = True
    """If not, costs that cannot be read are left unused."""

    def given(self) -> dict[str, str]:
        """The roles that have been placed."""
        return {role: str(name) for role in ROLES if (name := getattr(self, role)) is not None}

    def check(self) -> None:
        """Refuse options that give the edges' numbers two meanings."""
        meanings = [
            [name for name in names if getattr(self, name)]
            for names in [("weight", "as_weights"), ("distance", "as_distances"), ("unweighted",)]
        ]
        said = [{names[0]: getattr(self, names[0])} for names in meanings if names]
        # A radius in a graph whose numbers are ignored counts hops.
        if len(said) > 1 and said != [{"as_distances": True}, {"unweighted": True}]:
            raise AmbiguousInputError(
                "the edges' numbers have one meaning, and a radius needs distances.", *said
            )
