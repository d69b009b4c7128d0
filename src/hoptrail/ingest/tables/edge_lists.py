"""Tables with one edge a row. All are read together, to tell values from nodes."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import filterfalse
from typing import NamedTuple

from hoptrail.ingest.facts import Facts
from hoptrail.ingest.files.messages import how_to_set, quote
from hoptrail.ingest.tables.cells import folded, mostly_values
from hoptrail.ingest.tables.columns import Column, Columns, add_mediator, detail_relation
from hoptrail.ingest.tables.grid import Grid, cell_items
from hoptrail.ingest.tables.layout import headings
from hoptrail.ingest.tables.layout.headings import heading_key
from hoptrail.ingest.tables.layout.table import Table
from hoptrail.ingest.tables.node_index import NodeIndex, NodeTypes

_PARSED_SHARE = 0.8
_SHORTEST_WORD = 4  # shorter relations are codes, in which case may matter
_END_TYPE = ("type", "kind", "class")
_END_NAME = ("name", "label", "title")


class _EdgeProperties(NamedTuple):
    """The names and texts of the properties of the edge at one index of a column."""

    column: Column
    row: int
    properties: list[tuple[str, str]]


class EdgeLists:
    """The edges of some tables, as written and before their ends are resolved to nodes.

    Attributes:
        relations: Their relations, with one spelling for those that differ only in case.
        subjects: The texts that occur as a subject.
        ends: The texts that occur as a subject or as an object.
    """

    def __init__(self, tables: Iterable[Table]) -> None:
        self._columns: list[Column] = []
        self._details: list[_EdgeProperties] = []
        self._between_nodes: set[Grid] = set()
        self._types: dict[tuple[str, str], None] = {}
        self._names: dict[str, str] = {}
        for table in tables:
            self._read(table)
        _unify_case(self._columns)
        self.relations = {column.relation for column in self._columns}
        self.subjects = {text for column in self._columns for text in column.subjects}
        self.ends = self.subjects.union(*(column.texts for column in self._columns))

    def add(self, facts: Facts, index: NodeIndex, node_types: NodeTypes, values: Columns) -> None:
        """Add the edges between nodes to the facts, and the others to `values`."""
        valued = self._valued_relations(index)
        linking = [
            column
            for column in self._columns
            if column.relation not in valued or column.grid in self._between_nodes
        ]
        nodes = index.resolve_ends(self._columns, linking)
        roles = [[(column, column.subjects) for column in self._columns]]
        for cells in roles + [[(column, column.texts)] for column in linking]:
            if _warn_of_near_duplicates(cells, nodes):
                break
        for column in self._columns:
            column.subjects = list(map(nodes.__getitem__, column.subjects))
        for column in linking:
            column.texts = list(map(nodes.__getitem__, column.texts))
            facts.add_edges(column.subjects, column.relation, column.texts)
        links = set(linking)
        for column in filterfalse(links.__contains__, self._columns):
            values[column.grid, column.relation].extend(column)
        for column, row, properties in self._details:
            relation, target, line = column.relation, column.texts[row], column.lines[row]
            mediator = add_mediator(facts, column.subjects[row], relation, target)
            if column in links:
                facts.add_edge(mediator, f"{relation}.target", target)
            else:
                values[column.grid, f"{relation}.target"].add(mediator, target, line)
            for name, text in properties:
                values[column.grid, detail_relation(relation, name)].add(mediator, text, line)
        for text, label in self._types:
            if text in nodes:
                node_types.add([nodes[text]], [label])
        for text, node in nodes.items():
            facts.names.setdefault(facts.nodes[node], self._names.get(text, node))

    def _read(self, table: Table) -> None:
        assert table.ends is not None
        subject, relation, target = table.ends
        fixed = "" if relation is not None else _default_relation(table)
        if fixed or table.grid.row_type:
            self._between_nodes.add(table.grid)
        others = [
            col
            for col, heading in enumerate(table.header)
            if col not in table.ends and heading and heading_key(heading) not in ("id", "unnamed0")
        ]
        if (direction := _direction_column(table, others)) is not None:
            others.remove(direction)
        columns: dict[str, Column] = {}
        for line, cells in table.rows():
            triple = cells[subject], fixed or cells[relation or 0], cells[target]
            if "" in triple:
                role = ("subject", "relation", "object")[triple.index("")]
                table.origin.reject_line(
                    line, f"the {role} is empty", "Fill it in, or remove the line."
                )
                continue
            if (column := columns.get(triple[1])) is None:
                column = columns[triple[1]] = Column(table.grid, triple[1])
            column.add(triple[0], triple[2], line)
            if others:
                self._read_others(table, column, cells, others)
            both_ways = direction is not None and cells[direction].lower() == "undirected"
            if both_ways and triple[0] != triple[2]:
                column.add(triple[2], triple[0], line)
                self._read_others(table, column, cells, others)
        if not columns and not table.grid.discovered and not table.origin.log.skipped:
            raise table.origin.error("it holds no triples", "Add rows below the header.")
        self._columns += columns.values()

    def _read_others(
        self, table: Table, column: Column, cells: list[str], others: list[int]
    ) -> None:
        """Read a row's other cells: `head_type` and the like describe an end, the rest the edge."""
        assert table.ends is not None
        properties = []
        for col in others:
            heading = heading_key(table.header[col])
            for end in (table.ends.subject, table.ends.object):
                base = heading_key(table.header[end]).removesuffix("id").removesuffix("name")
                aspect = heading[len(base) :] if heading.startswith(base) else ""
                if cells[col] and aspect in _END_TYPE:
                    self._types[cells[end], cells[col]] = None
                    break
                if cells[col] and aspect in _END_NAME:
                    self._names[cells[end]] = cells[col]
                    break
            else:
                items = cell_items(cells[col], table.origin.options.separator)
                properties += [(table.header[col], text) for text in items]
        if properties:
            self._details.append(_EdgeProperties(column, len(column.texts) - 1, properties))

    def _valued_relations(self, index: NodeIndex) -> set[str]:
        """Return the relations whose objects are literals: mostly values, and seldom subjects."""
        targets: defaultdict[str, set[str]] = defaultdict(set)
        for column in self._columns:
            targets[column.relation].update(column.texts)
        known = self.subjects | index.ids
        return {
            relation
            for relation, own in targets.items()
            if 2 * len(own & known) < len(own) and mostly_values(own, _PARSED_SHARE)
        }


