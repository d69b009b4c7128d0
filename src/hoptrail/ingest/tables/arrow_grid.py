"""A grid whose format stores typed columns, read as Arrow batches of text."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import reduce
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from hoptrail.ingest.staging.tables import StagedColumn
from hoptrail.ingest.tables.arrow_text import python_cells
from hoptrail.ingest.tables.grid import SAMPLE_ROWS, Grid, Row


class Batch(NamedTuple):
    """Some rows as Arrow arrays: their numbers, and each column's texts or lists of texts."""

    lines: pa.Array
    columns: Sequence[pa.Array]

    def filter(self, mask: pa.Array) -> Batch:
        """Return the rows that a mask selects."""
        if pc.all(mask).as_py():
            return self
        return Batch(self.lines.filter(mask), [texts.filter(mask) for texts in self.columns])


@dataclass(eq=False, kw_only=True)
class ArrowGrid(Grid):
    """A Parquet file or a frame. Its headings, if it has them, are row 0.

    Attributes:
        columns: Their headings and stored types.
        read: Yields the columns of each batch of rows, from the start, as `spell` gives them.
        headed: False for a frame whose columns are only numbered.
    """

    columns: list[StagedColumn]
    read: Callable[[], Iterable[Sequence[pa.Array]]] = field(repr=False)
    headed: bool = True

    def batches(self) -> Iterator[Batch]:
        """Yield the rows that are not blank, numbered from 1, without the headings."""
        line = 1
        for columns in self.read() if self.columns else ():
            lines = pa.array(np.arange(line, line + len(columns[0]), dtype=np.int64))
            line += len(lines)
            is_filled = reduce(pc.or_, (texts.is_valid() for texts in columns))
            if is_filled.true_count:
                yield Batch(lines, columns).filter(is_filled)

    def rows(self) -> Iterator[Row]:
        if self.headed and any(column.name for column in self.columns):
            yield 0, [column.name for column in self.columns]
        for batch in self.batches():
            yield from self.batch_rows(batch)

    def batch_rows(self, batch: Batch) -> Iterator[Row]:
        """Yield a batch's rows as Python's objects, which are made only a few at a time."""
        for start in range(0, len(batch.lines), SAMPLE_ROWS):
            parts = (texts.slice(start, SAMPLE_ROWS) for texts in batch.columns)
            cells = map(list, zip(*map(python_cells, parts, self.columns), strict=True))
            yield from zip(batch.lines.slice(start, SAMPLE_ROWS).to_pylist(), cells, strict=True)
