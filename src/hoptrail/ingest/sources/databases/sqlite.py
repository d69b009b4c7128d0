"""Read an SQLite file without changing it, or making any file beside it."""

from __future__ import annotations

import re
import shutil
import sqlite3
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from itertools import groupby
from pathlib import Path
from typing import Any

from hoptrail.errors import InputError
from hoptrail.graph.sources import Engine
from hoptrail.ingest.files.messages import Origin
from hoptrail.ingest.sources.databases.catalog import (
    BLOB,
    LOCK_SECONDS,
    BatchSize,
    Column,
    Kind,
    Reference,
    Table,
    quoted,
)

# By a column's declared type. The first that fits is taken.
_KINDS: dict[str, Kind] = {
    r"^BOOL": "flag",
    r"^(SMALL)?DATE|^TIMESTAMP": "date",
    r"^TIME": "time",
    r"^JSON": "json",
    r"INT": "integer",
    r"CHAR|CLOB|TEXT|^UUID": "text",
    r"REAL|FLOA|DOUB|NUM|DEC|MONEY": "decimal",
}
_BLOB_TYPE = re.compile("BLOB|BINARY|BYTEA|IMAGE", re.IGNORECASE)
# The tables in which full-text and R-tree indexes keep their data, after the index's name.
_SHADOW_TABLE = re.compile(
    r"(.*)_(content|segments|segdir|docsize|stat|data|idx|config|node|parent|rowid)", re.DOTALL
)
_VIRTUAL_TABLE = re.compile(r"\s*CREATE\s+VIRTUAL\s", re.IGNORECASE)
_HIDDEN = 1  # in `table_xinfo`, where 2 and 3 are generated columns
_DAMAGED = "Copy it again, restore a backup, or rescue its rows with sqlite3's .recover."


class SqliteDatabase:
    """An SQLite connection as a `Database`. Its text arrives as bytes, which may not be UTF-8."""

    loose = True

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection

    def dialect(self) -> tuple[Engine, str]:
        """Return the engine, which has no schemas."""
        return "sqlite", ""

    def table_names(self) -> dict[str, str]:
        """Return the tables, views and virtual tables, without the shadow tables of the last."""
        rows = self._rows(
            "SELECT name, type, coalesce(sql, '') FROM sqlite_master "
            r"WHERE type IN ('table', 'view') AND name NOT LIKE 'sqlite\_%' ESCAPE '\'"
        )
        virtual = {name for name, _, sql in rows if _VIRTUAL_TABLE.match(sql)}
        return {
            name: "virtual table" if name in virtual else "view" if type == "view" else ""
            for name, type, _ in rows
            if not ((shadow := _SHADOW_TABLE.fullmatch(name)) and shadow[1] in virtual)
        }

    def table(self, name: str) -> Table:
        """Return a table's columns, generated ones too, and its keys."""
        declared = self._rows(
            "SELECT name, type, pk FROM pragma_table_xinfo(?) WHERE hidden <> ?", name, _HIDDEN
        )
        folded = self._rows(
            "SELECT part.name FROM pragma_index_list(?) AS list, pragma_index_xinfo(list.name) AS "
            "part WHERE list.origin IN ('pk', 'u') AND upper(part.coll) = 'NOCASE'",
            name,
        )
        collated = self._rows(
            "SELECT 1 FROM sqlite_master WHERE name = ? "
            "AND (sql LIKE '%COLLATE%' OR type = 'view')",
            name,
        )
        columns = [
            Column(
                column,
                next((kind for sign, kind in _KINDS.items() if re.search(sign, type, re.I)), "any"),
                ignores_case=(column,) in folded,
                declared_blob=_BLOB_TYPE.search(type) is not None,
                collated=bool(collated),
            )
            for column, type, _ in declared
        ]
        key = [column for column, _, place in sorted(declared, key=lambda row: row[2]) if place]
        parts = self._rows(
            'SELECT id, "table", "from", "to" FROM pragma_foreign_key_list(?) ORDER BY id, seq',
            name,
        )
        references = []
        for _, group in groupby(parts, key=lambda part: part[0]):
            _, targets, sources, wanted = zip(*group, strict=True)
            references.append(Reference(sources, targets[0], () if None in wanted else wanted))
        return Table(name, columns, key, references)

    @property
    def connection(self) -> sqlite3.Connection:
        """The open connection, for running a question's query."""
        return self._connection

    def batches(self, table: Table, size: BatchSize) -> Iterator[Sequence[Any]]:
        """Yield the cells as stored. SQLite's own text for a float would round it."""
        cells = ", ".join(map(_cell, table.columns)) or "1"
        cursor = self._connection.execute(f"SELECT {cells} FROM {quoted(table.name)} AS source")
        return size.columns_of(cursor.fetchmany)

    def _rows(self, sql: str, *parameters: object) -> list[tuple[Any, ...]]:
        return [
            tuple(
                cell.decode(errors="replace") if isinstance(cell, bytes) else cell for cell in row
            )
            for row in self._connection.execute(sql, parameters)
        ]


