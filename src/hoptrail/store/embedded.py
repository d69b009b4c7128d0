"""The `Graph` protocol on memory-mapped arrays. Its methods are documented in `graph.protocol`."""

from __future__ import annotations

import math
import pathlib
from collections.abc import Callable, Iterable, Mapping, Sequence
from decimal import Decimal
from functools import reduce
from typing import TYPE_CHECKING, Any, NamedTuple, cast

import numpy as np
from numpy.typing import NDArray

from hoptrail.graph.literals.long_numbers import exact_value, long_digits
from hoptrail.graph.positions import Pairs, Positions, Values
from hoptrail.graph.protocol import DistanceHeuristic, Handle, Listing, Order, describe_node
from hoptrail.graph.schema import Schema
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
from hoptrail.store.adjacency import (
    NOTHING,
    Adjacency,
    Indices,
    among,
    distinct,
    factorised,
    spread,
)
from hoptrail.store.dictionary import TermDictionary
from hoptrail.store.distances import EmbeddedDistances
from hoptrail.store.handles import handle_from_ints, handle_of, indices_of, ints_of
from hoptrail.store.import_record import ImportRecord
from hoptrail.store.kernel import kernel
from hoptrail.store.layout import KINDS_BY_CODE, VALUE_KINDS, Arrays, exact_ranks, passes
from hoptrail.store.lru import LruCache
from hoptrail.store.names import SqliteNameIndex

if TYPE_CHECKING:
    from hoptrail.description.tables import Description

_LEAST_CACHE, _MOST_CACHE = 4_000_000, 200_000_000  # bytes; between them, what the triples take
_UNCACHED = 500  # members and targets, up to which following again is as quick as a cache
_GROUPS_AT_ONCE = 1 << 20
_CATEGORY_SAMPLE = 100
_CATEGORY_MEMBERS = 3  # a value is category-like when this many terms have it
_CATEGORIES_PER_MEMBER = 8
_EMPTY = handle_of(NOTHING)


class ImportNotes(NamedTuple):
    """What `hoptrail info` repeats of an import.

    Attributes:
        warnings: What it logged.
        decisions: Those of the warnings that ask the user to choose.
        record: When it was made, and from which servers.
        sources: The files and folders that it read.
    """

    warnings: Sequence[str]
    decisions: Sequence[str]
    record: ImportRecord
    sources: Sequence[pathlib.Path]


