"""The distance heuristic at an endpoint.

As in the embedded store, distances only steer a search and may be too large, but never too small.
Which triples they rest on does not depend on what happens to be cached, so training is repeatable.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import accumulate, repeat

from hoptrail.endpoint.client.keys import Key
from hoptrail.endpoint.queries.sets import Sets, as_set
from hoptrail.endpoint.queries.traversal import Traversal, spaced_sample
from hoptrail.graph.protocol import Handle
from hoptrail.graph.terms import Hop

_EDGES_PER_HOP = (10_000, 5_000, 5_000)
_FRONTIER = 300
_NEAREST_MEMBERS = 40
_EDGES_PER_SET = 3_000

FAR = len(_EDGES_PER_HOP) + 1


class EndpointDistances:
    """Distances from one breadth-first walk from the goals, which skips the largest fan-outs."""

    def __init__(self, sets: Sets, traversal: Traversal, goals: Handle) -> None:
        self._sets, self._traversal = sets, traversal
        frontier = sets.keys(as_set(goals))
        self._distances = dict.fromkeys(frontier, 0)
        for distance, budget in enumerate(_EDGES_PER_HOP, 1):
            groups = self._groups(spaced_sample(sorted(frontier), _FRONTIER), budget)
            frontier = frozenset(e for _, ends in groups for e in ends if e not in self._distances)
            self._distances.update(dict.fromkeys(frontier, distance))

    def distance(self, handle: Handle) -> int:
        """Return the fewest hops from a member to a goal, or `FAR`."""
        members = as_set(handle)
        if not self._sets.is_small(members):
            goals = self._sets.of(key for key, away in self._distances.items() if not away)
            return 0 if self._sets.intersect(members, goals).size else FAR
        return self._nearest(self._sets.keys(members))

    def hop_distances(self, handle: Handle) -> Mapping[Hop, int]:
        """Return the distance of the set that each single hop leads to."""
        members, hops = as_set(handle), self._sets.survey.keys.hops
        found = dict.fromkeys(self._traversal.counts(members), FAR)
        if self._sets.is_small(members):
            keys = sorted(self._sets.keys(members))
            if len(keys) > _NEAREST_MEMBERS:
                least = self._nearest(keys)
                keys = [key for key in keys if self._distances.get(key, FAR) == least]
            for slot, ends in self._groups(spaced_sample(keys, _NEAREST_MEMBERS), _EDGES_PER_SET):
                found[slot] = min(found.get(slot, FAR), self._nearest(ends))
        return {hops[slot]: distance for slot, distance in found.items()}

    def _nearest(self, keys: Iterable[Key]) -> int:
        return min(map(self._distances.get, keys, repeat(FAR)), default=FAR)

    def _groups(self, keys: Sequence[Key], budget: int) -> Iterator[tuple[int, tuple[Key, ...]]]:
        """Return some terms' ends in each slot: the smallest groups, up to a budget of triples."""
        batch = self._sets.batch()
        for backward in (False, True):
            self._traversal.queue_sides(batch, keys, backward)
        cache = batch.run()
        sizes = sorted(
            (size, slot, key)
            for sides in cache.sides
            for key in keys
            for slot, size in sides[key].items()
        )
        spent = accumulate(size for size, _, _ in sizes)
        chosen = [group for group, total in zip(sizes, spent, strict=True) if total <= budget]
        missing = defaultdict(list)
        for _, slot, key in chosen:
            if key not in cache.ends[slot]:
                missing[slot].append(key)
        for slot, wanted in missing.items():
            batch.queue_ends(wanted, slot, budget)
        batch.run()
        return ((slot, cache.ends[slot].get(key, ())) for _, slot, key in chosen)
