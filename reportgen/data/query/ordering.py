"""Gives a query's rows the order of the files, which SQL does not promise.

In DuckDB a join, a group or a window reorders the rows, and `lag(x) OVER (PARTITION BY g)` may take a later
one. So the query is rewritten to carry each row's position, and to break every tie by it. The rewritten query
counts only if carrying the position leaves the result of the user's own query as it is.
"""

import copy
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from reportgen.data.query.engine import Engine, QueryError, Syntax, aggregate_functions, nodes
from reportgen.data.query.rules import common_tables

_ROW = "__reportgen_row"
_BY_POSITION = frozenset({"row_number", "lag", "lead", "ntile", "first_value"})


@dataclass(frozen=True, eq=False)
class Answer:
    table: pa.Table
    rows: NDArray[np.intp] | None
    """Each row's position in `data`, or that of its group's first. None if that cannot be traced."""


def in_order(engine: Engine, select: Syntax, data: pa.Table, plain: pa.Table) -> Answer:
    """`plain` is the result of the query as it was written."""
    numbered = data.append_column(_ROW, pa.array(np.arange(len(data))))

    def traced(breaks_ties: bool) -> pa.Table:
        tree = copy.deepcopy(select)
        if _Tracer(engine, breaks_ties).trace(tree, {"data": False}, is_outermost=True) is None:
            raise QueryError("its rows cannot be traced")
        table = engine.run(engine.write(tree), data=numbered)
        if table.column_names.count(_ROW) != 1:
            raise QueryError("its rows cannot be traced")
        return table

    def is_plain(table: pa.Table) -> bool:
        contents = "SELECT count(*), sum(hash(*COLUMNS(*)))::VARCHAR FROM result"
        table = table.drop_columns(_ROW)
        return table.schema.types == plain.schema.types and bool(
            engine.run(contents, result=table).equals(engine.run(contents, result=plain))
        )

    with suppress(QueryError):
        result = traced(breaks_ties=True)
        if is_plain(result) or is_plain(traced(breaks_ties=False)):
            rows = None if result[_ROW].null_count else result[_ROW].to_numpy().astype(np.intp)
            return Answer(result.drop_columns(_ROW).rename_columns(plain.column_names), rows)
    for window in filter(_depends_on_position, nodes(select)):
        if not window["orders"]:
            message = f"{window['function_name']}() would take the rows in no certain order"
            raise QueryError(message, "add ORDER BY inside its OVER (...)", window["query_location"])
    if _modifier(select, "ORDER_MODIFIER"):
        return Answer(plain, None)
    return Answer(engine.run("FROM result ORDER BY ALL", result=plain), None)


Traced = Mapping[str, bool | None]
"""By a table's name, whether its rows are groups. None for a table that has no positions."""


@dataclass(frozen=True)
class _Tracer:
    engine: Engine
    breaks_ties: bool

    def trace(self, node: Syntax, tables: Traced, is_outermost: bool = False) -> bool | None:
        """Add the position as the query's last column. Returns what `Traced` holds for it."""
        for name, query in common_tables(node).items():
            tables = {**tables, name.lower(): self.trace(query, tables)}
        is_grouped = None
        if node["type"] == "SELECT_NODE":
            is_grouped = self._select(node, tables)
        elif node["type"] == "SET_OPERATION_NODE":
            sides = [self.trace(side, tables) for side in node["children"]]
            is_grouped = None if None in sides else any(sides)
        if is_grouped is not None and self.breaks_ties and (is_outermost or node["modifiers"]):
            self._sort(node)
        return is_grouped

    def _select(self, node: Syntax, tables: Traced) -> bool | None:
        sources = dict(self._sources(node["from_table"], tables))
        if not sources:
            return None
        expressions = list(nodes([node["select_list"], node["qualify"]], subqueries=False))
        for star in (each for each in expressions if each.get("class") == "STAR"):
            if not star["relation_name"] or star["relation_name"].lower() in sources:
                star["exclude_list"].append(_ROW)
        if not node["group_sets"] and node["aggregate_handling"] == "STANDARD_HANDLING":
            called = (each["function_name"] for each in expressions if each.get("class") == "FUNCTION")
            if any(name.lower() in aggregate_functions() for name in called):
                return None  # one row for all
            if (distinct := _modifier(node, "DISTINCT_MODIFIER")) and not distinct["distinct_on_targets"]:
                node["aggregate_handling"] = "FORCE_AGGREGATES"  # GROUP BY ALL
        is_grouped = bool(node["group_sets"]) or node["aggregate_handling"] != "STANDARD_HANDLING"
        # In a join of rows with their groups, the rows give the order.
        aliases = sorted(sources, key=sources.__getitem__)
        columns = ", ".join('"' + alias.replace('"', '""') + f'".{_ROW}' for alias in aliases)
        position = f"coalesce({columns})"
        position = f"min({position})" if is_grouped else position
        (written,) = self.engine.parse(f"SELECT {position} AS {_ROW} ORDER BY {position}")
        node["select_list"] += written["select_list"]
        for window in filter(_depends_on_position, expressions) if self.breaks_ties else ():
            window["orders"] += written["modifiers"][0]["orders"]
        return is_grouped or sources[aliases[0]]

    def _sources(self, source: Syntax, tables: Traced) -> Iterator[tuple[str, bool]]:
        """The alias of each table in a FROM that has positions, and whether its rows are groups."""
        is_grouped = None
        if source["type"] == "JOIN":
            yield from self._sources(source["left"], tables)
            if source["join_type"] not in ("SEMI", "ANTI"):
                yield from self._sources(source["right"], tables)
        elif source["type"] == "BASE_TABLE":
            is_grouped = tables.get(source["table_name"].lower())
        elif source["type"] == "SUBQUERY":
            is_grouped = self.trace(source["subquery"]["node"], tables)
            source["alias"] = source["alias"] or f"{_ROW}_{source['query_location']}"
        if is_grouped is not None:
            yield (source["alias"] or source["table_name"]).lower(), is_grouped

    def _sort(self, node: Syntax) -> None:
        (by_position,) = self.engine.parse(f"SELECT 1 ORDER BY {_ROW}")[0]["modifiers"]
        if not (stated := _modifier(node, "ORDER_MODIFIER")):
            node["modifiers"].insert(bool(_modifier(node, "DISTINCT_MODIFIER")), by_position)
        elif stated["orders"][0]["expression"]["class"] != "STAR":  # ORDER BY ALL covers it
            stated["orders"] += by_position["orders"]


def _modifier(node: Syntax, kind: str) -> Syntax | None:
    return next((each for each in node["modifiers"] if each["type"] == kind), None)


def _depends_on_position(node: Syntax) -> bool:
    """Not so rank() or a RANGE frame, to which tied rows are alike."""
    if node.get("class") != "WINDOW":
        return False
    frame = f"{node['start']} {node['end']}"
    is_by_value = "GROUPS" in frame or ("EXPR" in frame and "RANGE" in frame)
    return not is_by_value and (node["function_name"].lower() in _BY_POSITION or "ROWS" in frame)
