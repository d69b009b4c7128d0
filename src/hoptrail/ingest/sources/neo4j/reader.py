"""Property graphs in neo4j-admin's CSV format.

Properties become relations to literals, and labels become types. A relationship's own properties
hang on a mediator: see `add_mediator`.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import filterfalse

from hoptrail.graph.iris import XSD
from hoptrail.graph.notations import SERIAL_DATE, read_amount, usual_spelling
from hoptrail.graph.terms import Literal, ValueKind
from hoptrail.graph.values import parse_value
from hoptrail.ingest.facts import Facts
from hoptrail.ingest.files.messages import Origin, quote
from hoptrail.ingest.sources.neo4j.header import ARRAY_DELIMITER, ROLES, VALUE_KINDS, Field, Header
from hoptrail.ingest.tables.cells import PLAIN_DECIMAL
from hoptrail.ingest.tables.columns import Column, Columns, add_mediator, detail_relation
from hoptrail.ingest.tables.grid import Grid, Row, cell_items
from hoptrail.ingest.tables.layout.headings import UNNAMED_RELATION
from hoptrail.ingest.tables.layout.table import Table
from hoptrail.ingest.tables.node_index import NodeTypes, unique_id

_NAME_KEYS = ("name", "title", "label")
_NOT_FINITE = {"nan", "inf", "infinity"}

# From an ID space and an id as written to the node's id in the graph.
_Ids = dict[tuple[str, str], str]
_Nodes = tuple[Header, Grid, list[Row]]


def read_property_graph(headers: Sequence[Header], facts: Facts, values: Columns) -> None:
    """Add some tables' nodes and relationships to the facts, and their properties to `values`."""
    ids: _Ids = {}
    tables = [
        (header, table.grid, list(_node_rows(header, table, ids)))
        for header in headers
        for table in header.tables
        if header.find("ID")
    ]
    uses = Counter(ids.values())
    taken = set(uses)
    for space, id in ids:
        if space and uses[id] > 1:
            ids[space, id] = unique_id(f"{space}:{id}", taken)
    _add_nodes(tables, ids, facts, values)
    for header in headers:
        for table in header.tables if header.find("START_ID") else ():
            _add_relationships(header, table, ids, facts, values)


def _node_rows(header: Header, table: Table, ids: _Ids) -> Iterator[Row]:
    (col,) = header.find("ID")
    space = header.fields[col].space
    for line, cells in _valid_rows(header, table):
        if not cells[col]:
            table.origin.reject_line(line, "the :ID is empty", "Give every node an id.")
        elif (space, cells[col]) in ids:
            table.origin.reject_line(
                line,
                f"another node already has the id {quote(cells[col])}",
                "Remove the repeat, or give each type of node an ID space: :ID(Person).",
            )
        else:
            ids[space, cells[col]] = cells[col]
            yield line, cells


def _add_nodes(tables: Sequence[_Nodes], ids: _Ids, facts: Facts, values: Columns) -> None:
    node_types = NodeTypes(facts, set(ids.values()))
    naming: set[str] = set()
    describing: set[str] = set()
    for header, grid, rows in tables:
        (col,) = header.find("ID")
        key = header.fields[col]
        nodes = [ids[key.space, cells[col]] for _, cells in rows]
        numbers = dict(zip(nodes, map(facts.nodes.__getitem__, nodes), strict=True))
        if key.label:
            node_types.add(nodes, [key.label] * len(nodes))
        for position in header.find("LABEL"):
            labels = Column(grid, "").add_rows(nodes, rows, position, ARRAY_DELIMITER)
            node_types.add(labels.subjects, labels.texts)
        properties = _add_properties(header, grid, nodes, rows, values)
        names = [column for column in properties if column.relation.lower() in _NAME_KEYS]
        chosen: dict[str, str] = {}
        for column in sorted(names, key=lambda column: _NAME_KEYS.index(column.relation.lower())):
            for node, text in zip(column.subjects, column.texts, strict=True):
                if node not in chosen:
                    chosen[node], facts.names[numbers[node]] = column.relation, text
                (naming if chosen[node] == column.relation else describing).add(column.relation)
    # A `title` that names films but gives people's jobs stays an ordinary relation.
    facts.labels.update({name: _NAME_KEYS.index(name.lower()) for name in naming - describing})


