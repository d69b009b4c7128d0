"""Pause or slow the garbage collector, for work that makes many objects and keeps them."""

from __future__ import annotations

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def gc_paused() -> Iterator[None]:
    """Turn the cycle collector off for a block, and then restore its state.

    Looking for cycles among objects that are all in use only costs time.
    """
    enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if enabled:
            gc.enable()


def collect_seldom() -> None:
    """Make the cycle collector run less often, in a process that is hoptrail's own."""
    gc.set_threshold(50_000, 5, 5)
