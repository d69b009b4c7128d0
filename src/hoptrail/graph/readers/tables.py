"""Edge lists, node tables and plain tables, read together as one graph."""

from __future__ import annotations

from collections.abc import Sequence

from hoptrail.errors import InputError
from hoptrail.graph.facts import Facts
from hoptrail.graph.readers.columns import Column, Columns
from hoptrail.graph.readers.directory import Directory
from hoptrail.graph.readers.edges import EdgeLists
from hoptrail.graph.readers.grid import Grid
from hoptrail.graph.readers.headings import (
    RELATIONS,
    find_column,
    first_of,
    heading_words,
    squeezed,
)
from hoptrail.graph.readers.kinds import Kinds
from hoptrail.graph.readers.notes import quote, setting
from hoptrail.graph.readers.shapes import find_layout, is_tabular
from hoptrail.graph.readers.statements import holds_statements, read_statements
from hoptrail.graph.readers.table import Table
from hoptrail.graph.readers.things import Things, read_things

_NOTES = ("readme", "notes", "note", "about", "info", "instructions", "metadata", "legend")
_COLUMN_OPTIONS = ("subject", "relation", "object", "id", "name", "type")


def read_tables(grids: Sequence[Grid], facts: Facts, values: Columns) -> None:
    """Add the nodes and edges of some tables to the facts, and their literals to `values`."""
    tables = [table for grid in grids if (table := _table(grid))]
    _check_options(tables)
    if all(map(holds_statements, tables)):
        read_statements(tables, facts)
        return
    edges = EdgeLists(table for table in tables if table.ends)
    listed = [read_things(table, edges.ends) for table in tables if not table.ends]
    listed = [things for things in listed if not _is_legend(things, edges)]
    directory = Directory(listed)
    kinds = Kinds(facts, edges.ends.union(*(things.nodes for things in listed)))
    for things in listed:
        _warn_of_edges(things.table)
        _add_names(things, facts, values)
        _add_kinds(things, kinds, in_edges=not edges.ends.isdisjoint((*things.ids, *things.names)))
        _add_columns(things, directory, facts, values)
    edges.add(facts, directory, kinds, values)
    # A `title` that names films but gives people's jobs stays an ordinary relation.
    naming = {things.header[at] for things in listed for at in _label_columns(things)}
    others = {
        heading
        for things in listed
        for at, heading in enumerate(things.header)
        if at not in things.naming
    }
    facts.labels |= dict.fromkeys(naming - others - edges.relations, 0)


def _table(grid: Grid) -> Table | None:
    """A grid's layout, or None for notes and questions that lie beside a graph."""
    if grid.listed and (not is_tabular(grid) or squeezed(grid.name) in _NOTES):
        grid.place.leave_out("it is empty or looks like notes")
        return None
    try:
        table = find_layout(grid)
    except InputError as error:
        if not grid.listed:
            raise
        choice = f'exclude = ["{grid.path.name}"]' if grid.delimiter else 'sheet = "NAME"'
        raise InputError(f"{error} If it is no part of the graph, set {choice}.") from error
    asks = first_of(table.header, ["question"]) is not None
    if grid.listed and asks and first_of(table.header, ["answers", "answer", "sparql"]) is not None:
        grid.place.leave_out("it holds questions")
        return None
    return table


def _check_options(tables: Sequence[Table]) -> None:
    """Refuse a column that an option names and no table has."""
    for table in tables:
        options = table.place.options
        wanted = [(role, getattr(options, role)) for role in _COLUMN_OPTIONS]
        for role, column in (*wanted, *(("links", name) for name in options.links)):
            if column is None or table.grid.holds:
                continue
            if all(find_column(other.header, column) is None for other in tables):
                found = ", ".join(map(quote, table.header[:20]))
                raise table.place.error(
                    None,
                    f"there is no column {column!r}, which the option {role} names",
                    f"Choose one of {found}." if table.headed else "Give a column's number.",
                )


