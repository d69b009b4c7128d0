"""Parquet files and data frames, as grids."""

from __future__ import annotations

from contextlib import ExitStack
from dataclasses import replace
from pathlib import PurePath
from typing import Any

import pyarrow as pa

from hoptrail.ingest.files.formats import bare_name
from hoptrail.ingest.files.limits import BYTES_PER_CELL, check_width, too_large
from hoptrail.ingest.files.messages import Origin
from hoptrail.ingest.files.unpacking import File
from hoptrail.ingest.tables.grid import Grid, cell_text, headed_grid

_PANDAS_INDEX = "__index_level_0__"
# Arrow's own errors, and Python's for a value that it cannot hold, such as the year 50,000.
_FAILURES = (pa.ArrowException, OSError, ValueError, OverflowError, KeyError)


def read_parquet(file: File) -> Grid:
    """Read a Parquet file whole.

    Raises:
        InputError: It is damaged, or over a limit.
    """
    from pyarrow import parquet

    try:
        with ExitStack() as stack:
            stream = file.seekable(stack)
            metadata = parquet.read_metadata(stream)
            check_width(file.origin, metadata.num_columns)
            if _unpacked_size(metadata) > file.limit:
                raise too_large(file.origin)
            # As dictionaries, a text that fills many cells is held once.
            paths = [metadata.schema.column(at).path for at in range(metadata.num_columns)]
            table = parquet.ParquetFile(stream, read_dictionary=paths).read(use_threads=False)
            grid = _arrow_grid(table, file.origin, file.path, bare_name(file.path))
    except _FAILURES as error:
        raise file.origin.error(
            f"the Parquet data is cut short or damaged ({str(error).strip()[:100]})",
            "Copy or write the file again.",
        ) from error
    return replace(grid, discovered=file.discovered)


def read_frame(frame: Any, origin: Origin) -> Grid:
    """Read a pandas frame, or any table that Arrow can take, such as one of Polars or DuckDB."""
    if hasattr(frame, "itertuples"):
        return _pandas_grid(frame, origin)
    try:
        return _arrow_grid(pa.table(frame), origin, PurePath(), "")
    except (*_FAILURES, TypeError) as error:
        raise origin.error(
            f"it cannot be read as a table ({error})", "Give a frame of plain columns."
        ) from error


def _unpacked_size(metadata: Any) -> int:
    size = 0
    for group in map(metadata.row_group, range(metadata.num_row_groups)):
        for column in map(group.column, range(group.num_columns)):
            cells = max(column.num_values, group.num_rows)
            size += max(column.total_uncompressed_size, cells * BYTES_PER_CELL)
    return size


def _arrow_grid(table: Any, origin: Origin, path: PurePath, name: str) -> Grid:
    columns = [
        [cell for chunk in column.chunks for cell in _cells(chunk)] for column in table.columns
    ]
    header = ["" if heading == _PANDAS_INDEX else heading for heading in table.column_names]
    rows = enumerate(map(list, zip(*columns, strict=True)), 1)
    return headed_grid(replace(origin, unit="row"), path, name, header, rows)


def _cells(array: Any) -> list[str]:
    if pa.types.is_dictionary(array.type):
        texts = _cells(array.dictionary)
        return ["" if at is None else texts[at] for at in array.indices.to_pylist()]
    if pa.types.is_float32(array.type):
        array = array.cast(pa.string()).cast(pa.float64())  # 0.1, and not 0.10000000149
    elif pa.types.is_timestamp(array.type):
        array = array.cast(pa.timestamp("us", array.type.tz), safe=False)
    return [cell_text(value) for value in array.to_pylist()]


def _pandas_grid(frame: Any, origin: Origin) -> Grid:
    # Not through Arrow, which refuses a column that mixes texts and numbers.
    if any(frame.index.names) or frame.index.dtype.kind not in "iu":
        levels = [level or "" for level in frame.index.names]
        frame = frame.reset_index(names=levels, allow_duplicates=True)
    columns = []
    for at in range(frame.shape[1]):
        series = frame.iloc[:, at]
        if str(series.dtype).lower() == "float32":
            series = series.astype("string").astype("Float64")
        cells = zip(series.tolist(), series.isna().tolist(), strict=True)
        columns.append(["" if missing else cell_text(value) for value, missing in cells])
    # A frame that was made with no headings numbers its columns.
    rows = list(enumerate(map(list, zip(*columns, strict=True)), 1))
    origin = replace(origin, unit="row")
    if list(frame.columns) == list(range(frame.shape[1])):
        return Grid(origin, PurePath(), "", [row for row in rows if any(row[1])])
    return headed_grid(origin, PurePath(), "", list(frame.columns), rows)
