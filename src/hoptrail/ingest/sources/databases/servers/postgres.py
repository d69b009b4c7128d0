"""Read PostgreSQL, which turns each cell into text itself."""

from __future__ import annotations

from typing import Any

import sqlalchemy as sa

from hoptrail.graph.sources import Engine, Storage
from hoptrail.ingest.sources.databases.catalog import (
    LOCK_SECONDS,
    Column,
    Kind,
    Reference,
    Table,
    choose_schema,
    quoted,
)
from hoptrail.ingest.sources.databases.servers.reflected import ReflectedDatabase, verbatim

_KINDS: dict[str, Kind] = {
    **dict.fromkeys(("int2", "int4", "int8", "oid"), "integer"),
    **dict.fromkeys(("numeric", "float4", "float8", "money"), "decimal"),
    **dict.fromkeys(("date", "timestamp", "timestamptz"), "date"),
    **dict.fromkeys(("time", "timetz"), "time"),
    **dict.fromkeys(("json", "jsonb"), "json"),
    **dict.fromkeys(("bool", "bit(1)"), "boolean"),
    "interval": "interval",
    "bytea": "binary",
}
_EXPRESSIONS = {
    "money": "{0}::numeric::text",
    "bytea": "encode({0}, 'hex')",
    "inet": "abbrev({0})",
    "interval": "(date_part('year', {0}) * 12 + date_part('month', {0})) || ' ' || "
    "date_part('day', {0}) || ' ' || "
    "((date_part('hour', {0})::numeric * 60 + date_part('minute', {0})::numeric) * 60 + "
    "date_part('microseconds', {0})::numeric * 0.000001)",
}
_STORAGES: dict[str, Storage] = {
    **dict.fromkeys(("text", "varchar", "citext"), "text"),
    **dict.fromkeys(("money", "inet", "bit(1)"), "opaque"),
    "float4": "float32",
    "oid": "cast",
}
# Their text is an index or a packed form, which nobody asks about.
_NOT_READ = {"tsvector", "geometry", "geography", "raster", "vector", "halfvec"}
_SETTINGS = {
    "DateStyle": "ISO",
    "TimeZone": "UTC",
    "extra_float_digits": "3",
    "lock_timeout": f"{LOCK_SECONDS}s",
    "idle_in_transaction_session_timeout": "0",
}
# A partition's rows are read through its parent, and an extension's tables are not the user's.
_RELATIONS = """
    FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
    WHERE c.relkind IN ('r', 'p', 'v', 'm', 'f') AND NOT c.relispartition
    AND n.nspname !~ '^pg_' AND n.nspname <> 'information_schema' AND NOT EXISTS (
        SELECT FROM pg_depend
        WHERE classid = 'pg_class'::regclass AND objid = c.oid AND deptype = 'e')
"""
_NOUNS = {"v": "view", "m": "view", "f": "foreign table"}
# Each column with the type that is left once domains and arrays are unwrapped.
_COLUMNS = """
    WITH RECURSIVE unwrapped AS (
        SELECT attnum, attname, atttypid AS type, atttypmod, false AS is_list, 0 AS depth
        FROM pg_attribute WHERE attrelid = :table AND attnum > 0 AND NOT attisdropped
        UNION ALL
        SELECT attnum, attname, CASE typtype WHEN 'd' THEN typbasetype ELSE typelem END,
            atttypmod, is_list OR typtype <> 'd', depth + 1
        FROM unwrapped JOIN pg_type t ON t.oid = type
        WHERE typtype = 'd' OR (typcategory = 'A' AND NOT is_list))
    SELECT DISTINCT ON (attnum) attname::text,
        CASE WHEN typname = 'bit' AND atttypmod = 1 THEN 'bit(1)' ELSE typname::text END, is_list,
        has_column_privilege(CAST(:table AS oid), attnum, 'SELECT')
    FROM unwrapped JOIN pg_type t ON t.oid = type ORDER BY attnum, depth DESC
"""


