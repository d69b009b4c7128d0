"""Sets as arrays, for tables. `graph.positions` documents the methods."""

from __future__ import annotations

from itertools import chain, repeat

import numpy as np

from hoptrail.endpoint.client.keys import Key
from hoptrail.endpoint.queries.sets import RemoteSet, Sets
from hoptrail.endpoint.queries.traversal import Traversal
from hoptrail.graph.positions import Pairs, Positions
from hoptrail.graph.terms import Hop


class SetArrays:
    """Gives a listed set's members the positions that they have in the embedded store."""

    def __init__(self, sets: Sets, traversal: Traversal) -> None:
        self._sets, self._traversal = sets, traversal

    def positions(self, members: RemoteSet) -> dict[Key, int]:
        """Return each member's position, in that order. The mapping is cached."""
        keys, cache = self._sets.keys(members), self._sets.batch().cache
        found: dict[Key, int] | None = cache.replies.get(("positions", keys))
        if found is None:
            ordered = sorted(keys, key=self._sets.survey.keys.place)
            found = cache.replies["positions", keys] = {key: n for n, key in enumerate(ordered)}
            cache.weight += 4 + len(keys)
        return found

    def keys_at(self, members: RemoteSet, positions: Positions) -> list[Key]:
        """Return the members at some positions."""
        return [*map(list(self.positions(members)).__getitem__, positions.tolist())]

    def positions_in(self, members: RemoteSet, other: RemoteSet) -> Positions:
        """Return each member's position in another set, or -1."""
        return np.fromiter(map(self.positions(other).get, self.positions(members), repeat(-1)), int)

    def pairs(self, members: RemoteSet, hop: Hop) -> Pairs:
        """Return where a hop leads from each member. A cap on the pairs cuts their ends."""
        keys = self.positions(members)
        found, whole = self._traversal.pairs(keys, hop)
        ends = self._sets.of(chain.from_iterable(found.values()), members)
        position = self.positions(ends).__getitem__
        runs = [sorted(map(position, found[key])) for key in keys]
        sources = np.arange(len(runs)).repeat(np.fromiter(map(len, runs), int))
        targets = np.fromiter(chain.from_iterable(runs), int)
        return Pairs(sources, targets, ends if whole else self._sets.cut(ends))
