"""Make small databases, and give what is staged of them as plain data."""

import sqlite3
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace
from typing import NamedTuple

import duckdb

from hoptrail.description.read_options import ReadOptions
from hoptrail.ingest.files.messages import Origin, ReadLog
from hoptrail.ingest.files.unpacking import disk_file
from hoptrail.ingest.sources.databases.reader import copy_file, copy_url
from hoptrail.ingest.sources.databases.urls import parse_source
from hoptrail.ingest.staging.database import open_staging


class Staged(NamedTuple):
    """`cells` and `types` are by "table.column". A link is "a(x) -> b(y)"."""

    cells: dict
    types: dict
    keys: dict
    links: list
    rows: dict
    warnings: str


def make_sqlite(path, script):
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript(script)
    return path


def make_duckdb(path, script):
    with duckdb.connect(path) as connection:
        connection.execute(script)
    return path


def entry(skip=False, key=None, **columns):
    """A table's or a column's entry in a description."""
    return SimpleNamespace(skip=skip, key=key, columns=columns)


def stage(source, entries=None, **options):
    source, log = parse_source(source), ReadLog()
    origin = Origin(str(source), ReadOptions(**options), log)
    with open_staging(None) as staging:
        if isinstance(source, Path):
            copy = copy_file(disk_file(source, origin), staging, entries or {})
        else:
            copy = copy_url(source, origin, staging, entries or {})
        staged = Staged({}, {}, {}, [], {}, "\n".join(log.warnings))
        for table in copy.tables:
            staged.rows[table.name] = table.rows
            staged.keys[table.name] = _names(table.primary_key)
            for column in table.columns:
                rows = staging.run(f"SELECT {column.sql} FROM {table.sql} ORDER BY line")
                staged.cells[f"{table.name}.{column.name}"] = [cell for (cell,) in rows]
                staged.types[f"{table.name}.{column.name}"] = column.type
            for key in table.foreign_keys:
                target = f"{key.target.name}({_names(key.target_columns)})"
                staged.links.append(f"{table.name}({_names(key.columns)}) -> {target}")
    return staged


def _names(columns):
    return ", ".join(column.name for column in columns)
