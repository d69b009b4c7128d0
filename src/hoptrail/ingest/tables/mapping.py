"""Edge lists, node tables and plain tables, read together as one graph."""

from __future__ import annotations

from collections.abc import Sequence

from hoptrail.errors import InputError
from hoptrail.ingest.facts import Facts
from hoptrail.ingest.files.messages import how_to_set, quote
from hoptrail.ingest.sources.rdf.triple_tables import holds_rdf_triples, read_triple_tables
from hoptrail.ingest.tables.columns import Column, Columns
from hoptrail.ingest.tables.edge_lists import EdgeLists
from hoptrail.ingest.tables.grid import Grid
from hoptrail.ingest.tables.layout.detection import find_layout, is_tabular
from hoptrail.ingest.tables.layout.headings import (
    RELATIONS,
    find_column,
    find_heading,
    heading_key,
    heading_words,
)
from hoptrail.ingest.tables.layout.table import Table
from hoptrail.ingest.tables.node_index import NodeIndex
from hoptrail.ingest.tables.node_tables import NodeTable, read_node_table
from hoptrail.ingest.tables.node_types import NodeTypes

_NOTES = ("readme", "notes", "note", "about", "info", "instructions", "metadata", "legend")
_COLUMN_OPTIONS = ("subject", "relation", "object", "id", "name", "type")


def read_tables(grids: Sequence[Grid], facts: Facts, values: Columns) -> None:
    """Add the nodes and edges of some tables to the facts, and their literals to `values`."""
    tables = [table for grid in grids if (table := _table(grid))]
    _check_options(tables)
    if all(map(holds_rdf_triples, tables)):
        read_triple_tables(tables, facts)
        return
    edges = EdgeLists(table for table in tables if table.ends)
    listed = [read_node_table(table, edges.ends) for table in tables if not table.ends]
    listed = [node_table for node_table in listed if not _is_legend(node_table, edges)]
    index = NodeIndex(listed)
    node_types = NodeTypes(facts, edges.ends.union(*(node_table.nodes for node_table in listed)))
    for node_table in listed:
        _warn_of_edges(node_table.table)
        _add_names(node_table, facts, values)
        _add_kinds(
            node_table,
            node_types,
            in_edges=not edges.ends.isdisjoint((*node_table.ids, *node_table.names)),
        )
        _add_columns(node_table, index, facts, values)
    edges.add(facts, index, node_types, values)
    # A `title` that names films but gives people's jobs stays an ordinary relation.
    naming = {node_table.header[at] for node_table in listed for at in _label_columns(node_table)}
    others = {
        heading
        for node_table in listed
        for at, heading in enumerate(node_table.header)
        if at not in node_table.naming
    }
    facts.labels |= dict.fromkeys(naming - others - edges.relations, 0)


def _table(grid: Grid) -> Table | None:
    """A grid's layout, or None for notes and questions that lie beside a graph."""
    if grid.listed and (not is_tabular(grid) or heading_key(grid.name) in _NOTES):
        grid.origin.leave_out("it is empty or looks like notes")
        return None
    try:
        table = find_layout(grid)
    except InputError as error:
        if not grid.listed:
            raise
        choice = f'exclude = ["{grid.path.name}"]' if grid.delimiter else 'sheet = "NAME"'
        raise InputError(f"{error} If it is no part of the graph, set {choice}.") from error
    asks = find_heading(table.header, ["question"]) is not None
    if (
        grid.listed
        and asks
        and find_heading(table.header, ["answers", "answer", "sparql"]) is not None
    ):
        grid.origin.leave_out("it holds questions")
        return None
    return table


def _check_options(tables: Sequence[Table]) -> None:
    """Refuse a column that an option names and no table has."""
    for table in tables:
        options = table.origin.options
        wanted = [(role, getattr(options, role)) for role in _COLUMN_OPTIONS]
        for role, column in (*wanted, *(("links", name) for name in options.links)):
            if column is None or table.grid.holds:
                continue
            if all(find_column(other.header, column) is None for other in tables):
                found = ", ".join(map(quote, table.header[:20]))
                raise table.origin.error(
                    None,
                    f"there is no column {column!r}, which the option {role} names",
                    f"Choose one of {found}." if table.headed else "Give a column's number.",
                )


