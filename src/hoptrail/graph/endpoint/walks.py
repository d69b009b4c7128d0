"""Where a set's hops lead.

The triples of a few light terms are fetched whole and kept, so that the steps from them cost no
query. For hubs and large sets the server counts and follows by pattern instead, which leaves
nothing for other sets. Once it has so walked as many triples as a relation has, that relation is
*busy*, and is fetched member by member too, unless it is too large to keep. Training, which meets
the same terms in ever new sets, then soon needs no query for it. Counting is treated alike.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence
from functools import reduce
from itertools import chain, repeat

from hoptrail.graph.endpoint import patterns
from hoptrail.graph.endpoint.catalogue import Catalogue
from hoptrail.graph.endpoint.errands import COUNTING, FEW_ENDS, Counts, Ends, Errand, Memory
from hoptrail.graph.endpoint.patterns import Among, Pattern, Reached
from hoptrail.graph.endpoint.replies import Key
from hoptrail.graph.endpoint.sets import Members, Sets
from hoptrail.graph.terms import Hop

LIGHT = 3000  # triples: fetching this many costs about as much as a few queries do

_FEW_TRIPLES, _MANY_ENDS = 100, 400
_MOST_SENT = 2000
_SMALL_GRAPH = 500_000  # triples: the sides of all its terms fit into memory
_USUAL_DEGREE = 6  # of a term that the catalogue lacks


def evenly(keys: Sequence[Key], limit: int) -> Sequence[Key]:
    """At most `limit` keys, spaced as `adjacency.spread` spaces indices."""
    return keys[:: max(-(-len(keys) // limit), 1)]


class Walks:
    """Each `want` method adds to an errand what its namesake would otherwise ask for alone."""

    def __init__(self, sets: Sets, catalogue: Catalogue) -> None:
        self._sets, self._catalogue, self._keys = sets, catalogue, sets.source.keys
        schema = catalogue.record.schema
        sizes = (relation.triples for relation in schema.relations.values() for _ in range(2))
        self._prices = dict(enumerate(sizes)) | {COUNTING: schema.triples}

    def want_sides(self, errand: Errand, keys: Collection[Key], backward: bool) -> None:
        """The fewer the terms, the more of their ends come with them."""
        known = errand.memory.sides[backward]
        most = max(FEW_ENDS, min(_MANY_ENDS, LIGHT // (3 * len(keys) or 1)))
        for key in keys:
            if key not in known:
                light = self._catalogue.degree(key) <= max(most, _FEW_TRIPLES)
                errand.want_sides([key], backward, None if light else most)

    def want_counts(self, errand: Errand, members: Members) -> None:
        """See `counts`."""
        members = self._counted(members)
        keys = members.keys
        for backward in (False, True):
            if self._known_counts(errand.memory, members, backward) is not None:
                continue
            known = errand.memory.sides[backward]
            missing = None if keys is None else keys.difference(known)
            light = missing is not None and not errand.is_full() and self._are_light(missing)
            if missing is not None and self._is_busy(errand.memory, COUNTING):
                light |= len(missing) <= self._sets.small
            parts = [] if light else self._parts(members)
            for part in parts:
                errand.want_tally(part, backward, self._sets.most)
            if not parts:
                self.want_sides(errand, keys or (), backward)

    def counts(self, members: Members) -> Counts:
        """The set's triples in each slot. Those of a set too large to count are estimated."""
        errand, counted = self._sets.errand(), self._counted(members)
        self.want_counts(errand, counted)
        memory, scale = errand.run(), members.size / max(min(counted.size, self._sets.most), 1)
        sides = (self._known_counts(memory, counted, backward) or {} for backward in (False, True))
        return {slot: round(count * scale) for side in sides for slot, count in side.items()}

    def want_follow(self, errand: Errand, members: Members, slot: int) -> None:
        """See `follow`."""
        sets, memory = self._sets, errand.memory
        missing = self.missing(memory, members, slot)
        if missing == []:
            return
        triples, pattern = self._triples(memory, members, slot), self._reached(members, slot)
        light = triples is None or triples <= sets.small
        if missing is not None and (pattern is None or self._is_busy(memory, slot)):
            errand.want_ends(missing, slot, sets.most)
        elif missing is not None and light and len(missing) <= patterns.FEW:
            errand.want_ends(missing, slot, sets.small)
        elif pattern is not None and triples and light:
            sets.want_listed(errand, sets.counted(pattern, triples))
        elif pattern is not None and triples != 0 and (triples is None or members.size > 1):
            errand.want_size(pattern)

    def follow(self, members: Members, hop: Hop) -> Members:
        """Where a hop leads."""
        if hop.repeat:
            return self._closure(members, hop._replace(repeat=False))
        reached = [self._follow(members, slot) for slot in self._keys.slots(hop)]
        return reduce(self._sets.union, reached) if reached else self._sets.of((), members)

    def pairs(self, keys: Collection[Key], hop: Hop) -> tuple[Ends, bool]:
        """Where a hop leads from each term, and whether that is all."""
        if hop.repeat:
            self.follow(self._sets.of(keys), hop)  # in few queries, for the walks below
            each = {key: self._sets.listed(self.follow(self._sets.of([key]), hop)) for key in keys}
            ends = {key: tuple(reached.keys or ()) for key, reached in each.items()}
            return ends, all(reached.complete for reached in each.values())
        errand, slots, members = self._sets.errand(), self._keys.slots(hop), self._sets.of(keys)
        lacking = {slot: self.missing(errand.memory, members, slot) or () for slot in slots}
        for slot, missing in lacking.items():
            errand.want_ends(missing, slot, self._sets.most)
        memory = errand.run()
        found = [memory.ends[slot] for slot in slots]
        if len(found) == 1:
            ends = dict(zip(keys, map(found[0].get, keys, repeat(())), strict=True))
        else:
            ends = {k: tuple({end for known in found for end in known.get(k, ())}) for k in keys}
        return ends, not any(lacking[s] and self.missing(memory, members, s) for s in slots)

    def missing(self, memory: Memory, members: Members, slot: int) -> list[Key] | None:
        """The members whose ends in a slot are not known. None if the members are not."""
        if members.keys is None:
            return None
        ends, sides = memory.ends[slot], memory.sides[slot % 2]
        return [k for k in members.keys.difference(ends) if k not in sides or slot in sides[k]]

    def _follow(self, members: Members, slot: int) -> Members:
        sets, errand = self._sets, self._sets.errand()
        memory, pattern = errand.memory, self._reached(members, slot)
        missing = self.missing(memory, members, slot)
        if missing != []:
            if missing and pattern and members.size == 1 and not self._is_busy(memory, slot):
                # Often only the size is wanted, and that is known without the ends.
                size = memory.sides[slot % 2].get(missing[0], {}).get(slot)
                if size := size or self._catalogue.holders(missing[0], slot):
                    return sets.counted(pattern, size, members)
            if missing and self._is_worth_fetching(memory, members, missing, slot % 2 == 1):
                errand.want_sides(missing, slot % 2 == 1, None)
            else:
                self.want_follow(errand, members, slot)
            missing = self.missing(errand.run(), members, slot)
        if missing != [] and pattern is not None:
            triples = self._triples(memory, members, slot)
            if triples is not None and triples <= sets.small:
                reached = sets.listed(sets.counted(pattern, triples, members))
            else:
                reached = sets.counted(pattern, triples if members.size == 1 else None, members)
            memory.rent[slot] += triples or reached.size
            return reached
        keys = chain.from_iterable(map(memory.ends[slot].get, members.keys or (), repeat(())))
        return sets.cut(sets.of(keys)) if missing else sets.of(keys, members, pattern=pattern)

    def _closure(self, members: Members, hop: Hop) -> Members:
        sets = self._sets
        reached, frontier = sets.of((), members), members
        while frontier.size:
            level = sets.listed(self.follow(frontier, hop))
            fresh = sets.keys(level) - sets.keys(reached)
            if fresh or not level.complete:
                reached = sets.union(reached, level)
            if reached.size > sets.most:
                return sets.cut(reached)
            frontier = level if len(fresh) > patterns.FEW else sets.of(fresh)
        return reached

    def _reached(self, members: Members, slot: int) -> Reached | None:
        source = self._sets.selector(members)
        return Reached(source, self._keys.predicates[slot // 2], slot % 2 == 1) if source else None

    def _known_counts(self, memory: Memory, members: Members, backward: bool) -> Counts | None:
        sides, replies = memory.sides[backward], memory.replies
        name = "counts", members.pattern if members.keys is None else members.keys, backward
        counts: Counts | None = replies.get(name)
        if counts is None:
            if members.keys is not None and sides.keys() >= members.keys:
                found = [sides[key] for key in members.keys]
            else:
                tallies = [("tally", part, backward) for part in self._parts(members)]
                if not tallies or not all(tally in replies for tally in tallies):
                    return None
                found = [replies[tally] for tally in tallies]
                memory.rent[COUNTING] += sum(sum(tally.values()) for tally in found)
            counts = replies[name] = _total(found)
            memory.weight += len(counts) + members.size // 8
        return counts

    def _counted(self, members: Members) -> Members:
        """The set, or a sample of a large one that would have to be sent member by member."""
        if members.size <= _MOST_SENT or self._sets.selector(members):
            return members
        return self._sets.of(evenly(sorted(self._sets.keys(members)), _MOST_SENT))

    def _parts(self, members: Members) -> list[Pattern]:
        """Patterns that together match a set, if there are any."""
        if selector := self._sets.selector(members):
            return [selector]
        keys, writer = members.keys or (), self._sets.source.writer
        can_send = len(keys) <= self._sets.most and all(map(writer.can_name, keys))
        return [Among(frozenset(chunk)) for chunk in writer.chunks(keys)] if can_send else []

    def _triples(self, memory: Memory, members: Members, slot: int) -> int | None:
        """How many triples the set has in a slot, if that is known."""
        counts = self._known_counts(memory, members, slot % 2 == 1)
        return None if counts is None or members.size > self._sets.most else counts.get(slot, 0)

    def _is_busy(self, memory: Memory, slot: int) -> bool:
        price, most = self._prices[slot], _SMALL_GRAPH if slot == COUNTING else self._sets.most
        return price <= most and memory.rent[slot] >= max(price, LIGHT)

    def _are_light(self, keys: Collection[Key]) -> bool:
        degrees = (self._catalogue.degree(key) or _USUAL_DEGREE for key in keys)
        return len(keys) <= patterns.FEW and sum(min(d, _MANY_ENDS) for d in degrees) <= LIGHT

    def _is_worth_fetching(
        self, memory: Memory, members: Members, missing: list[Key], backward: bool
    ) -> bool:
        """Whoever follows one hop without a hint tends to follow others next."""
        counts = self._known_counts(memory, members, backward)
        if counts is None:
            degrees = (self._catalogue.degree(key) or _USUAL_DEGREE for key in missing)
            return len(missing) <= patterns.FEW and sum(degrees) <= LIGHT
        return members.size <= self._sets.most and sum(counts.values()) <= LIGHT


def _total(sides: Iterable[Counts]) -> Counts:
    total: Counts = {}
    for side in sides:
        for slot, count in side.items():
            total[slot] = total.get(slot, 0) + count
    return total
