"""Read a DuckDB file without changing it."""

from __future__ import annotations

import re
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import duckdb
import pyarrow as pa

from hoptrail.errors import InputError
from hoptrail.graph.sources import Engine
from hoptrail.ingest.files.messages import Origin
from hoptrail.ingest.sources.databases.catalog import (
    BatchSize,
    Column,
    Kind,
    Reference,
    Table,
    choose_schema,
    quoted,
)

_KINDS: dict[str, Kind] = {
    **dict.fromkeys(("TINYINT", "SMALLINT", "INTEGER", "BIGINT", "HUGEINT", "BIGNUM"), "integer"),
    **dict.fromkeys(("UTINYINT", "USMALLINT", "UINTEGER", "UBIGINT", "UHUGEINT"), "integer"),
    **dict.fromkeys(("DECIMAL", "DOUBLE"), "decimal"),
    **dict.fromkeys(("DATE", "TIMESTAMP", "TIMESTAMP_S", "TIMESTAMP_MS", "TIMESTAMP_NS"), "date"),
    **dict.fromkeys(("TIME", "TIME_NS", "TIME WITH TIME ZONE"), "time"),
    **dict.fromkeys(("JSON", "STRUCT", "MAP"), "json"),
    "TIMESTAMP WITH TIME ZONE": "date",
    "FLOAT": "float32",
    "BOOLEAN": "boolean",
    "INTERVAL": "interval",
    "BLOB": "binary",
}
_EXPRESSIONS = {
    **dict.fromkeys(("STRUCT", "MAP"), "to_json({0})::VARCHAR"),
    "FLOAT": "{0}::DOUBLE::VARCHAR",
    "INTERVAL": "(year({0}) * 12 + month({0})) || ' ' || day({0}) || ' ' || "
    "((hour({0}) * 60 + minute({0})) * 60 + microsecond({0}) * 0.000001)",
    "BLOB": "lower(hex({0}))",
}
_ALIAS = "hoptrail_source"
_VECTOR_ROWS = 2048


class DuckDatabase:
    """One schema of an attached DuckDB file, as a `Database`."""

    loose = False

    def __init__(self, connection: duckdb.DuckDBPyConnection, origin: Origin) -> None:
        self._connection, self._origin = connection, origin
        counts = self._rows(
            "SELECT table_schema, count(*) FROM information_schema.tables "
            "WHERE table_catalog = current_database() GROUP BY 1"
        )
        self._schema = choose_schema(origin, "main", dict(counts))

    def dialect(self) -> tuple[Engine, str]:
        """Return the engine, and the schema unless it is the default one."""
        return "duckdb", "" if self._schema == "main" else self._schema

    def table_names(self) -> dict[str, str]:
        """Return the schema's tables and views."""
        rows = self._rows(
            "SELECT table_name, table_type FROM information_schema.tables "
            "WHERE table_catalog = current_database() AND table_schema = ?",
            self._schema,
        )
        return {name: "view" if type == "VIEW" else "" for name, type in rows}

    def table(self, name: str) -> Table:
        """Return a table's columns and keys."""
        described = self._rows(f"DESCRIBE {self._qualified(name)}")
        table = Table(name, [_column(column, type) for column, type, *_ in described])
        constraints = self._rows(
            "SELECT constraint_type, constraint_column_names, referenced_table, "
            "referenced_column_names FROM duckdb_constraints() "
            "WHERE database_name = current_database() AND schema_name = ? AND table_name = ?",
            self._schema,
            name,
        )
        for type, columns, target, target_columns in constraints:
            if type == "PRIMARY KEY":
                table.primary_key = columns
            elif type == "FOREIGN KEY":
                table.references.append(Reference(columns, target, target_columns))
        return table

    @property
    def connection(self) -> duckdb.DuckDBPyConnection:
        """The open connection, for running a question's query."""
        return self._connection

    def batches(self, table: Table, size: BatchSize) -> Iterator[Sequence[Any]]:
        """Yield the cells as Arrow text, joining DuckDB's small batches into larger ones."""
        cells = ", ".join(f"{c.sql} AS c{at}" for at, c in enumerate(table.columns)) or "1"
        waiting: list[pa.RecordBatch] = []
        with _explaining(self._origin):
            rows = self._connection.sql(f"SELECT {cells} FROM {self._qualified(table.name)}")
            for batch in rows.to_arrow_reader(_VECTOR_ROWS):
                waiting.append(batch)
                if len(waiting) * _VECTOR_ROWS >= size.rows:
                    yield _joined(waiting)
                    waiting = []
        if waiting:
            yield _joined(waiting)

    def _rows(self, sql: str, *parameters: str) -> list[Any]:
        with _explaining(self._origin):
            return self._connection.execute(sql, parameters).fetchall()

    def _qualified(self, name: str) -> str:
        return f"{_ALIAS}.{quoted(self._schema)}.{quoted(name)}"


