"""The side paths that a table's columns, keys and aggregates may use. No question changes them."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple

from hoptrail.graph.protocol import Graph
from hoptrail.graph.terms import AMOUNTS, Hop, Path
from hoptrail.plans.steps import Keep
from hoptrail.plans.tables.columns import ColumnOrder
from hoptrail.plans.tables.expressions import Ends

_NEAR, _FAR, _FARTHEST = 48, 56, 32  # how many paths of one, two and three hops are kept
_LEAST_SHARE = 0.2  # of a hop's targets that have the next hop
_SAMPLE = 20


class SidePaths(NamedTuple):
    """The side paths of one kind of member, the shortest first.

    Attributes:
        shown: Those that a column may show. Of three hops, each leads to one end.
        tested: Those of two and three hops, which a condition may test.
        comparable: Each as it sorts: by its kind of value, or as text.
        amounts: Those that end in numbers or durations that are no keys, and so can be added up.
        fanning: Those that may lead to several ends.
    """

    shown: tuple[Path, ...]
    tested: tuple[Ends, ...]
    comparable: tuple[Ends, ...]
    amounts: tuple[Ends, ...]
    fanning: frozenset[Path]


class SidePathIndex:
    """Lists and caches a graph's side paths.

    Attributes:
        of: Gives the `SidePaths` of the members that have a tuple of hops.
        flags: Gives, for a hop to only one or two values such as yes and no, a Keep for each.
        keys: The relations that hold a table's key.
        names: Those that hold the names of its rows.
        is_relational: The graph was made of several tables.
        column_order: The order in which a plan lists its columns.
    """

    def __init__(self, graph: Graph) -> None:
        self._graph, schema = graph, graph.schema
        self._relations, self.column_order = schema.relations, ColumnOrder(schema)
        tables = schema.mapping.tables if schema.mapping else ()
        self.keys = {table.relations.get(table.key[0]) for table in tables if len(table.key) == 1}
        self.names = {table.relations.get(name) for table in tables for name in table.name_columns}
        edges = (table for table in tables if table.form == "edges")
        self._edge_tables = {relation for table in edges for relation in table.relations.values()}
        self.is_relational = schema.mapping is not None and schema.mapping.relational
        self.flags = lru_cache(None)(self._flags)
        self.of = lru_cache(512)(self._of)
        self._onward = lru_cache(1 << 12)(self._onward_of)
        self._is_parsed = lru_cache(None)(self._is_mostly_parsed)

    def fans_out(self, hop: Hop) -> bool:
        """Return whether a hop leads to several ends from some term."""
        relation = self._relations[hop.relation]
        owners = relation.targets if hop.direction == "backward" else relation.sources
        return hop.direction == "both" or relation.triples > owners

    def without_edge_tables(self, hops: list[Hop]) -> Path:
        """Return the hops but those of junction tables, which are no columns of a row."""
        return tuple(hop for hop in hops if hop.relation not in self._edge_tables)

    def _flags(self, hop: Hop) -> list[Keep]:
        relation = self._relations[hop.relation]
        is_flag = hop.direction == "forward" and self._is_to_values(hop) and relation.targets <= 2
        values = self._graph.holders(hop.reverse(), 2) if is_flag and not relation.label else ()
        return [Keep((hop,), "=", (value,)) for value in values]

    def _of(self, hops: tuple[Hop, ...]) -> SidePaths:
        near = [(hop,) for hop in hops if self._is_plain(hop)][:_NEAR]
        far = sorted(self._longer(near), key=self._spread)[:_FAR]
        farthest = sorted(self._longer(far), key=self._spread)[:_FARTHEST]
        shown = (*near, *far, *(path for path in farthest if not self._spread(path)))
        tested = tuple(map(self._comparable, (*far, *farthest)))
        comparable = tuple(map(self._comparable, shown))
        amounts = (
            e for e in comparable if e.kind in AMOUNTS and e.path[-1].relation not in self.keys
        )
        fanning = (p for p in shown if p[0].direction == "backward" or any(map(self.fans_out, p)))
        return SidePaths(shown, tested, comparable, tuple(amounts), frozenset(fanning))

    def _spread(self, path: Path) -> int:
        """Return how many of a path's hops multiply its ends."""
        return sum(hop.direction == "backward" or self.fans_out(hop) for hop in path)

    def _longer(self, paths: Iterable[Path]) -> Iterator[Path]:
        return ((*path, hop) for path in paths for hop in self._onward(path[-1]))

    def _onward_of(self, hop: Hop) -> list[Hop]:
        """Return the hops that most of a hop's targets have. A value has none of its own."""
        if hop.direction == "forward" and self._relations[hop.relation].literal > 0.9:
            return []
        shares = self._graph.cooccurring(hop.reverse())
        usual = (onward for onward, share in shares.items() if share >= _LEAST_SHARE)
        own = (h for h in usual if h.direction == "forward" or not self._is_to_values(h))
        return sorted(filter(self._is_plain, own))

    def _is_to_values(self, hop: Hop) -> bool:
        return self._relations[hop.relation].literal > 0.9

    def _is_plain(self, hop: Hop) -> bool:
        relation, schema = self._relations[hop.relation], self._graph.schema
        once = not hop.repeat and (hop.direction != "both" or relation.symmetric)
        return once and not relation.label and hop.relation not in schema.type_relations

    def _comparable(self, path: Path) -> Ends:
        last = path[-1]
        valued = last.direction == "forward" and self._relations[last.relation].kind
        return Ends(path, valued if valued and self._is_parsed(last) else None)

    def _is_mostly_parsed(self, hop: Hop) -> bool:
        """Return whether a relation holds values, and not names of which a few look like one."""
        sample = self._graph.holders(hop.reverse(), _SAMPLE)
        return 2 * sum(self._graph.value(term) is not None for term in sample) >= len(sample)
