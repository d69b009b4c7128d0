"""Turn the sources of a SELECT into vertices, and make those that its joins equate into one.

A vertex stands for a row or for a value. A column leads from its row to a value. A foreign key
leads to a row of its target, and that row's key on to the value. So equal values mean equal rows,
and a join by a foreign key, by two keys to one table, or by plain values all come out alike.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import combinations

from hoptrail.graph.schema import Schema
from hoptrail.graph.table_mapping import MappedLink, MappedTable, TableMapping
from hoptrail.plans.queries.sparql.errors import NotConvertible
from hoptrail.plans.queries.sql.reading.analysis.syntax import Field, Select

Arc = str | MappedLink  # a column of values by its heading, or a foreign key


@dataclass(eq=False, repr=False)
class Vertex:
    """A row of a table, or with no table a value.

    Attributes:
        table: The row's table.
        entry: For a row that the query does not name, the columns by which a key refers to it.
        ends: Where its columns lead.
    """

    table: MappedTable | None = None
    entry: tuple[str, ...] = ()
    ends: dict[Arc, Vertex] = field(default_factory=dict)
    _same: Vertex | None = None

    @property
    def merged(self) -> Vertex:
        """The vertex that stands for all that were made one with this."""
        return self._same.merged if self._same else self

    def absorb(self, other: Vertex) -> None:
        """Make two vertices one, and likewise the ends of their columns."""
        own, other = self.merged, other.merged
        if own is not other:
            other._same, own.entry = own, own.entry and other.entry
            for arc, end in list(other.ends.items()):
                own.merged.ends.setdefault(arc, end).absorb(end)


class Unification:
    """The vertices of one SELECT.

    Attributes:
        sources: The row of each source.
        values: The value of each column that the query uses.

    Raises:
        NotConvertible: The graph holds no value of some column.
    """

    def __init__(self, schema: Schema, mapping: TableMapping, select: Select) -> None:
        self._schema, self._mapping = schema, mapping
        self._tables = {table.name: table for table in mapping.tables}
        rows = [Vertex(source.table) for source in select.sources]
        self._all = list(rows)
        for row in rows:
            if row.table and row.table.form == "edges":
                for link in self.links(row.table):
                    self._end(row, link)
        values = {used: self._value(rows[used.source], used.heading) for used in select.fields}
        for left, right in self._without_composite_keys(select, rows):
            values[left].absorb(values[right])
        while pair := next(self._same_rows(), None):
            pair[0].absorb(pair[1])
        for vertex in self.vertices:
            vertex.ends = {arc: end.merged for arc, end in vertex.ends.items()}
        self.sources = [row.merged for row in rows]
        self.values = {used: value.merged for used, value in values.items()}

    @property
    def vertices(self) -> list[Vertex]:
        """Each vertex once."""
        return [vertex for vertex in self._all if vertex.merged is vertex]

    def links(self, table: MappedTable) -> list[MappedLink]:
        """Return a table's foreign keys that lead to at least one row."""
        return [
            link
            for link in self._mapping.links
            if link.table == table.name and len(link.columns) == len(link.target_columns)
            if (relation := self._schema.relations.get(link.relation)) and relation.literal < 1
        ]

    def arc(self, table: MappedTable, heading: str) -> Arc:
        """Return the foreign key that holds a column's cells, or else its heading."""
        relation = table.relations.get(heading)
        links = (link for link in self.links(table) if link.relation == relation)
        return next((link for link in links if heading in link.columns), heading)

    def _end(self, row: Vertex, arc: Arc) -> Vertex:
        if arc not in row.ends:
            end = Vertex()
            if not isinstance(arc, str):
                end = Vertex(self._tables[arc.target], arc.target_columns)
            row.ends[arc] = end
            self._all.append(end)
        return row.ends[arc]

    def _value(self, row: Vertex, heading: str) -> Vertex:
        for _ in range(len(self._mapping.links) + 1):
            assert row.table is not None
            if row.table.relations.get(heading) not in self._schema.relations:
                raise NotConvertible(f"the column {heading!r} has no values")
            row = self._end(row, arc := self.arc(row.table, heading))
            if isinstance(arc, str):
                return row
            heading = arc.target_columns[arc.columns.index(heading)]
        raise NotConvertible("its keys refer to each other in a circle")

    def _without_composite_keys(
        self, select: Select, rows: list[Vertex]
    ) -> list[tuple[Field, Field]]:
        """Join the rows whose equalities spell a key of several columns, and return the rest."""
        left = list(select.equalities)
        for number, (_, table, _) in enumerate(select.sources):
            keys = [link for link in self.links(table) if link.columns[1:]]
            for link in keys if table.form != "edges" else ():
                for other, source in enumerate(select.sources):
                    pairs = [
                        {Field(number, own), Field(other, theirs)}
                        for own, theirs in zip(link.columns, link.target_columns, strict=True)
                    ]
                    if source.table.name == link.target and all(p in map(set, left) for p in pairs):
                        left = [pair for pair in left if set(pair) not in pairs]
                        rows[number].ends.setdefault(link, rows[other]).absorb(rows[other])
        return left

    def _same_rows(self) -> Iterator[tuple[Vertex, Vertex]]:
        """Yield the pairs of rows of one table that agree in a key."""
        for first, second in combinations([v for v in self.vertices if v.table], 2):
            if (table := first.table) and table is second.table and table.form != "edges":
                for key in filter(None, (table.key, first.entry, second.entry)):
                    arcs = [self.arc(table, heading) for heading in key]
                    ends = [(first.ends.get(arc), second.ends.get(arc)) for arc in arcs]
                    if all(a and b and a.merged is b.merged for a, b in ends):
                        yield first, second
