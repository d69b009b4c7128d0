"""How a database or a property graph holds what was imported, for writing queries on it.

It is stored with the graph as plain data, and describes the source as it was at the import.
"""

from __future__ import annotations

import typing
from dataclasses import dataclass
from typing import Any

from hoptrail.graph.terms import ValueKind

Engine = typing.Literal["sqlite", "postgresql", "mysql", "mariadb", "duckdb"]
# What an engine holds a column's cells as. "mixed" is numbers among texts, as SQLite allows.
# "cast" is any other type whose own text is the graph's, and "opaque" one whose text is not.
Storage = typing.Literal[
    "text", "integer", "decimal", "float32", "mixed", "boolean", "date", "time", "cast", "opaque"
]
# How cells are spelled. The forms of dates are ISO 8601's: an "instant" has whole seconds, a
# "precise" one has a fraction, and a "zoned" one may have a fraction too.
Form = typing.Literal["integer", "decimal", "year", "day", "instant", "precise", "zoned", "time"]

FORM_KINDS: dict[Form, ValueKind] = {
    "integer": "number",
    "decimal": "number",
    "year": "date",
    "day": "date",
    "instant": "date",
    "precise": "date",
    "zoned": "date",
    "time": "time",
}


@dataclass(frozen=True)
class SourceColumn:
    """A column of a database's table.

    Attributes:
        storage: What the engine holds its cells as.
        form: The one form of all its cells but `others`, if there is one.
        others: The few cells of no form, such as "n/a". None of them is a value.
        complete: No cell is NULL.
        padded: Some cell is blank, or has a space at an end.
        collated: The engine may take texts for equal that differ in case, accents or end spaces.
        ambiguous: It is `collated`, and has texts that differ only so.
        capitals: Its capital letters outside ASCII, which some engines cannot put in lower case.
    """

    storage: Storage
    form: Form | None = None
    others: tuple[str, ...] = ()
    complete: bool = False
    padded: bool = False
    collated: bool = False
    ambiguous: bool = False
    capitals: str = ""


@dataclass(frozen=True)
class SourceTable:
    """A table of a database. `MappedTable` has the same name, and says what its rows became.

    Attributes:
        columns: By name. A column of lists, or with blobs, is not among them.
        keyed: Its key is filled in and different in every row.
        is_view: It has no row ids.
        inherited: Other tables inherit from it, and their rows were not read as its own.
        noun: What goes before its key in the name of a row that has no other, if anything does.
    """

    columns: dict[str, SourceColumn]
    keyed: bool = False
    is_view: bool = False
    inherited: bool = False
    noun: str | None = None


@dataclass(frozen=True)
class SourceDatabase:
    """The one database that a graph was imported from.

    Attributes:
        engine: Whose dialect it speaks.
        schema: What a table's name needs before it, or "".
        tables: By name. One whose rows were merged into fewer nodes is not among them.
        loose_links: The relations of the foreign keys that matched cells of another spelling.
    """

    engine: Engine
    schema: str
    tables: dict[str, SourceTable]
    loose_links: tuple[str, ...] = ()


@dataclass(frozen=True)
class SourceProperty:
    """A property of some nodes or relationships.

    Attributes:
        storage: What the engine holds it as. It is "opaque" where that is not known, or differs.
        is_list: It is an array.
        form: The one form of all its values, if there is one.
    """

    storage: Storage
    is_list: bool = False
    form: Form | None = None


# What names some nodes. A node takes the first that it has: one key, or a first and a last name.
Naming = tuple[tuple[str, ...], ...]


@dataclass(frozen=True)
class SourceRelationship:
    """A type of relationship.

    Attributes:
        properties: By key.
        starts: What names the nodes that it begins at; None where no one order of keys does.
        ends: Likewise for those that it ends at.
        undirected: Each one became an edge in both directions.
    """

    properties: dict[str, SourceProperty]
    starts: Naming | None
    ends: Naming | None
    undirected: bool = False


@dataclass(frozen=True)
class SourcePropertyGraph:
    """The one property graph that a graph was imported from.

    Labels or types that differ only in case became one, and so are left out.

    Attributes:
        naming: What names any node.
        properties: Those of nodes, by key.
        holders: By such a key, what names the nodes that have it.
        labels: By label, what names its nodes.
        relationships: By type.
        id_key: The property that an engine keeps a node's id in, where that id names it.
    """

    naming: Naming | None
    properties: dict[str, SourceProperty]
    holders: dict[str, Naming | None]
    labels: dict[str, Naming | None]
    relationships: dict[str, SourceRelationship]
    id_key: str | None = None


def read_source(record: dict[str, Any]) -> SourceDatabase | SourcePropertyGraph:
    """Return a source from its stored form, in which each dataclass is a mapping of its fields."""
    if "engine" in record:
        tables = {name: _table(table) for name, table in record["tables"].items()}
        loose = tuple(record["loose_links"])
        return SourceDatabase(record["engine"], record["schema"], tables, loose)
    return SourcePropertyGraph(
        _naming(record["naming"]),
        _properties(record["properties"]),
        {key: _naming(own) for key, own in record["holders"].items()},
        {label: _naming(own) for label, own in record["labels"].items()},
        {type: _relationship(own) for type, own in record["relationships"].items()},
        record["id_key"],
    )


def _relationship(record: dict[str, Any]) -> SourceRelationship:
    starts, ends = _naming(record["starts"]), _naming(record["ends"])
    return SourceRelationship(_properties(record["properties"]), starts, ends, record["undirected"])


def _properties(record: dict[str, Any]) -> dict[str, SourceProperty]:
    return {key: SourceProperty(**own) for key, own in record.items()}


def _naming(record: list[list[str]] | None) -> Naming | None:
    return None if record is None else tuple(map(tuple, record))


def _table(record: dict[str, Any]) -> SourceTable:
    columns = {
        name: SourceColumn(**column | {"others": tuple(column["others"])})
        for name, column in record["columns"].items()
    }
    return SourceTable(columns, **{key: own for key, own in record.items() if key != "columns"})
