"""A temporary DuckDB database that holds an import's tables on disk, within a memory limit."""

from __future__ import annotations

import secrets
import shutil
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path
from typing import Any

import duckdb
import pyarrow as pa
from filelock import FileLock, Timeout

from hoptrail.errors import HoptrailError
from hoptrail.ingest.staging.tables import StagedColumn, StagedTable

BATCH_ROWS = 1 << 16

_PREFIX = ".hoptrail-staging-"
_PADDING = r"^[\s\pZ]+|[\s\pZ]+$"
_DISK_FULL = (
    *("no space left", "not enough space", "quota exceeded", "file too large"),
    "max_temp_directory_size",
)
_SETTINGS: dict[str, Any] = {
    "memory_limit": "256MB",
    # Planning for one or two threads, DuckDB doubles the hash table of a GROUP BY or a DISTINCT
    # without heeding the limit, and fails at some sizes. For more, it keeps the table small and
    # spills. External threads are the caller's, so none is started and every run is alike.
    "threads": 3,
    "external_threads": 3,
    "checkpoint_threshold": "1TB",  # a checkpoint compresses rows that are soon deleted
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
}


class Staging:
    """Holds tables, and runs queries on them. Users' text reaches it only as data or parameters."""

    def __init__(self, connection: duckdb.DuckDBPyConnection) -> None:
        self._connection, self._numbers = connection, count()

    def add(self, table: StagedTable, batches: Iterable[Sequence[pa.Array]]) -> StagedTable:
        """Copy a table's rows in, and return the table with its `sql` names and `rows` set.

        Args:
            table: Its name and columns. A table that was added before gains the rows.
            batches: Each holds the rows' numbers in the source, then one array for each column.
        """
        if not table.sql:
            table.sql = self.new_name()
            for position, column in enumerate(table.columns):
                column.sql = f"c{position}"
            types = (f"{c.sql} VARCHAR{'[]' * c.is_list}" for c in table.columns)
            self.run(f"CREATE TABLE {table.sql} ({', '.join(['line BIGINT', *types])})")
        names = ["line", *(column.sql for column in table.columns)]
        for arrays in batches:
            self._connection.from_arrow(pa.table(list(arrays), names)).insert_into(table.sql)
            table.rows += len(arrays[0])
        return table

    def store(self, into: str = "", /, **columns: pa.Array | Sequence[str]) -> str:
        """Store some rows that were worked out in Python, and return the name of their table.

        Args:
            into: A table that gains them, in place of a new one.
            **columns: Of one length, in the table's order.
        """
        rows = self._connection.from_arrow(pa.table(columns))
        if into:
            rows.insert_into(into)
        else:
            rows.create(into := self.new_name())
        return into

    def make_list(self, table: StagedTable, column: StagedColumn) -> None:
        """Turn a column into one of lists, in which each cell that it has is the only item."""
        cell = column.sql
        self.run(
            f"ALTER TABLE {table.sql} ALTER {cell} TYPE VARCHAR[] "
            f"USING CASE WHEN {cell} IS NOT NULL THEN [{cell}] END"
        )
        column.is_list = True

    def items(self, column: StagedColumn, separator: str | None = None) -> str:
        """Return an SQL expression for a cell's values as a list.

        Args:
            column: A stored list keeps its items.
            separator: Any other cell that has it is split there, into stripped and filled items.
        """
        cell = column.sql
        if column.is_list:
            return cell
        whole = f"CASE WHEN {cell} IS NOT NULL THEN [{cell}] END"
        if not separator:
            return whole
        mark = f"decode(unhex('{separator.encode().hex()}'))"
        stripped = f"[regexp_replace(i, '{_PADDING}', '', 'g') FOR i IN split({cell}, {mark})]"
        return f"if(contains({cell}, {mark}), [i FOR i IN {stripped} IF i <> ''], {whole})"

    def cells(
        self,
        table: StagedTable,
        column: StagedColumn,
        separator: str | None = None,
        where: str = "",
    ) -> str:
        """Return a query with the `line` and `text` of each of a column's cells or their items.

        Args:
            table: The column's.
            column: Its NULLs give no row.
            separator: As for `items`.
            where: An SQL condition on the table's rows.
        """
        is_split = column.is_list or separator
        text = f"unnest({self.items(column, separator)})" if is_split else column.sql
        return (
            f"SELECT line, {text} AS text FROM {table.sql} "
            f"WHERE {column.sql} IS NOT NULL AND ({where or 'true'})"
        )

    def new_name(self) -> str:
        """Return a name that no table of the staging database has."""
        return f"t{next(self._numbers)}"

    def run(self, sql: str, *parameters: object) -> list[tuple[Any, ...]]:
        """Run a statement whose result is small, and return its rows.

        Args:
            sql: With `?` for each parameter.
            *parameters: Their values.
        """
        return self._connection.execute(sql, parameters).fetchall()

    def batches(self, sql: str, *parameters: object) -> Iterator[pa.RecordBatch]:
        """Yield a query's rows, `BATCH_ROWS` at a time. Other statements may run meanwhile.

        Args:
            sql: With `?` for each parameter.
            *parameters: Their values.
        """
        with self._connection.cursor() as cursor:
            yield from cursor.sql(sql, params=parameters or None).to_arrow_reader(BATCH_ROWS)


