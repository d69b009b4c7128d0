"""Record when a graph was imported, by which version of the readers, and from which servers."""

from __future__ import annotations

import json
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from hoptrail import storage

# Raise it when the same files give another graph. The cache then imports them again.
READERS_VERSION = 2

_FILE = "import.json"
_UNITS = {"day": 86_400, "hour": 3_600, "minute": 60}


class ImportRecord(NamedTuple):
    """How a graph was imported.

    Attributes:
        readers: The `READERS_VERSION` that read its sources.
        started: When they began to be read, in ISO 8601. Empty where the first release did it.
        databases: The URLs of the servers among them, without passwords.
    """

    readers: int
    started: str
    databases: list[str]

    @classmethod
    def now(cls, databases: list[str]) -> ImportRecord:
        """Return the record of an import that is starting, given its servers' URLs."""
        return cls(READERS_VERSION, datetime.now(UTC).isoformat(timespec="seconds"), databases)

    @classmethod
    def read(cls, folder: storage.StoredFolder) -> ImportRecord:
        """Return an imported graph's record, or raise `InputError` if it is damaged."""
        if not (folder.path / _FILE).exists():
            return cls(1, "", [])
        with storage.reading(folder.path, "Import the graph again."):
            stored = folder.read_json(_FILE)
            started = datetime.fromisoformat(stored["started"]).isoformat()
            return cls(stored["readers"], started, stored["databases"])

    def write(self, folder: Path) -> None:
        """Write the record into a graph's folder."""
        (folder / _FILE).write_text(json.dumps(self._asdict(), indent=1), "utf-8")


def age(time: str) -> str:
    """Return how long ago an import was, as in "3 days ago (2025-01-31 14:05 UTC)".

    Args:
        time: An `ImportRecord.started`.
    """
    started = datetime.fromisoformat(time)
    seconds = int((datetime.now(UTC) - started).total_seconds())
    counts = ((seconds // length, unit) for unit, length in _UNITS.items())
    words = (f"{count:,} {unit}{'s' * (count > 1)}" for count, unit in counts if count > 0)
    return f"{next(words, 'less than a minute')} ago ({started:%Y-%m-%d %H:%M} UTC)"
