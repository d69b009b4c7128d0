"""A temporary DuckDB database that holds an import's tables on disk, within a memory limit."""

from __future__ import annotations

import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import Any

import duckdb
import pyarrow as pa

from hoptrail.ingest.staging.tables import StagedTable

BATCH_ROWS = 1 << 16

_SETTINGS: dict[str, Any] = {
    "memory_limit": "256MB",
    "threads": 1,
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
    """
    with (
        tempfile.TemporaryDirectory(prefix=".hoptrail-staging-", dir=scratch) as folder,
        duckdb.connect(str(Path(folder) / "staging.duckdb"), config=_SETTINGS) as connection,
    ):
        yield Staging(connection)