@contextmanager
def open_staging(scratch: Path | None) -> Iterator[Staging]:
    """Yield an empty staging database, and delete it afterwards.

    Args:
        scratch: The folder for its files, or None for the system's temporary one.

    Raises:
        HoptrailError: A statement ran out of memory, or the disk is full.
    """
    parent = scratch or Path(tempfile.gettempdir())
    try:
        with (
            _locked_folder(parent) as folder,
            duckdb.connect(str(folder / "staging.duckdb"), config=_SETTINGS) as connection,
        ):
            connection.execute("PRAGMA disable_checkpoint_on_shutdown")
            connection.execute("SET enable_progress_bar = false")
            yield Staging(connection)
    # While a result is streamed, DuckDB's errors arrive as Arrow's.
    except (duckdb.Error, OSError, MemoryError) as error:
        if (explained := _lack_of_room(error, parent)) is None:
            raise
        raise explained from error


def _lack_of_room(error: Exception, folder: Path) -> HoptrailError | None:
    """Return the error to show if the disk or the memory ran out, or None for any other failure."""
    message = str(error).lower()
    if any(sign in message for sign in _DISK_FULL):
        return HoptrailError(
            f"The tables cannot be copied into {folder}: the disk is full.\n"
            "Free some space, or import to another disk. The copy is deleted after the import."
        )
    if isinstance(error, duckdb.OutOfMemoryException | MemoryError) or "out of memory" in message:
        return HoptrailError(
            "The import ran out of memory while it worked on the tables.\n"
            "Leave out columns of very long texts, with skip = true under "
            "[tables.NAME.columns.COLUMN] in a description file."
        )
    return None


@contextmanager
def _locked_folder(parent: Path) -> Iterator[Path]:
    """Yield a new folder, and delete any that a killed import left: those whose lock is free."""
    for lock in parent.glob(f"{_PREFIX}*.lock"):
        with suppress(Timeout, OSError), _deleting(lock.with_suffix("")):
            pass
    folder = parent / f"{_PREFIX}{secrets.token_hex(8)}"
    with _deleting(folder, wait=True):
        folder.mkdir(0o700)
        yield folder


@contextmanager
def _deleting(folder: Path, wait: bool = False) -> Iterator[None]:
    """Hold the lock that lies beside a folder, and then delete both."""
    path = folder.with_name(f"{folder.name}.lock")
    lock = FileLock(path)
    lock.acquire(timeout=-1 if wait else 0)
    try:
        yield
    finally:
        shutil.rmtree(folder, ignore_errors=True)
        lock.release()
        with suppress(OSError):  # Windows keeps a file that another process has open
            path.unlink()
