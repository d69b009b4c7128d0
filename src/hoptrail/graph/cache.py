"""List and clear what is kept of the graphs that were opened by their files or URLs."""

from __future__ import annotations

import re
import shutil
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from hoptrail import storage
from hoptrail.errors import InputError
from hoptrail.graph.folder import read_origin
from hoptrail.graph.sources import have_changed
from hoptrail.graph.store import cache_folder

_OURS = re.compile(r".*-[0-9a-f]{16}", re.DOTALL)


class Cached(NamedTuple):
    """One graph in the cache.

    Attributes:
        source: The file, folder or URL that it came from.
        state: "current", "changed" or "gone", of its source; or "damaged".
    """

    source: str
    folder: str
    bytes: int
    written: str
    state: str


def cached_graphs(source: str | None = None) -> list[Cached]:
    """All that the cache holds, or what it holds of one source. Other files are left alone."""
    try:
        found = [_entry(path) for path in sorted(cache_folder().glob("*")) if _is_ours(path)]
    except OSError as error:
        raise storage.unreadable(cache_folder(), error) from error
    if source is None:
        return found
    spellings = (source, str(Path(source).expanduser().resolve()))
    if chosen := [entry for entry in found if entry.source in spellings]:
        return chosen
    raise InputError(
        f"The cache holds nothing of {source}.\n"
        "`hoptrail cache` lists what it holds, and `hoptrail cache --clear` deletes it all."
    )


def remove(entry: Cached) -> None:
    """Delete a graph from the cache, once no other process is writing it."""
    folder = Path(entry.folder)
    with storage.locked(folder):
        if folder.exists():
            shutil.rmtree(folder)


def _is_ours(path: Path) -> bool:
    return path.is_dir() and not path.is_symlink() and _OURS.fullmatch(path.name) is not None


def _entry(folder: Path) -> Cached:
    size = sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())
    written = datetime.fromtimestamp(folder.stat().st_mtime, UTC).isoformat(timespec="seconds")
    source, state = _source(folder)
    return Cached(source, str(folder), size, written, state)


def _source(folder: Path) -> tuple[str, str]:
    try:
        sources, stamps, _ = read_origin(folder)
    except InputError:
        return folder.name, "damaged"
    try:
        state = "changed" if have_changed(sources, stamps) else "current"
    except InputError:
        state = "gone"
    return ", ".join(map(str, sources)), state
