"""What a user can say about a file that does not explain itself."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Layout:
    """How a table is written. Whatever is None is worked out from the file."""

    separator: str | None = None
    """One character; " " stands for any run of blanks."""
    decimal: str | None = None
    header: bool | None = None
    skip: int = 0
    """Lines to ignore at the top."""
    comments: str | None = None
    """The characters that start a comment line."""
    encoding: str = "utf-8"


@dataclass(frozen=True)
class Columns:
    """Where each role is found: a column's name or its number from 1, or a GraphML attribute."""

    source: str | None = None
    target: str | None = None
    weight: str | None = None
    distance: str | None = None
    demand: str | None = None
    cost: str | None = None
    unweighted: bool = False
    """Ignore the numbers on the edges."""
    as_distances: bool = False
    """The numbers on the edges are distances, as a radius implies."""

    def given(self) -> dict[str, str]:
        """The roles that have been placed."""
        return {role: name for role, name in vars(self).items() if isinstance(name, str)}
