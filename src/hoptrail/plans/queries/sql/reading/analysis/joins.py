"""The joins of a SELECT as a tree: the path between any two vertices, and how many ends it has."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from hoptrail.graph.schema import Schema
from hoptrail.graph.table_mapping import TableMapping
from hoptrail.graph.terms import Hop, Path
from hoptrail.plans.queries.sparql.errors import NotConvertible
from hoptrail.plans.queries.sql.reading.analysis.syntax import Select
from hoptrail.plans.queries.sql.reading.analysis.unification import Arc, Unification, Vertex


class Edge(NamedTuple):
    """A hop between two vertices.

    Attributes:
        hop: Leads to `end`.
        end: The vertex that it arrives at.
        single: A row or a value has at most one such end.
        is_column: It reads a cell, so it has an end unless that is empty or dangles.
        has_gaps: It reads a cell, and some rows have none.
        dangles: Some of its ends are keys that match no row.
    """

    hop: Hop
    end: Vertex
    single: bool
    is_column: bool = False
    has_gaps: bool = False
    dangles: bool = False


class JoinTree:
    """The rows and values of one SELECT, with the hops between them.

    Attributes:
        values: The vertex of each column that the query uses.
        rows: The rows that together make one row of the join. A junction table's are its two ends.
        required: Those that are not on the right of a LEFT JOIN.

    Raises:
        NotConvertible: The joins leave a table out, or form a circle.
    """

    def __init__(self, schema: Schema, mapping: TableMapping, select: Select) -> None:
        self._schema, self._unified = schema, Unification(schema, mapping, select)
        self.values = self._unified.values
        self._edges = defaultdict[Vertex, list[Edge]](list)
        for vertex in self._unified.vertices:
            self._add_edges(vertex)
        self._trust_unique_values()
        self.rows: list[Vertex] = []
        self.required: list[Vertex] = []
        for row, source in zip(self._unified.sources, select.sources, strict=True):
            for own in row.ends.values() if source.table.form == "edges" else (row,):
                self.rows += [own] * (own not in self.rows)
                self.required += [own] * (own not in self.required and not source.optional)
        self._routes = {start: self._routes_from(start) for start in {*self.rows, *self._edges}}
        if len(self._routes[self.rows[0]]) < len(self._routes):
            raise NotConvertible("it pairs tables that no equal columns join")
        if sum(map(len, self._edges.values())) >= 2 * len(self._routes):
            raise NotConvertible("it joins two tables in more than one way")

    def route(self, start: Vertex, end: Vertex) -> tuple[Edge, ...]:
        """Return the edges that lead from one vertex to another."""
        return self._routes[start][end]

    def path(self, start: Vertex, end: Vertex) -> Path:
        """Return the hops that lead from one vertex to another."""
        return tuple(edge.hop for edge in self.route(start, end))

    def passed(self, start: Vertex, *ends: Vertex) -> set[Vertex]:
        """Return the vertices on the ways from one to some others, all of those included."""
        return {start} | {edge.end for end in ends for edge in self.route(start, end)}

    def branch(self, start: Vertex, end: Vertex) -> Vertex | None:
        """Return the first vertex on a way of which `start` may have several, if there is one."""
        return next((edge.end for edge in self.route(start, end) if not edge.single), None)

    def named_row(self, value: Vertex) -> Vertex | None:
        """Return the row whose only name column a value is, if there is one."""
        for edge in self._edges[value]:
            table = edge.end.table
            names = table.name_columns if table else ()
            if len(names) == 1 and edge.end.ends.get(names[0]) is value:
                return edge.end
        return None

    def determined(self, known: Iterable[Vertex], by_name: bool) -> set[Vertex]:
        """Return the vertices that are settled once some are.

        Args:
            known: Those that are settled.
            by_name: A row's name settles it, as its key does.
        """
        found, size = set(known), -1
        while size < len(found):
            size = len(found)
            found |= {edge.end for vertex in found for edge in self._edges[vertex] if edge.single}
            for row in self._routes:
                if table := row.table:
                    for key in filter(None, (table.key, row.entry, table.name_columns * by_name)):
                        if all(row.ends.get(self._unified.arc(table, c)) in found for c in key):
                            found.add(row)
        return found

    @property
    def vertices(self) -> list[Vertex]:
        """Every vertex, with `rows` first."""
        others = (v for v in self._unified.vertices if v in self._routes and v not in self.rows)
        return [*self.rows, *others]

    def _add_edges(self, row: Vertex) -> None:
        if (table := row.table) is None:
            return
        if table.form == "edges":
            links = self._unified.links(table)
            start, end = (row.ends[link] for link in links)
            singles = (link.columns == table.key for link in links)
            self._connect(start, Edge(Hop(links[0].relation), end, next(singles)), next(singles))
            return
        for arc, end in row.ends.items():
            relation = self._schema.relations[self._relation(row, arc)]
            gaps, single = relation.sources < table.rows, relation.triples == relation.sources
            edge = Edge(Hop(relation.id), end, single, True, gaps)
            if isinstance(arc, str):
                self._connect(row, edge, (arc,) in (table.key, row.entry))
            else:
                edge = edge._replace(dangles=relation.literal > 0)
                self._connect(row, edge, set(arc.columns) == set(table.key))

    @staticmethod
    def _relation(row: Vertex, arc: Arc) -> str:
        assert row.table is not None
        return row.table.relations[arc] if isinstance(arc, str) else arc.relation

    def _connect(self, start: Vertex, edge: Edge, single_backward: bool) -> None:
        self._edges[start].append(edge)
        self._edges[edge.end].append(Edge(edge.hop.reverse(), start, single_backward))

    def _trust_unique_values(self) -> None:
        """Where values join columns of which none is a key, take one with no repeats for a key."""
        for vertex, edges in self._edges.items():
            if vertex.table is None and edges[1:] and not any(edge.single for edge in edges):
                for at, edge in enumerate(edges):
                    relation = self._schema.relations[edge.hop.relation]
                    edges[at] = edge._replace(single=relation.triples == relation.targets)

    def _routes_from(self, start: Vertex) -> dict[Vertex, tuple[Edge, ...]]:
        routes: dict[Vertex, tuple[Edge, ...]] = {start: ()}
        for vertex in (waiting := [start]):
            for edge in self._edges.get(vertex, ()):
                if edge.end not in routes:
                    routes[edge.end] = (*routes[vertex], edge)
                    waiting.append(edge.end)
        return routes