class PostgresDatabase(ReflectedDatabase):
    """One schema of a PostgreSQL database."""

    loose = False

    def dialect(self) -> tuple[Engine, str]:
        """Return the engine, and the schema unless it is the usual one and none was chosen."""
        is_usual = self._schema == "public" and not self._origin.options.database_schema
        return "postgresql", "" if is_usual else self._schema or ""

    def table_names(self) -> dict[str, str]:
        """Return the tables and views that the user may read, and note the other tables."""
        rows = self._rows(
            "SELECT c.relname::text AS name, c.oid, c.relkind::text AS kind, c.relhassubclass, "
            "has_any_column_privilege(c.oid, 'SELECT') AS readable "
            f"{_RELATIONS} AND n.nspname = :schema ORDER BY 1",
            schema=self._schema,
        )
        if refused := [row.name for row in rows if not row.readable and row.kind not in _NOUNS]:
            self._origin.warn(f"you may not read {', '.join(refused)}. GRANT SELECT allows it.")
        self._relations: dict[str, Any] = {row.name: row for row in rows if row.readable}
        return {name: _NOUNS.get(row.kind, "") for name, row in self._relations.items()}

    def table(self, name: str) -> Table:
        """Return a table's columns and keys, and keep it from being emptied or altered."""
        # A snapshot does not hide a later TRUNCATE, which waits for this statement's lock.
        self._rows(f"SELECT 1 FROM {self._source(name)} LIMIT 0")
        with self._watchdog.request():
            table = super().table(name)
        table.inherited = self._relations[name].kind == "r" and self._relations[name].relhassubclass
        return table

    def _begin(self) -> None:
        self._connection.execute(
            sa.text("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")
        )
        for name, value in _SETTINGS.items():
            self._rows("SELECT set_config(:name, :value, true)", name=name, value=value)

    def _choose_schema(self) -> str:
        counts = self._rows(f"SELECT n.nspname::text, count(*) {_RELATIONS} GROUP BY 1")
        tables = dict(map(tuple, counts))
        path = [row[0] for row in self._rows("SELECT unnest(current_schemas(false))::text")]
        default = next((name for name in path if name in tables), path[0] if path else "public")
        schema = choose_schema(self._origin, default, tables)
        # Reflection then names the schema of each target that lies outside this one.
        self._rows("SELECT set_config('search_path', :path, true)", path=quoted(schema))
        return schema

    def _columns(self, table: str) -> list[Column]:
        columns = []
        for name, type, is_list, readable in self._rows(_COLUMNS, table=self._relations[table].oid):
            cell, template = quoted(name), _EXPRESSIONS.get(type, "{0}::text")
            sql = template.format(cell)
            if is_list:
                items = f"SELECT {template.format('item')} FROM (SELECT unnest({cell}) AS item) i"
                sql = f"CASE WHEN {cell} IS NOT NULL THEN array_remove(ARRAY({items}), NULL) END"
            column = Column(name, _KINDS.get(type, "text"), sql, is_list, type == "citext")
            column.storage = _STORAGES.get(type, None if type in _KINDS else "cast")
            if not readable:
                column.unread = "you may not read it"
            elif type in _NOT_READ:
                column.unread = f"it is of the type {type}"
            columns.append(column)
        return columns

    def _references(self, table: str) -> list[Reference]:
        """Return the foreign keys, without the copies that refer to a target's partitions."""
        references = super()._references(table)
        known = [key.columns for key in references if key.table in self._relations]
        return [k for k in references if k.table in self._relations or k.columns not in known]

    def _select(self, table: Table) -> sa.Executable:
        cells = ", ".join(f"{c.sql} AS c{at}" for at, c in enumerate(table.columns)) or "1"
        return verbatim(f"SELECT {cells} FROM {self._source(table.name)}")

    def _source(self, name: str) -> str:
        # Without ONLY, the rows of a table that inherits from this one would be read twice.
        only = "ONLY " if self._relations[name].kind == "r" else ""
        return f"{only}{quoted(self._schema or '')}.{quoted(name)}"