def _is_legend(things: Things, edges: EdgeLists) -> bool:
    """Whether a table beside an edge list has a row for each relation, and none for a node."""
    if not things.table.grid.listed or len(edges.relations) < 2:
        return False
    columns = (things.column(at) for at in range(len(things.header)))
    if edges.ends.isdisjoint(things.ids) and any(
        len(set(cells)) == len(cells) and edges.relations <= set(cells) for cells in columns
    ):
        things.table.place.leave_out(
            "it lists the relations and not the nodes. Give relations their words in a "
            "description file"
        )
        return True
    return False


def _warn_of_edges(table: Table) -> None:
    """An edge list whose ends have unusual headings would otherwise pass for things, unnoticed."""
    options, at = table.place.options, first_of(table.header, RELATIONS[:2])
    if at is not None and not (table.grid.holds or options.id or options.name):
        table.place.warn(
            None,
            f"each row is read as a thing, although there is a column {quote(table.header[at])}. "
            f"""If the rows are edges, {setting('subject = "COLUMN" and object = "COLUMN"')}.""",
        )


def _label_columns(things: Things) -> list[int]:
    return things.naming if len(things.naming) == 1 and things.naming != [things.key] else []


def _add_names(things: Things, facts: Facts, values: Columns) -> None:
    if not things.rows and not things.table.grid.listed and not things.table.place.notes.skipped:
        raise things.table.place.error(None, "it holds no triples", "Add rows below the header.")
    for node, id, name in zip(things.nodes, things.ids, things.names, strict=True):
        number = facts.nodes[node]
        if name:
            facts.names[number] = name
        elif things.key is not None and not id.isdigit():
            facts.names.setdefault(number, id)
    for at in _label_columns(things):
        column = values[things.table.grid, things.header[at]]
        column.naming = True
        column.extend(_cells(things, at, split=False))


def _add_kinds(things: Things, kinds: Kinds, in_edges: bool) -> None:
    """Types come from a column. A table with no edge list also gives one to all its rows."""
    if not in_edges and not things.table.grid.holds:
        kinds.add(things.nodes, [things.noun or "thing"] * len(things.nodes))
    if things.kind is not None:
        column = _cells(things, things.kind)
        # Neo4j's exports write labels as `:Person:Actor`.
        pairs = [
            (node, label or text)
            for node, text in zip(column.subjects, column.texts, strict=True)
            for label in (text[1:].split(":") if text[0] == ":" else [text])
        ]
        kinds.add([node for node, _ in pairs], [label for _, label in pairs])


def _add_columns(things: Things, directory: Directory, facts: Facts, values: Columns) -> None:
    told = {things.key, things.kind, *_label_columns(things)}
    # A key such as `isbn` or `employee_no` is also something to ask about.
    key = None if things.naming == [things.key] else things.key
    if key is not None and squeezed(things.header[key]) not in ("id", "node", "nodeid"):
        values[things.table.grid, things.header[key]].extend(_cells(things, key, split=False))
    for at, heading in enumerate(things.header):
        if at in told or not heading:
            continue
        column = _cells(things, at)
        nodes = (
            {}
            if at in things.naming
            else directory.resolve_column(things, at, dict.fromkeys(column.texts))
        )
        if not nodes:
            values[column.grid, heading].extend(column)
            continue
        for subject, text in zip(column.subjects, column.texts, strict=True):
            if text in nodes:
                facts.add_edge(subject, heading, nodes[text])
                if text not in directory.ids:
                    facts.names.setdefault(facts.nodes[nodes[text]], text)
        *words, last = heading_words(heading) or ("",)
        if words and last in ("id", "ids"):
            facts.words[heading] = " ".join(words)


def _cells(things: Things, at: int, split: bool = True) -> Column:
    separator = things.table.place.options.separator if split else None
    column = Column(things.table.grid, things.header[at])
    return column.add_rows(things.nodes, things.rows, at, separator)
