"""Parquet files, data frames and Arrow streams, as grids that are read a batch at a time."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import partial
from pathlib import PurePath
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from hoptrail.ingest.files.formats import bare_name
from hoptrail.ingest.files.limits import BYTES_PER_CELL, MAX_ID_BYTES, MB, check_width, too_large
from hoptrail.ingest.files.messages import Origin, quote
from hoptrail.ingest.files.spool import Spool
from hoptrail.ingest.files.unpacking import File
from hoptrail.ingest.staging.tables import StagedColumn
from hoptrail.ingest.tables import arrow_text
from hoptrail.ingest.tables.arrow_grid import ArrowGrid
from hoptrail.ingest.tables.grid import ListCell, cell_text

_PANDAS_INDEX = "__index_level_0__"
# Arrow's own errors, and Python's for a value that it cannot hold, such as the year 50,000.
_FAILURES = (pa.ArrowException, OSError, ValueError, OverflowError, KeyError)
_BATCH_CELLS = 1 << 19
_BATCH_BYTES = 16 * MB
_USUAL_TEXT_BYTES = 1_000  # what a repeated text may take without counting as unpacked size

# Yields a source's batches from the start, with the columns at some positions.
_Reader = Callable[[Sequence[int]], Iterable[Sequence[pa.Array]]]


def read_parquet(file: File) -> ArrowGrid:
    """Open a Parquet file as a grid.

    Args:
        file: It is read again each time that the grid's rows are asked for.

    Raises:
        InputError: It is damaged, or over a limit.
    """
    guard = partial(_reading_parquet, file.origin)
    with guard(), _open_parquet(file) as parquet:
        schema = parquet.schema_arrow
    grid = _typed_grid(schema, partial(_parquet_batches, file), file.origin, guard)
    return replace(grid, path=file.path, name=bare_name(file.path), discovered=file.discovered)


def read_frame(frame: Any, origin: Origin) -> ArrowGrid:
    """Open a frame as a grid.

    Args:
        frame: Of pandas, or any table that Arrow can take, such as one of Polars or DuckDB.
        origin: How messages name it, and its read options.

    Raises:
        InputError: A column cannot be read.
    """
    guard = partial(_reading_frame, origin)
    with guard():
        if hasattr(frame, "itertuples"):
            return _pandas_grid(frame, origin)
        if isinstance(frame, pa.Table):
            return _table_grid(frame, origin)
        stream, spool = pa.RecordBatchReader.from_stream(frame), Spool[pa.RecordBatch]()
        for batch in stream:  # which may be read only once
            spool.append(batch)
    return _typed_grid(stream.schema, partial(_frame_batches, spool), origin, guard)


@contextmanager
def _reading_parquet(origin: Origin) -> Iterator[None]:
    try:
        yield
    except _FAILURES as error:
        raise origin.error(
            f"the Parquet data is cut short or damaged ({str(error).strip()[:100]})",
            "Copy or write the file again.",
        ) from error


@contextmanager
def _reading_frame(origin: Origin) -> Iterator[None]:
    try:
        yield
    except (*_FAILURES, TypeError) as error:
        raise origin.error(
            f"it cannot be read as a table ({error})", "Give a frame of plain columns."
        ) from error


@contextmanager
def _open_parquet(file: File) -> Iterator[Any]:
    from pyarrow import parquet

    with ExitStack() as stack:
        stream = file.seekable(stack)
        metadata = parquet.read_metadata(stream)
        check_width(file.origin, metadata.num_columns)
        unpacked = cells = 0
        for group in map(metadata.row_group, range(metadata.num_row_groups)):
            for chunk in map(group.column, range(group.num_columns)):
                unpacked += chunk.total_uncompressed_size
                cells += chunk.num_values
        if max(unpacked, cells, metadata.num_rows * BYTES_PER_CELL) > file.limit:
            raise too_large(file.origin)
        # As dictionaries, a text that fills many cells is held once.
        paths = [metadata.schema.column(at).path for at in range(metadata.num_columns)]
        yield parquet.ParquetFile(
            stream, metadata=metadata, read_dictionary=paths, buffer_size=2**16, pre_buffer=False
        )


def _parquet_batches(file: File, positions: Sequence[int]) -> Iterator[Sequence[pa.Array]]:
    with _open_parquet(file) as parquet:
        metadata, excess = parquet.metadata, 0
        for number in range(metadata.num_row_groups):
            group = metadata.row_group(number)
            by_size = _BATCH_BYTES * group.num_rows // (group.total_byte_size + 1)
            rows = max(1, min(_BATCH_CELLS // group.num_columns, by_size))
            for batch in parquet.iter_batches(rows, [number], use_threads=False):
                columns = [batch[at] for at in positions]
                size = sum(map(_decoded_bytes, columns))
                excess += max(0, size - _USUAL_TEXT_BYTES * len(batch) * len(columns))
                if excess > file.limit:
                    raise too_large(file.origin)
                yield from _slices(columns, len(batch) * _BATCH_BYTES // (size + 1))


def _decoded_bytes(array: pa.Array) -> int:
    """Return how many bytes an array takes once each cell has its own copy of a repeated text."""
    if arrow_text.is_list(array.type):
        return _decoded_bytes(array.flatten())
    if pa.types.is_dictionary(array.type) and not arrow_text.column_type(array.type):
        return int(pc.sum(pc.binary_length(array.dictionary).take(array.indices)).as_py() or 0)
    return int(array.nbytes)


def _slices(columns: Sequence[pa.Array], rows: int) -> Iterator[Sequence[pa.Array]]:
    rows = max(1, rows)
    for start in range(0, len(columns[0]), rows):
        yield [array.slice(start, rows) for array in columns]


def _frame_batches(
    batches: Iterable[pa.RecordBatch], positions: Sequence[int]
) -> Iterator[Sequence[pa.Array]]:
    for batch in batches:
        yield from _slices([batch[at] for at in positions], _BATCH_CELLS // len(positions))


def _table_grid(table: pa.Table, origin: Origin) -> ArrowGrid:
    read = partial(_frame_batches, table.to_batches())
    return _typed_grid(table.schema, read, origin, partial(_reading_frame, origin))


def _typed_grid(
    schema: pa.Schema, read: _Reader, origin: Origin, guard: Callable[[], Any]
) -> ArrowGrid:
    """Return a grid of a source's columns. `guard` turns failures to read them into errors."""
    options = origin.options.model_copy(update={"header": True})
    origin = replace(origin, unit="row", options=options)
    with guard():
        contents = _binary_contents(schema, read)
    positions, columns = [], []
    for at, field in enumerate(schema):
        if contents.get(at) == "blobs":
            origin.warn(f"the column {quote(field.name)} is left out, as it holds blobs.")
            continue
        name = "" if field.name == _PANDAS_INDEX else cell_text(field.name)
        kind = field.type
        positions.append(at)
        columns.append(StagedColumn(name, arrow_text.column_type(kind), arrow_text.is_list(kind)))
    as_hex = [contents.get(at) == "ids" for at in positions]

    def spelled() -> Iterator[Sequence[pa.Array]]:
        with guard():
            for arrays in read(positions):
                yield list(map(arrow_text.spell, arrays, as_hex))

    return ArrowGrid(origin, PurePath(), "", columns=columns, read=spelled)


