"""The handles of an endpoint, and their unions, intersections and differences.

A set of up to `LISTED` members is known by its keys, or is listed when they are first needed. A
larger one stays on the server, as a pattern and a count.
"""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import cast

from hoptrail.endpoint.client import patterns
from hoptrail.endpoint.client.keys import Key, Row, to_int
from hoptrail.endpoint.client.paging import Pager
from hoptrail.endpoint.client.patterns import Among, Combined, Derived, Pattern, Reached, Without
from hoptrail.endpoint.queries.batch import ReplyCache, RequestBatch
from hoptrail.endpoint.survey.stored import Survey
from hoptrail.graph.protocol import Handle

LISTED = 10_000

_CACHE_SIZE = 1_500_000  # terms, in each of the two parts of the reply cache
_SHORTER = 20  # times: a set is then sent as one step from its source, and not as its members
_MOST_PARTS = 32  # of a pattern that stands in for known keys


@dataclass(eq=False, repr=False, slots=True)
class RemoteSet:
    """An endpoint's handle. It has its keys, or the pattern that made it, or both."""

    _sets: Sets
    size: int
    keys: frozenset[Key] | None
    pattern: Derived | None
    complete: bool

    def __hash__(self) -> int:
        return hash(self._sets.listed(self).keys) if self._sets.is_small(self) else self.size

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, RemoteSet) or hash(self) != hash(other):
            return False
        if (self.size, self.complete) != (other.size, other.complete):
            return False
        if self.keys is not None and other.keys is not None:
            return self.keys is other.keys or self.keys == other.keys
        return self.pattern == other.pattern or self._sets.intersect(self, other).size == self.size


def as_set(handle: Handle) -> RemoteSet:
    """Narrow the type of a handle that an endpoint's graph made."""
    return cast("RemoteSet", handle)


