"""What every engine's reader gives: its tables as declared, and their rows."""

from __future__ import annotations

import typing
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol

from hoptrail.graph.sources import Engine, Storage
from hoptrail.ingest.files.messages import Origin

# What a column's cells arrive as. `spelling` gives each kind one spelling.
Kind = typing.Literal[
    "text",
    "integer",
    "decimal",  # also floats that arrive as their shortest text
    "float32",  # as the double that equals it
    "boolean",
    "flag",  # declared as boolean, but able to hold anything
    "date",  # also timestamps
    "time",
    "interval",  # as "MONTHS DAYS SECONDS"
    "json",
    "binary",  # as hex
    "any",  # only the cells tell
]

# Stands for a blob among a column's cells. It is not UTF-8, so no valid text equals it.
BLOB = b"\xff\x00blob\xfe"
# The most bytes of a binary cell that is read as an id without being declared a key.
MAX_ID_BYTES = 32
# How long to wait for a lock that another program holds.
LOCK_SECONDS = 3

_BATCH_CELLS = 1 << 18
_BATCH_BYTES = 8 << 20
_FIRST_ROWS = 16


@dataclass
class Column:
    """A column as its database declares it.

    Attributes:
        name: As stored.
        kind: What its cells, or the items of its lists, arrive as.
        sql: The engine's expression that gives the cells in that form, where it needs one.
        is_list: It is an array.
        ignores_case: The engine takes "ab" and "AB" for the same key.
        declared_blob: It is meant for blobs, though its engine lets it hold other values too.
        hex_bytes: The longest blob that is read as hex. Longer ones arrive as `BLOB`.
        unread: Why it cannot be read, as a clause; empty if it can.
        storage: What the engine holds its cells as, where `kind` does not tell.
        collated: It may have a collation of its own, though no key `ignores_case`.
    """

    name: str
    kind: Kind
    sql: str = ""
    is_list: bool = False
    ignores_case: bool = False
    declared_blob: bool = False
    hex_bytes: int = 0
    unread: str = ""
    storage: Storage | None = None
    collated: bool = False


class Reference(NamedTuple):
    """A foreign key as declared, which in SQLite may name things that do not exist.

    Attributes:
        columns: Of the table that declares it.
        table: The target, after its schema and a dot if that is another one.
        target_columns: None are given where the target's primary key is meant.
    """

    columns: Sequence[str]
    table: str
    target_columns: Sequence[str]


@dataclass
class Table:
    """A table or view as its database declares it.

    Attributes:
        name: As stored, without a schema.
        columns: In their declared order.
        primary_key: Names of columns, in the key's order.
        references: Its foreign keys.
        inherited: Other tables inherit from it.
    """

    name: str
    columns: list[Column]
    primary_key: Sequence[str] = ()
    references: list[Reference] = field(default_factory=list)
    inherited: bool = False


class Database(Protocol):
    """A database that is open for reading, in one snapshot.

    Attributes:
        loose: Its cells arrive as Python values of any type, and not as their column's `Kind` says.
    """

    loose: bool

    def dialect(self) -> tuple[Engine, str] | None:
        """Return its engine and the schema that a query must name, or None for another engine."""

    def table_names(self) -> dict[str, str]:
        """Return each table's name with "", or with what it is if it is read only on request.

        That is a noun such as "view". An engine's own tables are not listed.
        """

    def table(self, name: str) -> Table:
        """Return the declaration of a table that `table_names` listed."""

    def batches(self, table: Table, size: BatchSize) -> Iterator[Sequence[Any]]:
        """Yield a table's rows in batches, each with an Arrow array or a tuple for each column.

        A table without columns gives one column of any content, by which its rows are counted.
        """


class BatchSize:
    """How many rows to fetch next, so that memory stays bounded however large the cells are."""

    def __init__(self, columns: int) -> None:
        self.rows, self._most = _FIRST_ROWS, max(_BATCH_CELLS // max(columns, 1), _FIRST_ROWS)

    def adapt(self, rows: int, size: int) -> None:
        """Choose the next size after a batch of so many rows that took `size` bytes."""
        self.rows = max(1, min(self._most, 16 * self.rows, _BATCH_BYTES * rows // max(size, 1)))

    def columns_of(self, fetch: Callable[[int], Sequence[Any]]) -> Iterator[Sequence[Any]]:
        """Yield a cursor's rows as columns, given its `fetchmany`."""
        while rows := fetch(self.rows):
            yield list(zip(*rows, strict=True))


def quoted(name: str) -> str:
    """Return a name as an identifier of standard SQL."""
    return '"' + name.replace('"', '""') + '"'


def find_name(name: str, names: Sequence[str]) -> str | None:
    """Return the one of some names that equals a name, exactly or else in another letter case."""
    if name in names:
        return name
    return next((other for other in names if other.casefold() == name.casefold()), None)


def choose_schema(origin: Origin, default: str | None, tables: dict[str, int]) -> str:
    """Return the schema to read, and warn of the tables in other schemas unless one was chosen.

    Args:
        origin: The database, whose options may choose a schema.
        default: The connection's own schema, if it has one.
        tables: How many tables and views each of the user's schemas has, where it has any.

    Raises:
        InputError: That schema has no tables.
    """
    chosen = origin.options.database_schema
    schema = find_name(chosen or default or "", list(tables))
    others = [f"{name} ({count:,})" for name, count in sorted(tables.items()) if name != schema]
    listed = ", ".join(others[:20]) + (", ..." if others[20:] else "")
    if not tables:
        raise origin.error("it has no tables", "Check the database's name, and your rights in it.")
    if schema is None:
        name = chosen or default
        cause = f"there are no tables in the schema {name!r}" if name else "it names no database"
        raise origin.error(cause, f"Choose with --schema among those that have tables: {listed}.")
    if others and not chosen:
        origin.warn(
            f"only the schema {schema} is read. There are also tables in {listed}. "
            "Choose one with --schema.",
            needs_decision=True,
        )
    return schema