class EmbeddedGraph:
    """An imported graph. Open one with `hoptrail.open_graph`.

    Attributes:
        arrays: Its terms and triples, as `layout` defines them.
        notes: What is known of its import.
        warnings: What its import logged.
        description: What has been applied to its measured schema.
    """

    def __init__(
        self,
        arrays: Arrays,
        schema: Schema,
        names_path: pathlib.Path,
        notes: ImportNotes,
        description: Description | None = None,
    ) -> None:
        self._measured, self._names_path = schema, names_path
        schema = description.apply(schema) if description else schema
        self.arrays, self.schema = arrays, schema
        self.notes, self.warnings, self.description = notes, notes.warnings, description
        self._dictionary = TermDictionary(arrays)
        self.names = SqliteNameIndex(names_path, self.term)
        self._hops = [Hop(id_, way) for id_ in schema.relations for way in ("forward", "backward")]
        self._slots = {hop: slot for slot, hop in enumerate(self._hops)}
        self._adjacency = Adjacency(arrays, len(self._hops))
        self._edges = kernel.Edges(arrays, len(self._hops))
        self._values, self._kinds = arrays.values, arrays.value_kinds
        self._long_numbers = schema.long_numbers
        self._shown_hops = [None if schema.relations[x.relation].hidden else x for x in self._hops]
        self._categorical = np.zeros(len(self._hops), bool)
        self._categorical[::2] = [
            r.is_categorical and not r.hidden for r in schema.relations.values()
        ]
        self._cache = LruCache(min(max(arrays.targets.nbytes, _LEAST_CACHE), _MOST_CACHE))

    def described(self, description: Description | None) -> EmbeddedGraph:
        """Return a graph that shares these arrays, under another description.

        Args:
            description: It replaces the present one. None gives the schema as it was measured.
        """
        if description is self.description:
            return self
        return EmbeddedGraph(self.arrays, self._measured, self._names_path, self.notes, description)

    def clear_cache(self) -> None:
        """Drop the cached results of `follow`, `hops` and `cooccurring`."""
        self._cache.clear()

    def term(self, index: int) -> Term:
        """Return the term at an index of `arrays`."""
        return self._dictionary.term(index)

    def name(self, term: Term) -> str | None:
        if isinstance(term, Literal):
            return term.text
        if words := self.schema.type_words.get(term.id):
            return words
        index = self._dictionary.index(term)
        return None if index is None else self._dictionary.name(index)

    def degree(self, term: Term) -> int:
        index = self._dictionary.index(term)
        return 0 if index is None else self._adjacency.degree(index)

    def value(self, term: Term) -> Quantity | None:
        index = self._dictionary.index(term)
        return self._point(index) if index is not None and self._kinds[index] else None

    def prefetch(self, handles: Iterable[Handle], moves: Iterable[tuple[Handle, Hop]] = ()) -> None:
        pass

    def select(self, terms: Iterable[Term]) -> Handle:
        found: set[Any] = set(map(self._dictionary.index, terms))
        found.discard(None)
        return handle_from_ints(sorted(found))

    def members(self, handle: Handle, limit: int, order: Order | None = None) -> Listing[Term]:
        if order is None:
            first = self._edges.by_degree(handle, limit)
        else:
            indices = indices_of(handle)
            indices = indices[np.argsort(-self._adjacency.degrees(indices), kind="stable")]
            if len(indices) > 1:
                indices = indices[self._sort_keys(indices, order).argsort(kind="stable")]
            first = indices[:limit].tolist()
        return Listing(self._dictionary.terms(first), handle.size <= limit)

    def holders(self, hop: Hop, limit: int) -> list[Term]:
        slot = self._slots.get(hop)
        terms = NOTHING if slot is None else spread(self._adjacency.holders(slot), limit)
        return [self.term(i) for i in terms.tolist()]

    def follow(self, handle: Handle, hop: Hop) -> Handle:
        reached: Handle | None = self._cache.get((handle, hop))
        if reached is None:
            if (slot := self._slots.get(hop)) is None:
                reached = self._reach(handle, hop)
            else:
                reached = self._edges.follow(handle, slot)
            if (size := handle.size + reached.size) > _UNCACHED or slot is None:
                self._cache.put((handle, hop), reached, 4 * size)
        return reached

    def neighbours(self, handle: Handle, hops: Sequence[Hop]) -> Handle:
        wanted = np.zeros(len(self._hops), bool)
        wanted[[slot for hop in hops for slot in self._slots_of(hop)]] = True
        return self._edges.follow_any(handle, wanted)

    def having(self, handle: Handle, hop: Hop, ends: Handle) -> Handle:
        if hop.repeat or handle.size > max(kernel.FEW_MEMBERS, ends.size):
            return kernel.intersect(handle, self.follow(ends, hop.reverse()))
        if (slot := self._slots.get(hop)) is not None:
            return self._edges.having(handle, slot, ends)
        ways = (self._edges.having(handle, slot, ends) for slot in self._slots_of(hop))
        return reduce(kernel.union, ways, _EMPTY)

    union = staticmethod(kernel.union)
    intersect = staticmethod(kernel.intersect)
    subtract = staticmethod(kernel.subtract)

    def compare(self, handle: Handle | None, test: Comparison, quantity: Quantity) -> Handle:
        indices = self._of_kind(handle, quantity.kind)
        exact = self._exact(indices) if self._long_numbers else None
        return handle_of(indices[passes(self._values[indices], test, quantity, exact)])

    def extreme(self, handle: Handle, kind: ValueKind, largest: bool) -> Quantity | None:
        indices = self._of_kind(handle, kind)
        if not len(indices):
            return None
        values = self._values[indices]
        if self._long_numbers:
            indices = indices[values == (values.max() if largest else values.min())]
            values = self._ranks(indices)
        return self._point(int(indices[values.argmax() if largest else values.argmin()]))

    def top(self, handle: Handle, order: Order, first: int, last: int) -> Handle:
        indices = indices_of(handle)
        keys = self._sort_keys(indices, order)
        ranked = np.sort(keys[np.isfinite(keys)])
        if len(ranked) < first:
            return _EMPTY
        worst = ranked[min(last, len(ranked)) - 1]
        return handle_of(indices[(keys >= ranked[first - 1]) & (keys <= worst)])

    def total(self, handle: Handle, path: Path) -> tuple[float, int]:
        for hop in path[:-1]:
            handle = self.follow(handle, hop)
        _, ends = self._pairs(indices_of(handle), path[-1])
        kind = VALUE_KINDS[self.schema.summed_kind(path[-1])]
        values = self._values[ends[self._kinds[ends] == kind]]
        return math.fsum(values), len(values)

    def edges(self, sources: Handle, hop: Hop, targets: Handle, limit: int) -> Listing[Triple]:
        found: dict[tuple[int, int], None] = {}
        for slot in self._slots_of(hop):
            edges = self._edges.between(sources, slot, targets, limit + 1)
            found |= dict.fromkeys([(far, near) for near, far in edges] if slot % 2 else edges)
        triples = [(cast("Node", self.term(s)), hop.relation, self.term(o)) for s, o in found]
        return Listing(triples[:limit], len(triples) <= limit)

    def hops(self, handle: Handle) -> Mapping[Hop, int]:
        known: dict[Hop, int] | None = self._cache.get((handle, "hops"))
        if known is None:
            known = self._edges.count_triples(handle, self._shown_hops)
            self._cache.put((handle, "hops"), known, 4 * handle.size + 60 * len(known))
        return known

    def cooccurring(self, hop: Hop) -> Mapping[Hop, float]:
        known: dict[Hop, float] | None = self._cache.get(hop)
        if known is None:
            known = {}
            for slot in self._slots_of(hop):
                row = self.arrays.kin_slots[slot].tolist(), self.arrays.kin_shares[slot].tolist()
                for other, share in zip(*row, strict=True):
                    if (shown := self._shown_hops[other]) and share > known.get(shown, 0):
                        known[shown] = share
            self._cache.put(hop, known, 80 * len(known))
        return known

    def common_values(self, handle: Handle, limit: int) -> Sequence[tuple[Hop, Term, float]]:
        if handle.size < 2:
            return []
        sample = handle_of(spread(indices_of(handle), _CATEGORY_SAMPLE))
        found = self._edges.shared_targets(
            sample, self._categorical, _CATEGORIES_PER_MEMBER, _CATEGORY_MEMBERS, limit
        )
        return [(self._hops[slot], self.term(x), count / sample.size) for slot, x, count in found]

    def listed(self, handle: Handle) -> Handle:
        return handle

    cut = listed  # no set is ever cut

    def pairs(self, handle: Handle, hop: Hop) -> Pairs:
        sources, reached = self._pairs(indices_of(handle), hop)
        ends, targets = factorised(reached)
        return Pairs(sources, targets, handle_of(ends))

    def values(self, handle: Handle, kind: ValueKind) -> Values:
        indices = indices_of(handle)
        return np.where(self._kinds[indices] == VALUE_KINDS[kind], self._values[indices], np.nan)

    def names_of(self, handle: Handle) -> list[str | None]:
        if self.schema.type_words:
            return list(map(self.name, self._dictionary.terms(ints_of(handle))))
        return self._dictionary.names(ints_of(handle))

    def terms_at(self, handle: Handle, positions: Positions) -> list[Term]:
        return self._dictionary.terms(indices_of(handle)[positions].tolist())

    def subset(self, handle: Handle, positions: Positions) -> Handle:
        return handle_of(indices_of(handle)[positions])

    def positions_in(self, handle: Handle, other: Handle) -> Positions:
        own, theirs = indices_of(handle), indices_of(other)
        return np.where(among(own, theirs), theirs.searchsorted(own), -1)

    def distance_heuristic(self, goals: Handle) -> DistanceHeuristic:
        return EmbeddedDistances(self._adjacency, self._hops, goals)

    def describe(self, node: Node) -> str:
        return describe_node(self, node)

    def term_counts(self) -> dict[str, int]:
        """Return the numbers of `named_nodes` and of `literals`."""
        named = int(np.count_nonzero(np.diff(self.arrays.name_offsets)))
        return {"named_nodes": named, "literals": self._adjacency.terms - self.schema.nodes}

    def example_triples(self) -> dict[str, tuple[Term, Term]]:
        """Return the subject and object of each relation's first triple, by the relation's id."""
        keys, slots = self.arrays.group_keys, len(self._hops)
        first = np.full(slots, len(keys))
        for start in range(0, len(keys), _GROUPS_AT_ONCE):
            part = keys[start : start + _GROUPS_AT_ONCE]
            np.minimum.at(first, part % slots, np.arange(start, start + len(part)))
        subjects = map(self.term, (keys[first[::2]] // slots).tolist())
        objects = map(
            self.term, self.arrays.targets[self.arrays.group_offsets[first[::2]]].tolist()
        )
        return dict(zip(self.schema.relations, zip(subjects, objects, strict=True), strict=True))

    def _point(self, index: int) -> Quantity:
        value, literal = float(self._values[index]), cast("Literal", self.term(index))
        kind = KINDS_BY_CODE[int(self._kinds[index])]
        digits = long_digits(literal) if self._long_numbers and kind == "number" else ""
        return Quantity(kind, value, value, literal.text, digits)

    def _exact(self, indices: Indices) -> Callable[[int], Decimal]:
        """Return a function from a position among some parsed literals to that value in full."""
        return lambda place: exact_value(self._point(int(indices[place])))

    def _ranks(self, indices: Indices) -> NDArray[np.float64]:
        """Return keys that sort some parsed literals by their values in full."""
        terms, places = np.unique(indices, return_inverse=True)
        return exact_ranks(self._values[terms], self._exact(terms))[places]

    def _of_kind(self, handle: Handle | None, kind: ValueKind) -> Indices:
        if handle is None:
            nodes = self._dictionary.nodes
            return np.flatnonzero(self._kinds[nodes:] == VALUE_KINDS[kind]) + nodes
        indices = indices_of(handle)
        return indices.compress(self._kinds[indices] == VALUE_KINDS[kind])

    def _slots_of(self, hop: Hop) -> tuple[int, ...]:
        slot = self._slots.get(Hop(hop.relation))
        if slot is None:
            return ()
        by_direction = {"forward": (slot,), "backward": (slot + 1,), "both": (slot, slot + 1)}
        return by_direction[hop.direction]

    def _reach(self, handle: Handle, hop: Hop) -> Handle:
        """Follow any hop, also one that goes both ways or repeats."""
        slots = self._slots_of(hop)

        def once(sources: Handle) -> Handle:
            return reduce(kernel.union, (self._edges.follow(sources, x) for x in slots), _EMPTY)

        reached = frontier = once(handle)
        while hop.repeat and frontier.size:
            frontier = kernel.subtract(once(frontier), reached)
            reached = kernel.union(reached, frontier)
        return reached

    def _pairs(self, indices: Indices, hop: Hop) -> tuple[Indices, Indices]:
        """Return each distinct pair of a position in `indices` and a term that the hop leads to."""
        if hop in self._slots:
            return self._adjacency.pairs(indices, self._slots[hop])
        if not hop.repeat:
            terms = self._adjacency.terms
            ways = (self._adjacency.pairs(indices, slot) for slot in self._slots_of(hop))
            keys = np.concatenate([NOTHING, *(owners * terms + ends for owners, ends in ways)])
            return np.divmod(distinct(keys), terms)
        reached = [indices_of(self._reach(handle_from_ints([i]), hop)) for i in indices.tolist()]
        owners = np.arange(len(indices)).repeat([len(ends) for ends in reached])
        return owners, np.concatenate([NOTHING, *reached])

    def _sort_keys(self, indices: Indices, order: Order) -> NDArray[np.float64]:
        """Return a key for each term that sorts the best first; infinite where it has none."""
        owners: Indices = np.arange(len(indices))
        ends, terms = indices, self._adjacency.terms
        for number, hop in enumerate(order.path, 1):
            positions, ends = self._pairs(ends, hop)
            owners = owners[positions]
            if number > 1 and (order.by != "sum" or number < len(order.path)):
                owners, ends = np.divmod(distinct(owners.astype(np.int64) * terms + ends), terms)
        sign = -1.0 if order.descending else 1.0
        if order.by == "count":
            return np.asarray(sign * np.bincount(owners, minlength=len(indices)), np.float64)
        valued = self._kinds[ends] == VALUE_KINDS[order.kind]
        owners, ends = owners[valued], ends[valued]
        exactly = self._long_numbers and order.by == "value" and order.kind == "number"
        values = sign * (self._ranks(ends) if exactly else self._values[ends])
        keys = np.full(len(indices), np.inf)
        if order.by == "sum":
            keys[owners] = np.bincount(owners, values)[owners]
        else:
            np.minimum.at(keys, owners, values)
        return keys
