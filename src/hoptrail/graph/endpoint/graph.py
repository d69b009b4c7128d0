"""The Graph protocol on a SPARQL endpoint. Its methods are documented in `protocol`."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from itertools import compress
from typing import cast

import numpy as np

from hoptrail.graph.description import Description
from hoptrail.graph.embedded import EmbeddedGraph
from hoptrail.graph.endpoint.catalogue import Catalogue, passes
from hoptrail.graph.endpoint.compass import EndpointCompass
from hoptrail.graph.endpoint.errands import Source
from hoptrail.graph.endpoint.measures import Measures
from hoptrail.graph.endpoint.paging import Pager
from hoptrail.graph.endpoint.patterns import Writer
from hoptrail.graph.endpoint.sets import Sets, own
from hoptrail.graph.endpoint.terms import Terms
from hoptrail.graph.endpoint.ties import Ties
from hoptrail.graph.endpoint.walks import Walks
from hoptrail.graph.protocol import Compass, Handle, Listing, Order
from hoptrail.graph.terms import (
    Comparison,
    Hop,
    Literal,
    Node,
    Path,
    Quantity,
    Term,
    Triple,
    ValueKind,
)


class EndpointGraph:
    """A graph that stays on its server. Open one with `hoptrail.open_graph`.

    Attributes:
        connection: Its `queries` counts what this process has asked.
        warnings: What its survey had to say.
    """

    def __init__(self, pager: Pager, catalogue: Catalogue, description: Description) -> None:
        self.connection, self.description = pager.connection, description
        self.schema = description.apply(catalogue.record.schema)
        self.names, self.warnings = catalogue.names, catalogue.record.warnings
        self._catalogue, self._keys = catalogue, catalogue.keys
        writer = Writer(pager.connection.virtuoso)
        source = Source(pager, writer, catalogue.keys, catalogue.record.ignored)
        self._sets = Sets(source, description.endpoint.most_members)
        self._walks = Walks(self._sets, catalogue)
        self._terms = Terms(self._sets, self._walks, catalogue, description.names.language)
        self._ties = Ties(self._sets, self._walks, catalogue, self.schema)
        self._measures = Measures(self._sets, self._walks, self.schema.day_first)
        self._shown = [not self.schema.relations[hop.relation].hidden for hop in self._keys.hops]

    def name(self, term: Term) -> str | None:
        if isinstance(term, Literal):
            return term.text
        return self.schema.type_words.get(term.id) or self._terms.name(self._keys.key(term))

    def degree(self, term: Term) -> int:
        return sum(self._terms.degrees([self._keys.key(term)]).values())

    def value(self, term: Term) -> Quantity | None:
        parsed = self._measures.value(self._keys.key(term))
        if parsed is None or not self.degree(term):
            return None
        return Quantity(parsed[0], parsed[1], parsed[1], cast("Literal", term).text)

    def prefetch(self, handles: Iterable[Handle], moves: Iterable[tuple[Handle, Hop]] = ()) -> None:
        sets, errand = self._sets, self._sets.errand()
        wanted = [own(handle) for handle in handles]
        steps = [(own(handle), slot) for handle, hop in moves for slot in self._keys.slots(hop)]
        small = list(filter(sets.is_small, [*wanted, *(members for members, _ in steps)]))
        for members in small:
            sets.want_listed(errand, members)
        errand.run()
        for members in small:
            sets.listed(members)
        for members in wanted:
            self._walks.want_counts(errand, members)
            if not errand.is_full():
                self._ties.want_common(errand, members)
        for members, slot in steps:
            self._walks.want_follow(errand, members, slot)
        errand.run()

    def select(self, terms: Iterable[Term]) -> Handle:
        degrees = self._terms.degrees({*map(self._keys.key, terms)})
        return self._sets.of(key for key, degree in degrees.items() if degree)

    def members(self, handle: Handle, limit: int, order: Order | None = None) -> Listing[Term]:
        keys, whole = self._terms.best_connected(own(handle), None if order else limit)
        if order is not None and len(keys) > 1:
            ranks, ranked = self._measures.ranks(keys, order)
            keys.sort(key=lambda key: ranks.get(key, float("inf")))
            whole &= ranked
        self._terms.load_names(keys[:limit])
        return Listing([*map(self._keys.term, keys[:limit])], whole and handle.size <= limit)

    def holders(self, hop: Hop, limit: int) -> list[Term]:
        slots = self._keys.slots(hop)
        if len(slots) != 1 or hop.repeat or limit < 1:
            return []
        return [*map(self._keys.term, self._terms.holders(slots[0], limit))]

    def follow(self, handle: Handle, hop: Hop) -> Handle:
        memory = self._sets.errand().memory
        known: Handle | None = memory.replies.get((handle, hop))
        if known is None:
            known = memory.replies[handle, hop] = self._walks.follow(own(handle), hop)
            memory.weight += 4 + len(known.keys or ()) // 4
        return known

    def having(self, handle: Handle, hop: Hop, ends: Handle) -> Handle:
        found = self._ties.having(own(handle), hop, own(ends))
        return found or self.intersect(handle, self.follow(ends, hop.reverse()))

    def union(self, first: Handle, second: Handle) -> Handle:
        return self._sets.union(own(first), own(second))

    def intersect(self, first: Handle, second: Handle) -> Handle:
        return self._sets.intersect(own(first), own(second))

    def subtract(self, first: Handle, second: Handle) -> Handle:
        return self._sets.subtract(own(first), own(second))

    def compare(self, handle: Handle | None, test: Comparison, quantity: Quantity) -> Handle:
        sets = self._sets
        if handle is None:
            found = sets.of(self._catalogue.compare(test, quantity))
            return found if self._catalogue.whole else sets.cut(found)
        members = sets.listed(own(handle))
        values = self._measures.values(sets.keys(members), quantity.kind)
        passing = passes(np.array([*values.values()], np.float64), test, quantity)
        return sets.of(compress(values, passing), members)

    def extreme(self, handle: Handle, kind: ValueKind, largest: bool) -> Quantity | None:
        values = self._measures.values(sorted(self._sets.keys(own(handle))), kind)
        key = (max if largest else min)(values, key=values.__getitem__, default=None)
        if key is None:
            return None
        return Quantity(kind, values[key], values[key], cast("Literal", self._keys.term(key)).text)

    def top(self, handle: Handle, order: Order, first: int, last: int) -> Handle:
        members = self._sets.listed(own(handle))
        ranks, whole = self._measures.ranks(self._sets.keys(members), order)
        places = sorted(ranks.values())[first - 1 : last]
        best = (key for key, rank in ranks.items() if places and places[0] <= rank <= places[-1])
        found = self._sets.of(best, members)
        return found if whole else self._sets.cut(found)

    def total(self, handle: Handle, path: Path) -> tuple[float, int]:
        owners = handle
        for hop in path[:-1]:
            owners = self.follow(owners, hop)
        if handle.complete and not owners.complete:
            raise self._measures.too_many(path[-1])
        return self._measures.total(own(owners), path[-1])

    def edges(self, sources: Handle, hop: Hop, targets: Handle, limit: int) -> Listing[Triple]:
        pairs, whole = self._ties.edges(own(sources), hop, own(targets), limit)
        term = self._keys.term
        triples = [(cast("Node", term(s)), hop.relation, term(o)) for s, o in pairs[:limit]]
        return Listing(triples, whole and len(pairs) <= limit)

    def hops(self, handle: Handle) -> Mapping[Hop, int]:
        memory = self._sets.errand().memory
        known: dict[Hop, int] | None = memory.replies.get((handle, "hops"))
        if known is None:
            counts = self._walks.counts(own(handle))
            known = {self._keys.hops[s]: counts[s] for s in sorted(counts) if self._shown[s]}
            memory.replies[handle, "hops"] = known
            memory.weight += 4 + len(known) // 2
        return known

    def kin(self, hop: Hop) -> Mapping[Hop, float]:
        found: dict[Hop, float] = {}
        for slot in self._keys.slots(hop):
            for other, share in self._catalogue.kin(slot):
                if self._shown[other] and share > found.get(self._keys.hops[other], 0):
                    found[self._keys.hops[other]] = share
        return found

    def common(self, handle: Handle, limit: int) -> Sequence[tuple[Hop, Term, float]]:
        hops, term = self._keys.hops, self._keys.term
        found = self._ties.common(own(handle))[:limit]
        return [(hops[slot], term(key), share) for slot, key, share in found]

    def compass(self, goals: Handle) -> Compass:
        return EndpointCompass(self._sets, self._walks, goals)

    def describe(self, node: Node) -> str:
        return EmbeddedGraph.describe(cast("EmbeddedGraph", self), node)  # by the protocol alone
