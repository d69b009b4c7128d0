"""Work out a grid's layout: where its header is, and whether its rows are edges or nodes."""

from __future__ import annotations

from collections.abc import Sequence
from statistics import median_high

from hoptrail.ingest.files.messages import how_to_set, quote
from hoptrail.ingest.tables.cells import looks_like_value, mostly_values
from hoptrail.ingest.tables.grid import Grid, column_cells, used_width
from hoptrail.ingest.tables.layout import headings
from hoptrail.ingest.tables.layout.headerless import is_header, table_without_header
from hoptrail.ingest.tables.layout.headings import end_column, find_column, find_heading, without
from hoptrail.ingest.tables.layout.table import EdgeColumns, Table

MAX_TITLE_ROWS = 30


def find_layout(grid: Grid) -> Table:
    """Return a grid's layout, by the options, or else by its headings, or else by its cells.

    Raises:
        InputError: The grid is empty, or its layout is ambiguous.
    """
    sample, options = grid.sample, grid.origin.options
    if grid.row_type:
        ends = EdgeColumns(0, 1, 2) if grid.row_type == "edges" else None
        return Table(grid, sample[0][1], sample[0][0] + 1, ends=ends)
    if not sample:
        raise grid.origin.error("it is empty", "Add lines of subject, relation and object.")
    if options.header is False:
        return table_without_header(grid)
    for top in range(min(len(sample), MAX_TITLE_ROWS)):
        line, cells = sample[top]
        below = [row for _, row in sample[top + 1 :]]
        ends = _chosen_ends(grid, cells, below, named=True) or _usual_ends(cells, below)
        if ends or not _is_title(cells, below):
            break
    chosen = (options.id, options.name, options.type)
    named = any(isinstance(name, str) and find_column(cells, name) is not None for name in chosen)
    if not (ends or named or options.header or is_header(grid, sample[top:])):
        return table_without_header(grid)
    if any(_filled(above) > 1 for _, above in sample[:top]):
        title = quote(" ".join(filter(None, sample[0][1])))
        message = f"this is the header, so the rows above, from {title}, are left out."
        grid.origin.warn(message, line)
    table = Table(grid, cells[: used_width(cells)], line + 1)
    if named and ends and headings.heading_key(cells[ends.subject]) in headings.WEAK_ENDS:
        ends = None
    table.ends = _chosen_ends(grid, table.header, below, named=False) or ends
    return table


def is_tabular(grid: Grid) -> bool:
    """Return whether a grid has columns. Lines of prose have none, or a comma here and there."""
    rows = [cells for _, cells in grid.sample]
    split = sum(len(cells) > 1 for cells in rows)
    return any(_filled(cells) > 1 for cells in rows) and 2 * split >= len(rows)


def _filled(cells: Sequence[str]) -> int:
    return len(cells) - cells.count("")


def _is_title(cells: list[str], below: Sequence[list[str]]) -> bool:
    """Return whether a row is a title, a detail of the export, or names groups of columns."""
    if not below or max(map(_filled, below)) <= _filled(cells):
        return False
    usual = median_high(map(_filled, below[len(below) // 2 :]))
    # pandas leaves the heading of its index column empty.
    indexed = not cells[0] and len(cells) == usual == 3
    if _filled(cells) == 1 or (_filled(cells) == 2 and usual > 2 and not indexed):
        return True
    if len(cells) > 1 and cells[0].endswith(":"):
        return True
    gaps = any(under and not cell for cell, under in zip(cells[1:], below[0][1:], strict=False))
    return gaps and _filled(below[0]) >= usual and not any(map(looks_like_value, below[0]))


def _chosen_ends(
    grid: Grid, header: list[str], below: Sequence[list[str]], named: bool
) -> EdgeColumns | None:
    """Return the columns that the options choose. With `named`, one must be by heading."""
    options = grid.origin.options
    given = [options.subject, options.relation, options.object]
    found = [find_column(header, column) for column in given]
    # In a folder, the options are for the tables that have their columns.
    if not any(given) or found.count(None) > given.count(None):
        return None
    if named and not any(isinstance(column, str) for column in given):
        return None
    subject, relation, target = found
    others = without(header, *found)
    subject = end_column(others, headings.SUBJECTS) if subject is None else subject
    target = end_column(others, headings.OBJECTS) if target is None else target
    spare = [col for col, cell in enumerate(without(header, subject, relation, target)) if cell]
    subject = spare.pop(0) if subject is None and spare else subject
    target = spare.pop() if target is None and spare else target
    if subject is None or target is None or len({subject, relation, target}) < 3:
        raise grid.origin.error(
            "the options do not leave two different columns for the subject and the object",
            f"Check them, and {how_to_set('both subject and object')}.",
        )
    if relation is None:
        relation = _relation(header, below, subject, target)
    return EdgeColumns(subject, relation, target)


def _usual_ends(header: list[str], below: Sequence[list[str]]) -> EdgeColumns | None:
    """Return an edge list's columns by their usual headings, or None if this is no such header."""
    subject, target = end_column(header, headings.SUBJECTS), end_column(header, headings.OBJECTS)
    if subject is None or target is None:
        return _ends_beside_relation(header, below)
    relation = _relation(header, below, subject, target)
    stated = relation is not None and headings.relation_column([header[relation]]) is not None
    ends = [header[subject], header[target]]
    recurs = relation is not None and header[relation] in column_cells(below, relation)
    if relation is not None and not stated and (recurs or min(map(len, ends)) == 1):
        return None  # a triple, whose nodes happen to be called s and t, or start and end
    if {headings.heading_words(end)[0] for end in ends} & headings.WEAK_ENDS:
        starts = column_cells(below, subject)
        dated = mostly_values(starts, 0.5) and not all(map(str.isdigit, starts))
        named = find_heading(header, headings.NAMES[:-1]) is not None
        if dated or named or (_filled(header) > 3 and not stated):
            return None
    return EdgeColumns(subject, relation, target)


def _ends_beside_relation(header: list[str], below: Sequence[list[str]]) -> EdgeColumns | None:
    """Return the columns under a header such as (entity, attribute, value)."""
    relation = find_heading(header, headings.RELATIONS[:7])
    name = find_heading(header, ("name", "fullname", "title"))
    if (
        relation is None
        or _filled(header) != 3
        or header[relation] in column_cells(below, relation)
    ):
        return None
    subject, target = (col for col, cell in enumerate(header) if cell and col != relation)
    if headings.heading_key(header[subject]) in ("value", *headings.OBJECTS):
        subject, target = target, subject
    if name is not None and headings.heading_key(header[target]) != "value":
        return None
    return EdgeColumns(subject, relation, target)


def _relation(
    header: list[str], below: Sequence[list[str]], subject: int, target: int
) -> int | None:
    others = without(header[:100], subject, target)
    for col in range(len(others)) if below else ():
        if all(cell.lower() in headings.DIRECTIONS for cell in column_cells(below, col)):
            others[col] = ""
    found = headings.relation_column(others)
    if found is None and _filled(header) == 3 and _filled(others) == 1:
        col = others.index(max(others))
        return None if mostly_values(set(column_cells(below, col)), 0.5) else col
    return found
