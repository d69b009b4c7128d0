"""Lay out all the grids of an import, and leave out those that are no part of the graph."""

from __future__ import annotations

from collections.abc import Sequence

from hoptrail.errors import InputError
from hoptrail.ingest.files.messages import quote
from hoptrail.ingest.tables.cells import looks_like_value
from hoptrail.ingest.tables.grid import Grid
from hoptrail.ingest.tables.layout.detection import find_layout, has_key_heading, is_tabular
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
    grids = list(map(without_comments, grids))
    headed = _headed_like_others(grids)
    tables = [table for grid in grids if (table := _table(grid, grid in headed))]
    pairs = {own: pair_columns(own) for own in tables if not (own.ends or own.grid.row_type)}
    if all(pairs.values()) and not keep_plain:
        tables = [as_edges(own, ends) if (ends := pairs.get(own)) else own for own in tables]
    _check_options(tables)
    return tables


def _headed_like_others(grids: Sequence[Grid]) -> set[Grid]:
    """Return the grids whose first row, which might be a triple, is a header like its neighbours'.

    That takes two others that plainly have headers, or one that shares a heading with it. No cell
    of the row may be a value, or be among any grid's data.
    """
    firsts = {grid: grid.sample[0][1] for grid in grids if grid.sample and not grid.row_type}
    if len(firsts) < 2:
        return set()
    wanted = {cell for cells in firsts.values() for cell in cells}
    data = {grid: wanted & {c for _, row in grid.sample[1:] for c in row} for grid in firsts}
    anywhere = set[str]().union(*data.values())
    possible = {
        grid: cells
        for grid, cells in firsts.items()
        if len(cells) > 1 and all(cells) and not any(map(looks_like_value, cells))
        if data[grid].isdisjoint(cells)
    }
    plain = {grid for grid, cells in possible.items() if len(cells) > 3 or has_key_heading(cells)}
    known = {heading for grid in plain for heading in possible[grid]}
    return {
        grid
        for grid, cells in possible.items()
        if grid not in plain and anywhere.isdisjoint(cells[::2])
        if len(plain) > 1 or not known.isdisjoint(cells[::2] if len(cells) == 3 else cells)
    }


def _table(grid: Grid, headed: bool) -> Table | None:
    """Return a grid's layout, or None for notes and questions that lie beside a graph."""
    if grid.discovered and (not is_tabular(grid) or heading_key(grid.name) in _NOTES):
        grid.origin.leave_out("it is empty or looks like notes")
        return None
    try:
        table = matrix_edges(grid) or find_layout(grid, headed)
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
