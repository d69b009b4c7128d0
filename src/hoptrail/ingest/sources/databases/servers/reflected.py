"""Read any database that SQLAlchemy has a dialect for, by reflecting its schema."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from typing import Any

import sqlalchemy as sa

from hoptrail.graph.sources import Engine
from hoptrail.ingest.files.messages import Origin
from hoptrail.ingest.sources.databases.catalog import (
    BLOB,
    BatchSize,
    Column,
    Kind,
    Reference,
    Table,
)
from hoptrail.ingest.sources.databases.servers.watchdog import Watchdog

# By the Python type that SQLAlchemy gives a column's cells.
_KINDS: dict[type, Kind] = {
    **dict.fromkeys((float, Decimal), "decimal"),
    **dict.fromkeys((date, datetime), "date"),
    str: "text",
    int: "integer",
    bool: "flag",
    time: "time",
    timedelta: "interval",
    bytes: "binary",
}


class ReflectedDatabase:
    """One schema on a server, as a `Database`. The drivers' own values are spelled in Python.

    A subclass for one engine has the server turn the cells into text, which is quicker, and keeps
    the values that Python has no type for.
    """

    # The cells arrive as Python values, whose types say more than the reflected ones.
    loose = True

    def __init__(self, connection: sa.Connection, origin: Origin, watchdog: Watchdog) -> None:
        self._connection, self._origin, self._watchdog = connection, origin, watchdog
        self._inspector = sa.inspect(connection)
        with watchdog.request():
            self._begin()
            self._schema = self._choose_schema()

    def dialect(self) -> tuple[Engine, str] | None:
        """Return None, as no queries are written for an engine that has no subclass."""
        return None

    def table_names(self) -> dict[str, str]:
        """Return the schema's tables and views."""
        views = dict.fromkeys(self._inspector.get_view_names(self._schema), "view")
        return dict.fromkeys(self._inspector.get_table_names(self._schema), "") | views

    def table(self, name: str) -> Table:
        """Return a table's columns and keys."""
        key = self._inspector.get_pk_constraint(name, self._schema)["constrained_columns"]
        return Table(name, self._columns(name), key, self._references(name))

    @property
    def connection(self) -> sa.Connection:
        """The open connection, for running a question's query."""
        return self._connection

    def batches(self, table: Table, size: BatchSize) -> Iterator[Sequence[Any]]:
        """Yield the rows from a cursor on the server, which sends only what is asked for."""
        options = {"stream_results": True, "max_row_buffer": 1}
        with self._watchdog.request():
            result = self._connection.execute(self._select(table), execution_options=options)
        for batch in size.columns_of(self._watchdog.request()(result.fetchmany)):
            has_values = self.loose and table.columns
            yield list(map(_without_blobs, table.columns, batch)) if has_values else batch

    def _begin(self) -> None:
        """Start a transaction that sees one snapshot, where the engine has such a level."""
        levels: Sequence[str] = ()
        with suppress(NotImplementedError):
            driver = self._connection.connection.dbapi_connection
            levels = self._connection.dialect.get_isolation_level_values(driver)  # type: ignore[arg-type]
        if "SERIALIZABLE" in levels:
            self._connection.execution_options(isolation_level="SERIALIZABLE")
        else:
            self._origin.warn(
                "its driver offers no snapshot, so copy it while nothing writes to it."
            )

    def _choose_schema(self) -> str | None:
        chosen, default = (
            self._origin.options.database_schema,
            self._inspector.default_schema_name,
        )
        others = [name for name in self._inspector.get_schema_names() if name != default]
        if others and not chosen:
            self._origin.warn(
                f"only the schema {default} is read. --schema chooses among the others: "
                f"{', '.join(others[:20])}."
            )
        return chosen

    def _columns(self, table: str) -> list[Column]:
        columns = []
        for column in self._inspector.get_columns(table, self._schema):
            kind: Kind = "any"
            with suppress(NotImplementedError):
                kind = _KINDS.get(column["type"].python_type, "any")
            columns.append(Column(column["name"], kind))
        return columns

    def _references(self, table: str) -> list[Reference]:
        own = self._schema or self._inspector.default_schema_name
        references = []
        for key in self._inspector.get_foreign_keys(table, self._schema):
            schema, target = key["referred_schema"], key["referred_table"]
            target = target if schema in (None, own) else f"{schema}.{target}"
            references.append(
                Reference(key["constrained_columns"], target, key["referred_columns"])
            )
        return references

    def _select(self, table: Table) -> sa.Executable:
        cells: list[Any] = [sa.column(column.name) for column in table.columns]
        cells = cells or [sa.literal_column("1")]
        return sa.select(*cells).select_from(sa.table(table.name, schema=self._schema))

    def _rows(self, sql: str, **parameters: object) -> Sequence[Any]:
        """Run a small query. One without parameters is sent as it is."""
        with self._watchdog.request():
            statement = sa.text(sql) if parameters else verbatim(sql)
            return self._connection.execute(statement, parameters).all()


def verbatim(sql: str) -> sa.TextClause:
    """Return a statement without parameters, in which a name may hold a colon or a percent sign."""
    return sa.text(sql.replace(":", r"\:"))


def _without_blobs(column: Column, cells: Sequence[Any]) -> Sequence[Any]:
    if not {bytes, bytearray, memoryview} & set(map(type, cells)):
        return cells
    return [
        (cell.hex() if len(cell) <= column.hex_bytes else BLOB)
        if isinstance(cell, bytes | bytearray | memoryview)
        else cell
        for cell in cells
    ]
