"""The kernel in Python and numpy.

Most sets are small, and a call of numpy costs as much as some tens of members do in Python. So
several functions have a way for each.
"""

from __future__ import annotations

from bisect import bisect_left
from collections import deque
from collections.abc import Collection, Iterable, Sequence
from itertools import filterfalse, repeat
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from hoptrail.graph.protocol import Handle
from hoptrail.graph.terms import Node, Term
from hoptrail.store.adjacency import Adjacency, among, distinct
from hoptrail.store.handles import handle_from_ints, handle_of, indices_of, ints_of
from hoptrail.store.layout import Arrays

T = TypeVar("T")

FEW_MEMBERS = 200  # walking out from these is cheaper than walking back from a hub

_SMALL = 56  # members, up to which a Python loop is faster
_CACHED = 1 << 12


def union(first: Handle, second: Handle) -> Handle:
    """Return the members of either set."""
    return _joined([ints_of(first), ints_of(second)])


def intersect(first: Handle, second: Handle) -> Handle:
    """Return the members of both sets."""
    if first.size > second.size:
        first, second = second, first
    if not first.size:
        return first
    if second.size <= _SMALL:
        return handle_from_ints(filter(set(ints_of(first)).__contains__, ints_of(second)))
    small = indices_of(first)
    return handle_of(small[among(small, indices_of(second))])


def subtract(first: Handle, second: Handle) -> Handle:
    """Return the members of the first set that the second lacks."""
    own, theirs = ints_of(first), ints_of(second)
    if max(len(own), len(theirs)) <= _SMALL:
        dropped = set(theirs)
        if dropped.isdisjoint(own):
            return first
        return handle_from_ints(filterfalse(dropped.__contains__, own))
    members = indices_of(first)
    gone = among(members, indices_of(second))
    return handle_of(members[~gone]) if gone.any() else first


def _joined(runs: Collection[memoryview]) -> Handle:
    whole = b"".join(runs)
    if len(whole) >> 2 <= _SMALL:
        return handle_from_ints(sorted(set(memoryview(whole).cast("i"))))
    indices = np.frombuffer(whole, np.int32)
    return handle_of(indices if len(runs) == 1 else distinct(indices))