def _joined(batches: Sequence[pa.RecordBatch]) -> list[pa.Array]:
    return [column.combine_chunks() for column in pa.Table.from_batches(batches).columns]


def _column(name: str, type: str) -> Column:
    """Return a column of a type as DuckDB writes it, such as "DECIMAL(9,2)[]"."""
    cell, depth = quoted(name), 0
    while type.endswith("]"):
        type, depth = type.rpartition("[")[0], depth + 1
    base = type.partition("(")[0]
    kind, template = _KINDS.get(base, "text"), _EXPRESSIONS.get(base, "{0}::VARCHAR")
    if not depth:
        is_cast = kind == "text" and type != "VARCHAR"
        return Column(name, kind, template.format(cell), storage="cast" if is_cast else None)
    items = "flatten(" * (depth - 1) + cell + ")" * (depth - 1)
    sql = f"[{template.format('item')} FOR item IN {items} IF item IS NOT NULL]"
    return Column(name, kind, sql, is_list=True)


@contextmanager
def open_duckdb(path: Path, origin: Origin, scratch: Path | None) -> Iterator[DuckDatabase]:
    """Open a file for reading. Its views can reach no other file, and no network.

    Args:
        path: The file, with links resolved.
        origin: What messages call it. Its options may choose a schema.
        scratch: Where a view that needs more memory than the limit spills.

    Raises:
        InputError: It is locked, damaged, encrypted or of a newer version, or lacks the schema.
    """
    with tempfile.TemporaryDirectory(prefix=".", dir=scratch) as folder:
        settings: dict[str, Any] = {
            "memory_limit": "512MB",
            "threads": 1,
            "temp_directory": folder,
            "autoinstall_known_extensions": False,
            "autoload_known_extensions": False,
        }
        with duckdb.connect(config=settings) as connection:
            with _explaining(origin):
                literal = str(path).replace("'", "''")
                connection.execute(f"ATTACH '{literal}' AS {_ALIAS} (TYPE duckdb, READ_ONLY)")
                connection.execute(f"USE {_ALIAS}; SET TimeZone = 'UTC'")
                connection.execute("SET enable_external_access = false; BEGIN")
            yield DuckDatabase(connection, origin)


@contextmanager
def _explaining(origin: Origin) -> Iterator[None]:
    """Report DuckDB's errors as the file's. The staging database raises the same ones."""
    try:
        yield
    except (duckdb.Error, OSError) as error:  # Arrow's reader raises the latter
        raise _explain(error, origin) from error


def _explain(error: Exception, origin: Origin) -> InputError:
    detail = str(error).partition("\n")[0][:300]
    words = detail.lower()
    if "could not set lock" in words or "handle conflict" in words or "another process" in words:
        return origin.error(
            "the database is locked by a program that has it open for writing",
            "Close that connection, and try again.",
        )
    if "encrypted database" in words:
        return origin.error(
            "the database is encrypted",
            "Attach it in DuckDB with its key, and COPY FROM DATABASE into a plain file.",
        )
    if "version number" in words or "newer version" in words:
        return origin.error(
            f"DuckDB {duckdb.__version__} cannot read its version, or it is damaged ({detail})",
            "Upgrade the duckdb package, or export it with the version that wrote it.",
        )
    if re.match(r"(binder|catalog|conversion|invalid input|out of \w+|permission) error", words):
        return origin.error(
            f"DuckDB cannot read it ({detail})",
            "If one table or view is the cause, leave it out with skip = true in a description "
            "file. A view may read no other file.",
        )
    return origin.error(
        f"the database is damaged ({detail})", "Copy it again, or restore a backup."
    )
