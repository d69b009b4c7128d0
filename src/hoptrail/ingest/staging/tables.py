"""What is known of a staged table: its columns, and the keys that its source declares."""

from __future__ import annotations

import typing
from dataclasses import dataclass, field

from hoptrail.graph.sources import Storage
from hoptrail.ingest.files.messages import Origin

# What a source, or a description, says that a column holds.
ColumnType = typing.Literal["text", "number", "date", "time", "boolean"]
# How a key is known: from the source's schema, from a description file, or from names and values.
KeySource = typing.Literal["declared", "described", "guessed"]


@dataclass(eq=False)
class StagedColumn:
    """A column of a staged table. Its cells are text as the source spells it, or NULL.

    Attributes:
        name: Its heading in the source.
        type: What the source stores it as. None where it stores only text, as a CSV file does.
        is_list: Each cell is a list of texts.
        sql: Its name in the staging database, which `Staging.add` sets. It needs no quotes.
        stored_numbers: In a column of mixed cells, decimals that the source stores as numbers:
            each one that is spelled like 1.234, or else any one.
        storage: What a database holds its cells as, if a query there gives them all.
        collated: That database may take texts for equal that are not.
    """

    name: str
    type: ColumnType | None = None
    is_list: bool = False
    sql: str = ""
    stored_numbers: set[str] = field(default_factory=set, repr=False)
    storage: Storage | None = None
    collated: bool = False


@dataclass(frozen=True)
class ForeignKey:
    """Columns whose cells identify a row of a table.

    Attributes:
        columns: One column, or several for a composite key.
        target: The table that they refer to, which may be their own.
        target_columns: The columns of `target` that they equal, in the same order.
        source: How the key is known.
    """

    columns: tuple[StagedColumn, ...]
    target: StagedTable
    target_columns: tuple[StagedColumn, ...]
    source: KeySource


@dataclass(eq=False)
class StagedTable:
    """A table in the staging database.

    Besides its `columns` it has one called `line`: the row's number in its source, for messages.

    Attributes:
        name: Its name in a database, or that of its file or sheet.
        origin: Where it came from, for messages, with the options that apply to it.
        columns: In the source's order.
        from_database: Its source has a schema, in which keys could be declared.
        primary_key: The columns that identify a row; none where that is not known.
        key_source: How the primary key is known.
        foreign_keys: Those that are known so far.
        rows: How many rows it has, which `Staging.add` counts.
        sql: Its name in the staging database, which `Staging.add` sets. It needs no quotes.
        delimiter: Empty unless it is delimited text. It hints at the decimal mark.
        is_view: A database does not list it as a plain table.
        inherited: Other tables of its database inherit from it.
    """

    name: str
    origin: Origin
    columns: list[StagedColumn]
    from_database: bool = False
    primary_key: tuple[StagedColumn, ...] = ()
    key_source: KeySource = "declared"
    foreign_keys: list[ForeignKey] = field(default_factory=list, repr=False)
    rows: int = 0
    sql: str = ""
    delimiter: str = ""
    is_view: bool = False
    inherited: bool = False
