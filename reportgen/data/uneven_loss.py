"""Find the part of a table that loses far more of its rows than the rest, which an overall share hides."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

import numpy as np

from reportgen.data.cells.categories import Categories
from reportgen.data.cells.text import is_null
from reportgen.data.context import LoadContext
from reportgen.data.role_columns import read_parts, read_timeline
from reportgen.data.roles import Roles
from reportgen.data.table import Mask, RawTable
from reportgen.errors import InputError

NOTABLE_SHARE = 0.05
_FEWEST_LOST = 5
_TIMES_THE_REST = 2
_CRITICAL_Z = 3.3
"""For a two-sided level of 0.001."""
_FIFTHS = tuple(f"the {which} fifth in time" for which in ("earliest", "second", "third", "fourth", "latest"))


def uneven_loss(context: LoadContext, table: RawTable, roles: Roles, dropped: Mask) -> str | None:
    """A sentence on the part whose loss stands out most, if any does."""
    found = []
    for parts in _divisions(context, table, roles):
        sizes, losses = parts.counts, Categories(parts.codes[dropped], parts.names).counts
        for name, size, lost in zip(parts.names, sizes.tolist(), losses.tolist(), strict=True):
            if lost < _FEWEST_LOST or size == len(dropped):
                continue
            others, overall = len(dropped) - size, float(dropped.mean())
            share, elsewhere = lost / size, (int(dropped.sum()) - lost) / others
            z = (share - elsewhere) / np.sqrt(overall * (1 - overall) * (1 / size + 1 / others))
            if share > max(NOTABLE_SHARE, _TIMES_THE_REST * elsewhere) and z > _CRITICAL_Z:
                loss = f"{lost:,} of {size:,} ({share:.1%}), against {elsewhere:.1%} elsewhere"
                found.append((z, f"In {name} it is {loss}."))
    return max(found)[1] if found else None


def _divisions(context: LoadContext, table: RawTable, roles: Roles) -> Iterator[Categories]:
    """By file, by the split's column and by time. A fault in those columns is reported when they are read."""
    for rows in (table.rows, table.rows.origins):
        if rows is not None:
            yield Categories(rows.file_codes.astype(np.intp), rows.files)
    if name := roles.single.get("split"):
        with suppress(InputError):
            parts = read_parts(table.column(name), allow_gaps=True)
            yield Categories(parts.codes, tuple(f'the part "{part}"' for part in parts.names))
    if (name := roles.single.get("time")) and (is_dated := ~is_null(table.column(name).text)).any():
        codes = np.full(len(table), -1)
        with suppress(InputError):
            ranks = read_timeline(replace(context, notes=[]), table.take(is_dated).column(name)).ranks
            earlier = np.searchsorted(np.sort(ranks), ranks)
            codes[is_dated] = earlier * len(_FIFTHS) // len(ranks)
            yield Categories(codes, _FIFTHS)
