"""The triples that tie one set to another, and the values that a set's members share."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Sequence
from itertools import islice

from hoptrail.graph.endpoint import patterns
from hoptrail.graph.endpoint.catalogue import Catalogue, is_categorical
from hoptrail.graph.endpoint.errands import FEW_ENDS, Errand
from hoptrail.graph.endpoint.patterns import Combined, Pattern, Reached
from hoptrail.graph.endpoint.replies import Key
from hoptrail.graph.endpoint.sets import Members, Sets
from hoptrail.graph.endpoint.walks import Walks, evenly
from hoptrail.graph.schema import Schema
from hoptrail.graph.terms import Hop

Pair = tuple[Key, Key]

_SAMPLE = 100
_FIRST_FEW = f"ORDER BY ?y LIMIT {_SAMPLE}"


class Ties:
    """Answers from memory where it can, from either end."""

    def __init__(self, sets: Sets, walks: Walks, catalogue: Catalogue, schema: Schema) -> None:
        self._sets, self._walks, self._catalogue = sets, walks, catalogue
        self._keys = sets.source.keys
        self._categorical = {
            2 * number
            for number, relation in enumerate(schema.relations.values())
            if is_categorical(relation) and not relation.hidden
        }

    def having(self, members: Members, hop: Hop, ends: Members) -> Members | None:
        """The members from which a hop leads to the ends. None if walking back is the way."""
        sets = self._sets
        if not (members.size and ends.size):
            return sets.of((), members, ends)
        if hop.repeat or members.keys is None or not sets.is_small(ends):
            return None
        if members.size > patterns.FEW and ends.size == 1 and self._is_known(ends, hop.reverse()):
            return None
        if not self._is_known(members, hop) and (
            members.size > patterns.FEW or self._is_known(ends, hop.reverse())
        ):
            return None
        pairs, whole = self._walks.pairs(members.keys, hop)
        if not whole:
            return None
        wanted, slots = sets.keys(ends), self._keys.slots(hop)
        first, second = sets.derivation(members), sets.selector(ends)
        pattern = None
        if first and second and len(slots) == 1:
            back = Reached(second, self._keys.predicates[slots[0] // 2], slots[0] % 2 == 0)
            pattern = Combined(first, "and", back)
        kept = (key for key, reached in pairs.items() if not wanted.isdisjoint(reached))
        return sets.of(kept, members, ends, pattern=pattern)

    def edges(
        self, sources: Members, hop: Hop, targets: Members, limit: int
    ) -> tuple[list[Pair], bool]:
        """Subjects and objects, more than `limit` if there are; and whether none was lost."""
        found: dict[Pair, None] = {}
        whole, place = sources.complete and targets.complete, self._keys.place
        for slot in self._keys.slots(hop) if sources.size and targets.size else ():
            pairs, all_found = self._between(sources, slot, targets, limit)
            pairs.sort(key=lambda pair: (place(pair[0]), place(pair[1])))
            found |= dict.fromkeys((far, near) if slot % 2 else (near, far) for near, far in pairs)
            whole &= all_found
        return list(found), whole

    def want_common(self, errand: Errand, members: Members) -> None:
        """See `common`. A large set needs its sample first."""
        if self._categorical and members.size > 1:
            if (pattern := self._sampled(members)) and (_FIRST_FEW, pattern) not in (
                errand.memory.replies
            ):
                errand.want_members(pattern, _FIRST_FEW)
            else:
                self._walks.want_sides(errand, self._sample(errand, members), backward=False)

    def common(self, members: Members) -> list[tuple[int, Key, float]]:
        """Slots with category-like values, and the share of a sample that has each; best first."""
        if not self._categorical or members.size < 2:
            return []
        errand = self._sets.errand()
        for _ in range(1 + bool(self._sampled(members))):
            self.want_common(errand, members)
            errand.run()
        memory, sample = errand.memory, self._sample(errand, members)
        counts = Counter(
            (slot, value)
            for key in sample
            for slot, size in memory.sides[0][key].items()
            if size <= FEW_ENDS and slot in self._categorical
            for value in memory.ends[slot].get(key, ())
        )
        weighed = sorted(
            (-holders * math.sqrt(count), self._keys.place(value), slot, value, count)
            for (slot, value), count in counts.items()
            if count < len(sample) and (holders := self._catalogue.surveyed(value, slot + 1))
        )
        return [(slot, value, count / len(sample)) for _, _, slot, value, count in weighed]

    def _sampled(self, members: Members) -> Pattern | None:
        """The pattern of a set that the server must sample."""
        return None if self._sets.is_small(members) else self._sets.selector(members)

    def _sample(self, errand: Errand, members: Members) -> Sequence[Key]:
        if pattern := self._sampled(members):
            return sorted(errand.memory.replies[_FIRST_FEW, pattern])
        keys, memory = self._sets.keys(members), errand.memory
        sample: Sequence[Key] | None = memory.replies.get(("sample", keys))
        if sample is None:
            sample = evenly(sorted(keys, key=self._keys.place), _SAMPLE)
            memory.replies["sample", keys] = sample
            memory.weight += 4 + len(keys) // 8
        return sample

    def _is_known(self, members: Members, hop: Hop) -> bool:
        memory = self._sets.errand().memory
        return all(self._walks.missing(memory, members, s) == [] for s in self._keys.slots(hop))

    def _between(
        self, sources: Members, slot: int, targets: Members, limit: int
    ) -> tuple[list[Pair], bool]:
        """Pairs of a source and a target, until there are more than `limit`."""
        sets, hop = self._sets, self._keys.hops[slot]
        backwards = self._is_known(targets, hop.reverse())
        starts, ends = (targets, sources) if backwards else (sources, targets)
        starts = sets.listed(starts)
        found, whole = list[Pair](), starts.complete
        keys = iter(sorted(sets.keys(starts)))
        while chunk := list(islice(keys, patterns.FEW)):
            onward, all_found = self._walks.pairs(chunk, hop.reverse() if backwards else hop)
            kept = sets.intersect(sets.of(end for some in onward.values() for end in some), ends)
            wanted = sets.keys(kept)
            found += [(start, end) for start in chunk for end in onward[start] if end in wanted]
            whole &= all_found and kept.complete
            if len(found) > limit:
                break
        return [(end, start) for start, end in found] if backwards else found, whole
