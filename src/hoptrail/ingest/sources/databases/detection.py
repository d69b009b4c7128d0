"""Tell database files by their content, and explain dumps and encrypted files."""

from __future__ import annotations

import codecs
import re
import shlex
from contextlib import closing
from pathlib import PurePath
from typing import TYPE_CHECKING

from hoptrail.ingest.files import formats

if TYPE_CHECKING:
    from hoptrail.ingest.files.unpacking import File

DATABASE_SUFFIXES = {".sqlite", ".sqlite3", ".db", ".db3", ".s3db", ".sl3", ".duckdb", ".ddb"}
# What SQLite and DuckDB add to a file's name for its write-ahead log, which holds recent changes.
LOG_ENDINGS = ("-wal", ".wal")
SIGNATURE_BYTES = 16

_DUMP_HEADER = re.compile(
    r"PGDMP|(/\*M?!.*\*/\s*|--\s*)*-- (PostgreSQL database|MySQL|MariaDB|phpMyAdmin SQL) "
    r"(cluster )?[dD]ump|PRAGMA foreign_keys=OFF;|BEGIN TRANSACTION;\s*CREATE TABLE"
)
_NEW_POSTGRES = "createdb NEW && {}, and give postgresql://USER@HOST/NEW"
# Each dialect's name, what only it writes, and how to load it. The first that fits is taken.
_DIALECTS = (
    ("PostgreSQL", r"\APGDMP", _NEW_POSTGRES.format("pg_restore --no-owner -d NEW {file}")),
    ("SQLite", r"\APRAGMA |\bAUTOINCREMENT\b|sqlite_sequence", ""),
    (
        "PostgreSQL",
        r"PostgreSQL|pg_catalog\.|FROM stdin;|\b(BIG)?SERIAL\b|^\\c(onnect)? ",
        _NEW_POSTGRES.format("{cat} {file} | psql NEW"),
    ),
    (
        "MySQL",
        r"MySQL|MariaDB|/\*!\d{5}|\bENGINE ?=|\bAUTO_INCREMENT\b",
        "mysql -e 'CREATE DATABASE NEW' && {cat} {file} | mysql NEW, "
        "and give mysql://USER@HOST/NEW",
    ),
    (
        "SQL Server",
        r"^GO\s*$|\[dbo\]",
        "sqlcmd -d NEW -i {file}, and give mssql+pyodbc://USER@HOST/NEW",
    ),
)
_LOAD_SQLITE = "{cat} {file} | sqlite3 new.sqlite, and give new.sqlite"
_CAT = {".gz": "gzip -dc", ".bz2": "bzip2 -dc", ".xz": "xz -dc"}


def database_engine(head: bytes) -> str | None:
    """Return "SQLite" or "DuckDB" for the start of such a file, and otherwise None.

    Args:
        head: At least `SIGNATURE_BYTES` of it, unpacked.
    """
    if head.startswith(b"SQLite format 3\0"):
        return "SQLite"
    # After a checksum, and before a version number whose high bytes are zero.
    return "DuckDB" if head[8:12] == b"DUCK" and head[14:16] == b"\0\0" else None


def is_database(file: File) -> bool:
    """Return whether a file is an SQLite or DuckDB database, packed or not.

    Args:
        file: Judged by its first bytes, whatever its suffix.
    """
    return database_engine(file.head) is not None


def holds_database(member: File) -> bool:
    """Return whether an archive's member is a database, or looks like one or like a dump.

    Args:
        member: One whose suffix is no graph format's. If True, it is to be opened like any file.
    """
    return has_database_name(member.path) or is_database(member)


def has_database_name(path: PurePath) -> bool:
    """Return whether a file is named as a database or a dump is, and is not Windows' Thumbs.db.

    Args:
        path: Only its name is looked at.
    """
    return formats.format_suffix(path) in (*DATABASE_SUFFIXES, ".sql") and path.name != "Thumbs.db"


def refuse_lookalike(file: File) -> bool:
    """Refuse a dump, and a file that has a database's suffix and content that cannot be read.

    Args:
        file: One that `is_database` does not hold for.

    Returns:
        Whether it is such a file and was left out with a warning, having been found in a folder.

    Raises:
        InputError: It is such a file, and the user named it.
    """
    suffix = formats.format_suffix(file.path)
    if suffix == ".sql" or _DUMP_HEADER.match(_text(file.head)):
        cause, remedy = _explain_dump(file)
    elif suffix in DATABASE_SUFFIXES and not file.head:
        cause, remedy = (
            "it is empty",
            "Check the path: opening a missing database makes such a file.",
        )
    elif suffix in DATABASE_SUFFIXES and (file.discovered or _is_binary(file.head)):
        cause = "it does not start as an SQLite or DuckDB file does, so it is encrypted or damaged"
        remedy = (
            "Save a copy without encryption (SQLCipher: sqlcipher_export), or restore a backup."
        )
    else:
        return False
    if not file.discovered:
        raise file.origin.error(cause, remedy)
    file.origin.leave_out(f"{cause}. {remedy[:-1]}")
    return True


def _explain_dump(file: File) -> tuple[str, str]:
    with closing(file.chunks()) as chunks:
        text = _text(next(chunks, b""))
    # Rows may mention any product, so only the statements around them count.
    text = re.sub(r"'[^'\n]*'", "''", text)
    dialect, command = next(
        ((name, how) for name, sign, how in _DIALECTS if re.search(sign, text, re.I | re.M)),
        ("", ""),
    )
    command = (command or _LOAD_SQLITE).format(
        file=shlex.quote(str(file.path)), cat=_CAT.get(PurePath(file.path).suffix.lower(), "cat")
    )
    load = "Load it into a new database" if dialect else "If it is for SQLite, load it"
    other = "" if dialect else " Otherwise load it into its server, and give that URL."
    return (
        f"it is {f'a dump of {dialect}' if dialect else 'an SQL dump'}, and hoptrail runs no dumps",
        f"{load} with: {command} in its place.{other}",
    )


def _text(start: bytes) -> str:
    wide = start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    return start.decode("utf-16" if wide else "utf-8-sig", errors="replace")


def _is_binary(head: bytes) -> bool:
    return re.search(r"[\x00-\x08\x0e-\x19]", _text(head)) is not None
