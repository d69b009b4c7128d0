"""Connect to a database server, and explain its failures without showing the password."""

from __future__ import annotations

import os
import re
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from typing import Any, NamedTuple

import sqlalchemy as sa

from hoptrail.errors import HoptrailError, InputError
from hoptrail.ingest.files.messages import Origin
from hoptrail.ingest.sources.databases.servers.mysql import MysqlDatabase
from hoptrail.ingest.sources.databases.servers.postgres import PostgresDatabase
from hoptrail.ingest.sources.databases.servers.reflected import ReflectedDatabase
from hoptrail.ingest.sources.databases.servers.watchdog import Watchdog
from hoptrail.ingest.sources.databases.urls import DatabaseUrl

CONNECT_SECONDS = 10
SILENT_SECONDS = 60

_QUERY_FAILED = "the server refused a query"


class _Engine(NamedTuple):
    dialect: str
    driver: str
    extra: str
    reader: type[ReflectedDatabase]


_ENGINES = {
    **dict.fromkeys(
        ("postgresql", "postgres"), _Engine("postgresql", "psycopg", "postgres", PostgresDatabase)
    ),
    **dict.fromkeys(("mysql", "mariadb"), _Engine("mysql", "pymysql", "mysql", MysqlDatabase)),
}
# What a driver's message may say, in lower case, with its cause and remedy. The first that fits
# is taken. These are mistakes in the URL or the user's rights.
_REFUSALS = {
    r"authentication failed|no password supplied|access denied.*using password|login failed": (
        "the server refused the user or the password",
        "Check both. In a URL, a % in the password is written %25.",
    ),
    r"database .* does not exist|unknown database": (
        "the server has no such database",
        "Check the name after the last slash.",
    ),
    r"denied|pg_hba|role .* does not exist|not allowed to connect": (
        "the server does not allow this user to read it",
        "Ask for the right to connect and to SELECT, or leave a table out with skip = true.",
    ),
    r"invalid connection option|unexpected keyword": (
        "the driver does not know an option of the URL",
        "Check what follows the question mark.",
    ),
    r"lock timeout|lock wait timeout": (
        "a table is locked by another session",
        "Let that session finish its transaction, and try again.",
    ),
}


@contextmanager
def open_server(url: DatabaseUrl, origin: Origin) -> Iterator[ReflectedDatabase]:
    """Connect to a server, and start a read-only transaction that is never committed.

    Args:
        url: A plain scheme such as `postgres://` takes the driver that our extra installs.
        origin: What messages call it. Its options may choose the schema.

    Raises:
        InputError: The driver is missing, the login is refused, or a table is locked.
        HoptrailError: The server cannot be reached, or stops answering.
    """
    known = _ENGINES.get(url.scheme.partition("+")[0])
    if "schema" in url.query and not origin.options.database_schema:  # as Prisma's URLs have it
        options = origin.options.model_copy(update={"database_schema": url.query["schema"]})
        origin = replace(origin, options=options)
    engine, seconds = _create_engine(url, known, origin)
    watchdog = Watchdog(seconds)
    with ExitStack() as stack, warnings.catch_warnings():
        warnings.simplefilter("ignore", sa.exc.SAWarning)  # of types that reflection does not know
        try:
            connection = engine.connect()
        except Exception as error:  # a driver may raise anything for an option that it dislikes
            raise _explain(error, url, origin, "the server cannot be reached") from None
        driver: Any = connection.connection.dbapi_connection
        stack.callback(_disconnect, connection, driver)
        if engine.dialect.driver.startswith("psycopg"):  # which has no timeout of its own
            stack.enter_context(watchdog.watching(driver.fileno()))
        try:
            yield (known.reader if known else ReflectedDatabase)(connection, origin, watchdog)
        except (sa.exc.SQLAlchemyError, engine.dialect.loaded_dbapi.Error) as error:
            cause = _QUERY_FAILED
            if watchdog.expired or "timed out" in str(error):
                cause = f"the server sent nothing for {seconds:g} seconds, the URL's read_timeout"
            elif getattr(error, "connection_invalidated", False) or connection.invalidated:
                cause = "the server stopped, or closed the connection, during the copy"
            raise _explain(error, url, origin, cause) from None


def _disconnect(connection: sa.Connection, driver: Any) -> None:
    """Drop a connection, as closing it in order would read the rest of an unfinished result."""
    # PyMySQL's finalizer would still try to, and print a traceback. No public call prevents that.
    if hasattr(result := getattr(driver, "_result", None), "unbuffered_active"):
        result.unbuffered_active = False  # type: ignore[union-attr]
    connection.invalidate()


def _create_engine(
    url: DatabaseUrl, known: _Engine | None, origin: Origin
) -> tuple[sa.Engine, float]:
    """Return an engine that has not connected yet, and how long its server may be silent."""
    dialect, _, driver = url.scheme.partition("+")
    query, password, seconds = dict(url.query), url.password, str(SILENT_SECONDS)
    query.pop("schema", None)
    if known:
        dialect, driver = known.dialect, driver or known.driver
        query.setdefault("connect_timeout", str(CONNECT_SECONDS))
        seconds = query.pop("read_timeout", seconds)
    if dialect == "postgresql":
        query = {"client_encoding": "utf8", "application_name": "hoptrail"} | query
    elif dialect == "mysql":
        query |= {"charset": "utf8mb4", "read_timeout": seconds}
        password = password or os.environ.get("MYSQL_PWD", "")
    parts = (url.user or None, password or None, url.host or None, url.port, url.database or None)
    try:
        address = sa.URL.create(f"{dialect}+{driver}".rstrip("+"), *parts, query)
        if address.get_dialect().is_async:
            raise ImportError(f"{driver} is asynchronous")
        return sa.create_engine(address, poolclass=sa.NullPool), float(seconds)
    except (ImportError, sa.exc.NoSuchModuleError) as error:
        remedy = "Check the URL's scheme, and install SQLAlchemy's dialect and driver for it."
        if known:
            plain = "" if driver == known.driver else f", and start the URL with {dialect}://"
            remedy = f"Run pip install '.[{known.extra}]' in hoptrail's folder{plain}."
        detail = str(error).partition("\n")[0]
        raise origin.error(f"its driver cannot be loaded ({detail})", remedy) from None
    except (sa.exc.ArgumentError, ValueError, TypeError):
        cause = "an option of the URL has a value that the driver cannot use"
        raise origin.error(cause, "Check what follows the question mark.") from None


def _explain(error: Exception, url: DatabaseUrl, origin: Origin, cause: str) -> HoptrailError:
    """Return the error to raise for a driver's, with `cause` unless it is a known refusal."""
    original = getattr(error, "orig", None) or error
    said = str(original.args[-1]) if original.args else type(original).__name__
    detail = url.hide_secrets(" ".join(said.partition("\n")[0].split()))[:300].rstrip(".")
    for sign, (refusal, remedy) in _REFUSALS.items():
        if re.search(sign, said.lower()):
            return InputError(f"{origin.label}: {refusal} ({detail}).\n{remedy}")
    remedy = (
        "If one table or view is the cause, leave it out with skip = true in a description file."
        if cause == _QUERY_FAILED
        else "Check the host and the port, and that the server is running. Then try again."
    )
    return HoptrailError(f"{origin.label}: {cause} ({detail}).\n{remedy}")
