"""Follow hops from a set, and count the triples of each.

The triples of a few terms of low degree ("light" terms) are fetched whole and cached, so that the
steps from them cost no query. For hubs and large sets the server counts and follows by pattern
instead, which leaves nothing for other sets. Once it has so walked as many triples as a relation
has, that relation is *hot*, and is fetched member by member too, unless it is too large to keep.
Training, which meets the same terms in ever new sets, then soon needs no query for it. Counting is
treated alike.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence
from functools import reduce
from itertools import chain, repeat

from hoptrail.endpoint.client import patterns
from hoptrail.endpoint.client.keys import Key
from hoptrail.endpoint.client.patterns import Among, Pattern, Reached
from hoptrail.endpoint.queries.batch import COUNTING, FEW_ENDS, Counts, ReplyCache, RequestBatch
from hoptrail.endpoint.queries.sets import RemoteSet, Sets
from hoptrail.graph.terms import Hop

LIGHT = 3000  # triples: fetching this many costs about as much as a few queries do

_FEW_TRIPLES, _MANY_ENDS = 100, 400
_MOST_SENT = 2000
_SMALL_GRAPH = 500_000  # triples: the sides of all its terms fit into memory
_USUAL_DEGREE = 6  # of a term that the catalogue lacks


def spaced_sample(keys: Sequence[Key], limit: int) -> Sequence[Key]:
    """Return at most `limit` keys, evenly spaced as the embedded store spaces its samples."""
    return keys[:: max(-(-len(keys) // limit), 1)]


class Traversal:
    """Follows and counts hops. A `queue_` method lets many calls of its namesake share a query."""

    def __init__(self, sets: Sets) -> None:
        self._sets, self._survey, self._keys = sets, sets.survey, sets.survey.keys
        schema = sets.survey.record.schema
        sizes = (relation.triples for relation in schema.relations.values() for _ in range(2))
        self._relation_sizes = dict(enumerate(sizes)) | {COUNTING: schema.triples}

    def queue_sides(self, batch: RequestBatch, keys: Collection[Key], backward: bool) -> None:
        """Queue some terms' uncached sides. The fewer the terms, the more ends come with them."""
        known = batch.cache.sides[backward]
        most = max(FEW_ENDS, min(_MANY_ENDS, LIGHT // (3 * len(keys) or 1)))
        for key in keys:
            if key not in known:
                light = self._survey.degree(key) <= max(most, _FEW_TRIPLES)
                batch.queue_sides([key], backward, None if light else most)

    def queue_counts(self, batch: RequestBatch, members: RemoteSet) -> None:
        """Queue what `counts` needs."""
        members = self._countable(members)
        keys = members.keys
        for backward in (False, True):
            if self._known_counts(batch.cache, members, backward) is not None:
                continue
            known = batch.cache.sides[backward]
            missing = None if keys is None else keys.difference(known)
            light = missing is not None and not batch.is_full() and self._are_light(missing)
            if missing is not None and self._is_hot(batch.cache, COUNTING):
                light |= len(missing) <= self._sets.small
            parts = [] if light else self._parts(members)
            for part in parts:
                batch.queue_set_counts(part, backward, self._sets.most)
            if not parts:
                self.queue_sides(batch, keys or (), backward)

    def counts(self, members: RemoteSet) -> Counts:
        """Count the set's triples in each slot. Those of a very large set are estimated."""
        batch, counted = self._sets.batch(), self._countable(members)
        self.queue_counts(batch, counted)
        cache, scale = batch.run(), members.size / max(min(counted.size, self._sets.most), 1)
        sides = (self._known_counts(cache, counted, backward) or {} for backward in (False, True))
        return {slot: round(count * scale) for side in sides for slot, count in side.items()}

    def queue_follow(self, batch: RequestBatch, members: RemoteSet, slot: int) -> None:
        """Queue what `follow` needs for one slot."""
        sets, cache = self._sets, batch.cache
        missing = self.missing(cache, members, slot)
        if missing == []:
            return
        triples, pattern = self._triples(cache, members, slot), self._reached(members, slot)
        light = triples is None or triples <= sets.small
        if missing is not None and (pattern is None or self._is_hot(cache, slot)):
            batch.queue_ends(missing, slot, sets.most)
        elif missing is not None and light and len(missing) <= patterns.CHUNK:
            batch.queue_ends(missing, slot, sets.small)
        elif pattern is not None and triples and light:
            sets.queue_listed(batch, sets.counted(pattern, triples))
        elif pattern is not None and triples != 0 and (triples is None or members.size > 1):
            batch.queue_size(pattern)

    def follow(self, members: RemoteSet, hop: Hop) -> RemoteSet:
        """Return the set to which a hop leads."""
        if hop.repeat:
            return self._closure(members, hop._replace(repeat=False))
        reached = [self._follow(members, slot) for slot in self._keys.slots(hop)]
        return reduce(self._sets.union, reached) if reached else self._sets.of((), members)

    def pairs(self, keys: Collection[Key], hop: Hop) -> tuple[dict[Key, tuple[Key, ...]], bool]:
        """Return where a hop leads from each term, and whether no end was cut."""
        if hop.repeat:
            return self._repeated_pairs(keys, hop._replace(repeat=False))
        batch, slots, members = self._sets.batch(), self._keys.slots(hop), self._sets.of(keys)
        lacking = {slot: self.missing(batch.cache, members, slot) or () for slot in slots}
        for slot, missing in lacking.items():
            batch.queue_ends(missing, slot, self._sets.most)
        cache = batch.run()
        found = [cache.ends[slot] for slot in slots]
        if len(found) == 1:
            ends = dict(zip(keys, map(found[0].get, keys, repeat(())), strict=True))
        else:
            ends = {k: tuple({end for known in found for end in known.get(k, ())}) for k in keys}
        return ends, not any(lacking[s] and self.missing(cache, members, s) for s in slots)

    def missing(self, cache: ReplyCache, members: RemoteSet, slot: int) -> list[Key] | None:
        """Return the members whose ends in a slot are not cached, or None for an unlisted set."""
        if members.keys is None:
            return None
        ends, sides = cache.ends[slot], cache.sides[slot % 2]
        return [k for k in members.keys.difference(ends) if k not in sides or slot in sides[k]]

    def _follow(self, members: RemoteSet, slot: int) -> RemoteSet:
        sets, batch = self._sets, self._sets.batch()
        cache, pattern = batch.cache, self._reached(members, slot)
        missing = self.missing(cache, members, slot)
        if missing != []:
            if missing and pattern and members.size == 1 and not self._is_hot(cache, slot):
                # Often only the size is wanted, and that is known without the ends.
                size = cache.sides[slot % 2].get(missing[0], {}).get(slot)
                if not size and self._survey.current:
                    size = self._survey.category_size(missing[0], slot)
                if size:
                    return sets.counted(pattern, size, members)
            if missing and self._is_worth_fetching(cache, members, missing, slot % 2 == 1):
                batch.queue_sides(missing, slot % 2 == 1, None)
            else:
                self.queue_follow(batch, members, slot)
            missing = self.missing(batch.run(), members, slot)
        if missing != [] and pattern is not None:
            triples = self._triples(cache, members, slot)
            if triples is not None and triples <= sets.small:
                reached = sets.listed(sets.counted(pattern, triples, members))
            else:
                reached = sets.counted(pattern, triples if members.size == 1 else None, members)
            cache.walked[slot] += triples or reached.size
            return reached
        keys = chain.from_iterable(map(cache.ends[slot].get, members.keys or (), repeat(())))
        return sets.cut(sets.of(keys)) if missing else sets.of(keys, members, pattern=pattern)

    def _closure(self, members: RemoteSet, hop: Hop) -> RemoteSet:
        sets = self._sets
        reached, frontier = sets.of((), members), members
        while frontier.size:
            level = sets.listed(self.follow(frontier, hop))
            fresh = sets.keys(level) - sets.keys(reached)
            if fresh or not level.complete:
                reached = sets.union(reached, level)
            if reached.size > sets.most:
                return sets.cut(reached)
            frontier = level if len(fresh) > patterns.CHUNK else sets.of(fresh)
        return reached

    def _repeated_pairs(
        self, keys: Collection[Key], hop: Hop
    ) -> tuple[dict[Key, tuple[Key, ...]], bool]:
        """Fetch a hop's triples level by level, for all the terms at once, and walk them here."""
        ends, reached, frontier, whole = dict[Key, tuple[Key, ...]](), set[Key](), set(keys), True
        while frontier and len(reached) <= self._sets.most:
            level, all_found = self.pairs(frontier, hop)
            ends |= level
            reached.update(frontier := set(chain.from_iterable(level.values())))
            frontier, whole = frontier.difference(ends), whole and all_found

        def closure(key: Key) -> tuple[Key, ...]:
            seen, fresh = set[Key](), {key}
            while fresh := {end for near in fresh for end in ends.get(near, ())} - seen:
                seen |= fresh
            return tuple(seen)

        whole &= not frontier and self._sets.of(reached).complete
        return {key: closure(key) for key in keys}, whole

    def _reached(self, members: RemoteSet, slot: int) -> Reached | None:
        source = self._sets.selector(members)
        return Reached(source, self._keys.predicates[slot // 2], slot % 2 == 1) if source else None

    def _known_counts(self, cache: ReplyCache, members: RemoteSet, backward: bool) -> Counts | None:
        sides, replies = cache.sides[backward], cache.replies
        name = "counts", members.pattern if members.keys is None else members.keys, backward
        counts: Counts | None = replies.get(name)
        if counts is None:
            if members.keys is not None and sides.keys() >= members.keys:
                found = [sides[key] for key in members.keys]
            else:
                names = [("set counts", part, backward) for part in self._parts(members)]
                if not names or not all(n in replies for n in names):
                    return None
                found = [replies[n] for n in names]
                cache.walked[COUNTING] += sum(sum(side.values()) for side in found)
            counts = replies[name] = _total(found)
            cache.weight += len(counts) + members.size // 8
        return counts

    def _countable(self, members: RemoteSet) -> RemoteSet:
        """Return the set, or a sample of a large one that would be sent member by member."""
        if members.size <= _MOST_SENT or self._sets.selector(members):
            return members
        return self._sets.of(spaced_sample(sorted(self._sets.keys(members)), _MOST_SENT))

    def _parts(self, members: RemoteSet) -> list[Pattern]:
        """Return patterns that together match a set, if there are any."""
        if selector := self._sets.selector(members):
            return [selector]
        keys, writer = members.keys or (), self._sets.writer
        can_send = len(keys) <= self._sets.most and all(map(writer.can_name, keys))
        return [Among(frozenset(chunk)) for chunk in writer.chunks(keys)] if can_send else []

    def _triples(self, cache: ReplyCache, members: RemoteSet, slot: int) -> int | None:
        """Return how many triples the set has in a slot, if that is known."""
        counts = self._known_counts(cache, members, slot % 2 == 1)
        return None if counts is None or members.size > self._sets.most else counts.get(slot, 0)

    def _is_hot(self, cache: ReplyCache, slot: int) -> bool:
        most = _SMALL_GRAPH if slot == COUNTING else self._sets.most
        size = self._relation_sizes[slot]
        return size <= most and cache.walked[slot] >= max(size, LIGHT)

    def _are_light(self, keys: Collection[Key]) -> bool:
        degrees = (self._survey.degree(key) or _USUAL_DEGREE for key in keys)
        return len(keys) <= patterns.CHUNK and sum(min(d, _MANY_ENDS) for d in degrees) <= LIGHT

    def _is_worth_fetching(
        self, cache: ReplyCache, members: RemoteSet, missing: list[Key], backward: bool
    ) -> bool:
        """Return whether to fetch whole sides, as a caller of one hop tends to ask for others."""
        counts = self._known_counts(cache, members, backward)
        if counts is None:
            degrees = (self._survey.degree(key) or _USUAL_DEGREE for key in missing)
            return len(missing) <= patterns.CHUNK and sum(degrees) <= LIGHT
        return members.size <= self._sets.most and sum(counts.values()) <= LIGHT


def _total(sides: Iterable[Counts]) -> Counts:
    total: Counts = {}
    for side in sides:
        for slot, count in side.items():
            total[slot] = total.get(slot, 0) + count
    return total
