"""Hops as joins: to a column, along a foreign key, through a junction table, or repeated."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache
from typing import NamedTuple

from hoptrail.graph.table_mapping import MappedLink
from hoptrail.graph.terms import Hop, Path
from hoptrail.plans.queries.sql.writing.select import NOTHING, Cell, Ref, Select, Table
from hoptrail.plans.queries.sql.writing.tables import Tables
from hoptrail.plans.queries.translating import NEVER, Condition, UntranslatableError

# Gives the test that a row is one that a repeated hop begins at.
Seed = Callable[[Ref], Condition]


class Route(NamedTuple):
    """Where the triples of a relation are.

    Attributes:
        table: The one whose rows give them.
        column: That of its literals, if it has any.
        links: None for a column of values, one for a foreign key, and two for a junction table.
    """

    table: Table
    column: str | None
    links: tuple[MappedLink, ...]


class Joins:
    """Adds the joins of hops to queries. Any method may raise `UntranslatableError`."""

    def __init__(self, tables: Tables) -> None:
        self._tables = tables
        self.route = cache(self._route)

    def _route(self, relation: str) -> Route | None:
        """Return where a relation's triples are, or None if it has none."""
        tables = self._tables
        if (measured := tables.graph.schema.relations.get(relation)) is None:
            return None
        links = tuple(link for link in tables.mapping.links if link.relation == relation)
        if links and measured.literal < 1:
            if relation in tables.source.loose_links:
                raise UntranslatableError(f"{relation} links cells that are spelled otherwise")
            column = links[0].columns[0] if measured.literal else None
            return Route(tables.table(links[0].table), column, links)
        for table in tables.mapping.tables:
            if relation in table.relations.values():
                column = next(name for name, own in table.relations.items() if own == relation)
                return Route(tables.table(table.name), column, ())
        raise UntranslatableError(f"{relation} is no column")

    def to_one(self, hop: Hop) -> bool:
        """Return whether a hop leads to at most one term from any."""
        if (route := self.route(hop.relation)) is None:
            return True
        if hop.direction == "both" and route.column is not None:
            raise UntranslatableError("a hop to a column's values goes both ways")
        start, end = self.ends(route)
        if (hop.repeat and start == end) or hop.direction == "both" or len(route.links) == 2:
            return False
        if hop.direction == "backward":
            return _is_key(route.table, route.links[0].columns if route.links else [route.column])
        if not route.links:
            return True
        link, measured = route.links[0], self._tables.graph.schema.relations[hop.relation]
        is_key = _is_key(self._tables.table(link.target), link.target_columns)
        return is_key or measured.triples == measured.sources

    def is_functional(self, path: Path) -> bool:
        """Return whether a path leads to at most one term from any."""
        return all(map(self.to_one, path))

    def walk(self, select: Select, ref: Ref, path: Path, outer: bool = False) -> Ref:
        """Return a path's end. The query then has a row for each way to it.

        Args:
            select: Takes the joins.
            ref: Where the path begins, in this query or one that holds it.
            path: The hops.
            outer: Keep the rows from which it leads nowhere.
        """
        for hop in path:
            ref = self.step(select, ref, hop, outer)
        return ref

    def walk_once(self, select: Select, ref: Ref, path: Path) -> Ref:
        """Return a path's end, with one row for each end and not for each way to it."""
        forks = [number for number, hop in enumerate(path) if not self.to_one(hop)]
        if not forks or all(self.to_one(hop.reverse()) for hop in path[forks[0] + 1 :]):
            return self.walk(select, ref, path)
        tables, ways = self._tables, Select()
        if (end := self.walk(ways, ref, path)) is NOTHING:
            select.keep(NEVER)
            return NOTHING
        once = self.all_like(select, end)
        select.keep(tables.among(tables.identity(once), ways, tables.identity(end), False))
        return once

    def all_like(self, select: Select, like: Ref) -> Ref:
        """Add to a query each term of a kind, once: a table's rows, or a column's values."""
        tables = self._tables
        if like.cell is None:
            assert like.table is not None
            return tables.scan(select, like.table)
        cell = tables.cell(tables.scan(rows := Select(), like.cell.table), like.cell.name)
        return self.values(
            select, like, rows.text(f"DISTINCT {tables.cells.identity(cell)} AS value")
        )

    def values(self, select: Select, like: Ref, values: str) -> Ref:
        """Add to a query a subquery whose column `value` has cells like a term's."""
        assert like.cell is not None
        alias = self._tables.alias("value")
        select.join(f"({values}) AS {alias}")
        cell = like.cell._replace(sql=f"{alias}.value", nullable=False)
        return self._dangling(select, cell, like.link, None) if like.link else Ref(cell=cell)

    def step(
        self, select: Select, ref: Ref, hop: Hop, outer: bool = False, seed: Seed | None = None
    ) -> Ref:
        """Return a hop's end, as `walk` does. A `seed` saves a repeated hop some work."""
        is_shared = outer or self.to_one(hop)
        if not (end := select.reached.get((ref, hop)) if is_shared else None):
            keys = ref.keys if ref.keys is select.group else None
            end = self._join(select, ref, hop, outer, keys, seed)
            if keys is not None and not self.to_one(hop) and end is not NOTHING:
                keys += self._tables.key(end) if end.cell is None else [end.cell.sql]
        if not outer:
            select.keep(self._tables.present(end))
            if end is not NOTHING:
                cell = end.cell and end.cell._replace(nullable=False)
                end = replace(end, cell=cell, optional=False)
        if is_shared:
            select.reached[ref, hop] = end
        return end

    def _join(
        self,
        select: Select,
        ref: Ref,
        hop: Hop,
        outer: bool,
        keys: list[str] | None,
        seed: Seed | None,
    ) -> Ref:
        tables = self._tables
        if ref is NOTHING or (route := self.route(hop.relation)) is None:
            return NOTHING
        if hop.repeat or hop.direction == "both":
            start, end = self.ends(route)
            if start == end:
                if not _is_in(ref, start):
                    return NOTHING
                return self._closure(select, ref, hop, outer, keys, seed)
            if hop.direction == "both":
                if hop.repeat:
                    raise UntranslatableError("a hop leads to the rows of two tables")
                hop = Hop(hop.relation, "forward" if _is_in(ref, start) else "backward")

        def join(table: Table, on: Callable[[Ref], Sequence[str]]) -> Ref:
            row = tables.new_row(table, outer, keys)
            select.join(tables.from_item(row), on(row), outer)
            return row

        forward = hop.direction == "forward"
        if len(route.links) == 2:
            near, far = route.links if forward else route.links[::-1]
            if not _is_in(ref, near.target):
                return NOTHING
            pair = join(route.table, lambda row: self._equal(near, row, ref))
            return join(tables.table(far.target), lambda row: self._equal(far, pair, row))
        if forward:
            if not _is_in(ref, route.table.mapped.name):
                return NOTHING
            if route.column is None:
                target = tables.table(route.links[0].target)
                return join(target, lambda row: self._equal(route.links[0], ref, row))
            cell = tables.cell(ref, route.column, hop.relation)
            if route.links:
                return self._dangling(select, cell, route.links[0], keys)
            if keys is not None and cell.column.storage == "opaque":
                raise UntranslatableError(f"{cell.name} cannot be among a group's columns")
            return Ref(cell=cell, optional=cell.nullable, keys=keys)
        row = tables.new_row(route.table, outer, keys)
        if not (on := self._back(route, hop.relation, row, ref)):
            return NOTHING
        select.join(tables.from_item(row), on, outer)
        return row

    def ends(self, route: Route) -> tuple[str, str | None]:
        """Return the names of the tables of a relation's subjects and of its objects, if any."""
        if len(route.links) == 2:
            return route.links[0].target, route.links[1].target
        return route.table.mapped.name, route.links[0].target if route.links else None

    def _back(self, route: Route, relation: str, row: Ref, ref: Ref) -> list[str]:
        """Return the conditions that a row's cell is a term, or none if it cannot be."""
        link = route.links[0] if route.links else None
        if ref.cell and route.column:
            own = self._tables.cell(row, route.column, relation)
            if _target(link) != _target(ref.link):
                raise UntranslatableError("a dangling key may equal another column's value")
            sides = self._tables.cells.alike(own, ref.cell)
            return [" = ".join(sides)] if sides else []
        return self._equal(link, row, ref) if link and _is_in(ref, link.target) else []

    def _equal(self, link: MappedLink, row: Ref, target: Ref) -> list[str]:
        cell = self._tables.cell
        pairs = zip(link.columns, link.target_columns, strict=True)
        return [self._refers(cell(row, own), cell(target, theirs)) for own, theirs in pairs]

    def _refers(self, key: Cell, target: Cell) -> str:
        exact = target.column.ambiguous or (key.column.ambiguous and not target.column.collated)
        if key.column.storage == target.column.storage and not exact:
            return f"{target.sql} = {key.sql}"
        return " = ".join(self._tables.cells.equatable(target, key, exact))

    def _dangling(self, select: Select, key: Cell, link: MappedLink, keys: list[str] | None) -> Ref:
        """Return the end of a foreign key, some of whose cells match no row."""
        tables = self._tables
        target = tables.table(link.target)
        if not _is_key(target, link.target_columns):
            raise UntranslatableError("a key with dangling cells refers to no key")
        if not select.sources:
            select.join(f"(SELECT 1) AS {tables.alias('once')}")
        row = tables.new_row(target, True, keys)
        on = self._refers(key, tables.cell(row, link.target_columns[0]))
        select.join(tables.from_item(row), [on], outer=True)
        return replace(row, cell=key, link=link, optional=key.nullable)

    def _closure(
        self,
        select: Select,
        ref: Ref,
        hop: Hop,
        outer: bool,
        keys: list[str] | None,
        seed: Seed | None,
    ) -> Ref:
        """Join a hop that goes both ways or repeats, by a common table of its pairs of keys."""
        tables, table = self._tables, ref.table
        assert table is not None
        start = tables.scan(links := Select(), table)
        single = Hop(hop.relation, "backward" if hop.direction == "backward" else "forward")
        if self._tables.graph.schema.relations[hop.relation].literal:
            raise UntranslatableError("a key with dangling cells is repeated or reversed")
        near, far = tables.key(start), tables.key(self.step(links, start, single))
        sources, targets = (
            [f"{w}{n or ''}" for n in range(len(near))] for w in ("source", "target")
        )
        heading, name = f"({', '.join(sources + targets)})", tables.common_name("links")
        pairs = links.text(", ".join(near + far))
        if hop.direction == "both":
            pairs += f" UNION {links.text(', '.join(far + near))}"
        tables.common.append(f"{name} {heading} AS ({pairs})")
        if hop.repeat:
            first, reach = Select([f"FROM {name}"]), tables.common_name("reach")
            if seed:
                row = tables.new_row(table)
                first.join(tables.from_item(row), _equalities(name, sources, tables.key(row)))
                first.keep(seed(row))
            ends = [f"{name}.{column}" for column in targets]
            further = Select([f"FROM {reach}"])
            further.join(name, _equalities(name, sources, [f"{reach}.{c}" for c in targets]))
            base, more = (
                own.text(", ".join([*(f"{origin}.{column}" for column in sources), *ends]))
                for own, origin in ((first, name), (further, reach))
            )
            tables.common.append(f"{reach} {heading} AS ({base} UNION {more})")
            tables.is_recursive, name = True, reach
        alias, end = tables.alias(name), tables.new_row(table, outer, keys)
        select.join(f"{name} AS {alias}", _equalities(alias, sources, tables.key(ref)), outer)
        select.join(tables.from_item(end), _equalities(alias, targets, tables.key(end)), outer)
        return end


def _is_in(ref: Ref, table: str) -> bool:
    return ref.table is not None and ref.table.mapped.name == table


def _is_key(table: Table, columns: Sequence[str | None]) -> bool:
    return table.source.keyed and set(table.mapped.key) <= set(columns)


def _target(link: MappedLink | None) -> object:
    return link and (link.target, link.target_columns)


def _equalities(alias: str, columns: Sequence[str], values: Sequence[str]) -> list[str]:
    return [f"{alias}.{column} = {value}" for column, value in zip(columns, values, strict=True)]
