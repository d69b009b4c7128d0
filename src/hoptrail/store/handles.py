"""The embedded store's sets of terms. `kernel` has their algebra."""

from __future__ import annotations

from array import array
from collections.abc import Iterable
from typing import cast

import numpy as np

from hoptrail.graph.protocol import Handle
from hoptrail.store.adjacency import Indices


class IndexSet(bytes):
    """A handle: the sorted indices as bytes, which compare by content and remember their hash."""

    __slots__ = ()
    complete = True

    @property
    def size(self) -> int:
        return len(self) >> 2


def handle_of(indices: Indices) -> Handle:
    """Return the set of some ascending indices."""
    return IndexSet(indices.astype(np.int32, copy=False).tobytes())


def indices_of(handle: Handle) -> Indices:
    """Return a set's indices as an array, without a copy."""
    return np.frombuffer(cast("IndexSet", handle), np.int32)


def handle_from_ints(ascending: Iterable[int]) -> Handle:
    """Return the set of some ascending indices, without calling numpy."""
    return IndexSet(array("i", ascending))


def ints_of(handle: Handle) -> memoryview:
    """Return a set's indices as Python integers, without a copy."""
    return memoryview(handle).cast("i")  # type: ignore[arg-type]  # `cast` would cost a call
