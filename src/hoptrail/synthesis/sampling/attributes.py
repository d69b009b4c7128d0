"""Sort the side paths of a set by what people do with them: show, add up, or group by."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cache, lru_cache
from typing import NamedTuple

from hoptrail.graph.terms import AMOUNTS, Hop, Path
from hoptrail.plans.legal.grammar import Grammar
from hoptrail.plans.legal.states import State
from hoptrail.synthesis.suitability import fact_relations, identifier_relations, name_relations

_LEAST_SHARE = 0.3  # of the members, that have an attribute
_MOST_ENDS = 3.0  # of an attribute, for each member that has it
_MOST_KEYS = 0.8  # distinct values for each triple, of something to group by
_MOST_NUMBERS, _MOST_YEARS = 12, 200  # distinct values of a number to group by


class Attributes(NamedTuple):
    """The side paths of some members.

    Attributes:
        own: Single hops to a value or a named node, or to a few of them.
        far: The own attributes of a neighbour that one of those hops leads to.
        amounts: The own attributes that can be added up.
        dates: The own attributes that are dates.
        texts: The own attributes that are plain text.
        keys: The own and far attributes whose values several members share.
        many: Single hops to nodes of which a member may have several.
    """

    own: list[Path]
    far: list[Path]
    amounts: list[Path]
    dates: list[Path]
    texts: list[Path]
    keys: list[Path]
    many: list[Path]


class AttributeIndex:
    """Finds the `Attributes` of one graph's sets, from its statistics.

    Attributes:
        identifiers: The relations whose values measure nothing.
        beyond: `(hop)` gives those of the nodes that a hop leads to.
    """

    def __init__(self, grammar: Grammar) -> None:
        self._grammar, self._graph = grammar, grammar.graph
        self._relations = {r.id: r for r in fact_relations(self._graph.schema)}
        self.identifiers = identifier_relations(self._graph.schema)
        self._names = name_relations(self._graph.schema)
        self._sorted = lru_cache(1024)(self._sort)
        self._onward = cache(self._find_onward)
        self.beyond = cache(lambda hop: self._sort(self._onward(hop)))

    def of(self, state: State) -> Attributes:
        """Return the attributes of a plan's last set."""
        members = state.sets[-1]
        hops = self._grammar.available(members, state.arrival).hops
        common = (hop for hop, triples in hops.items() if triples >= _LEAST_SHARE * members.size)
        back = self._grammar.reverse_hops(state.arrival) if state.arrival else ()
        return self._sorted(self._single(hop for hop in common if hop not in back))

    def _single(self, hops: Iterable[Hop]) -> tuple[Hop, ...]:
        known = (hop for hop in hops if hop.relation in self._relations)
        return tuple(hop for hop in known if not hop.repeat and hop.direction != "both")

    def _find_onward(self, hop: Hop) -> tuple[Hop, ...]:
        shares, back = self._graph.cooccurring(hop.reverse()), self._grammar.reverse_hops(hop)
        return self._single(h for h in shares if shares[h] >= _LEAST_SHARE and h not in back)

    def _ends_each(self, hop: Hop) -> float:
        relation = self._relations[hop.relation]
        owners = relation.sources if hop.direction == "forward" else relation.targets
        return relation.triples / max(owners, 1)

    def _is_value(self, hop: Hop) -> bool:
        return hop.direction == "forward" and self._relations[hop.relation].literal > 0.5

    def _is_attribute(self, hop: Hop) -> bool:
        few = self._ends_each(hop) <= (_MOST_ENDS if hop.direction == "forward" else 1)
        return few and self._grammar.unnamed(hop) < 0.5

    def _is_key(self, path: Path) -> bool:
        relation = self._relations[path[-1].relation]
        if relation.kind in ("date", "time") or path[-1].direction != "forward":
            return False
        few = relation.targets <= _MOST_KEYS * relation.triples
        most = _MOST_YEARS if "year" in relation.words else _MOST_NUMBERS
        is_name = self._names.get(relation.id) and len(path) == 1
        return few and not (is_name or (relation.kind and relation.targets > most))

    def _sort(self, hops: tuple[Hop, ...]) -> Attributes:
        own: list[Path] = [(hop,) for hop in hops if self._is_attribute(hop)]
        links = [h for h in hops if not self._is_value(h) and self._ends_each(h) <= 1]
        far: list[Path] = [
            (link, hop)
            for link in links
            for hop in self._onward(link)
            if hop.direction == "forward" and self._is_attribute(hop)
        ]
        values = {path: self._relations[path[0].relation] for path in own if self._is_value(*path)}
        return Attributes(
            own,
            far,
            [
                path
                for path, r in values.items()
                if r.kind in AMOUNTS and r.id not in self.identifiers
            ],
            [path for path, r in values.items() if r.kind == "date"],
            [path for path, r in values.items() if r.kind is None],
            list(filter(self._is_key, own + far)),
            [(hop,) for hop in hops if not self._is_value(hop) and self._ends_each(hop) > 1],
        )
