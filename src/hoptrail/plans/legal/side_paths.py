"""The side paths that a table's columns, keys and aggregates may use. No question changes them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import filterfalse, islice
from typing import NamedTuple

from hoptrail.graph.protocol import Graph
from hoptrail.graph.terms import AMOUNTS, Hop, Path
from hoptrail.plans.steps import Keep
from hoptrail.plans.tables.columns import ColumnOrder
from hoptrail.plans.tables.expressions import Ends

_NEAR, _FAR, _FARTHEST = 48, 56, 32  # how many paths of one, two and three hops are kept
_LONGEST = 3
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


class _SidePath(NamedTuple):
    """One side path. Its `spread` is how many of its hops multiply its ends."""

    ends: Ends
    spread: int
    is_amount: bool
    fans_out: bool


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
        self.of = lru_cache(256)(self._of)
        self._described = lru_cache(1 << 14)(self._describe)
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
        near = [self._described((hop,)) for hop in islice(filter(self._is_plain, hops), _NEAR)]
        far = list(islice(self._longer(near), _FAR))
        farthest = list(islice(self._longer(far), _FARTHEST))
        shown = (*near, *far, *(x for x in farthest if not x.spread))
        return SidePaths(
            tuple(x.ends.path for x in shown),
            tuple(x.ends for x in (*far, *farthest)),
            tuple(x.ends for x in shown),
            tuple(x.ends for x in shown if x.is_amount),
            frozenset(x.ends.path for x in shown if x.fans_out),
        )

    def _describe(self, path: Path) -> _SidePath:
        ends, fans_out = self._comparable(path), any(map(self.fans_out, path))
        is_amount = ends.kind in AMOUNTS and path[-1].relation not in self.keys
        spread = sum(map(self._multiplies, path))
        return _SidePath(ends, spread, is_amount, fans_out or path[0].direction == "backward")

    def _multiplies(self, hop: Hop) -> bool:
        return hop.direction == "backward" or self.fans_out(hop)

    def _longer(self, paths: Sequence[_SidePath]) -> Iterator[_SidePath]:
        """Yield some paths with one more hop, those with the least spread first."""
        for spread in range(_LONGEST + 1):
            for ends, own, _, _ in paths:
                if 0 <= spread - own <= 1:
                    for hop in self._onward(ends.path[-1])[spread - own]:
                        yield self._described((*ends.path, hop))

    def _onward_of(self, hop: Hop) -> tuple[list[Hop], list[Hop]]:
        """Return the hops that most of a hop's targets have: those to one end, and the others."""
        if hop.direction == "forward" and self._is_to_values(hop):
            return [], []
        shares = self._graph.cooccurring(hop.reverse())
        usual = (onward for onward, share in shares.items() if share >= _LEAST_SHARE)
        own = (h for h in usual if h.direction == "forward" or not self._is_to_values(h))
        plain = sorted(filter(self._is_plain, own))
        return list(filterfalse(self._multiplies, plain)), list(filter(self._multiplies, plain))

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
