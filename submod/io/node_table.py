"""A second table that gives each candidate's cost or each element's demand."""

from collections.abc import Hashable, Sequence

import numpy as np

from submod.errors import InputError
from submod.io.body import Body
from submod.io.options import Layout
from submod.io.table import Table
from submod.io.vocabulary import NUMBER_WORDS, role_of


def parse_node_table(
    text: str, layout: Layout, role: str, column: str | None, known: Sequence[Hashable]
) -> dict[Hashable, float]:
    """The number for each id. The ids are in the column that holds most of the `known` ones."""
    table = Table(text, layout, [column] if column else [])
    wanted = set(known)
    others = [at for at in range(table.width) if not column or at != table.column(column)]
    matches = {at: sum(cell in wanted for cell in set(table.cells(at))) for at in others}
    named = [at for at in others if role_of(table.name(at), NUMBER_WORDS) == role]
    id_column = max(others, key=lambda at: (matches[at], at not in named), default=0)
    if column:
        found = [table.column(column)]
    else:
        found = [at for at in others if at != id_column and table.is_numeric(at)]
        found = [at for at in found if at in named] or found
    if len(found) != 1:
        raise InputError(
            f"which of {table.listing(range(table.width))} is the {role}? Give --{role} COLUMN"
        )
    body = Body(table, [id_column, *found])
    codes, ids = body.ids(id_column)
    for row in np.flatnonzero(codes != np.arange(len(codes)))[:1]:
        raise InputError(f"line {table.line_of(row)}: {ids[codes[row]]!r} is listed twice")
    numbers: dict[Hashable, float] = dict(zip(ids, body.numbers(found)[0].tolist(), strict=True))
    missing = [label for label in known if label not in numbers]
    if missing:
        raise InputError(f"has no {role} for {missing[0]!r} ({len(missing)} ids are missing)")
    return numbers
