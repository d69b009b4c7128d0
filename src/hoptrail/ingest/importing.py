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
from hoptrail.errors import InputError
from hoptrail.garbage import gc_paused
from hoptrail.ingest.source_files import graph_files, have_changed, read_graph, stamp
from hoptrail.store.embedded import EmbeddedGraph
from hoptrail.store.folder import (
    FORMAT,
    Origin,
    load_graph,
    read_origin,
    stored_description,
    write_records,
)

if TYPE_CHECKING:
    from hoptrail.description.tables import Description

_IMPORT_FLAG = re.compile("--(dates|decimal|encoding|skip-broken)")

logger = logging.getLogger("hoptrail")


def import_graph(
    sources: Sequence[object], out: Path, description: Description | None = None
) -> EmbeddedGraph:
    """Read a graph into a folder, and open it.

    Args:
        sources: Files, folders and objects in memory, as for `read_graph`.
        out: A new or empty folder, or an earlier import, which is replaced atomically.
        description: It is stored with the graph.

    Raises:
        HoptrailError: A source is broken, or the folder cannot be written.
    """
    from hoptrail.ingest.build.builder import build

    paths = [Path(source) for source in sources if isinstance(source, str | os.PathLike)]
    for path in paths:
        _refuse_url(path)
    files = graph_files(paths) if paths else []
    storage.check_target(out, FORMAT.kind)
    with storage.locked(out):
        # Stamped before they are read, so that an edit during the import counts as a change.
        stamps = [stamp(path) for path in files]
        scratch = out.resolve().parent  # the system's temporary folder may itself lie in memory
        with FORMAT.replace(out) as folder:
            reading = read_graph(sources, description.read if description else None, scratch)
            with _collecting_warnings(reading.stored_warnings()) as warnings, gc_paused():
                schema = build(reading.facts, folder, description)
            origin = Origin([path.resolve() for path in paths], stamps, warnings)
            write_records(folder, schema, origin, description)
        return load_graph(FORMAT.open(out)).described(description)


def open_graph(source: Path | str, description: Description | None = None) -> EmbeddedGraph:
    """Open an imported graph, or graph files, which are imported once into the cache.

    Args:
        source: A file or a folder.
        description: It takes the place of the one that an imported graph has stored.

    Raises:
        InputError: The source is missing or broken, or was imported with other options.
    """
    _refuse_url(source)
    if not str(source).strip():
        raise InputError("The graph's path is empty.\nGive a graph file, or a folder of them.")
    path = Path(source).expanduser()
    with storage.reading(path, "Import the graph again."):
        imported = storage.is_stored(path)
    if not imported:
        return _open_cached(path, description)
    folder = FORMAT.open(path)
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


def _open_cached(source: Path, description: Description | None) -> EmbeddedGraph:
    graph_files([source])
    place = source.resolve()
    key = os.fsencode(place) + (description.import_key().encode() if description else b"")
    folder = storage.cache_folder() / f"{place.name[:40]}-{hashlib.sha256(key).hexdigest()[:16]}"
    if (graph := _load_if_current(folder)) is not None:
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
        if (graph := _load_if_current(folder)) is not None:
            return graph.described(description)
        shutil.rmtree(folder, ignore_errors=True)  # out of date, or too damaged to be recognised
        logger.info("Importing %s. Later commands reuse the import.", source)
        try:
            return import_graph([source], folder, description)
        except InputError as error:
            if not (flag := _IMPORT_FLAG.search(str(error))) or "[read]" in str(error):
                raise
            raise InputError(
                f"{error}\n{flag[0]} is an option of every command. In Python, set "
                f"{flag[1].replace('-', '_')} under [read] in a description file."
            ) from error


def _load_if_current(path: Path) -> EmbeddedGraph | None:
    try:
        folder = FORMAT.open(path)
        return None if have_changed(read_origin(folder)) else load_graph(folder)
    except InputError:
        return None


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


def _refuse_url(source: Path | str) -> None:
    # A `Path` has already collapsed the two slashes.
    if re.match(r"(https?|ftp|s3|bolt|neo4j):/", str(source), re.IGNORECASE):
        raise InputError(
            f"{source} is a URL, and hoptrail downloads no files.\n"
            "Download or export the graph, and give the file. "
            "A SPARQL endpoint needs no import: give its http(s) URL as GRAPH."
        )
