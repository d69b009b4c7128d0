"""Turn a plan's rows of terms and computed values into the table fields of an answer."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from hoptrail.answering.answer import ColumnKind, Json
from hoptrail.graph.iris import XSD
from hoptrail.graph.literals.values import parse_value
from hoptrail.graph.protocol import Graph
from hoptrail.graph.terms import Literal, Node
from hoptrail.plans.tables.rows import Cell

_MONTH = XSD + "gYearMonth"  # the only date that a plan computes as text


def cell_json(graph: Graph, cell: Cell) -> Json | None:
    """Return a cell as an answer lists it: `{"id", "name"}`, `{"value"}`, or None if it is empty.

    Args:
        graph: Names a node.
        cell: A stored literal gives its text as spelled, and a computed value itself.
    """
    if isinstance(cell, Node):
        return {"id": cell.id, "name": graph.name(cell)}
    return None if cell is None else {"value": cell.text if isinstance(cell, Literal) else cell}


def table_fields(
    graph: Graph, columns: Sequence[str], rows: Sequence[Sequence[Cell]]
) -> dict[str, Any]:
    """Return `answers`, `columns`, `rows`, `column_kinds` and `numeric`, as `Answer` takes them.

    Args:
        graph: Names the nodes, and parses the literals.
        columns: The headings, at least one.
        rows: In the order to show, each with one cell for each column.
    """
    by_column = [[row[at] for row in rows] for at in range(len(columns))]
    items = [{cell: cell_json(graph, cell) for cell in dict.fromkeys(cells)} for cells in by_column]
    kinds, numeric = zip(*(_parsed(graph, cells) for cells in by_column), strict=True)
    first = {tuple(item.items()): item for item in items[0].values() if item is not None}
    return {
        "answers": tuple(first.values()),
        "columns": tuple(columns),
        "rows": tuple(tuple(map(dict.__getitem__, items, row)) for row in rows),
        "column_kinds": kinds,
        "numeric": numeric,
    }


def _parsed(
    graph: Graph, cells: Sequence[Cell]
) -> tuple[ColumnKind, tuple[float | None, ...] | None]:
    """Return a column's kind and numbers. It is text unless most of its cells are of one kind."""
    filled = dict.fromkeys(cell for cell in cells if cell is not None)
    by_kind: dict[ColumnKind, dict[Cell, float]] = {}
    for cell in filled:
        if isinstance(cell, Literal) and (point := graph.value(cell)):
            by_kind.setdefault(point.kind, {})[cell] = point.low
        elif isinstance(cell, str) and (month := parse_value(Literal(cell, _MONTH))):
            by_kind.setdefault(month[0], {})[cell] = month[1]
        elif isinstance(cell, int | float) and not isinstance(cell, bool):
            by_kind.setdefault("number", {})[cell] = cell
    for kind, numbers in by_kind.items():
        if 2 * len(numbers) > len(filled):
            return kind, tuple(map(numbers.get, cells))
    return "text", None