class Edges:
    """Follows the edges of an imported graph from a set. `layout` defines slots and groups."""

    def __init__(self, arrays: Arrays, slots: int) -> None:
        self._adjacency, self._slots = Adjacency(arrays, slots), slots
        used = arrays.term_groups, arrays.group_keys, arrays.group_offsets, arrays.targets
        self._views = [array.data for array in used]

    def follow(self, handle: Handle, slot: int) -> Handle:
        """Return the members' targets in a slot."""
        if handle.size <= _SMALL:
            return _joined(self._runs(ints_of(handle), slot).values())
        return handle_of(distinct(self._adjacency.neighbours(indices_of(handle), slot)))

    def follow_any(self, handle: Handle, slots: NDArray[np.bool_]) -> Handle:
        """Return the members' targets in all the slots of a mask."""
        adjacency = self._adjacency
        groups = adjacency.groups(indices_of(handle))
        groups = groups[slots[adjacency.slot_of(groups)]]
        return handle_of(distinct(adjacency.targets(groups, adjacency.sizes(groups))))

    def having(self, handle: Handle, slot: int, ends: Handle) -> Handle:
        """Return the members that have one of the ends as a target in a slot."""
        if handle.size <= _SMALL and ends.size == 1:
            (end,), runs = ints_of(ends), self._runs(ints_of(handle), slot).items()
            return handle_from_ints(
                [one for one, run in runs if run[bisect_left(run, end, hi=len(run) - 1)] == end]
            )
        members = indices_of(handle)
        owners, reached = self._adjacency.pairs(members, slot)
        return handle_of(members[distinct(owners[among(reached, indices_of(ends))])])

    def between(self, handle: Handle, slot: int, ends: Handle, limit: int) -> list[tuple[int, int]]:
        """Return the first edges in a slot from members to ends, by member and then by end."""
        members = indices_of(handle)
        owners, reached = self._adjacency.pairs(members, slot)
        kept = among(reached, indices_of(ends)).nonzero()[0][:limit]
        return list(zip(members[owners[kept]].tolist(), reached[kept].tolist(), strict=True))

    def count_triples(self, handle: Handle, labels: list[T | None]) -> dict[T, int]:
        """Return the members' triples in each slot that they have, by its label, in slot order.

        A slot whose label is None is left out.
        """
        slots, counts = self._adjacency.slot_counts(indices_of(handle))
        found = zip(map(labels.__getitem__, slots.tolist()), counts.tolist(), strict=True)
        return {label: count for label, count in found if label is not None}

    def by_degree(self, handle: Handle, limit: int) -> list[int]:
        """Return the members with the most triples. Equals keep their order."""
        if handle.size > _SMALL:
            members = indices_of(handle)
            order = np.argsort(-self._adjacency.degrees(members), kind="stable")
            return list(members[order[:limit]].tolist())
        groups, _, offsets, _ = self._views
        own = ints_of(handle)
        return sorted(own, key=lambda x: offsets[groups[x]] - offsets[groups[x + 1]])[:limit]

    def shared_targets(
        self, handle: Handle, slots: NDArray[np.bool_], largest: int, fewest: int, limit: int
    ) -> list[tuple[int, int, int]]:
        """Return the slots and targets that some members have and others lack.

        Args:
            handle: The members.
            slots: A mask of the forward slots to look in.
            largest: A group with more targets is passed over.
            fewest: So is a target that fewer terms of the whole graph have in that slot.
            limit: The most to return.

        Returns:
            Slot, target and the number of members, by the square root of that number times the
            target's holders in the whole graph, descending.
        """
        adjacency = self._adjacency
        groups = adjacency.groups(indices_of(handle))
        own, sizes = adjacency.slot_of(groups), adjacency.sizes(groups)
        usable = slots[own] & (sizes <= largest)
        groups, own, sizes = groups[usable], own[usable], sizes[usable]
        keys = adjacency.targets(groups, sizes).astype(np.int64) * self._slots
        keys, counts = np.unique(keys + own.repeat(sizes), return_counts=True)
        partial = counts < handle.size
        (targets, own), counts = np.divmod(keys[partial], self._slots), counts[partial]
        holders = adjacency.sizes(adjacency.find(targets, own + 1)[1])
        weights = holders * np.sqrt(counts) * (holders >= fewest)
        best = np.argsort(-weights, kind="stable")[: min(limit, np.count_nonzero(weights))]
        return list(zip(*(x[best].tolist() for x in (own, targets, counts)), strict=True))

    def _runs(self, terms: Iterable[int], slot: int) -> dict[int, memoryview]:
        """Return the ascending targets of the terms that have a slot."""
        (term_groups, keys, offsets, targets), slots, runs = self._views, self._slots, {}
        for term in terms:
            key, end = term * slots + slot, term_groups[term + 1]
            group = bisect_left(keys, key, term_groups[term], end)
            if group < end and keys[group] == key:
                runs[term] = targets[offsets[group] : offsets[group + 1]]
        return runs


class Texts:
    """Strings that lie end to end in UTF-8, each in its range of the offsets."""

    def __init__(self, text: NDArray[np.uint8], offsets: NDArray[np.int64]) -> None:
        self._text, self._offsets = text.data, offsets.data
        # A string that is handed out is soon looked up again, and bisecting in Python is slow.
        self._recent: dict[str, int] = {}
        self._older: dict[str, int] = {}

    def get(self, index: int) -> str:
        """Return the string at an index."""
        text = self._text[self._offsets[index] : self._offsets[index + 1]].tobytes().decode()
        self._remember([(text, index)])
        return text

    def nodes(self, indices: Sequence[int]) -> list[Term]:
        """Return the nodes whose ids are at some indices."""
        text, offsets = self._text, self._offsets
        ids = [text[offsets[index] : offsets[index + 1]].tobytes().decode() for index in indices]
        self._remember(zip(ids, indices, strict=True))
        # A frozen dataclass has a slow constructor.
        nodes: list[Term] = list(map(object.__new__, repeat(Node, len(ids))))
        deque(map(vars(Node)["id"].__set__, nodes, ids), maxlen=0)
        return nodes

    def find(self, wanted: str, low: int, high: int) -> int | None:
        """Return a string's index within a range that is sorted by bytes, or None."""
        known = self._recent.get(wanted) or self._older.get(wanted, -1)
        if low <= known < high:
            return known
        text, offsets, key = self._text, self._offsets, wanted.encode(errors="surrogatepass")
        while low < high:
            middle = (low + high) >> 1
            found = text[offsets[middle] : offsets[middle + 1]].tobytes()
            if found < key:
                low = middle + 1
            elif found == key:
                self._remember([(wanted, middle)])
                return middle
            else:
                high = middle
        return None

    def _remember(self, indices: Iterable[tuple[str, int]]) -> None:
        if len(self._recent) >= _CACHED:
            self._older, self._recent = self._recent, {}
        self._recent.update(indices)
