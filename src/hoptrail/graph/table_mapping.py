"""How an import mapped tables to a graph. It is stored with the graph, as plain data."""

from __future__ import annotations

import typing
from dataclasses import dataclass, field

# How a key or a name is known: from a database's schema, a description file, or names and values.
Provenance = typing.Literal["declared", "described", "guessed"]
# What a table's rows became. Mediators are nodes without a name; edges are no nodes at all.
RowForm = typing.Literal["nodes", "mediators", "edges"]


@dataclass(frozen=True)
class FormerTable:
    """What version 0.1 made of a file or sheet, whose ids and relations have since changed.

    A row's former id is its cell in `key`, or with no key its `name_columns` joined by spaces.
    Where tables shared such an id, it was preceded by `prefix` and a colon. A column's former
    relation is its bare heading.

    Attributes:
        type: The label of its rows' type, which was also that type's id.
        prefix: See above.
        key: The column of its ids.
        name_columns: Those that named its rows.
        type_column: The column that gave each row a further type.
        row_ids: By former id, the present id of each row whose former one came from its position.
    """

    type: str
    prefix: str
    key: str | None = None
    name_columns: tuple[str, ...] = ()
    type_column: str | None = None
    row_ids: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class MappedTable:
    """One table, and what its rows became.

    Attributes:
        name: As in its database, or its file's or sheet's; made unique within the import.
        source: Its database or file, as messages call it.
        form: What its rows became.
        rows: How many it has.
        type: The id of its rows' type, if they have one.
        key: The columns that give a row's id. With none, the row's content does.
        key_source: How that key is known.
        name_columns: The columns that name a row, joined by spaces.
        name_source: How those are known.
        named_by_key: It has no `name_columns`, so its type and key name a row: "order 10248".
        relations: By heading, the relation that holds each column's cells or links.
        left_out: By heading, why a column is not in the graph.
        former: One for each file or sheet that an earlier version gave other ids.
    """

    name: str
    source: str
    form: RowForm
    rows: int
    type: str | None = None
    key: tuple[str, ...] = ()
    key_source: Provenance = "guessed"
    name_columns: tuple[str, ...] = ()
    name_source: Provenance = "guessed"
    named_by_key: bool = False
    relations: dict[str, str] = field(default_factory=dict)
    left_out: dict[str, str] = field(default_factory=dict)
    former: tuple[FormerTable, ...] = ()


@dataclass(frozen=True)
class MappedLink:
    """A foreign key. A table whose rows became edges has two, with one relation: start, then end.

    Attributes:
        relation: Its id. The graph lacks it where no row has a value.
        table: The name of the table that holds the key.
        columns: Its columns there.
        target: The name of the table that it refers to.
        target_columns: The columns of `target` that it equals.
        source: How it is known.
        reason: Why it was guessed.
        alternatives: Other tables that fit a guessed key.
        dangling: How many cells match no row, and are kept as literals.
    """

    relation: str
    table: str
    columns: tuple[str, ...]
    target: str
    target_columns: tuple[str, ...]
    source: Provenance
    reason: str = ""
    alternatives: tuple[str, ...] = ()
    dangling: int = 0


@dataclass(frozen=True)
class TableMapping:
    """The decisions of one import of tables.

    Attributes:
        tables: In the order in which they were read.
        links: Their foreign keys.
        left_out: By name, why a table or view is not in the graph.
        relational: Ids are `Table/key` and relations `Table.Column`. Otherwise both are bare.
    """

    tables: tuple[MappedTable, ...] = ()
    links: tuple[MappedLink, ...] = ()
    left_out: dict[str, str] = field(default_factory=dict)
    relational: bool = True
