"""Find the triples between two sets, and the values that a set's members share."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Sequence
from itertools import islice

from hoptrail.endpoint.client import patterns
from hoptrail.endpoint.client.keys import Key
from hoptrail.endpoint.client.patterns import Combined, Pattern, Reached
from hoptrail.endpoint.queries.batch import FEW_ENDS, RequestBatch
from hoptrail.endpoint.queries.sets import RemoteSet, Sets
from hoptrail.endpoint.queries.traversal import Traversal, spaced_sample
from hoptrail.graph.schema import Schema
from hoptrail.graph.terms import Hop

Pair = tuple[Key, Key]

_SAMPLE = 100
_SAMPLE_TAIL = f"ORDER BY ?y LIMIT {_SAMPLE}"


class Edges:
    """Finds edges in the reply cache where it can, from whichever end is cached."""

    def __init__(self, sets: Sets, traversal: Traversal, schema: Schema) -> None:
        self._sets, self._traversal, self._survey = sets, traversal, sets.survey
        self._keys = sets.survey.keys
        self._categorical = {
            2 * number
            for number, relation in enumerate(schema.relations.values())
            if relation.is_categorical and not relation.hidden
        }

    def having(self, members: RemoteSet, hop: Hop, ends: RemoteSet) -> RemoteSet | None:
        """Return the members from which a hop reaches `ends`, or None if walking back is better."""
        sets = self._sets
        if not (members.size and ends.size):
            return sets.of((), members, ends)
        if hop.repeat or members.keys is None or not sets.is_small(ends):
            return None
        many, known_back = members.size > patterns.CHUNK, self._is_known(ends, hop.reverse())
        if many and ends.size == 1 and known_back:
            return None
        if (many or known_back) and not self._is_known(members, hop):
            return None
        pairs, whole = self._traversal.pairs(members.keys, hop)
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
        self, sources: RemoteSet, hop: Hop, targets: RemoteSet, limit: int
    ) -> tuple[list[Pair], bool]:
        """Return subject and object pairs, over `limit` if there are, and whether none was lost."""
        found: dict[Pair, None] = {}
        whole, place = sources.complete and targets.complete, self._keys.place
        for slot in self._keys.slots(hop) if sources.size and targets.size else ():
            pairs, all_found = self._between(sources, slot, targets, limit)
            pairs.sort(key=lambda pair: (place(pair[0]), place(pair[1])))
            found |= dict.fromkeys((far, near) if slot % 2 else (near, far) for near, far in pairs)
            whole &= all_found
        return list(found), whole

    def queue_common(self, batch: RequestBatch, members: RemoteSet) -> None:
        """Queue what `common_values` needs. For a large set, the first call queues its sample."""
        if self._categorical and members.size > 1:
            pattern = self._sampled(members)
            if pattern and (_SAMPLE_TAIL, pattern) not in batch.cache.replies:
                batch.queue_members(pattern, _SAMPLE_TAIL)
            else:
                self._traversal.queue_sides(batch, self._sample(batch, members), backward=False)

    def common_values(self, members: RemoteSet) -> list[tuple[int, Key, float]]:
        """Return slots with categorical values, and the share of a sample with each; best first."""
        if not self._categorical or members.size < 2:
            return []
        batch = self._sets.batch()
        for _ in range(1 + bool(self._sampled(members))):
            self.queue_common(batch, members)
            batch.run()
        cache, sample = batch.cache, self._sample(batch, members)
        counts = Counter(
            (slot, value)
            for key in sample
            for slot, size in cache.sides[0][key].items()
            if size <= FEW_ENDS and slot in self._categorical
            for value in cache.ends[slot].get(key, ())
        )
        weighed = sorted(
            (-holders * math.sqrt(count), self._keys.place(value), slot, value, count)
            for (slot, value), count in counts.items()
            if count < len(sample) and (holders := self._survey.category_size(value, slot + 1))
        )
        return [(slot, value, count / len(sample)) for _, _, slot, value, count in weighed]

    def _sampled(self, members: RemoteSet) -> Pattern | None:
        """Return the pattern of a set that the server must sample."""
        return None if self._sets.is_small(members) else self._sets.selector(members)

    def _sample(self, batch: RequestBatch, members: RemoteSet) -> Sequence[Key]:
        if pattern := self._sampled(members):
            return sorted(batch.cache.replies[_SAMPLE_TAIL, pattern])
        keys, cache = self._sets.keys(members), batch.cache
        sample: Sequence[Key] | None = cache.replies.get(("sample", keys))
        if sample is None:
            sample = spaced_sample(sorted(keys, key=self._keys.place), _SAMPLE)
            cache.replies["sample", keys] = sample
            cache.weight += 4 + len(keys) // 8
        return sample

    def _is_known(self, members: RemoteSet, hop: Hop) -> bool:
        cache = self._sets.batch().cache
        return all(self._traversal.missing(cache, members, s) == [] for s in self._keys.slots(hop))

    def _between(
        self, sources: RemoteSet, slot: int, targets: RemoteSet, limit: int
    ) -> tuple[list[Pair], bool]:
        """Return pairs of a source and a target, stopping once there are more than `limit`."""
        sets, hop = self._sets, self._keys.hops[slot]
        backwards = self._is_known(targets, hop.reverse())
        starts, ends = (targets, sources) if backwards else (sources, targets)
        starts = sets.listed(starts)
        found, whole = list[Pair](), starts.complete
        keys = iter(sorted(sets.keys(starts)))
        while chunk := list(islice(keys, patterns.CHUNK)):
            onward, all_found = self._traversal.pairs(chunk, hop.reverse() if backwards else hop)
            kept = sets.intersect(sets.of(end for some in onward.values() for end in some), ends)
            wanted = sets.keys(kept)
            found += [(start, end) for start in chunk for end in onward[start] if end in wanted]
            whole &= all_found and kept.complete
            if len(found) > limit:
                break
        return [(end, start) for start, end in found] if backwards else found, whole