def _add_relationships(
    header: Header, table: Table, ids: _Ids, facts: Facts, values: Columns
) -> None:
    (first,), (last,) = header.find("START_ID"), header.find("END_ID")
    start_space, end_space = header.fields[first].space, header.fields[last].space
    type_fields, fields = header.find("TYPE"), _value_fields(header)
    default = header.tables[:2][-1].grid.name or UNNAMED_RELATION
    if not type_fields:
        header.grid.origin.warn(
            f"there is no :TYPE column, so its relationships are called {default!r}. "
            "Add one to rename them."
        )
    detailed: defaultdict[str, dict[str, Row]] = defaultdict(dict)
    for line, cells in _valid_rows(header, table):
        start, end = ids.get((start_space, cells[first])), ids.get((end_space, cells[last]))
        relation = cells[type_fields[0]] if type_fields else default
        if start is None or end is None:
            col = first if start is None else last
            space = header.fields[col].space and f" in the ID space {header.fields[col].space}"
            table.origin.reject_line(
                line,
                f"the :{header.fields[col].type} {quote(cells[col])} is the id of no node{space}",
                "Import the file that holds that node too, and check that the ID spaces agree.",
            )
        elif not relation:
            table.origin.reject_line(line, "the :TYPE is empty", "Give every relationship a type.")
        else:
            facts.add_edge(start, relation, end)
            if fields and any(cells[col] for col, _ in fields):
                mediator = add_mediator(facts, start, relation, end)
                facts.add_edge(mediator, f"{relation}.target", end)
                detailed[relation][mediator] = line, cells
    for relation, rows in detailed.items():
        _add_properties(header, table.grid, list(rows), list(rows.values()), values, relation)


def _add_properties(
    header: Header, grid: Grid, subjects: list[str], rows: list[Row], values: Columns, of: str = ""
) -> list[Column]:
    """Add the properties of nodes, or of the mediators `of` a relation."""
    columns = []
    for col, field in _value_fields(header):
        column = values[grid, detail_relation(of, field.name) if of else field.name]
        columns.append(column.add_rows(subjects, rows, col, field.separator))
        if kind := VALUE_KINDS.get(field.type):
            column.declared = kind
            odd = filterfalse(PLAIN_DECIMAL.fullmatch, column.texts)
            column.datatypes |= {text: own for text in odd if (own := _datatype(kind, text))}
    return columns


def _value_fields(header: Header) -> list[tuple[int, Field]]:
    return [
        (col, field)
        for col, field in enumerate(header.fields)
        if field.type not in ROLES or (field.type == "ID" and field.name)
    ]


def _valid_rows(header: Header, table: Table) -> Iterator[Row]:
    """Yield the rows whose numbers and dates are as the header declares, and reject others."""
    typed = [(col, field) for col, field in enumerate(header.fields) if field.type in VALUE_KINDS]
    for line, cells in table.rows():
        if not typed or all(_is_valid(table.origin, line, f, cells[col]) for col, f in typed):
            yield line, cells


def _is_valid(origin: Origin, line: int, field: Field, cell: str) -> bool:
    kind = VALUE_KINDS[field.type]
    if kind == "number" and PLAIN_DECIMAL.fullmatch(cell):
        return True
    for text in cell_items(cell, field.separator):
        datatype = _datatype(kind, text)
        if datatype is None or (datatype == SERIAL_DATE and origin.options.serials != "dates"):
            example = "a number such as 1234.5" if kind == "number" else "a date such as 2024-03-31"
            origin.reject_line(
                line,
                f"{field.name} is declared {field.type.lower()}, but holds {quote(text)}",
                f"Write {example}, leave the cell empty, or drop the column's type.",
            )
            return False
    return True


@lru_cache(maxsize=4096)
def _datatype(kind: ValueKind, text: str) -> str | None:
    """Return the datatype under which a text is read as its column's kind, or None.

    It is "" where a plain literal will do, since SPARQL engines respell typed ones.
    """
    if kind == "date":
        datatype = XSD + "gYear" if len(text) == 4 else ""
    else:
        datatype = XSD + ("integer" if text.lstrip("+-").isdigit() else "double")
    for candidate in ("", datatype):
        if (value := parse_value(Literal(text, candidate))) and value[0] == kind:
            return candidate
    if kind == "date":
        return SERIAL_DATE if usual_spelling(text, SERIAL_DATE) else None
    return "" if text.lower().lstrip("+-") in _NOT_FINITE or read_amount(text) else None
