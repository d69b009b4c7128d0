"""Import graphs into folders, and open them again without parsing."""

from __future__ import annotations

import hashlib
import logging
import os
import re
import shutil
import tempfile
import threading
import weakref
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from hoptrail import storage
from hoptrail.errors import HoptrailError, InputError
from hoptrail.garbage import gc_paused
from hoptrail.ingest.source_files import graph_files, have_changed, read_graph, stamp, with_logs
from hoptrail.ingest.sources.databases.urls import DatabaseUrl, parse_source
from hoptrail.store.embedded import EmbeddedGraph
from hoptrail.store.folder import (
    FORMAT,
    Origin,
    load_graph,
    read_origin,
    stored_description,
    write_records,
)
from hoptrail.store.import_record import READERS_VERSION, ImportRecord, age

if TYPE_CHECKING:
    from hoptrail.description.tables import Description

_IMPORT_FLAG = re.compile("--(dates|decimal|encoding|schema|skip-broken)")

logger = logging.getLogger("hoptrail")


def import_graph(
    sources: Sequence[object], out: Path, description: Description | None = None
) -> EmbeddedGraph:
    """Read a graph into a folder, and open it.

    Args:
        sources: Files, folders, database URLs and objects in memory.
        out: A new or empty folder, or an earlier import, which is replaced atomically.
        description: It is stored with the graph.

    Raises:
        HoptrailError: A source is broken, or the folder cannot be written.
    """
    from hoptrail.ingest.build.builder import build

    sources = [parse_source(s) if isinstance(s, str | os.PathLike) else s for s in sources]
    paths = [source for source in sources if isinstance(source, Path)]
    urls = [str(source) for source in sources if isinstance(source, DatabaseUrl)]
    files = graph_files(paths) if paths else []
    storage.check_target(out, FORMAT.kind)
    with storage.locked(out):
        # Stamped before they are read, so that an edit during the import counts as a change.
        stamps, record = [stamp(path) for path in with_logs(files)], ImportRecord.now(urls)
        scratch = out.resolve().parent  # the system's temporary folder may itself lie in memory
        with FORMAT.replace(out) as folder:
            options, tables = (description.read, description.tables) if description else (None, {})
            reading = read_graph(sources, options, scratch, tables)
            with _collecting_warnings(reading.stored_warnings()) as warnings, gc_paused():
                schema = build(reading.facts, folder, description)
            origin = Origin([path.resolve() for path in paths], stamps, warnings, reading.decisions)
            write_records(folder, schema, origin, description)
            record.write(folder)
        return load_graph(FORMAT.open(out)).described(description)


def open_graph(
    source: Path | str, description: Description | None = None, refresh: bool = False
) -> EmbeddedGraph:
    """Open an imported graph, or files or a database, which are imported once into the cache.

    Args:
        source: A file, a folder or a database's URL.
        description: It takes the place of the one that an imported graph has stored.
        refresh: Import it again, even if the cache has it.

    Raises:
        InputError: The source is missing or broken, or was imported with other options.
        HoptrailError: A database's server cannot be reached, or stops.
    """
    path = parse_source(source)
    if isinstance(path, DatabaseUrl):
        return _open_cached(path, description, refresh)
    with storage.reading(path, "Import the graph again."):
        imported = storage.is_stored(path)
    if not imported:
        return _open_cached(path, description, refresh)
    if refresh:
        raise InputError(
            f"{path} is an imported graph, and only the cache is refreshed.\n"
            "Run `hoptrail import` on its sources again."
        )
    folder = FORMAT.open(path)
    _log_age(ImportRecord.read(folder), "Run `hoptrail import` again to refresh it.")
    graph, kept, origin = load_graph(folder), stored_description(folder), read_origin(folder)
    with suppress(InputError):  # an imported graph does not need its sources
        if have_changed(origin):
            logger.warning(
                "%s has changed since it was imported into %s. Run `hoptrail import` again.",
                ", ".join(map(str, origin.sources)),
                path,
            )
    return graph.described(description.after(kept, str(path)) if description else kept)


