"""Work out a grid's layout: where its header is, and whether its rows are edges or things."""

from __future__ import annotations

from collections.abc import Sequence
from statistics import median_high

from hoptrail.ingest.files.messages import how_to_set, quote
from hoptrail.ingest.tables.cells import looks_like_value, mostly_values
from hoptrail.ingest.tables.grid import Grid, Row
from hoptrail.ingest.tables.layout import headings
from hoptrail.ingest.tables.layout.headerless import is_header, table_without_header
from hoptrail.ingest.tables.layout.headings import (
    end_column,
    find_column,
    find_heading,
    heading_key,
)
from hoptrail.ingest.tables.layout.table import EdgeColumns, Table

MAX_TITLE_ROWS = 30


def find_layout(grid: Grid) -> Table:
    """A grid as a table, by the options, or else by its headings, or else by its cells."""
    sample, options = grid.sample, grid.origin.options
    if grid.holds:
        ends = EdgeColumns(0, 1, 2) if grid.holds == "edges" else None
        return Table(grid, sample[0][1], sample[0][0] + 1, ends=ends)
    if not sample:
        raise grid.origin.error(None, "it is empty", "Add lines of subject, relation and object.")
    if options.header is False:
        return table_without_header(grid)
    for at, (_, cells) in enumerate(sample[:MAX_TITLE_ROWS]):
        below = [row for _, row in sample[at + 1 :]]
        ends = _chosen_ends(grid, cells, below, named=True) or _usual_ends(cells, below)
        if ends or not _is_title(cells, below):
            break
    chosen = (options.id, options.name, options.type)
    named = any(isinstance(name, str) and find_column(cells, name) is not None for name in chosen)
    if not (ends or named or options.header or is_header(grid, sample[at:])):
        return table_without_header(grid)
    table = _headed(grid, sample, at)
    if named and ends and heading_key(cells[ends.subject]) in headings.WEAK_ENDS:
        ends = None
    table.ends = _chosen_ends(grid, table.header, below, named=False) or ends
    return table


def is_tabular(grid: Grid) -> bool:
    """Whether a grid has columns. Lines of prose have none, or a comma here and there."""
    rows = [cells for _, cells in grid.sample]
    split = sum(len(cells) > 1 for cells in rows)
    return any(_filled(cells) > 1 for cells in rows) and 2 * split >= len(rows)


def _headed(grid: Grid, sample: Sequence[Row], at: int) -> Table:
    line, cells = sample[at]
    if any(_filled(above) > 1 for _, above in sample[:at]):
        title = quote(" ".join(filter(None, sample[0][1])))
        grid.origin.warn(
            line, f"this is the header, so the rows above, from {title}, are left out."
        )
    return Table(grid, cells[: max(at for at, cell in enumerate(cells, 1) if cell)], line + 1)


def _filled(cells: Sequence[str]) -> int:
    return len(cells) - cells.count("")


def _is_title(cells: list[str], below: Sequence[list[str]]) -> bool:
    """Whether a row is a title, a detail of the export, or the names of groups of columns."""
    if not below or max(map(_filled, below)) <= _filled(cells):
        return False
    usual = median_high(map(_filled, below[len(below) // 2 :]))
    if _filled(cells) == 1 or (
        _filled(cells) == 2 and usual > 2 and not _lacks_index(cells, usual)
    ):
        return True
    if len(cells) > 1 and cells[0].endswith(":"):
        return True
    gaps = any(under and not cell for cell, under in zip(cells[1:], below[0][1:], strict=False))
    return gaps and _filled(below[0]) >= usual and not any(map(looks_like_value, below[0]))


def _lacks_index(cells: list[str], usual: int) -> bool:
    return not cells[0] and len(cells) == usual == _filled(cells) + 1


def _chosen_ends(
    grid: Grid, header: list[str], below: Sequence[list[str]], named: bool
) -> EdgeColumns | None:
    """The columns that the options choose. With `named`, only if one is chosen by heading."""
    options = grid.origin.options
    given = [options.subject, options.relation, options.object]
    found = [find_column(header, column) for column in given]
    # In a folder, the options are for the tables that have their columns.
    if not any(given) or any(
        c is not None and at is None for c, at in zip(given, found, strict=True)
    ):
        return None
    if named and not any(isinstance(column, str) for column in given):
        return None
    subject, relation, target = found
    others = ["" if at in found else heading for at, heading in enumerate(header)]
    subject = end_column(others, headings.SUBJECTS) if subject is None else subject
    target = end_column(others, headings.OBJECTS) if target is None else target
    spare = [at for at, cell in enumerate(header) if cell and at not in (subject, relation, target)]
    subject = spare.pop(0) if subject is None and spare else subject
    target = spare.pop() if target is None and spare else target
    if subject is None or target is None or len({subject, relation, target}) < 3:
        raise grid.origin.error(
            None,
            "the options do not leave two different columns for the subject and the object",
            f"Check them, and {how_to_set('both subject and object')}.",
        )
    if relation is None:
        relation = _relation(header, below, subject, target)
    return EdgeColumns(subject, relation, target)


def _usual_ends(header: list[str], below: Sequence[list[str]]) -> EdgeColumns | None:
    subject, target = end_column(header, headings.SUBJECTS), end_column(header, headings.OBJECTS)
    if subject is None or target is None:
        return _ends_round_relation(header, below)
    relation = _relation(header, below, subject, target)
    stated = relation is not None and headings.relation_column([header[relation]]) is not None
    ends = [header[subject], header[target]]
    recurs = relation is not None and header[relation] in _column(below, relation)
    if relation is not None and not stated and (recurs or min(map(len, ends)) == 1):
        return None  # a triple, whose nodes happen to be called s and t, or start and end
    if {headings.heading_words(end)[0] for end in ends} & headings.WEAK_ENDS:
        dated = mostly_values(_column(below, subject), 0.5) and not all(
            map(str.isdigit, _column(below, subject))
        )
        named = find_heading(header, headings.NAMES[:-1]) is not None
        if dated or named or (_filled(header) > 3 and not stated):
            return None
    return EdgeColumns(subject, relation, target)


def _ends_round_relation(header: list[str], below: Sequence[list[str]]) -> EdgeColumns | None:
    """The ends under a header such as (entity, attribute, value) or (drug, relation, gene)."""
    relation = find_heading(header, headings.RELATIONS[:7])
    things = find_heading(header, ("name", "fullname", "title"))
    if relation is None or _filled(header) != 3 or header[relation] in _column(below, relation):
        return None
    subject, target = (at for at, cell in enumerate(header) if cell and at != relation)
    if heading_key(header[subject]) in ("value", *headings.OBJECTS):
        subject, target = target, subject
    if things is not None and heading_key(header[target]) != "value":
        return None
    return EdgeColumns(subject, relation, target)


def _relation(
    header: list[str], below: Sequence[list[str]], subject: int, target: int
) -> int | None:
    others = [
        ""
        if at in (subject, target)
        or (below and all(cell.lower() in headings.DIRECTIONS for cell in _column(below, at)))
        else heading
        for at, heading in enumerate(header[:100])
    ]
    at = headings.relation_column(others)
    if at is None and _filled(header) == 3 and _filled(others) == 1:
        at = others.index(max(others))
        return None if mostly_values(set(_column(below, at)), 0.5) else at
    return at


def _column(rows: Sequence[list[str]], at: int) -> list[str]:
    return [cells[at] for cells in rows if at < len(cells) and cells[at]]
