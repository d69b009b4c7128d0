"""Compare, rank and add values. They are parsed here, so a plan means what it does in a file."""

from __future__ import annotations

import math
from collections.abc import Collection
from functools import lru_cache

from hoptrail.endpoint.client.connection import EndpointError
from hoptrail.endpoint.client.keys import Key, to_int
from hoptrail.endpoint.client.patterns import iri, triple
from hoptrail.endpoint.queries.sets import RemoteSet, Sets
from hoptrail.endpoint.queries.traversal import Traversal
from hoptrail.graph.protocol import Order
from hoptrail.graph.terms import Hop, ValueKind
from hoptrail.graph.values import Value, parse_value
from hoptrail.store.layout import literal_from_key


class Aggregates:
    """Reads the values of a set's members, and of the ends of their side paths."""

    def __init__(self, sets: Sets, traversal: Traversal, day_first: bool | None) -> None:
        self._sets, self._traversal, self._day_first = sets, traversal, day_first
        self.value = lru_cache(1 << 17)(self._value)

    def values(self, keys: Collection[Key], kind: ValueKind) -> dict[Key, float]:
        """Return the values of those terms that are literals of one kind."""
        parsed = ((key, self.value(key)) for key in keys if key[0] == '"')
        return {key: value[1] for key, value in parsed if value and value[0] == kind}

    def ranks(self, keys: Collection[Key], order: Order) -> tuple[dict[Key, float], bool]:
        """Return the sort key of each term that has one, best lowest; and whether none was cut."""
        cache = self._sets.batch().cache
        known = cache.ranks.setdefault(order, {})
        new, whole = frozenset(keys).difference(known), True
        if new:
            found, whole = self._ranks(new, order)
            if not whole:
                known = {key: known.get(key) for key in keys}
            known.update((key, found.get(key)) for key in new)
            cache.term_weight += len(new) // 2
        return {key: rank for key in keys if (rank := known[key]) is not None}, whole

    def _ranks(self, keys: Collection[Key], order: Order) -> tuple[dict[Key, float], bool]:
        ends, whole = {key: [key] for key in keys}, True
        for depth, hop in enumerate(order.path, 1):
            onward, found = self._traversal.pairs({e for some in ends.values() for e in some}, hop)
            whole &= found
            ends = {key: [far for end in some for far in onward[end]] for key, some in ends.items()}
            if order.by != "sum" or depth < len(order.path):
                ends = {key: list(set(some)) for key, some in ends.items()}
        sign = -1.0 if order.descending else 1.0
        if order.by == "count":
            return {key: sign * len(some) for key, some in ends.items()}, whole
        values = self.values({end for some in ends.values() for end in some}, order.kind)
        signed = {
            key: [sign * values[e] for e in some if e in values] for key, some in ends.items()
        }
        measure = math.fsum if order.by == "sum" else min
        return {key: measure(some) for key, some in signed.items() if some}, whole

    def total(self, members: RemoteSet, hop: Hop) -> tuple[float, int]:
        """Return the sum and count of the numbers that a hop leads to, once for each member."""
        sets, keys = self._sets, self._sets.survey.keys
        slots, selector = keys.slots(hop), sets.selector(members)
        if hop.direction == "backward" or not slots:
            return 0.0, 0  # only a forward hop arrives at a literal
        if selector is not None and not hop.repeat and not sets.is_small(members):
            step = triple("?x", iri(keys.predicates[slots[0] // 2]), "?y", backward=False)
            where = f"{sets.writer.pattern(selector)} {step}"
            grouped = f"{{ SELECT ?y (COUNT(*) AS ?n) WHERE {{ {where} }} GROUP BY ?y }}"
            ends = [(end, to_int(count)) for end, count in sets.pager.rows("y n", grouped)]
        else:
            pairs, whole = self._traversal.pairs(sets.keys(members), hop)
            if not whole or len(pairs) < members.size:
                raise self.too_many(hop)
            ends = [(end, 1) for some in pairs.values() for end in some]
        values = self.values([end for end, _ in ends], "number")
        numbers = [(values[end], count) for end, count in ends if end in values]
        return math.fsum(value * count for value, count in numbers), sum(c for _, c in numbers)

    def too_many(self, hop: Hop) -> EndpointError:
        """Make the error for a sum beyond the cap, which has no set to mark as incomplete."""
        return EndpointError(
            f"a sum over {hop.relation} needs a set of more than {self._sets.most:,} members.\n"
            "Raise `most_members` under [endpoint] in a description file."
        )

    def _value(self, key: Key) -> Value | None:
        return parse_value(literal_from_key(key[1:]), self._day_first) if key[0] == '"' else None