def _is_legend(node_table: NodeTable, edges: EdgeLists) -> bool:
    """Whether a table beside an edge list has a row for each relation, and none for a node."""
    if not node_table.table.grid.listed or len(edges.relations) < 2:
        return False
    columns = (node_table.column(at) for at in range(len(node_table.header)))
    if edges.ends.isdisjoint(node_table.ids) and any(
        len(set(cells)) == len(cells) and edges.relations <= set(cells) for cells in columns
    ):
        node_table.table.origin.leave_out(
            "it lists the relations and not the nodes. Give relations their words in a "
            "description file"
        )
        return True
    return False


def _warn_of_edges(table: Table) -> None:
    """An edge list whose ends have unusual headings would otherwise pass for things, unnoticed."""
    options, at = table.origin.options, find_heading(table.header, RELATIONS[:2])
    if at is not None and not (table.grid.holds or options.id or options.name):
        table.origin.warn(
            None,
            f"each row is read as a thing, although there is a column {quote(table.header[at])}. "
            f"""If the rows are edges, {how_to_set('subject = "COLUMN" and object = "COLUMN"')}.""",
        )


def _label_columns(node_table: NodeTable) -> list[int]:
    return (
        node_table.naming
        if len(node_table.naming) == 1 and node_table.naming != [node_table.key]
        else []
    )


def _add_names(node_table: NodeTable, facts: Facts, values: Columns) -> None:
    if (
        not node_table.rows
        and not node_table.table.grid.listed
        and not node_table.table.origin.log.skipped
    ):
        raise node_table.table.origin.error(
            None, "it holds no triples", "Add rows below the header."
        )
    for node, id, name in zip(node_table.nodes, node_table.ids, node_table.names, strict=True):
        number = facts.nodes[node]
        if name:
            facts.names[number] = name
        elif node_table.key is not None and not id.isdigit():
            facts.names.setdefault(number, id)
    for at in _label_columns(node_table):
        column = values[node_table.table.grid, node_table.header[at]]
        column.naming = True
        column.extend(_cells(node_table, at, split=False))


def _add_kinds(node_table: NodeTable, node_types: NodeTypes, in_edges: bool) -> None:
    """Types come from a column. A table with no edge list also gives one to all its rows."""
    if not in_edges and not node_table.table.grid.holds:
        node_types.add(node_table.nodes, [node_table.noun or "thing"] * len(node_table.nodes))
    if node_table.type_column is not None:
        column = _cells(node_table, node_table.type_column)
        # Neo4j's exports write labels as `:Person:Actor`.
        pairs = [
            (node, label or text)
            for node, text in zip(column.subjects, column.texts, strict=True)
            for label in (text[1:].split(":") if text[0] == ":" else [text])
        ]
        node_types.add([node for node, _ in pairs], [label for _, label in pairs])


def _add_columns(node_table: NodeTable, index: NodeIndex, facts: Facts, values: Columns) -> None:
    told = {node_table.key, node_table.type_column, *_label_columns(node_table)}
    # A key such as `isbn` or `employee_no` is also something to ask about.
    key = None if node_table.naming == [node_table.key] else node_table.key
    if key is not None and heading_key(node_table.header[key]) not in ("id", "node", "nodeid"):
        values[node_table.table.grid, node_table.header[key]].extend(
            _cells(node_table, key, split=False)
        )
    for at, heading in enumerate(node_table.header):
        if at in told or not heading:
            continue
        column = _cells(node_table, at)
        nodes = (
            {}
            if at in node_table.naming
            else index.resolve_column(node_table, at, dict.fromkeys(column.texts))
        )
        if not nodes:
            values[column.grid, heading].extend(column)
            continue
        for subject, text in zip(column.subjects, column.texts, strict=True):
            if text in nodes:
                facts.add_edge(subject, heading, nodes[text])
                if text not in index.ids:
                    facts.names.setdefault(facts.nodes[nodes[text]], text)
        *words, last = heading_words(heading) or ("",)
        if words and last in ("id", "ids"):
            facts.words[heading] = " ".join(words)


def _cells(node_table: NodeTable, at: int, split: bool = True) -> Column:
    separator = node_table.table.origin.options.separator if split else None
    column = Column(node_table.table.grid, node_table.header[at])
    return column.add_rows(node_table.nodes, node_table.rows, at, separator)
