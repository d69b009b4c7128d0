"""Map edge lists and node tables, read together, to the facts of one graph."""

from __future__ import annotations

from collections.abc import Sequence

from hoptrail.errors import InputError
from hoptrail.ingest.facts import Facts
from hoptrail.ingest.files.messages import how_to_set, quote
from hoptrail.ingest.tables.columns import Column, Columns
from hoptrail.ingest.tables.edge_lists import EdgeLists
from hoptrail.ingest.tables.grid import Grid
from hoptrail.ingest.tables.layout import headings
from hoptrail.ingest.tables.layout.detection import find_layout, is_tabular
from hoptrail.ingest.tables.layout.headings import find_column, heading_key, heading_words
from hoptrail.ingest.tables.layout.table import Table
from hoptrail.ingest.tables.node_index import NodeIndex, NodeTypes
from hoptrail.ingest.tables.node_tables import NodeTable, read_node_table

_NOTES = ("readme", "notes", "note", "about", "info", "instructions", "metadata", "legend")
_COLUMN_OPTIONS = ("subject", "relation", "object", "id", "name", "type")


def find_tables(grids: Sequence[Grid]) -> list[Table]:
    """Work out the layout of each grid, leaving out notes and questions that lie beside a graph.

    Raises:
        InputError: A layout is ambiguous, or an option names a column that no table has.
    """
    tables = [table for grid in grids if (table := _table(grid))]
    _check_options(tables)
    return tables


def read_tables(tables: Sequence[Table], facts: Facts, values: Columns) -> None:
    """Add the nodes and edges of some tables to the facts.

    Args:
        tables: From `find_tables`. A cell of one may refer to a row of another.
        facts: Takes the nodes, their names and types, and the edges between them.
        values: Takes the cells that are literals, for `add_literals`.

    Raises:
        InputError: A row is broken, or an edge's end could be any of several nodes.
    """
    edges = EdgeLists(table for table in tables if table.ends)
    node_tables = [read_node_table(table, edges.ends) for table in tables if not table.ends]
    node_tables = [table for table in node_tables if not _is_legend(table, edges)]
    index = NodeIndex(node_tables)
    node_types = NodeTypes(facts, edges.ends.union(*(table.nodes for table in node_tables)))
    for table in node_tables:
        _warn_of_edges(table)
        _add_names(table, facts, values)
        _add_types(table, node_types, edges.ends)
        _add_columns(table, index, facts, values)
    edges.add(facts, index, node_types, values)
    # A `title` that names films but gives people's jobs stays an ordinary relation.
    naming = {table.header[col] for table in node_tables for col in _label_columns(table)}
    others = {name for t in node_tables for name in headings.without(t.header, *t.name_columns)}
    facts.labels |= dict.fromkeys(naming - others - edges.relations, 0)


def _table(grid: Grid) -> Table | None:
    """Return a grid's layout, or None for notes and questions that lie beside a graph."""
    if grid.discovered and (not is_tabular(grid) or heading_key(grid.name) in _NOTES):
        grid.origin.leave_out("it is empty or looks like notes")
        return None
    try:
        table = find_layout(grid)
    except InputError as error:
        if not grid.discovered:
            raise
        choice = f'exclude = ["{grid.path.name}"]' if grid.delimiter else 'sheet = "NAME"'
        raise InputError(f"{error} If it is no part of the graph, set {choice}.") from error
    keys = set(map(heading_key, table.header))
    if grid.discovered and "question" in keys and keys & {"answers", "answer", "sparql"}:
        grid.origin.leave_out("it holds questions")
        return None
    return table


def _check_options(tables: Sequence[Table]) -> None:
    """Refuse a column that an option names and no table has."""
    for table in tables:
        options = table.origin.options
        wanted = [(role, getattr(options, role)) for role in _COLUMN_OPTIONS]
        for role, column in (*wanted, *(("links", name) for name in options.links)):
            if column is None or table.grid.row_type:
                continue
            if all(find_column(other.header, column) is None for other in tables):
                found = ", ".join(map(quote, table.header[:20]))
                raise table.origin.error(
                    f"there is no column {column!r}, which the option {role} names",
                    f"Choose one of {found}." if table.headed else "Give a column's number.",
                )


