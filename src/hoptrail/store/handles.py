"""The embedded store's sets of terms, and their algebra.

Most sets are small, and a call of numpy costs as much as some tens of members do in Python.
"""

from __future__ import annotations

from array import array
from bisect import bisect_left
from collections.abc import Collection, Iterable
from itertools import filterfalse
from typing import cast

import numpy as np

from hoptrail.graph.protocol import Handle
from hoptrail.store.adjacency import Indices, among, distinct

SMALL = 48  # members


class _Set(bytes):
    """A handle: the sorted indices as bytes, which compare by content and remember their hash."""

    __slots__ = ()
    complete = True

    @property
    def size(self) -> int:
        return len(self) >> 2


def handle_of(indices: Indices) -> Handle:
    """Return the set of some ascending indices."""
    return _Set(indices.astype(np.int32, copy=False).tobytes())


def indices_of(handle: Handle) -> Indices:
    """Return a set's indices as an array, without a copy."""
    return np.frombuffer(cast("_Set", handle), np.int32)


def handle_from_ints(ascending: Iterable[int]) -> Handle:
    """Return the set of some ascending indices, without calling numpy."""
    return _Set(array("i", ascending))


def ints_of(handle: Handle) -> memoryview:
    """Return a set's indices as Python integers, without a copy."""
    return memoryview(handle).cast("i")  # type: ignore[arg-type]  # `cast` would cost a call


def contains(ascending: memoryview, index: int) -> bool:
    place = bisect_left(ascending, index)
    return place < len(ascending) and ascending[place] == index


def joined(parts: Collection[memoryview]) -> Handle:
    """Return the union of some ascending runs of indices."""
    if len(parts) == 1:
        return _Set(*parts)
    whole = b"".join(parts)
    if len(whole) >> 2 <= SMALL:
        return handle_from_ints(sorted(set(memoryview(whole).cast("i"))))
    return handle_of(distinct(np.frombuffer(whole, np.int32)))


def intersect(first: Handle, second: Handle) -> Handle:
    if first.size > second.size:
        first, second = second, first
    if not first.size:
        return first
    if second.size <= SMALL:
        return handle_from_ints(filter(set(ints_of(first)).__contains__, ints_of(second)))
    small = indices_of(first)
    return handle_of(small[among(small, indices_of(second))])


def subtract(first: Handle, second: Handle) -> Handle:
    own, theirs = ints_of(first), ints_of(second)
    if len(theirs) == 1:  # as most exclusions are
        place = bisect_left(own, theirs[0])
        if place == len(own) or own[place] != theirs[0]:
            return first
        return _Set(b"".join((own[:place], own[place + 1 :])))
    if max(len(own), len(theirs)) <= SMALL:
        dropped = set(theirs)
        if dropped.isdisjoint(own):
            return first
        return handle_from_ints(filterfalse(dropped.__contains__, own))
    members = indices_of(first)
    gone = among(members, indices_of(second))
    return handle_of(members[~gone]) if gone.any() else first
