"""A second table that gives each candidate's cost or each element's demand."""

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from submod.errors import InputError
from submod.inputs.vocabulary import names_ids, same_name
from submod.io.cells import Cells, to_numpy
from submod.io.roles import named, unexplained
from submod.io.table import Table


def parse_node_table(
    table: Table,
    role: str,
    column: str | None,
    id_column: str | None,
    known: Sequence[Hashable],
    known_as: Sequence[str],
) -> tuple[dict[Hashable, float], str]:
    """The number for each id, and how the table was read.

    Every `known` id needs a row. `known_as` holds the names of their columns in the main file.
    """
    everything = range(table.width)
    found = [table.column(column)] if column else named(table, everything, role)
    if id_column:
        ids = table.column(id_column)
    else:
        ids = find_ids(table, role, [at for at in everything if at not in found], known, known_as)
    others = [at for at in everything if at != ids]
    found = [at for at in found if at != ids] or unexplained(table, others)
    if (numbers := table.only(role, found)) is None:
        raise table.which(role, others)
    # Further ids are elements if they have a demand. Their costs are never used.
    is_used = to_numpy(pc.is_in(table.columns[ids], pa.array(list(map(str, known)), pa.string())))
    if role == "demand":
        is_used = is_used | np.isfinite(table.numbers([numbers], missing=np.inf)[0])
    rows = table.only_rows(np.flatnonzero(is_used))
    values: dict[Hashable, float] = dict(
        zip(rows.keys(ids), rows.numbers([numbers])[0].tolist(), strict=True)
    )
    if missing := [label for label in known if label not in values]:
        where = f"in column {table.name(ids)!r} ({len(missing)} ids are missing)"
        raise InputError(f"has no {role} for {missing[0]!r} {where}")
    return values, table.describe({"id": ids, role: numbers})


def find_ids(
    table: Cells, role: str, columns: list[int], known: Sequence[Any], known_as: Sequence[str]
) -> int:
    """The column named as in the main file, or else the only one that holds the ids."""
    plain = _without_zeros(pa.array(list(map(str, known)), pa.string()))
    held = (pc.is_in(plain, value_set=_without_zeros(table.columns[at])) for at in columns)
    shares = {at: to_numpy(each).mean() for at, each in zip(columns, held, strict=True)}
    same = [at for at in columns if any(same_name(table.name(at), name) for name in known_as)]
    found = [at for at in same if shares[at] and table.names]
    found = found or [at for at in columns if 2 * shares[at] >= max(shares.values()) > 0]
    if not found:
        raise InputError(f"no column holds ids such as {known[0]!r}")
    if found == [0, 1] and table.width == 2 and (not table.names or names_ids(table.name(0))):
        return 0
    # Columns with the same cells are one reading.
    found = [at for at in found if at == found[0] or table.columns[at] != table.columns[found[0]]]
    return table.only(f"{role}_id", found) or 0


def _without_zeros(ids: Any) -> Any:
    """03 and 3.0 are not the id 3, but a column of them is more likely meant than row numbers."""
    return pc.replace_substring_regex(ids, r"^0*(\d+)(\.0*)?$", r"\1")
