"""Read MySQL and MariaDB, which turn each cell into text themselves."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any

import sqlalchemy as sa

from hoptrail.graph.sources import Engine
from hoptrail.ingest.sources.databases.catalog import (
    LOCK_SECONDS,
    BatchSize,
    Column,
    Kind,
    Reference,
    Table,
    choose_schema,
)
from hoptrail.ingest.sources.databases.servers.reflected import ReflectedDatabase, verbatim

_KINDS: dict[str, Kind] = {
    **dict.fromkeys(("tinyint", "smallint", "mediumint", "int", "bigint", "year"), "integer"),
    **dict.fromkeys(("decimal", "double"), "decimal"),
    **dict.fromkeys(("date", "datetime", "timestamp"), "date"),
    **dict.fromkeys(
        ("binary", "varbinary", "tinyblob", "blob", "mediumblob", "longblob"), "binary"
    ),
    "float": "float32",
    "time": "time",
    "json": "json",
}
# Arithmetic drops the padding of ZEROFILL, and gives all of a float's digits.
_EXPRESSIONS: dict[Kind, str] = {
    "float32": "{0} + 0e0",
    "decimal": "{0} + 0",
    "binary": "lower(hex({0}))",
    "interval": "concat('0 0 ', if({0} < 0, '-', ''), hour({0}) * 3600 + minute({0}) * 60 + "
    "second({0}) + microsecond({0}) * 0.000001)",
}
_SHAPES = ("point", "linestring", "polygon", "geometry", "collection", "vector")
_SETTINGS = (
    "SET SESSION TRANSACTION ISOLATION LEVEL REPEATABLE READ",
    f"SET SESSION time_zone = '+00:00', sql_mode = '', lock_wait_timeout = {LOCK_SECONDS}, "
    "net_write_timeout = 3600, sql_select_limit = 18446744073709551615",
    "START TRANSACTION WITH CONSISTENT SNAPSHOT, READ ONLY",
)
_OF_TABLE = "table_schema = :schema AND table_name = :table AND BINARY table_name = BINARY :table"


class MysqlDatabase(ReflectedDatabase):
    """One database of a MySQL or MariaDB server, which calls it a schema too."""

    loose = False

    def dialect(self) -> tuple[Engine, str]:
        """Return the engine, and the database unless the URL names it."""
        is_mariadb = getattr(self._connection.dialect, "is_mariadb", False)
        is_named = self._schema == self._inspector.default_schema_name
        return "mariadb" if is_mariadb else "mysql", "" if is_named else self._schema or ""

    def table_names(self) -> dict[str, str]:
        """Return the tables and views, and warn of the tables that no snapshot covers."""
        rows = self._rows(
            "SELECT table_name, table_type, transactions FROM information_schema.tables "
            "LEFT JOIN information_schema.engines USING (engine) "
            "WHERE table_schema = :schema AND table_type <> 'SEQUENCE'",
            schema=self._schema,
        )
        if unsafe := sorted(name for name, _, transactions in rows if transactions == "NO"):
            self._origin.warn(
                f"the storage engine of {', '.join(unsafe)} has no snapshots, so a change during "
                "the copy may show in part. InnoDB has them."
            )
        return {name: "view" if "VIEW" in type else "" for name, type, _ in rows}

    def table(self, name: str) -> Table:
        """Return a table's columns and keys, and keep it from being emptied or altered."""
        self._rows(f"SELECT 1 FROM {self._source(name)} LIMIT 0")
        # Reflection parses SHOW CREATE TABLE, which needs more rights than reading does.
        parts = self._rows(
            "SELECT constraint_name, column_name, referenced_table_schema, referenced_table_name, "
            f"referenced_column_name FROM information_schema.key_column_usage WHERE {_OF_TABLE} "
            "ORDER BY constraint_name, ordinal_position",
            schema=self._schema,
            table=name,
        )
        table = Table(name, self._columns(name), [p[1] for p in parts if p[0] == "PRIMARY"])
        for _, group in groupby((part for part in parts if part[3]), key=lambda part: part[0]):
            _, columns, (schema, *_), (target, *_), wanted = zip(*group, strict=True)
            target = target if schema == self._schema else f"{schema}.{target}"
            table.references.append(Reference(columns, target, wanted))
        return table

    def batches(self, table: Table, size: BatchSize) -> Iterator[Sequence[Any]]:
        """Yield the rows, with the members of each SET as a list."""
        sets = [at for at, column in enumerate(table.columns) if column.is_list]
        for batch in map(list, super().batches(table, size)):
            for at in sets:
                batch[at] = [cell if cell is None else _members(cell) for cell in batch[at]]
            yield batch

    def _begin(self) -> None:
        for statement in _SETTINGS:
            self._connection.execute(verbatim(statement))

    def _choose_schema(self) -> str:
        counts = self._rows(
            "SELECT table_schema, count(*) FROM information_schema.tables WHERE table_schema = "
            "database() OR table_schema NOT IN "
            "('information_schema', 'mysql', 'performance_schema', 'sys') GROUP BY 1"
        )
        tables, named = dict(map(tuple, counts)), self._inspector.default_schema_name
        if named in tables and not self._origin.options.database_schema:
            return str(named)  # the URL has chosen, so the server's other databases are no news
        return choose_schema(self._origin, named, tables)

    def _columns(self, table: str) -> list[Column]:
        rows = self._rows(
            "SELECT column_name, data_type, column_type, numeric_precision, collation_name "
            f"FROM information_schema.columns WHERE {_OF_TABLE} ORDER BY ordinal_position",
            schema=self._schema,
            table=table,
        )
        checks = self._checks(table)
        columns = []
        for name, type, full_type, bits, collation in rows:
            cell, kind = _quoted(name), _KINDS.get(type, "text")
            if full_type.startswith(("tinyint(1)", "bit(1)")):
                kind = "flag" if type == "tinyint" else "boolean"
            elif f"json_valid({cell})" in checks:
                kind = "json"
            elif kind == "time" and self._exceeds_a_day(table, cell):
                kind = "interval"
            value = _EXPRESSIONS.get(kind, "{0}").format(cell)
            if type == "double":
                value = f"{cell} + 0e0"
            elif type == "timestamp":  # an instant, unlike DATETIME
                value = f"concat({cell}, if({cell} = 0, '', '+00:00'))"
            elif type == "bit":
                value = f"lpad(bin({cell}), {bits}, '0')"
            elif kind == "integer" and "zerofill" in full_type:
                kind = "text"  # a code, such as a postal one
            column = Column(name, kind, f"CAST({value} AS CHAR CHARACTER SET utf8mb4)")
            column.is_list = type == "set"
            column.ignores_case = (collation or "").endswith("_ci")
            column.collated = bool(collation)  # even a binary one ignores spaces at the end
            if type in ("bit", "float"):  # its text for a float has only six digits
                column.storage = "opaque"
            elif kind == "text" and not type.endswith(("char", "text")):
                column.storage = "cast"
            if type.endswith(_SHAPES):
                column.unread = f"it is of the type {type}"
            columns.append(column)
        return columns

    def _checks(self, table: str) -> list[str]:
        """Return a table's checks in MariaDB, whose JSON type is text with a check."""
        if not getattr(self._connection.dialect, "is_mariadb", False):
            return []
        rows = self._rows(
            "SELECT check_clause FROM information_schema.check_constraints "
            "WHERE constraint_schema = :schema AND table_name = :table",
            schema=self._schema,
            table=table,
        )
        return [clause for (clause,) in rows]

    def _exceeds_a_day(self, table: str, cell: str) -> bool:
        """Return whether a TIME column holds durations, as its type also allows."""
        outside = f"{cell} < TIME '00:00:00' OR {cell} > TIME '24:00:00'"
        return bool(self._rows(f"SELECT 1 FROM {self._source(table)} WHERE {outside} LIMIT 1"))

    def _select(self, table: Table) -> sa.Executable:
        cells = ", ".join(f"{c.sql} AS c{at}" for at, c in enumerate(table.columns)) or "1"
        return verbatim(f"SELECT {cells} FROM {self._source(table.name)}")

    def _source(self, name: str) -> str:
        return f"{_quoted(self._schema or '')}.{_quoted(name)}"


def _members(cell: str) -> list[str]:
    return cell.split(",") if cell else []


def _quoted(name: str) -> str:
    return "`" + name.replace("`", "``") + "`"