def open_in_memory(source: object, description: Description | None = None) -> EmbeddedGraph:
    """Import an object into a temporary folder, which lasts for as long as the graph is in use.

    Args:
        source: A data frame, a NetworkX graph or an rdflib graph.
        description: As for `import_graph`.

    Raises:
        InputError: The object cannot be read as a graph.
    """
    folder, owner = Path(tempfile.mkdtemp(prefix="hoptrail-")), os.getpid()

    def remove() -> None:
        if os.getpid() == owner:
            shutil.rmtree(folder, ignore_errors=True)

    try:
        graph = import_graph([source], folder / "graph", description)
    except BaseException:
        remove()
        raise
    weakref.finalize(graph.arrays, remove)  # which its described copies share
    return graph


def _open_cached(
    source: Path | DatabaseUrl, description: Description | None, refresh: bool
) -> EmbeddedGraph:
    folder = _cache_entry(source, description)
    if not refresh and (graph := _load_if_current(folder)) is not None:
        return graph.described(description)
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(
            f"The cache {folder.parent} cannot be made: {error.strerror}.\n"
            "Set HOPTRAIL_CACHE to a folder that you may write to."
        ) from error
    with storage.locked(folder):
        # Another process may have imported it while this one waited.
        if not refresh and (graph := _load_if_current(folder)) is not None:
            return graph.described(description)
        storage.discard_if_damaged(folder, FORMAT.kind)
        logger.info("Importing %s. Later commands reuse the import.", source)
        try:
            return import_graph([source], folder, description)
        except HoptrailError as error:
            hint = _hint(str(error), isinstance(source, DatabaseUrl) and folder.exists())
            if not hint:
                raise
            raise type(error)(f"{error}\n{hint}") from error


def _hint(message: str, has_copy: bool) -> str:
    """Return what to add to the message of a failed import into the cache, or ""."""
    if has_copy:
        return "The earlier copy is kept, and is used without --refresh."
    if not (flag := _IMPORT_FLAG.search(message)) or "[read]" in message:
        return ""
    return (
        f"{flag[0]} is an option of every command. In Python, set "
        f"{flag[1].replace('-', '_')} under [read] in a description file."
    )


def _cache_entry(source: Path | DatabaseUrl, description: Description | None) -> Path:
    """Return the folder of a source's import. A URL's password has no part in its name."""
    if isinstance(source, DatabaseUrl):
        name, place = source.short_name(), str(source)
    else:
        graph_files([source])
        name, place = source.resolve().name, str(source.resolve())
    key = os.fsencode(place) + (description.import_key().encode() if description else b"")
    return storage.cache_folder() / f"{name[:40]}-{hashlib.sha256(key).hexdigest()[:16]}"


def _load_if_current(path: Path) -> EmbeddedGraph | None:
    try:
        folder = FORMAT.open(path)
        record = ImportRecord.read(folder)
        if record.readers != READERS_VERSION or have_changed(read_origin(folder)):
            return None
        graph = load_graph(folder)
    except InputError:
        return None
    _log_age(record, "--refresh copies it again.")
    return graph


def _log_age(record: ImportRecord, how_to_refresh: str) -> None:
    if record.databases:
        urls = ", ".join(record.databases)
        logger.info("Using the copy of %s from %s. %s", urls, age(record.started), how_to_refresh)


@contextmanager
def _collecting_warnings(warnings: list[str]) -> Iterator[list[str]]:
    """Add the warnings that this thread logs to a list, so that `info` can repeat them."""
    thread = threading.get_ident()

    def collect(record: logging.LogRecord) -> bool:
        if record.levelno >= logging.WARNING and record.thread == thread:
            warnings.append(record.getMessage())
        return True

    logger.addFilter(collect)
    try:
        yield warnings
    finally:
        logger.removeFilter(collect)
