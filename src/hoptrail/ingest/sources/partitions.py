"""Read the part files that Spark, Hive, DuckDB and Arrow write to a folder as one table."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import takewhile
from pathlib import PurePath
from urllib.parse import unquote

import pyarrow as pa

from hoptrail.ingest.files.messages import Origin
from hoptrail.ingest.staging.tables import StagedColumn
from hoptrail.ingest.tables.arrow_grid import ArrowGrid
from hoptrail.ingest.tables.arrow_text import as_lists
from hoptrail.ingest.tables.grid import Grid, Row, cell_text
from hoptrail.ingest.tables.layout.detection import find_layout
from hoptrail.ingest.tables.layout.table import Table

_PARTITION = re.compile(r"([^=]+)=(.*)", re.DOTALL)
_NO_VALUE = ("__HIVE_DEFAULT_PARTITION__", "NULL")  # the second is DuckDB's
# As Spark, Hadoop, Arrow and Dask; DuckDB; Hive; pandas; and Polars name their parts.
_PART_NAME = re.compile(
    r"part([-._][mr])?[-._]\d+([-._].*)?|data_\d+|\d{6}_\d+.*|[0-9a-f]{32}(-\d+)?|0000\d{4}"
)


def join_parts(grids: Sequence[Grid]) -> list[Grid]:
    """Return grids in their order, with one named after the folder for each folder of parts.

    Args:
        grids: Of any files. A Parquet or CSV file that was found in a folder or an archive is a
            part if it is named like one, or lies in folders named `column=value`. Those become
            columns.
    """
    groups = defaultdict[object, list[Grid]](list)
    for grid in grids:
        is_arrow = isinstance(grid, ArrowGrid)
        is_part = _PART_NAME.fullmatch(grid.name) or _partitions(grid)
        if is_part and grid.discovered and (is_arrow or grid.delimiter):
            groups[_folder(grid), is_arrow].append(grid)
        else:
            groups[grid].append(grid)
    return [
        joined
        for key, parts in groups.items()
        for joined in (parts if isinstance(key, Grid) else _join(parts))
    ]


def _partitions(grid: Grid) -> dict[str, str]:
    """Return the value of each column that a file's folders give, outermost first."""
    found = takewhile(bool, (_PARTITION.fullmatch(folder.name) for folder in grid.path.parents))
    return {
        cell_text(unquote(match[1])): "" if match[2] in _NO_VALUE else cell_text(unquote(match[2]))
        for match in reversed(list(found))
        if match
    }


def _folder(grid: Grid) -> PurePath:
    return next(folder for folder in grid.path.parents if not _PARTITION.fullmatch(folder.name))


def _join(parts: list[Grid]) -> list[Grid]:
    first, folder = parts[0], _folder(parts[0])
    options = first.origin.options.model_copy(update={"header": True})
    origin = Origin(str(folder), options, first.origin.log, "row")
    name = folder.name.partition(".")[0] or first.name  # Spark's folder is often `sales.parquet`
    if arrow_parts := [part for part in parts if isinstance(part, ArrowGrid)]:
        headings = [{column.name for column in part.columns} for part in arrow_parts]
        if not (_partitions(first) or set[str]().union(*headings) in headings):
            return parts  # of different tables, since none has the columns of all
        return [_join_arrow(arrow_parts, origin, folder, name)]
    # A job writes a part even where it has no rows.
    filled = [part for part in parts if next(part.rows(), None)]
    headers = {tuple(next(part.rows())[1]) for part in filled}
    if len(headers) != 1 and not _partitions(first):
        return filled or parts  # with no header, or of different tables
    tables = [find_layout(part) for part in filled]
    joined = _JoinedText(origin, folder, name, (), True, None, first.delimiter, parts=tables)
    return [joined]


def _join_arrow(parts: list[ArrowGrid], origin: Origin, folder: PurePath, name: str) -> ArrowGrid:
    """Return the parts' rows in turn. Columns go by name, as a later part may have gained some."""
    columns: dict[str, StagedColumn] = {}
    for own in (column for part in parts for column in part.columns):
        column = columns.setdefault(own.name, replace(own))
        column.type = column.type if own.type == column.type else None
        column.is_list |= own.is_list
    for key in (key for part in parts for key in _partitions(part)):
        columns.setdefault(key, StagedColumn(key))

    def read() -> Iterator[list[pa.Array]]:
        for part in parts:
            names, values = [column.name for column in part.columns], _partitions(part)
            for arrays in part.read() if names else ():
                own = dict(zip(names, arrays, strict=True))
                for key in columns.keys() - own.keys():
                    value = pa.scalar(values.get(key) or None, pa.string())
                    own[key] = pa.repeat(value, len(arrays[0]))
                yield [as_lists(own[k]) if columns[k].is_list else own[k] for k in columns]

    return ArrowGrid(origin, folder, name, (), True, columns=list(columns.values()), read=read)


@dataclass(eq=False, kw_only=True)
class _JoinedText(Grid):
    """Delimited parts, each laid out by itself, so that a broken line is blamed on its own file."""

    parts: list[Table]

    def rows(self) -> Iterator[Row]:
        own = (heading for part in self.parts for heading in part.header)
        keys = (key for part in self.parts for key in _partitions(part.grid))
        header, number = list(dict.fromkeys((*own, *keys))), 0
        yield number, header
        for part in self.parts:
            values = _partitions(part.grid)
            for _, cells in part.rows():
                number += 1
                named = values | dict(zip(part.header, cells, strict=False))
                yield number, [named.get(heading, "") for heading in header]
