"""Lay out all the grids of an import, and leave out those that are no part of the graph."""

from __future__ import annotations

from collections.abc import Sequence

from hoptrail.errors import InputError
from hoptrail.ingest.files.messages import quote
from hoptrail.ingest.tables.grid import Grid
from hoptrail.ingest.tables.layout.detection import find_layout, is_tabular
from hoptrail.ingest.tables.layout.edge_text import without_comments
from hoptrail.ingest.tables.layout.headings import find_column, heading_key
from hoptrail.ingest.tables.layout.matrices import matrix_edges
from hoptrail.ingest.tables.layout.pairs import as_edges, pair_columns
from hoptrail.ingest.tables.layout.table import Table

_NOTES = ("readme", "notes", "note", "about", "info", "instructions", "metadata", "legend")
_COLUMN_OPTIONS = ("subject", "relation", "object", "id", "name", "type")


def find_tables(grids: Sequence[Grid], keep_plain: bool = False) -> list[Table]:
    """Work out the layout of each grid, leaving out notes and questions that lie beside a graph.

    Args:
        grids: All of an import that belong to no property graph.
        keep_plain: A database lies beside them, or a description has `[tables]`. Two columns of
            ids then stay a table, as they do beside any plain table whose rows they may join.

    Raises:
        InputError: A layout is ambiguous, or an option names a column that no table has.
    """
    tables = [table for grid in grids if (table := _table(without_comments(grid)))]
    pairs = {own: pair_columns(own) for own in tables if not (own.ends or own.grid.row_type)}
    if all(pairs.values()) and not keep_plain:
        tables = [as_edges(own, ends) if (ends := pairs.get(own)) else own for own in tables]
    _check_options(tables)
    return tables


def _table(grid: Grid) -> Table | None:
    """Return a grid's layout, or None for notes and questions that lie beside a graph."""
    if grid.discovered and (not is_tabular(grid) or heading_key(grid.name) in _NOTES):
        grid.origin.leave_out("it is empty or looks like notes")
        return None
    try:
        table = matrix_edges(grid) or find_layout(grid)
    except InputError as error:
        if not grid.discovered:
            raise
        choice = f'exclude = ["{grid.path.name}"]' if grid.delimiter else 'sheet = "NAME"'
        raise InputError(f"{error} If it is no part of the graph, set {choice}.") from error
    keys = set(map(heading_key, table.header))
    if grid.discovered and "question" in keys and keys & {"answers", "answer", "sparql"}:
        grid.origin.leave_out("it holds questions")
        return None
    return table


def _check_options(tables: Sequence[Table]) -> None:
    """Refuse a column that an option names and no table has."""
    for table in tables:
        options = table.origin.options
        wanted = [(role, getattr(options, role)) for role in _COLUMN_OPTIONS]
        for role, column in (*wanted, *(("links", name) for name in options.links)):
            if column is None or table.grid.row_type:
                continue
            if all(find_column(other.header, column) is None for other in tables):
                found = ", ".join(map(quote, table.header[:20]))
                raise table.origin.error(
                    f"there is no column {column!r}, which the option {role} names",
                    f"Choose one of {found}." if table.headed else "Give a column's number.",
                )
