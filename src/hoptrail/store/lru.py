"""An LRU cache that is bounded in bytes."""

from __future__ import annotations

from typing import Any

_ENTRY_BYTES = 400


class LruCache:
    """Two generations: when the young one is full, the old one is dropped. A hit makes one young.

    Threads may share it without a lock. A race can only lose an entry.
    """

    def __init__(self, most_bytes: int) -> None:
        self._generation_bytes = most_bytes // 2
        self.clear()

    def clear(self) -> None:
        self._young: dict[object, tuple[Any, int]] = {}
        self._old: dict[object, tuple[Any, int]] = {}
        self._bytes = 0

    def get(self, key: object) -> Any:
        """Return a key's value, or None."""
        entry = self._young.get(key)
        if entry is None:
            if (entry := self._old.get(key)) is None:
                return None
            self.put(key, *entry)
        return entry[0]

    def put(self, key: object, value: object, size: int) -> None:
        """Add an entry. `size` is what the key and the value take, in bytes."""
        self._bytes += size + _ENTRY_BYTES
        if self._bytes > self._generation_bytes:
            self._old, self._young, self._bytes = self._young, {}, size + _ENTRY_BYTES
        self._young[key] = value, size