def _binary_contents(schema: pa.Schema, read: _Reader) -> dict[int, str]:
    """Return what each binary column holds, by position, if not text: "ids" or "blobs"."""
    kinds = map(arrow_text.item_type, schema.types)
    positions = [at for at, kind in enumerate(kinds) if arrow_text.is_binary(kind)]
    longest, not_text = dict.fromkeys(positions, 0), set()
    for arrays in read(positions) if positions else ():
        for at, array in zip(positions, arrays, strict=True):
            values = arrow_text.items(array).cast(pa.large_binary())
            longest[at] = max(longest[at], pc.max(pc.binary_length(values)).as_py() or 0)
            if at not in not_text and not _is_text(values):
                not_text.add(at)
    return {at: "ids" if longest[at] <= MAX_ID_BYTES else "blobs" for at in not_text}


def _is_text(values: pa.Array) -> bool:
    """Return whether bytes are UTF-8 with no control characters, as older writers store text."""
    try:
        texts = values.cast(pa.large_string())
    except pa.ArrowInvalid:
        return False
    return not pc.any(pc.match_substring_regex(texts, r"[\x00-\x08\x0b\x0c\x0e-\x1f]")).as_py()


def _pandas_grid(frame: Any, origin: Origin) -> ArrowGrid:
    if any(frame.index.names) or frame.index.dtype.kind not in "iu":
        levels = [level or "" for level in frame.index.names]
        frame = frame.reset_index(names=levels, allow_duplicates=True)
    converted = [_pandas_column(frame.iloc[:, at]) for at in range(frame.shape[1])]
    names = [str(at) for at in range(len(converted))]
    grid = _table_grid(pa.table([array for array, _ in converted], names), origin)
    for column in grid.columns:
        at = int(column.name)
        column.name = cell_text(frame.columns[at])
        if mixed := converted[at][1]:
            column.type, column.stored_numbers = mixed.type, mixed.stored_numbers
    # A frame that was made with no headings numbers its columns.
    if list(frame.columns) == list(range(frame.shape[1])):
        return replace(grid, origin=replace(origin, unit="row"), headed=False)
    return grid


def _pandas_column(series: Any) -> tuple[pa.Array, StagedColumn | None]:
    """Return a series for Arrow, and for one of Python's objects, which of them were numbers."""
    kind = getattr(series.dtype, "categories", series).dtype
    is_plain = kind.kind in "biufmM" or str(kind).startswith("str")
    if is_plain or set(map(type, series.dropna())) == {bytes}:
        return pa.array(series, from_pandas=True), None
    # Not through Arrow, which refuses a column that mixes texts and numbers.
    pairs = zip(series.tolist(), series.isna().tolist(), strict=True)
    cells = ["" if missing else cell_text(value) for value, missing in pairs]
    column = StagedColumn("", "number", any(isinstance(cell, ListCell) for cell in cells))
    return arrow_text.text_array(cells, column), column
