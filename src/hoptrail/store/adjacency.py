"""Follow edges in the arrays of an imported graph. `layout` defines terms, slots and groups."""

from __future__ import annotations

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hoptrail.store.layout import Arrays

Indices = NDArray[np.integer[Any]]

NOTHING: Indices = np.empty(0, np.int32)

_TERMS_AT_ONCE = 1 << 16

_MANY_GROUPS = 1000
_SPARSE = 16  # numbers for each item, beyond which sorting is cheaper than marking a range


def ranges(starts: Indices, lengths: Indices) -> Indices:
    """Return `range(start, start + length)` for each pair, concatenated.

    Args:
        starts: [ranges].
        lengths: [ranges], which may be 0.
    """
    if len(starts) == 1:
        return np.arange(starts[0], starts[0] + lengths[0])
    ends = lengths.cumsum()
    if not len(ends):
        return NOTHING
    joined: Indices = (starts - ends + lengths).repeat(lengths) + np.arange(ends[-1])
    return joined


def distinct(items: Indices) -> Indices:
    """Return `np.unique(items)`, several times faster on small arrays.

    Args:
        items: [n], in any order.
    """
    if len(items) < 2:
        return items
    items = np.sort(items)
    return items[run_starts(items)]


def factorised(items: Indices) -> tuple[Indices, Indices]:
    """Return `np.unique(items, return_inverse=True)`, without sorting where the items are dense.

    Args:
        items: [n], in any order.
    """
    least = int(items.min()) if len(items) else 0
    span = int(items.max(initial=0)) - least + 1
    if span > _SPARSE * len(items):
        values = distinct(items)
        return values, values.searchsorted(items)
    offsets, present = items.astype(np.intp) - least, np.zeros(span, bool)
    present[offsets] = True
    (found,) = present.nonzero()
    places = np.empty(span, np.intp)
    places[found] = np.arange(len(found))
    return (found + least).astype(items.dtype), places[offsets]


def run_starts(items: Indices) -> NDArray[np.bool_]:
    """Return a mask of the items that differ from the one before them.

    Args:
        items: [n]. The first always starts a run.
    """
    first = np.empty(len(items), bool)
    first[:1] = True
    np.not_equal(items[1:], items[:-1], out=first[1:])
    return first


def among(items: Indices, ascending: Indices) -> NDArray[np.bool_]:
    """Return a mask of the items that a sorted array holds.

    Args:
        items: [n], in any order.
        ascending: [m], searched by bisection.
    """
    if not len(ascending):
        return np.zeros(len(items), bool)
    found: NDArray[np.bool_] = ascending.take(ascending.searchsorted(items), mode="clip") == items
    return found


def spread(items: Indices, limit: int) -> Indices:
    """Return at most `limit` items, evenly spaced."""
    return items[:: -(-len(items) // limit)] if len(items) > limit else items


class Adjacency:
    """The edges of a graph in compressed sparse rows, by term index and slot."""

    def __init__(self, arrays: Arrays, slots: int) -> None:
        self.slots = slots
        self.terms = len(arrays.term_groups) - 1
        self._term_groups, self._keys = arrays.term_groups, arrays.group_keys
        self._offsets, self._targets = arrays.group_offsets, arrays.targets
        self._views = self._term_groups.data, self._offsets.data

    def groups(self, terms: Indices) -> Indices:
        """Return every group of the terms."""
        starts = self._term_groups[terms]
        return ranges(starts, self._term_groups[terms + 1] - starts)

    def slot_of(self, groups: Indices) -> Indices:
        """Return each group's slot."""
        return self._keys[groups] % self.slots

    def sizes(self, groups: Indices) -> Indices:
        """Return how many targets each group has."""
        return self._offsets[groups + 1] - self._offsets[groups]

    def targets(self, groups: Indices, sizes: Indices) -> Indices:
        """Return the first `sizes` targets of each group, concatenated."""
        if len(sizes) > _MANY_GROUPS and (sizes == 1).all():  # as in a table's column
            return self._targets[self._offsets[groups]]
        return self._targets[ranges(self._offsets[groups], sizes)]

    def slot_counts(self, terms: Indices) -> tuple[Indices, Indices]:
        """Return the slots that some terms have, ascending, and the number of triples in each."""
        if len(terms) == 1:
            first, end = self._term_groups[terms[0] : terms[0] + 2].tolist()
            offsets = self._offsets[first : end + 1]
            return self._keys[first:end] % self.slots, offsets[1:] - offsets[:-1]
        counts = np.zeros(self.slots)
        for start in range(0, len(terms), _TERMS_AT_ONCE):
            groups = self.groups(terms[start : start + _TERMS_AT_ONCE])
            counts += np.bincount(self.slot_of(groups), self.sizes(groups), self.slots)
        (slots,) = (counts > 0).nonzero()
        return slots, counts[slots].astype(np.int64)

    def find(self, terms: Indices, slots: Indices | int) -> tuple[Indices, Indices]:
        """Return the positions of the terms that have the slot, and their groups."""
        keys = terms.astype(np.int64) * self.slots + slots
        groups = self._keys.searchsorted(keys)
        (found,) = (self._keys.take(groups, mode="clip") == keys).nonzero()
        return found, groups[found]

    def holders(self, slot: int) -> Indices:
        """Return every term that has the slot."""
        order, starts = self._by_slot
        return self._keys[order[starts[slot] : starts[slot + 1]]] // self.slots

    @cached_property
    def _by_slot(self) -> tuple[Indices, Indices]:
        """The groups in the order of their slots, and where each slot's begin."""
        slots = (self._keys % self.slots).astype(np.min_scalar_type(self.slots))
        counts = np.bincount(slots, minlength=self.slots)
        return slots.argsort(kind="stable"), np.concatenate([[0], counts.cumsum()])

    def neighbours(self, terms: Indices, slot: int) -> Indices:
        """Return the targets of the terms in one slot, with repeats."""
        _, groups = self.find(terms, slot)
        return self.targets(groups, self.sizes(groups))

    def degree(self, term: int) -> int:
        """Return how many triples hold a term."""
        term_groups, offsets = self._views
        return offsets[term_groups[term + 1]] - offsets[term_groups[term]]

    def pairs(self, terms: Indices, slot: int) -> tuple[Indices, Indices]:
        """Return, for each edge in one slot, its source's position in `terms`, and its target."""
        found, groups = self.find(terms, slot)
        sizes = self.sizes(groups)
        return found.repeat(sizes), self.targets(groups, sizes)

    def degrees(self, terms: Indices) -> Indices:
        """Return how many triples hold each term."""
        return self._offsets[self._term_groups[terms + 1]] - self._offsets[self._term_groups[terms]]
