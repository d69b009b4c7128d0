"""Give a merged cell's value to each cell that it spans, and join headers of several rows."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from hoptrail.ingest.tables.cells import TOTALS, looks_like_value
from hoptrail.ingest.tables.grid import Row

_MAX_TITLE_ROWS = 30
_MAX_TITLE_CELLS = 2


class Merge(NamedTuple):
    """A range of merged cells, with its ends. Rows count from 1, and columns from 0."""

    top: int
    bottom: int
    left: int
    right: int


class _FilledRow(NamedTuple):
    """A row, with the merge that has filled each cell that is part of one, by column."""

    line: int
    cells: list[str]
    merges: dict[int, Merge]


def unmerge(rows: Iterable[Row], merges: Sequence[Merge], used: Collection[int]) -> Iterator[Row]:
    """Yield a sheet's rows as if its cells had been filled in, and its header were one row.

    Args:
        rows: Of one width. A merge's value is in its top left cell.
        merges: In any order.
        used: The columns that have a value of their own. Any other only widens its neighbour.
    """
    filled = _filled_rows(rows, merges, used)
    top = list(islice(filled, _MAX_TITLE_ROWS))
    at = next((at for at, row in enumerate(top) if not _is_title(row, len(used))), len(top))
    while top[at + 1 :] and _heads_groups(top[at], top[at + 1]):
        top[at : at + 2] = [_joined(top[at], top[at + 1])]
    for part in (top, filled):
        yield from ((row.line, row.cells) for row in part)


def _filled_rows(
    rows: Iterable[Row], merges: Sequence[Merge], used: Collection[int]
) -> Iterator[_FilledRow]:
    starting = defaultdict[int, list[Merge]](list)
    for merge in merges:
        starting[merge.top].append(merge)
    values: dict[Merge, str] = {}
    for line, cells in rows:
        values = {merge: value for merge, value in values.items() if merge.bottom >= line}
        is_alone = not values and len(cells) - cells.count("") == 1
        for merge in starting.get(line, ()):
            value = cells[merge.left] if merge.left < len(cells) else ""
            # A title, a note or the word "Total" is merged only to make room for it.
            if value and not (merge.right > merge.left and (is_alone or value in TOTALS)):
                values[merge] = value
        spanned = {}
        for merge, value in values.items():
            for col in range(merge.left, min(merge.right + 1, len(cells))):
                if col in used:
                    cells[col], spanned[col] = value, merge
        yield _FilledRow(line, cells, spanned)


def _is_title(row: _FilledRow, width: int) -> bool:
    filled = len(row.cells) - row.cells.count("")
    return filled <= _MAX_TITLE_CELLS and filled < width


def _groups(row: _FilledRow) -> list[list[int]]:
    """Return the columns of each merge that ends in a row and spans several."""
    columns = defaultdict[Merge, list[int]](list)
    for col, merge in row.merges.items():
        if merge.bottom == row.line:
            columns[merge].append(col)
    return [cols for cols in columns.values() if len(cols) > 1]


def _heads_groups(upper: _FilledRow, lower: _FilledRow) -> bool:
    """Return whether a row names groups of columns, whose own headings are in the next."""
    grouped = {col for cols in _groups(upper) for col in cols}
    pairs = enumerate(zip(upper.cells, lower.cells, strict=True))
    others = [(above, below) for col, (above, below) in pairs if col not in grouped]
    if not grouped or any(above and below and above != below for above, below in others):
        return False
    headings = [lower.cells[col] for col in grouped]
    # Beside a heading that is two rows high, even years are headings.
    return all(headings) and (any(map(any, others)) or not any(map(looks_like_value, headings)))


def _joined(upper: _FilledRow, lower: _FilledRow) -> _FilledRow:
    """Return one row of headings. A group's name is kept where its headings need it."""
    cells = [below or above for above, below in zip(upper.cells, lower.cells, strict=True)]
    counts = Counter(cells)
    for cols in _groups(upper):
        if any(counts[cells[col]] > 1 or looks_like_value(cells[col]) for col in cols):
            for col in cols:
                cells[col] = f"{upper.cells[col]} {cells[col]}"
    return _FilledRow(lower.line, cells, lower.merges)
