"""Stream a laid-out table's rows of data into the staging database."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import reduce
from typing import TYPE_CHECKING

import pyarrow as pa
import pyarrow.compute as pc

from hoptrail.ingest.staging.tables import StagedColumn, StagedTable
from hoptrail.ingest.tables.arrow_grid import ArrowGrid, Batch
from hoptrail.ingest.tables.arrow_text import as_lists, text_array
from hoptrail.ingest.tables.cells import TOTALS
from hoptrail.ingest.tables.grid import ListCell, Row
from hoptrail.ingest.tables.layout.table import Table

if TYPE_CHECKING:
    from hoptrail.ingest.staging.database import Staging

_BATCH_CHARACTERS = 1 << 22
_CELL_OVERHEAD = 16  # what a cell counts towards that beside its text


def stage_table(staging: Staging, table: Table, into: StagedTable | None = None) -> StagedTable:
    """Copy a table's rows of data into the staging database, a batch at a time.

    Args:
        staging: Takes the rows. An empty cell becomes NULL.
        table: Of any format. Each entry of its header, even an empty one, becomes a column.
        into: A table with the same header, which gains the rows in place of a new one.

    Raises:
        InputError: A row is broken and `skip_broken` is off, or the file is over a limit.
    """
    grid = table.grid
    if isinstance(grid, ArrowGrid):
        pairs = zip(table.header, grid.columns, strict=False)
        columns = [replace(column, name=heading) for heading, column in pairs]
        batches = _arrow_batches(table, grid)
    elif grid.delimiter:
        columns = [StagedColumn(heading) for heading in table.header]
        batches = (_text_batch(rows, len(columns)) for rows in _in_batches(table.rows()))
    else:
        listed = _list_columns(grid.stored)
        columns = [
            StagedColumn(name, "number", at in listed) for at, name in enumerate(table.header)
        ]
        batches = (_typed_batch(rows, columns) for rows in _in_batches(table.rows()))
    staged = into or StagedTable(grid.name, table.origin, columns, delimiter=grid.delimiter)
    for own, column in zip(columns, staged.columns, strict=True):
        if own.is_list and not column.is_list:
            staging.make_list(staged, column)
    staging.add(staged, ([batch.lines, *_fitted(batch, staged)] for batch in batches))
    for own, column in zip(columns, staged.columns, strict=True):
        column.type = column.type if own.type == column.type else None
        column.stored_numbers = column.stored_numbers | own.stored_numbers
    return staged


def _fitted(batch: Batch, staged: StagedTable) -> Iterator[pa.Array]:
    """Yield a batch's columns, as lists of one where another file had lists in that column."""
    for texts, column in zip(batch.columns, staged.columns, strict=False):
        yield as_lists(texts) if column.is_list else texts


def _list_columns(rows: Iterable[Row]) -> set[int]:
    return {at for _, cells in rows for at, cell in enumerate(cells) if isinstance(cell, ListCell)}


def _in_batches(rows: Iterable[Row]) -> Iterator[list[Row]]:
    batch, size = [], 0
    for row in rows:
        batch.append(row)
        size += len("".join(row[1])) + _CELL_OVERHEAD * len(row[1])
        if size >= _BATCH_CHARACTERS:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _text_batch(rows: Sequence[Row], width: int) -> Batch:
    lines, cells = zip(*rows, strict=True)
    lists = pa.array(cells, pa.list_(pa.string()))
    texts, starts = lists.values, lists.offsets.to_numpy()[:-1]
    texts = pc.if_else(pc.equal(texts, ""), pa.scalar(None, pa.string()), texts)
    return Batch(pa.array(lines, pa.int64()), [texts.take(starts + at) for at in range(width)])


def _typed_batch(rows: Sequence[Row], columns: Sequence[StagedColumn]) -> Batch:
    lines, cells = zip(*rows, strict=True)
    arrays = map(text_array, zip(*cells, strict=False), columns)
    return Batch(pa.array(lines, pa.int64()), list(arrays))


def _arrow_batches(table: Table, grid: ArrowGrid) -> Iterator[Batch]:
    """Yield the rows of data. `Table` judges the few that might be none, and the first and last."""
    batches = (batch.filter(pc.greater_equal(batch.lines, table.start)) for batch in grid.batches())
    filled = (batch for batch in batches if len(batch.lines))
    batch = next(filled, None)
    while batch is not None:
        following = next(filled, None)
        last = batch.lines[-1].as_py() if following is None else -1
        is_outer = pc.is_in(batch.lines, pa.array([table.start, last], pa.int64()))
        doubted = batch.filter(reduce(pc.or_, _may_be_no_data(table, batch), is_outer))
        dropped = [
            line
            for line, cells in grid.batch_rows(doubted)
            if not table.is_data(line, cells, is_last=line == last)
        ]
        yield batch.filter(pc.invert(pc.is_in(batch.lines, pa.array(dropped, pa.int64()))))
        batch = following


def _may_be_no_data(table: Table, batch: Batch) -> Iterator[pa.Array]:
    """Yield masks of the rows with a cell that says "Total", repeats its heading, or has none."""
    yield from (texts.is_valid() for texts in batch.columns[len(table.header) :])
    for heading, texts in zip(table.header, batch.columns, strict=False):
        if texts.type == pa.string():
            yield pc.is_in(texts, pa.array([heading, *TOTALS]))