class Sets:
    """Makes and combines sets, and owns the reply cache.

    Args:
        pager: Sends the queries.
        survey: That of the pager's graph.
        most: The most members that are ever fetched of one set.
    """

    def __init__(self, pager: Pager, survey: Survey, most: int) -> None:
        self.pager, self.writer, self.survey, self.most = pager, pager.writer, survey, most
        self.small = min(LISTED, most)
        self._listing = f"LIMIT {most}"
        self._cache = ReplyCache()

    def batch(self) -> RequestBatch:
        """Return a new batch. It keeps its cache, even if another thread replaces a full one."""
        if self._cache.term_weight > _CACHE_SIZE:
            self._cache = ReplyCache()
        elif self._cache.weight > _CACHE_SIZE:  # sets seldom recur, but their members do
            self._cache = replace(self._cache, replies={}, weight=0)
        return RequestBatch(self.pager, self.survey, self._cache)

    def is_small(self, members: RemoteSet) -> bool:
        """Return whether a set is small enough to be listed as soon as it is used."""
        return members.size <= self.small

    def of(
        self, keys: Iterable[Key], *sources: RemoteSet, pattern: Derived | None = None
    ) -> RemoteSet:
        """Make the set of some keys. It is complete only if the sets that they came from are."""
        held = frozenset(keys)
        return RemoteSet(self, len(held), held, pattern, self._is_whole(held, sources))

    def counted(self, pattern: Derived, size: int | None, *sources: RemoteSet) -> RemoteSet:
        """Make the set that a pattern matches. The server counts it, unless its size is known."""
        if size is None:
            batch = self.batch()
            batch.queue_size(pattern)
            size = batch.run().replies["size", pattern]
        keys = None if size else frozenset[Key]()
        return RemoteSet(self, size, keys, pattern, self._is_whole((), sources))

    def cut(self, members: RemoteSet) -> RemoteSet:
        """Return the same members, marked as incomplete."""
        return replace(members, complete=False)

    def queue_listed(self, batch: RequestBatch, members: RemoteSet) -> None:
        """Queue the keys of a set that lacks them."""
        if members.keys is None and members.pattern is not None:
            batch.queue_members(members.pattern, self._listing)

    def listed(self, members: RemoteSet) -> RemoteSet:
        """Fetch a set's keys and return it. Beyond the cap, return an incomplete part of it."""
        if members.keys is not None:
            return members
        batch = self.batch()
        self.queue_listed(batch, members)
        keys = batch.run().replies[self._listing, members.pattern]
        if members.size > self.most:
            return self.cut(self.of(keys))
        members.size, members.complete = len(keys), self._is_whole(keys, [members])
        members.keys = keys
        return members

    def keys(self, members: RemoteSet) -> frozenset[Key]:
        """Return a set's keys, up to the cap."""
        return self.listed(members).keys or frozenset()

    def selector(self, members: RemoteSet) -> Pattern | None:
        """Return the best pattern by which to put a set into a query, if there is one."""
        keys, pattern = members.keys, members.pattern
        source = pattern.source if isinstance(pattern, Reached) else None
        if isinstance(source, Among) and members.size > _SHORTER * len(source.keys):
            return pattern
        if keys and self.writer.can_list(keys):
            return Among(keys)
        return self.derivation(members)

    def derivation(self, members: RemoteSet) -> Derived | None:
        """Return the pattern that made a set, unless it is very long and the keys are known."""
        pattern = members.pattern
        too_long = pattern and members.keys and patterns.count_parts(pattern) > _MOST_PARTS
        return None if too_long else pattern

    def union(self, first: RemoteSet, second: RemoteSet) -> RemoteSet:
        """Return the members of either set."""
        if not (first.size and second.size):
            return self._cut_like(first if first.size else second, first, second)
        pattern = self._combined(first, "or", second)
        if pattern is not None and self._is_remote(first, second):
            return self.counted(pattern, None, first, second)
        first, second = self.listed(first), self.listed(second)
        return self.of(self.keys(first) | self.keys(second), first, second, pattern=pattern)

    def intersect(self, first: RemoteSet, second: RemoteSet) -> RemoteSet:
        """Return the members of both sets."""
        if not (first.size and second.size):
            return self.of((), first, second)
        if first.keys is None:
            first, second = second, first
        pattern = self._combined(first, "and", second)
        if second.keys is None and second.pattern is not None:
            can_send = first.keys is not None and all(map(self.writer.can_name, first.keys))
            if can_send and (
                first.size <= patterns.CHUNK or not (pattern or self.is_small(second))
            ):
                kept = self._filter_by(self.keys(first), second.pattern)
                return self.of(kept, first, second, pattern=pattern)
            if pattern is not None and self._is_remote(first, second):
                return self.counted(pattern, None, first, second)
        first, second = self.listed(first), self.listed(second)
        return self.of(self.keys(first) & self.keys(second), first, second, pattern=pattern)

    def subtract(self, first: RemoteSet, second: RemoteSet) -> RemoteSet:
        """Return the members of the first set that the second lacks."""
        shared = self.intersect(first, second)
        if not shared.size:
            return self._cut_like(first, shared)
        pattern: Derived | None = self._combined(first, "but not", second)
        source, keys = self.derivation(first), shared.keys
        if source and keys and len(keys) <= patterns.CHUNK and all(map(patterns.is_plain, keys)):
            pattern = Without(source, keys)
        if pattern is not None and self._is_remote(first):
            return self.counted(pattern, first.size - shared.size, first, shared)
        first, shared = self.listed(first), self.listed(shared)
        return self.of(self.keys(first) - self.keys(shared), first, shared, pattern=pattern)

    def _filter_by(self, keys: frozenset[Key], pattern: Derived) -> frozenset[Key]:
        """Return those of some terms that the server finds in a pattern's set."""
        if isinstance(pattern, Without):
            return self._filter_by(keys - pattern.nodes, pattern.source)
        if isinstance(pattern, Combined):
            first = self._filter_by(keys, pattern.first)
            if pattern.operator == "or":
                return first | self._filter_by(keys - first, pattern.second)
            both = self._filter_by(first, pattern.second)
            return both if pattern.operator == "and" else first - both
        batch = self.batch()
        known: dict[Key, bool] = batch.cache.replies.setdefault(("holds", pattern), {})

        def take(chunk: list[Key], rows: list[Row]) -> None:
            found = {to_int(row[1]) for row in rows}
            known.update((key, place in found) for place, key in enumerate(chunk))

        where = self.writer.pattern(pattern)
        batch.queue_each(
            keys.difference(known), lambda x: f"DISTINCT ?i WHERE {{ {x} {where} }}", take
        )
        batch.run()
        return frozenset(filter(known.get, keys))

    def _combined(
        self, first: RemoteSet, operator: patterns.Operator, second: RemoteSet
    ) -> Combined | None:
        one, other = self.derivation(first), self.derivation(second)
        return Combined(one, operator, other) if one and other else None

    def _is_remote(self, *sets: RemoteSet) -> bool:
        return any(members.keys is None and not self.is_small(members) for members in sets)

    def _cut_like(self, members: RemoteSet, *sources: RemoteSet) -> RemoteSet:
        return members if all(source.complete for source in sources) else self.cut(members)

    def _is_whole(self, keys: Iterable[Key], sources: Iterable[RemoteSet]) -> bool:
        lost = self.pager.relabels and any(key[0] == "_" for key in keys)
        return not lost and all(source.complete for source in sources)
