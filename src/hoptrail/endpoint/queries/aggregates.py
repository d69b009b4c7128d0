"""Compare, rank and add values. They are parsed here, so a plan means what it does in a file."""

from __future__ import annotations

import math
from collections.abc import Collection
from decimal import Decimal
from functools import lru_cache
from itertools import compress

import numpy as np

from hoptrail.endpoint.client.connection import EndpointError
from hoptrail.endpoint.client.keys import Key, to_int
from hoptrail.endpoint.client.patterns import iri, triple
from hoptrail.endpoint.queries.sets import RemoteSet, Sets
from hoptrail.endpoint.queries.traversal import Traversal
from hoptrail.graph.literals.long_numbers import exact_value, long_digits
from hoptrail.graph.literals.values import Value, parse_value
from hoptrail.graph.protocol import Order
from hoptrail.graph.schema import Schema
from hoptrail.graph.terms import Comparison, Hop, Literal, Quantity, ValueKind
from hoptrail.store.layout import literal_from_key, passes

_Ranks = dict[Key, float | Decimal]


class Aggregates:
    """Reads the values of a set's members, and of the ends of their side paths."""

    def __init__(self, sets: Sets, traversal: Traversal, schema: Schema) -> None:
        self._sets, self._traversal, self._schema = sets, traversal, schema
        self._day_first, self._long_numbers = schema.day_first, schema.long_numbers
        self._has_durations = schema.has_durations
        self.value = lru_cache(1 << 17)(self._value)

    def values(self, keys: Collection[Key], kind: ValueKind) -> dict[Key, float]:
        """Return the values of those terms that are literals of one kind."""
        parsed = ((key, self.value(key)) for key in keys if key[0] == '"')
        return {key: value[1] for key, value in parsed if value and value[0] == kind}

    def point(self, key: Key, value: Value) -> Quantity:
        """Return a literal, with its `value`, as a quantity."""
        (kind, number), literal = value, literal_from_key(key[1:])
        digits = long_digits(literal) if self._long_numbers and kind == "number" else ""
        return Quantity(kind, number, number, literal.text, digits)

    def compare(self, keys: Collection[Key], test: Comparison, quantity: Quantity) -> list[Key]:
        """Return the literals whose values pass a test."""
        values = list(self.values(keys, quantity.kind).items())

        def exact(place: int) -> Decimal:
            return self._exact(*values[place])

        doubles = np.array([value for _, value in values], np.float64)
        passing = passes(doubles, test, quantity, exact if self._long_numbers else None)
        return [key for key, _ in compress(values, passing)]

    def extreme(self, keys: Collection[Key], kind: ValueKind, largest: bool) -> Quantity | None:
        """Return the largest or smallest value of one kind; of equal ones, the first."""
        values = self.values(keys, kind)
        order = self._sort_keys(values, kind, 1)
        key = (max if largest else min)(order, key=order.__getitem__, default=None)
        return None if key is None else self.point(key, (kind, values[key]))

    def _exact(self, key: Key, number: float) -> Decimal:
        return exact_value(self.point(key, ("number", number)))

    def _sort_keys(self, values: dict[Key, float], kind: ValueKind, sign: int) -> _Ranks:
        """Return some values times 1 or -1; in full, if the graph has long numbers."""
        if not (self._long_numbers and kind == "number"):
            return {key: sign * value for key, value in values.items()}
        numbers = ((key, self._exact(key, value)) for key, value in values.items())
        return {key: number if sign > 0 else number.copy_negate() for key, number in numbers}

    def ranks(self, keys: Collection[Key], order: Order) -> tuple[_Ranks, bool]:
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

    def _ranks(self, keys: Collection[Key], order: Order) -> tuple[_Ranks, bool]:
        ends, whole = {key: [key] for key in keys}, True
        for depth, hop in enumerate(order.path, 1):
            onward, found = self._traversal.pairs({e for some in ends.values() for e in some}, hop)
            whole &= found
            ends = {key: [far for end in some for far in onward[end]] for key, some in ends.items()}
            if order.by != "sum" or depth < len(order.path):
                ends = {key: list(set(some)) for key, some in ends.items()}
        sign = -1 if order.descending else 1
        if order.by == "count":
            return {key: sign * len(some) for key, some in ends.items()}, whole
        values = self.values({end for some in ends.values() for end in some}, order.kind)
        own = self._sort_keys(values, order.kind, sign)
        signed = {key: [own[end] for end in some if end in own] for key, some in ends.items()}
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
        values = self.values([end for end, _ in ends], self._schema.summed_kind(hop))
        numbers = [(values[end], count) for end, count in ends if end in values]
        return math.fsum(value * count for value, count in numbers), sum(c for _, c in numbers)

    def too_many(self, hop: Hop) -> EndpointError:
        """Make the error for a sum beyond the cap, which has no set to mark as incomplete."""
        return EndpointError(
            f"a sum over {hop.relation} needs a set of more than {self._sets.most:,} members.\n"
            "Raise `most_members` under [endpoint] in a description file."
        )

    def _value(self, key: Key) -> Value | None:
        if key[0] != '"':
            return None
        literal = literal_from_key(key[1:])
        value = parse_value(literal, self._day_first)
        if value and value[0] == "duration" and not self._has_durations:
            # Version 0.1 surveyed Virtuoso's durations as the numbers that it gives for them.
            return parse_value(Literal(literal.text))
        return value