def _cell(column: Column) -> str:
    # Qualified, because SQLite takes an unknown name in quotes for a text.
    cell, blob = f"source.{quoted(column.name)}", f"x'{BLOB.hex()}'"
    if column.hex_bytes:
        short = f"length({cell}) <= {column.hex_bytes}"
        blob = f"CASE WHEN {short} THEN lower(hex({cell})) ELSE {blob} END"
    # Blobs sort last. Comparing is the quicker test, but unlike `typeof` it loads the blob.
    is_blob = f"typeof({cell}) = 'blob'" if column.declared_blob else f"+{cell} >= x''"
    return f"CASE WHEN {is_blob} THEN {blob} ELSE {cell} END"


@contextmanager
def open_sqlite(path: Path, origin: Origin, scratch: Path | None) -> Iterator[SqliteDatabase]:
    """Open a file for reading, in one transaction.

    SQLite makes `-wal` and `-shm` files even to read a database in WAL mode. So unless both are
    there, such a database is read without locks, and is checked afterwards not to have changed.

    Args:
        path: The file, with links resolved.
        origin: What messages call it.
        scratch: Where to copy it if it has a WAL that nothing has indexed.

    Raises:
        InputError: It is locked, damaged or encrypted, or changed while it was read without locks.
    """
    log, index = Path(f"{path}-wal"), Path(f"{path}-shm")
    with path.open("rb") as stream:
        in_wal_mode = stream.read(20)[18:] == b"\2\2"
    before = _state(path)
    shared = log.exists() and index.exists()
    unlocked = not shared and (in_wal_mode or log.exists())
    with ExitStack() as stack:
        uri = f"{path.as_uri()}?mode=ro&{'immutable' if unlocked else 'readonly_shm'}=1"
        if unlocked and log.exists():
            folder = stack.enter_context(tempfile.TemporaryDirectory(prefix=".", dir=scratch))
            shutil.copyfile(log, Path(folder, "copy-wal"))
            uri = shutil.copyfile(path, Path(folder, "copy")).resolve().as_uri()
        try:
            connection = sqlite3.connect(uri, uri=True, timeout=LOCK_SECONDS, isolation_level=None)
            stack.enter_context(closing(connection))
            _begin(connection)
            if before[0] % connection.execute("PRAGMA page_size").fetchone()[0] and not shared:
                raise origin.error("the database is damaged: it is cut short", _DAMAGED)
            yield SqliteDatabase(connection)
        except (sqlite3.Error, UnicodeDecodeError) as error:
            if not unlocked or _state(path) == before:
                raise _explain(error, origin) from error
        if unlocked and _state(path) != before:
            raise origin.error("another program wrote to it while it was read", "Try again.")


def _begin(connection: sqlite3.Connection) -> None:
    connection.text_factory = bytes
    connection.execute("PRAGMA query_only = ON")
    connection.execute("PRAGMA cell_size_check = ON")
    connection.execute("BEGIN")
    connection.execute("SELECT count(*) FROM sqlite_master").fetchall()  # takes the snapshot


def _state(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_size, status.st_mtime_ns


def _explain(error: Exception, origin: Origin) -> InputError:
    code = getattr(error, "sqlite_errorname", "SQLITE_CORRUPT")
    if code.startswith(("SQLITE_BUSY", "SQLITE_LOCKED")):
        return origin.error(
            "the database is locked by another program",
            "Let that program finish its transaction, or close it, and try again.",
        )
    if code == "SQLITE_READONLY_ROLLBACK":
        return origin.error(
            "a program stopped in the middle of writing it, and left a -journal file",
            "Query it once with sqlite3, which undoes the unfinished change.",
        )
    if code == "SQLITE_NOTADB":
        return origin.error(f"the database is damaged or encrypted ({error})", _DAMAGED)
    if code.startswith("SQLITE_CORRUPT"):
        return origin.error(f"the database is damaged ({error})", _DAMAGED)
    return origin.error(
        f"SQLite {sqlite3.sqlite_version} cannot read it ({error})",
        "If one table or column is the cause, leave it out with skip = true in a description file.",
    )