def _is_legend(table: NodeTable, edges: EdgeLists) -> bool:
    """Return whether a table has a row for each relation of the edges, and none for a node."""
    if not table.grid.discovered or len(edges.relations) < 2:
        return False
    columns = (table.column(col) for col in range(len(table.header)))
    if edges.ends.isdisjoint(table.ids) and any(
        len(set(cells)) == len(cells) and edges.relations <= set(cells) for cells in columns
    ):
        table.origin.leave_out(
            "it lists the relations and not the nodes. Give relations their words in a "
            "description file"
        )
        return True
    return False


def _warn_of_edges(table: NodeTable) -> None:
    """Warn of a node table with a `relation` column: it may be edges under unusual headings."""
    options, col = table.origin.options, headings.find_heading(table.header, headings.RELATIONS[:2])
    if col is not None and not (table.grid.row_type or options.id or options.name):
        table.origin.warn(
            f"each row is read as a node, although there is a column {quote(table.header[col])}. "
            f"""If the rows are edges, {how_to_set('subject = "COLUMN" and object = "COLUMN"')}."""
        )


def _label_columns(table: NodeTable) -> list[int]:
    """Return the one column of names, if it is not the key too. It becomes a label relation."""
    columns = table.name_columns
    return columns if len(columns) == 1 and columns != [table.key] else []


def _add_names(table: NodeTable, facts: Facts, values: Columns) -> None:
    if not table.rows and not table.grid.discovered and not table.origin.log.skipped:
        raise table.origin.error("it holds no triples", "Add rows below the header.")
    for node, id, name in zip(table.nodes, table.ids, table.names, strict=True):
        number = facts.nodes[node]
        if name:
            facts.names[number] = name
        elif table.key is not None and not id.isdigit():
            facts.names.setdefault(number, id)
    for col in _label_columns(table):
        column = values[table.grid, table.header[col]]
        column.naming = True
        column.extend(_cells(table, col, split=False))


def _add_types(table: NodeTable, node_types: NodeTypes, ends: set[str]) -> None:
    """Type the rows by the type column, and by the table's noun if no edge list mentions them."""
    if ends.isdisjoint((*table.ids, *table.names)) and not table.grid.row_type:
        node_types.add(table.nodes, [table.noun or "thing"] * len(table.nodes))
    if table.type_column is not None:
        column = _cells(table, table.type_column)
        # Neo4j's exports write labels as `:Person:Actor`.
        pairs = [
            (node, label or text)
            for node, text in zip(column.subjects, column.texts, strict=True)
            for label in (text[1:].split(":") if text[0] == ":" else [text])
        ]
        node_types.add([node for node, _ in pairs], [label for _, label in pairs])


def _add_columns(table: NodeTable, index: NodeIndex, facts: Facts, values: Columns) -> None:
    used = {table.key, table.type_column, *_label_columns(table)}
    # A key such as `isbn` or `employee_no` is also something to ask about.
    key = None if table.name_columns == [table.key] else table.key
    if key is not None and heading_key(table.header[key]) not in ("id", "node", "nodeid"):
        values[table.grid, table.header[key]].extend(_cells(table, key, split=False))
    for col, heading in enumerate(table.header):
        if col in used or not heading:
            continue
        column = _cells(table, col)
        texts = dict.fromkeys(column.texts)
        nodes = {} if col in table.name_columns else index.resolve_column(table, col, texts)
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


def _cells(table: NodeTable, col: int, split: bool = True) -> Column:
    separator = table.origin.options.separator if split else None
    column = Column(table.grid, table.header[col])
    return column.add_rows(table.nodes, table.rows, col, separator)