def _direction_column(table: Table, others: Sequence[int]) -> int | None:
    """Return Gephi's `Type` column, which says of each edge whether it is directed."""
    for col in others:
        if heading_key(table.header[col]) == "type" and not table.grid.row_type:
            rows = (cells for line, cells in table.grid.sample if line >= table.start)
            found = {cells[col].lower() for cells in rows if col < len(cells)}
            return col if any(found) and found <= headings.DIRECTIONS else None
    return None


def _default_relation(table: Table) -> str:
    relation = headings.table_noun(table.grid.name) or headings.UNNAMED_RELATION
    table.origin.warn(
        f"no column gives the relation, so every edge is called {quote(relation)}. "
        f"""Add a column headed relation, or {how_to_set('relation = "COLUMN"')}."""
    )
    return relation


def _unify_case(columns: Sequence[Column]) -> None:
    """Give relations that differ only in letter case their commonest spelling."""
    counts: Counter[str] = Counter()
    for column in columns:
        counts[column.relation] += len(column.texts)
    spellings: dict[str, str] = {}
    usual = {id: spellings.setdefault(folded(id), id) for id, _ in counts.most_common()}
    for column in columns:
        if len(column.relation) >= _SHORTEST_WORD and column.relation != usual[column.relation]:
            column.grid.origin.warn(
                f"the relation {quote(column.relation)} is read as "
                f"{quote(usual[column.relation])}. If they are two relations, rename one.",
                column.lines[0],
            )
            column.relation = usual[column.relation]


def _warn_of_near_duplicates(
    cells: Sequence[tuple[Column, list[str]]], nodes: Mapping[str, str]
) -> bool:
    """Warn of two nodes in one role whose ids differ by a slip in typing, if there are any."""
    spellings: dict[str, str] = {}
    seen: set[str] = set()
    for column, texts in cells:
        for text in filterfalse(seen.__contains__, dict.fromkeys(texts)):
            other = spellings.setdefault(folded(text).rstrip("."), text)
            if nodes[other] != nodes[text]:
                column.grid.origin.warn(
                    f"{quote(text)} and {quote(other)} are read as two nodes, as are any others "
                    "that differ so little. If they are one, spell them alike.",
                    column.lines[texts.index(text)],
                )
                return True
        seen.update(texts)
    return False
