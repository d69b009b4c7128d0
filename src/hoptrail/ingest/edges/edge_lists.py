"""Tables with one edge a row. All are read together, to tell values from nodes."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

import pyarrow as pa

from hoptrail.ingest.edges.edge_tables import EdgeTable
from hoptrail.ingest.edges.ends import resolve_ends, warn_of_near_duplicates
from hoptrail.ingest.edges.mediators import (
    TARGET_RELATION,
    detail_relation,
    stage_mediators,
    write_edges,
    write_mediators,
)
from hoptrail.ingest.edges.relations import find_spellings, valued_relations
from hoptrail.ingest.edges.values import Values
from hoptrail.ingest.facts import Facts
from hoptrail.ingest.files.messages import Origin
from hoptrail.ingest.literals.columns import ValueColumn
from hoptrail.ingest.mapping.node_types import NodeTypes
from hoptrail.ingest.mapping.rows import count, create
from hoptrail.ingest.staging.database import Staging
from hoptrail.ingest.tables.layout.table import Table

# An end's `place` orders all subjects before all objects, then by spelling, then by row.
_ROWS = 1 << 34
_OBJECTS = 1 << 62


class EdgeLists:
    """The edges of some tables. Call `resolve`, infer the notations, and then `write`.

    Args:
        staging: Takes the tables' rows.
        tables: One or more, each with `ends`.

    Attributes:
        relations: Their relations, with one spelling for those that differ only in case.
        ends: A query for each distinct `text` that is a subject or an object.

    Raises:
        InputError: A row is broken, or a table that the user named has none.
    """

    def __init__(self, staging: Staging, tables: Iterable[Table]) -> None:
        self._staging, self._values = staging, Values(staging)
        self._tables = [EdgeTable(staging, table) for table in tables]
        self._spellings = spellings = find_spellings(staging, self._tables)
        self.relations = {own.relation for own in spellings}
        self._lookup = staging.store(
            spelling=pa.array(range(len(spellings)), pa.int64()),
            file=pa.array([own.table for own in spellings], pa.int64()),
            written=pa.array([own.written for own in spellings], pa.string()),
            relation=pa.array([own.relation for own in spellings], pa.string()),
        )
        self._written = " UNION ALL ".join(
            f"SELECT {number} AS file, row, line, subject, relation AS written, object "
            f"FROM {table.rows}"
            for number, table in enumerate(self._tables)
        )
        self._edges = f"(FROM ({self._written}) JOIN {self._lookup} USING (file, written))"
        texts = f"SELECT DISTINCT unnest([subject, object]) AS text FROM ({self._written})"
        self.ends = f"SELECT text FROM {create(staging, texts)}"
        self._nodes = self._resolved = self._index = self._mediators = ""
        self._valued_tables: set[int] = set()

    def resolve(self, index: str | None) -> list[ValueColumn]:
        """Decide which objects are literals, and find the node of every other end.

        Args:
            index: A staged table with the `id`, `name` and `node` of each row of the node tables.

        Returns:
            The columns of literals, whose notations must be inferred before `write`.

        Raises:
            InputError: An end could be any of several nodes.
        """
        staging = self._staging
        self._index = index if index and count(staging, index) else ""
        self._mark_links()
        place = f"spelling * {_ROWS} + row"
        uses = (
            f"(SELECT subject AS text, {place} AS place, -1 AS role FROM {self._edges} UNION ALL "
            f"SELECT object, {_OBJECTS} + {place}, spelling FROM {self._edges} WHERE links)"
        )
        ends = create(staging, f"SELECT text, min(place) AS place FROM {uses} GROUP BY text")
        renamed = resolve_ends(staging, ends, self._index, self._locate)
        warn_of_near_duplicates(staging, ends, uses, renamed, self._locate)
        nodes = f"{ends} LEFT JOIN {renamed} USING (text)"
        self._nodes = f"(SELECT text, coalesce(node, text) AS node, place FROM {nodes})"
        self._resolved = (
            "(SELECT file, row, line, links, coalesce(start.node, subject) AS subject, relation, "
            f"if(links, coalesce(target.node, object), object) AS object FROM {self._edges} "
            f"LEFT JOIN {renamed} AS start ON start.text = subject "
            f"LEFT JOIN {renamed} AS target ON target.text = object)"
        )
        self._add_objects(self._resolved, "subject", "relation")
        if any(table.properties for table in self._tables):
            self._add_properties()
        return self._values.columns

    def write(self, facts: Facts, node_types: NodeTypes) -> None:
        """Add the edges with their properties, and the names and types of their ends.

        Args:
            facts: Takes them. A name counts only for a node that has no other.
            node_types: Gives the ids of the types.
        """
        staging = self._staging
        links = f"SELECT subject, relation, object FROM {self._resolved} WHERE links"
        write_edges(staging, links, facts)
        if self._mediators:
            write_mediators(staging, self._mediators, facts, "links")
        self._values.write(facts)
        if types := self._described([table.types for table in self._tables]):
            first = f"SELECT value FROM {types} GROUP BY value ORDER BY min(place), value"
            node_types.ids([label for (label,) in staging.run(first)])
            node_types.add(
                f"SELECT DISTINCT node, value FROM {types} JOIN {self._nodes} USING (text)"
            )
        named = [f"SELECT node, node FROM {self._nodes}"]
        if names := self._described([table.names for table in self._tables]):
            last = "row_number() OVER (PARTITION BY node ORDER BY own.place DESC) = 1"
            given = f"{names} AS own JOIN {self._nodes} USING (text) QUALIFY {last}"
            named.insert(0, f"SELECT node, value FROM {given}")
        for query in named:
            for batch in staging.batches(query):
                facts.add_names(batch[0], batch[1], fallback=True)

    def _mark_links(self) -> None:
        """Give each spelling the column `links`: whether its objects are nodes."""
        staging, valued = self._staging, set[str]()
        if not all(table.between_nodes for table in self._tables):
            known = f"SELECT subject FROM ({self._written})"
            known += f" UNION ALL SELECT id FROM {self._index}" if self._index else ""
            valued = valued_relations(staging, self._edges, known)
        links = [
            own.relation not in valued or self._tables[own.table].between_nodes
            for own in self._spellings
        ]
        self._valued_tables = {
            own.table for own, is_link in zip(self._spellings, links, strict=True) if not is_link
        }
        marks = staging.store(links=pa.array(links, pa.bool_()))
        marked = create(staging, f"FROM {self._lookup} POSITIONAL JOIN {marks}")
        self._edges = f"(FROM ({self._written}) JOIN {marked} USING (file, written))"

    def _add_objects(self, edges: str, subject: str, relation: str) -> None:
        """Make literals of the objects that are no nodes, given SQL for subject and relation."""
        for number in sorted(self._valued_tables):
            own = self._tables[number]
            cells = (
                f"SELECT line, {subject} AS subject, {relation} AS relation, object AS text "
                f"FROM {edges} WHERE file = {number} AND NOT links"
            )
            self._values.add_relations(own.table, own.object, cells)

    def _add_properties(self) -> None:
        """Give a mediator to each edge that has a property, and make those its literals."""
        staging = self._staging
        described = " UNION ALL ".join(
            f"SELECT {number} AS file, row FROM {table.rows} WHERE "
            + " OR ".join(f"len({table.items(column)}) > 0" for column in table.properties)
            for number, table in enumerate(self._tables)
            if table.properties
        )
        nodes = f"SELECT DISTINCT node FROM {self._nodes}"
        nodes += f" UNION SELECT node FROM {self._index}" if self._index else ""
        self._mediators = mediators = stage_mediators(
            staging,
            f"SELECT *, file * {_ROWS} + row AS place "
            f"FROM {self._resolved} SEMI JOIN ({described}) USING (file, row)",
            count(staging, f"({nodes})"),
        )
        self._add_objects(mediators, "mediator", TARGET_RELATION)
        for number, own in enumerate(self._tables):
            for column in own.properties:
                relation = detail_relation(column.name)
                cells = (
                    f"SELECT line, mediator AS subject, {relation} AS relation, text "
                    f"FROM (SELECT row, unnest({own.items(column)}) AS text FROM {own.rows}) "
                    f"JOIN (FROM {mediators} WHERE file = {number}) USING (row)"
                )
                self._values.add_relations(own.table, column, cells)

    def _described(self, columns: Sequence[Sequence[tuple[str, str]]]) -> str:
        """Return a query for the `value` that each table's columns give an end's `text`, or ""."""
        selects = [
            f"SELECT {end} AS text, {cell} AS value, {number * _ROWS} + rowid AS place "
            f"FROM {own.table.sql} WHERE {cell} IS NOT NULL"
            for number, (own, pairs) in enumerate(zip(self._tables, columns, strict=True))
            for end, cell in pairs
        ]
        return f"({' UNION ALL '.join(selects)})" if selects else ""

    def _locate(self, place: int) -> tuple[Origin, int]:
        spelling, row = divmod(place % _OBJECTS, _ROWS)
        table = self._tables[self._spellings[spelling].table].table
        [(line,)] = self._staging.run(f"SELECT line FROM {table.sql} WHERE rowid = {row // 2}")
        return table.origin, line
