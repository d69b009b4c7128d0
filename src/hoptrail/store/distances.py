"""The embedded store's distance heuristic.

It only steers a search, so hubs are not expanded: a distance may be too large, but never too small.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import numpy as np

from hoptrail.graph.protocol import Handle
from hoptrail.graph.terms import Hop
from hoptrail.store.adjacency import Adjacency, distinct, spread
from hoptrail.store.handles import indices_of

_EDGES_PER_HOP = (300_000, 40_000, 20_000)
_FRONTIER = 1_500
_NEAREST_MEMBERS = 100
_TARGETS_PER_GROUP = 1_000

FAR = len(_EDGES_PER_HOP) + 1


class EmbeddedDistances:
    """One breadth-first search from the goals, kept as a distance for every term."""

    def __init__(self, adjacency: Adjacency, hops: Sequence[Hop], goals: Handle) -> None:
        self._adjacency, self._hops = adjacency, hops
        self._distances = np.full(adjacency.terms, FAR, np.int8)
        frontier = indices_of(goals)
        self._distances[frontier] = 0
        for distance, budget in enumerate(_EDGES_PER_HOP, 1):
            groups = adjacency.groups(distinct(frontier[:_FRONTIER]))
            sizes = adjacency.sizes(groups)
            smallest = sizes.argsort(kind="stable")
            smallest = smallest[sizes[smallest].cumsum() <= budget]
            reached = adjacency.targets(groups[smallest], sizes[smallest])
            frontier = reached[self._distances[reached] == FAR]
            self._distances[frontier] = distance

    def distance(self, handle: Handle) -> int:
        return int(self._distances[indices_of(handle)].min(initial=FAR))

    def hop_distances(self, handle: Handle) -> Mapping[Hop, int]:
        members = indices_of(handle)
        if len(members) > _NEAREST_MEMBERS:
            distances = self._distances[members]
            members = spread(members[distances == distances.min()], _NEAREST_MEMBERS)
        groups = self._adjacency.groups(members)
        if not len(groups):
            return {}
        sizes = np.minimum(self._adjacency.sizes(groups), _TARGETS_PER_GROUP)
        reached = self._distances[self._adjacency.targets(groups, sizes)]
        nearest = np.minimum.reduceat(reached, sizes.cumsum() - sizes)
        best_last = np.argsort(-nearest, kind="stable")
        slots = self._adjacency.slot_of(groups[best_last]).tolist()
        by_slot = dict(zip(slots, nearest[best_last].tolist(), strict=True))
        return {self._hops[slot]: distance for slot, distance in by_slot.items()}
