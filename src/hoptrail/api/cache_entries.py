"""List and clear the cache: imported graphs, surveys, compiled models and teachers' replies."""

from __future__ import annotations

import json
import re
import shutil
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

from hoptrail import array_cache, storage
from hoptrail.endpoint.survey.stored import RECORD
from hoptrail.errors import InputError
from hoptrail.ingest.source_files import have_changed
from hoptrail.ingest.sources.databases.urls import hide_passwords, parse_source
from hoptrail.store.folder import FORMAT, read_origin
from hoptrail.store.import_record import ImportRecord

REPLIES, COMPILED = "teacher-replies", "compiled-models"

_OURS = re.compile(rf".*-[0-9a-f]{{16}}|{REPLIES}", re.DOTALL)


class CacheEntry(NamedTuple):
    """One graph in the cache, or all of the teachers' replies, or all compiled models.

    Attributes:
        source: The file, folder or URL that it came from.
        state: "current", "changed" or "gone", of its files; "copied" for a database's server;
            "surveyed" for an endpoint; "kept" for the replies and the models; or "damaged".
    """

    source: str
    folder: str
    bytes: int
    written: str
    state: str


def cache_entries(source: str | None = None) -> list[CacheEntry]:
    """Return all that the cache holds, or what it holds of one source. Other files are left out."""
    try:
        folders = filter(_is_ours, sorted(storage.cache_folder().glob("*")))
        found = [_measured(path, [path], *_source(path)) for path in folders]
        if compiled := array_cache.entries():
            found.append(_measured(array_cache.array_cache_folder(), compiled, COMPILED, "kept"))
    except OSError as error:
        raise storage.unreadable(storage.cache_folder(), error) from error
    if source is None:
        return found
    if not re.match("https?://", source, re.IGNORECASE):
        source = str(parse_source(source))
    if chosen := [entry for entry in found if _is_of(entry, source)]:
        return chosen
    raise InputError(
        f"The cache holds nothing of {hide_passwords(source)}.\n"
        "`hoptrail cache` lists what it holds, and `hoptrail cache --clear` deletes it all."
    )


def remove(entry: CacheEntry) -> None:
    """Delete an entry from the cache, once no other process is writing it."""
    folder = Path(entry.folder)
    if folder == array_cache.array_cache_folder():
        array_cache.drop_unused(kept=0)
        return
    with storage.locked(folder):
        if folder.exists():
            shutil.rmtree(folder)


def _is_of(entry: CacheEntry, source: str) -> bool:
    """Return whether an entry came from a source. An endpoint's URL stands for all its graphs."""
    if entry.state == "surveyed":
        return unquote(source) in (entry.source, entry.source.partition("?")[0])
    return entry.source in (source, str(Path(source).resolve()))


def _is_ours(path: Path) -> bool:
    return path.is_dir() and not path.is_symlink() and _OURS.fullmatch(path.name) is not None


def _measured(folder: Path, parts: list[Path], source: str, state: str) -> CacheEntry:
    paths = (path for part in parts for path in (part, *part.rglob("*")))
    size = sum(path.stat().st_size for path in paths if path.is_file())
    written = datetime.fromtimestamp(folder.stat().st_mtime, UTC).isoformat(timespec="seconds")
    return CacheEntry(source, str(folder), size, written, state)


def _source(folder: Path) -> tuple[str, str]:
    if folder.name == REPLIES:
        return REPLIES, "kept"
    try:
        if record := next(folder.rglob(RECORD), None):
            return json.loads(record.read_bytes())["source"], "surveyed"
        stored = FORMAT.open(folder)
        if urls := ImportRecord.read(stored).databases:
            return ", ".join(urls), "copied"
        origin = read_origin(stored)
    except (InputError, ValueError, KeyError, TypeError):
        return folder.name, "damaged"
    try:
        state = "changed" if have_changed(origin) else "current"
    except InputError:
        state = "gone"
    return ", ".join(map(str, origin.sources)), state
