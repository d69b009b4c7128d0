"""Find what the ids of version 0.1 mean in a graph that was made from several tables.

That version called a relation by its bare heading, a type by its table's noun, and a row by its key
or its name. Descriptions, questions and models still hold those names. Only this module knows how
they correspond to `Table.Column`, `Table` and `Table/key`. An id that the graph has always wins.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain
from typing import Any, NamedTuple

from hoptrail.graph.protocol import Graph, Handle
from hoptrail.graph.schema import Schema
from hoptrail.graph.table_mapping import FormerTable, MappedTable, TableMapping
from hoptrail.graph.terms import Direction, Hop, Literal, Node, Term

_MAX_MATCHES = 100


class Column(NamedTuple):
    """One table's column, as the graph holds it.

    Attributes:
        relation: Its id. Both columns of a junction table have the id of that table's edges.
        table: The name of its table.
        target: The name of the table that it refers to, or None where it holds values.
        junction: In a junction table, the direction of the edges that leads to `target`.
    """

    relation: str
    table: str
    target: str | None
    junction: Direction | None


def has_former_names(mapping: TableMapping | None) -> bool:
    """Return whether version 0.1 gave other ids to the same files.

    Args:
        mapping: A graph's, which is None where it had no tables.
    """
    return mapping is not None and any(table.former for table in mapping.tables)


def columns_by_heading(mapping: TableMapping | None) -> dict[str, list[Column]]:
    """Return every table's column of each bare heading.

    Args:
        mapping: A graph's. The result is empty unless its relations are `Table.Column`.
    """
    if mapping is None or not mapping.relational:
        return {}
    targets = {(link.table, link.columns): link.target for link in mapping.links}
    ends = {link.table: link.columns for link in mapping.links}  # a junction's end comes last
    found: dict[str, list[Column]] = {}
    for table in mapping.tables:
        for heading, relation in table.relations.items():
            junction: Direction | None = None
            if table.form == "edges":
                junction = "forward" if heading in ends[table.name] else "backward"
            target = targets.get((table.name, (heading,)))
            found.setdefault(heading, []).append(Column(relation, table.name, target, junction))
    return found


def relation_aliases(mapping: TableMapping | None) -> dict[str, list[str]]:
    """Return the relations that each bare heading stands for.

    Args:
        mapping: A graph's. A junction table's edges read as their end, so only that column stands
            for them, and the other stands for nothing.
    """
    return {
        heading: [column.relation for column in columns if column.junction != "backward"]
        for heading, columns in columns_by_heading(mapping).items()
    }


def type_aliases(mapping: TableMapping | None) -> dict[str, list[str]]:
    """Return the types that each former type stands for: none, where its rows are now edges.

    Args:
        mapping: A graph's.
    """
    found: dict[str, list[str]] = {}
    for table, former in _former_tables(mapping):
        types = found.setdefault(former.type, [])
        if table.type and table.type not in types:
            types.append(table.type)
    return found


def junction_types(mapping: TableMapping | None) -> dict[str, str]:
    """Return, by its id, the former type of the rows that each junction table's relation replaces.

    Args:
        mapping: A graph's.
    """
    return {
        relation: former.type
        for table, former in _former_tables(mapping)
        if table.form == "edges"
        for relation in table.relations.values()
    }


def current_terms(graph: Graph, node: Node) -> list[Term]:
    """Return the terms that an id of this version or of version 0.1 stands for.

    Args:
        graph: Any graph. Few have former ids.
        node: It is returned alone if the graph has it.

    Returns:
        Several rows where tables shared a node, and none for an unknown id or a junction's row.
    """
    if graph.select([node]).size:
        return [node]
    tables = list(_former_tables(graph.schema.mapping))
    if not tables:
        return []
    # A colon went before an id that another node had already.
    return next(
        filter(None, (_find(graph, tables, id) for id in (node.id, node.id.lstrip(":")))), []
    )


def _former_tables(mapping: TableMapping | None) -> Iterator[tuple[MappedTable, FormerTable]]:
    for table in mapping.tables if mapping else ():
        yield from ((table, former) for former in table.former)


def _find(graph: Graph, tables: Sequence[tuple[MappedTable, FormerTable]], id: str) -> list[Term]:
    """Return the rows with a bare id, or else with a prefixed one, or else a type."""
    bare = {
        row: former.prefix for table, former in tables for row in _rows(graph, table, former, id)
    }
    # A number that several kinds of row used was never an id without a prefix.
    clashes = id.isdigit() and len({*bare.values()}) > 1 and len({*map(graph.name, bare)}) > 1
    if bare and not clashes:
        return list(bare)
    prefixed = [
        row
        for table, former in tables
        if id.startswith(f"{former.prefix}:")
        for row in _rows(graph, table, former, id[len(former.prefix) + 1 :])
    ]
    types = [Node(table.type) for table, former in tables if table.type and former.type == id]
    # The cells of a column such as `kind` were types, and are now values.
    kinds = (
        Literal(id)
        for table, former in tables
        if former.type_column and _with_cell(graph, table, former.type_column, id).size
    )
    return list(dict.fromkeys(prefixed or types or kinds))


def _rows(graph: Graph, table: MappedTable, former: FormerTable, id: str) -> list[Term]:
    """Return the rows of one table that had an id, without its prefix."""
    if table.form == "edges":
        return []
    columns = (former.key,) if former.key else former.name_columns
    rows = graph.select([])
    if id in former.row_ids:
        rows = graph.select([Node(former.row_ids[id])])
    elif len(columns) == 1:
        rows = _with_cell(graph, table, columns[0], id)
    elif columns:
        first, last = columns
        for given, family in ((id[:at], id[at + 1 :]) for at in range(len(id)) if id[at] == " "):
            cells = _with_cell(graph, table, first, given), _with_cell(graph, table, last, family)
            rows = graph.union(rows, graph.intersect(*cells))
        for column in columns if not rows.size else ():  # the other half of the name is empty
            other = Hop(table.relations.get(last if column == first else first, ""))
            named = _with_cell(graph, table, column, id)
            whole = graph.having(named, other, graph.follow(named, other))
            rows = graph.union(rows, graph.subtract(named, whole))
    return graph.members(rows, _MAX_MATCHES).items


def _with_cell(graph: Graph, table: MappedTable, heading: str, text: str) -> Handle:
    """Return the rows of a table that have some text in a column."""
    if table.key == (heading,):
        return graph.select([Node(f"{table.type}/{text}")])
    assert graph.schema.mapping is not None
    types = {own.name: own.type for own in graph.schema.mapping.tables}
    cells: list[Term] = [Literal(text)]
    cells += [t for t in graph.names.exact(text) if isinstance(t, Literal) and t.text == text]
    cells += [
        Node(f"{types[link.target]}/{text}")
        for link in graph.schema.mapping.links
        if (link.table, link.columns) == (table.name, (heading,))
    ]
    return graph.follow(graph.select(cells), Hop(table.relations.get(heading, ""), "backward"))


def former_schema(schema: Schema) -> Schema:
    """Return a schema in which rows that only their key names count as unnamed, as they once were.

    A policy of version 0.1 would otherwise stop at "order 104", where it learned to pass through.

    Args:
        schema: Its ids and all else stay as they are.
    """
    unnamed = {table.name for table, _ in _former_tables(schema.mapping) if table.named_by_key}
    relations = dict(schema.relations)
    for column in chain.from_iterable(columns_by_heading(schema.mapping).values()):
        if column.relation not in relations:
            continue
        shares: dict[str, Any] = {}
        if column.table in unnamed or (column.junction == "backward" and column.target in unnamed):
            shares["unnamed_sources"] = 1.0
        if column.target in unnamed and column.junction != "backward":
            shares["unnamed_targets"] = 1.0
        relations[column.relation] = replace(relations[column.relation], **shares)
    return replace(schema, relations=relations)
