"""Send one query to a database, read-only and with a time limit."""

from __future__ import annotations

import sqlite3
import threading
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from hoptrail.errors import InputError
from hoptrail.ingest.files.messages import Origin
from hoptrail.ingest.sources.databases.sqlite import open_sqlite
from hoptrail.ingest.sources.databases.urls import DatabaseUrl

Cursor = Iterable[Sequence[Any]]

_READING = (
    sqlite3.SQLITE_SELECT,
    sqlite3.SQLITE_READ,
    sqlite3.SQLITE_FUNCTION,
    sqlite3.SQLITE_RECURSIVE,
)
_STEPS_BETWEEN_CHECKS = 10_000
_LONGEST_CELL = 10_000_000  # bytes
_BATCH = 1000  # rows
_NO_PASSWORD = (
    'No password is stored with a graph. Set PGPASSWORD or MYSQL_PWD, or give the question "rows".'
)
_TIMED_OUT = ("statement timeout", "max_statement_time", "maximum statement execution time")


@contextmanager
def query_sqlite(path: Path, origin: Origin, sql: str, seconds: float) -> Iterator[Cursor]:
    """Yield a query's rows from an SQLite file, with text as bytes. It may only read tables."""
    deadline = time.monotonic() + seconds
    with open_sqlite(path, origin, None) as database:
        connection = database.connection
        connection.set_authorizer(
            lambda action, *_: sqlite3.SQLITE_OK if action in _READING else sqlite3.SQLITE_DENY
        )
        connection.set_progress_handler(lambda: time.monotonic() > deadline, _STEPS_BETWEEN_CHECKS)
        connection.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, _LONGEST_CELL)
        try:
            yield connection.execute(sql)
        except (sqlite3.Error, ValueError) as error:
            raise _failure(str(error), time.monotonic() > deadline, seconds) from None


@contextmanager
def query_duckdb(path: Path, origin: Origin, sql: str, seconds: float) -> Iterator[Cursor]:
    """Yield a query's rows from a DuckDB file. It can reach no other file, and no network."""
    import duckdb

    from hoptrail.ingest.sources.databases.catalog import quoted
    from hoptrail.ingest.sources.databases.duckdb_file import open_duckdb

    with open_duckdb(path, origin, None) as database:
        connection = database.connection
        timer = threading.Timer(seconds, connection.interrupt)
        timer.start()
        try:
            connection.execute(f"USE {quoted(origin.options.database_schema or 'main')}")
            reader = connection.sql(sql).to_arrow_reader(_BATCH)
            batches = ([column.to_pylist() for column in batch.columns] for batch in reader)
            yield (row for columns in batches for row in zip(*columns, strict=True))
        except (duckdb.Error, OSError) as error:  # Arrow's reader raises the latter
            raise _failure(str(error), "interrupt" in str(error).lower(), seconds) from None
        finally:
            timer.cancel()


@contextmanager
def query_server(url: DatabaseUrl, origin: Origin, sql: str, seconds: float) -> Iterator[Cursor]:
    """Yield a query's rows from PostgreSQL or MySQL, in a read-only transaction."""
    import sqlalchemy as sa

    from hoptrail.ingest.sources.databases.servers.connection import open_server
    from hoptrail.ingest.sources.databases.servers.reflected import verbatim

    with ExitStack() as stack:
        try:
            database = stack.enter_context(open_server(url, origin))
        except InputError as error:
            raise InputError(f"{str(error).splitlines()[0]}\n{_NO_PASSWORD}") from None
        connection, milliseconds = database.connection, max(int(1000 * seconds), 1)
        if connection.dialect.name == "postgresql":
            limit = f"SET LOCAL statement_timeout = {milliseconds}"
        elif getattr(connection.dialect, "is_mariadb", False):
            limit = f"SET SESSION max_statement_time = {seconds:f}"
        else:
            limit = f"SET SESSION max_execution_time = {milliseconds}"
        connection.execute(verbatim(limit))
        if connection.dialect.name != "postgresql" and (schema := origin.options.database_schema):
            connection.execute(verbatim(f"USE `{schema.replace('`', '``')}`"))
        try:
            options = {"stream_results": True, "no_parameters": True, "max_row_buffer": _BATCH}
            yield connection.exec_driver_sql(sql, execution_options=options)
        except sa.exc.DBAPIError as error:
            said = url.hide_secrets(str(error.orig))
            raise _failure(said, any(sign in said for sign in _TIMED_OUT), seconds) from None


def too_slow(seconds: float) -> InputError:
    """Return the error for a query that has used up its time."""
    return InputError(
        f'the SQL ran for more than {seconds:g} seconds.\nGive the question its "rows".'
    )


def _failure(said: str, timed_out: bool, seconds: float) -> InputError:
    if timed_out:
        return too_slow(seconds)
    cause = said.partition("\n")[0][:300]
    return InputError(f'the SQL fails ({cause}).\nCorrect it, or give the question its "rows".')
