"""Copy a database file or a server's database into staging. Each engine is imported on demand."""

from __future__ import annotations

import io
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from types import MappingProxyType

from hoptrail.ingest.files.messages import Origin
from hoptrail.ingest.files.unpacking import File
from hoptrail.ingest.sources.databases.copying import DatabaseCopy, TableEntry, copy_tables
from hoptrail.ingest.sources.databases.detection import LOG_ENDINGS, database_engine
from hoptrail.ingest.sources.databases.duckdb_file import open_duckdb
from hoptrail.ingest.sources.databases.sqlite import open_sqlite
from hoptrail.ingest.sources.databases.urls import DatabaseUrl
from hoptrail.ingest.staging.database import Staging

_NO_ENTRIES: Mapping[str, TableEntry] = MappingProxyType({})


def copy_file(
    file: File,
    staging: Staging,
    entries: Mapping[str, TableEntry] = _NO_ENTRIES,
    scratch: Path | None = None,
    siblings: Sequence[File] = (),
) -> DatabaseCopy:
    """Stage the tables of an SQLite or DuckDB file, in one snapshot and without changing it.

    Args:
        file: One for which `is_database` holds. Its origin takes the notes on what is left out.
        staging: Takes the tables.
        entries: The description's `[tables]`.
        scratch: Where a packed file is unpacked, if not in the system's temporary folder.
        siblings: The files of the same archive, among which its write-ahead log may be.

    Raises:
        InputError: It is locked, damaged or encrypted, or has no table to read.
    """
    origin = file.origin
    with _on_disk(file, siblings, scratch) as path:
        if database_engine(file.head) == "DuckDB":
            with open_duckdb(path, origin, scratch) as duck:
                return copy_tables(duck, origin, staging, entries)
        if origin.options.database_schema not in (None, "main"):
            origin.warn("an SQLite file has no schemas, so all of its tables are read.")
        with open_sqlite(path, origin, scratch) as sqlite:
            return copy_tables(sqlite, origin, staging, entries)


def copy_url(
    url: DatabaseUrl,
    origin: Origin,
    staging: Staging,
    entries: Mapping[str, TableEntry] = _NO_ENTRIES,
) -> DatabaseCopy:
    """Stage the tables of one schema on a server, in one read-only transaction.

    Args:
        url: Its address, with any password.
        origin: What messages call it. Its options may choose the schema.
        staging: Takes the tables.
        entries: The description's `[tables]`.

    Raises:
        HoptrailError: The server cannot be reached, refuses the login, or stops; or its driver is
            not installed. No message or traceback holds the password.
    """
    from hoptrail.ingest.sources.databases.servers.connection import open_server

    with open_server(url, origin) as database:
        return copy_tables(database, origin, staging, entries)


@contextmanager
def _on_disk(file: File, siblings: Sequence[File], scratch: Path | None) -> Iterator[Path]:
    """Yield the file's own path, or that of an unpacked copy with its log beside it."""
    with file.open() as raw:
        is_plain = isinstance(raw, io.BufferedReader) and file.head.startswith(raw.read(16))
    if is_plain:
        yield Path(file.path).resolve()
        return
    with tempfile.TemporaryDirectory(prefix=".hoptrail-unpacked-", dir=scratch) as folder:
        path = Path(folder).resolve() / "database"
        for ending in ("", *LOG_ENDINGS):
            for part in {file, *siblings}:
                if str(part.path) == f"{file.path}{ending}":
                    with Path(f"{path}{ending}").open("wb") as stream:
                        stream.writelines(part.chunks())
        yield path
