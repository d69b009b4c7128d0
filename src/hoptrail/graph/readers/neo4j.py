"""Property graphs in neo4j-admin's CSV format.

Properties become relations to literals, and labels become types. A relationship of type `T` that
has properties is stored twice: as the direct edge, and as `start -T.details-> mediator
-T.target-> end`, with each property `p` on the mediator as `T.p`.
"""

from __future__ import annotations

import logging
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from hoptrail.graph.facts import Facts
from hoptrail.graph.iris import RDF_TYPE, XSD
from hoptrail.graph.layout import literal_key
from hoptrail.graph.readers.neo4j_header import DATE_TYPES, NUMBER_TYPES, ROLES, Column, Table
from hoptrail.graph.readers.text import bad_line, bare_name
from hoptrail.graph.terms import Literal
from hoptrail.graph.values import parse_value
from hoptrail.graph.vocabulary import split_words

logger = logging.getLogger("hoptrail")

_NAMING = ("name", "title", "label")
_ARRAY_DELIMITER = ";"
_NOT_FINITE = {"nan", "inf", "infinity"}

# From an ID space and an id as written to the node's id in the graph.
_Ids = dict[tuple[str, str], str]


def read_property_graph(tables: Sequence[Table], facts: Facts) -> None:
    """Add the nodes and relationships of some tables."""
    node_tables = [table for table in tables if table.find("ID")]
    ids = _node_ids(node_tables)
    _add_nodes(node_tables, ids, facts)
    for table in tables:
        if table.find("START_ID"):
            _add_relationships(table, ids, facts)


def _node_ids(tables: Sequence[Table]) -> _Ids:
    ids: _Ids = {}
    for table in tables:
        (at,) = table.find("ID")
        for path, line, cells in table.rows():
            key = (table.columns[at].space, cells[at])
            if not cells[at]:
                raise bad_line(path, line, "the :ID is empty", "Give every node an id.")
            if key in ids:
                raise bad_line(
                    path,
                    line,
                    f"another node already has the id {cells[at]!r}",
                    "Remove the repeat, or give each kind of node an ID space: :ID(Person).",
                )
            ids[key] = cells[at]
    uses = Counter(ids.values())
    taken = set(uses)
    for space, id in ids:
        if space and uses[id] > 1:
            ids[space, id] = _claim(f"{space}:{id}", taken)
    return ids


def _claim(id: str, taken: set[str]) -> str:
    while id in taken:
        id = ":" + id
    taken.add(id)
    return id


def _add_nodes(tables: Sequence[Table], ids: _Ids, facts: Facts) -> None:
    taken = set(ids.values())
    types: dict[str, str] = {}
    naming: set[str] = set()
    describing: set[str] = set()
    for table in tables:
        (at,) = table.find("ID")
        label_columns = table.find("LABEL")
        for path, line, cells in table.rows():
            node = ids[table.columns[at].space, cells[at]]
            number = facts.nodes[node]
            labels = [label for column in label_columns for label in _items(cells[column])]
            for label in filter(None, (table.columns[at].label, *labels)):
                if label not in types:
                    types[label] = _claim(label, taken)
                    facts.names[facts.nodes[types[label]]] = split_words(label)
                facts.add_edge(node, RDF_TYPE, types[label])
            properties = list(_properties(table, path, line, cells))
            for name, literal in properties:
                facts.add_value(node, name, literal_key(literal))
            if candidates := [entry for entry in properties if entry[0].lower() in _NAMING]:
                chosen, literal = min(candidates, key=lambda e: _NAMING.index(e[0].lower()))
                facts.names[number] = literal.text
                naming.add(chosen)
                describing.update(name for name, _ in candidates if name != chosen)
    # A `title` that names films but gives people's jobs stays an ordinary relation.
    facts.labels.update({name: _NAMING.index(name.lower()) for name in naming - describing})
    if types:
        facts.words[RDF_TYPE] = "instance of"  # "type" is a common name for a property


def _add_relationships(table: Table, ids: _Ids, facts: Facts) -> None:
    ends = table.find("START_ID") + table.find("END_ID")
    type_columns = table.find("TYPE")
    default = bare_name(table.parts[0] if table.parts else table.path)
    if not type_columns:
        logger.warning(
            "%s has no :TYPE column, so its relationships are called %r. Add one to rename them.",
            table.path,
            default,
        )
    for path, line, cells in table.rows():
        start, end = (_end(table.columns[at], cells[at], ids, path, line) for at in ends)
        relation = cells[type_columns[0]] if type_columns else default
        if not relation:
            raise bad_line(path, line, "the :TYPE is empty", "Give every relationship a type.")
        facts.add_edge(start, relation, end)
        if properties := list(_properties(table, path, line, cells)):
            mediator = stem = f"_:{start}.{relation}.{end}"
            if mediator in facts.nodes:  # a parallel relationship
                mediator = f"{stem}.{len(facts.nodes)}"
            facts.add_edge(start, f"{relation}.details", mediator)
            facts.add_edge(mediator, f"{relation}.target", end)
            for name, literal in properties:
                suffix = " value" if name in ("details", "target") else ""
                facts.add_value(mediator, f"{relation}.{name}{suffix}", literal_key(literal))


def _end(column: Column, id: str, ids: _Ids, path: Path, line: int) -> str:
    if (column.space, id) not in ids:
        space = f" in the ID space {column.space}" if column.space else ""
        raise bad_line(
            path,
            line,
            f"the :{column.type} {id!r} is the id of no node{space}",
            "Import the file that holds that node too, and check that the ID spaces agree.",
        )
    return ids[column.space, id]


def _properties(
    table: Table, path: Path, line: int, cells: list[str]
) -> Iterator[tuple[str, Literal]]:
    for column, cell in zip(table.columns, cells, strict=False):
        if not cell or (column.type in ROLES and not (column.type == "ID" and column.name)):
            continue
        for text in _items(cell) if column.array else [cell]:
            literal = _literal(column, text)
            if literal is None:
                example = "a date such as 2024-03-31"
                if column.type in NUMBER_TYPES:
                    example = "a number such as 1234.5"
                raise bad_line(
                    path,
                    line,
                    f"{column.name} is declared {column.type.lower()}, but holds {text!r}",
                    f"Write {example}, leave the cell empty, or drop the column's type.",
                )
            yield column.name, literal


def _literal(column: Column, text: str) -> Literal | None:
    """A cell's literal, or None where it would not be read as its column's type.

    It is plain where that is enough, since SPARQL engines respell typed literals.
    """
    if column.type in NUMBER_TYPES and text.lower().lstrip("+-") not in _NOT_FINITE:
        kind, datatype = "number", "integer" if text.lstrip("+-").isdigit() else "double"
    elif column.type in DATE_TYPES:
        kind, datatype = "date", "gYear" if len(text) == 4 else ""
    else:
        return Literal(text)
    for literal in (Literal(text), Literal(text, datatype and XSD + datatype)):
        if (value := parse_value(literal)) and value[0] == kind:
            return literal
    return None


def _items(cell: str) -> list[str]:
    return [item.strip() for item in cell.split(_ARRAY_DELIMITER) if item.strip()]
