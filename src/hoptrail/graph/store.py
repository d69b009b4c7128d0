"""Import graphs into folders, and open them again without parsing."""

from __future__ import annotations

import hashlib
import json
import logging
import os
import re
import shutil
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, fields
from pathlib import Path

import numpy as np

from hoptrail import storage
from hoptrail.errors import InputError
from hoptrail.graph.embedded import EmbeddedGraph
from hoptrail.graph.layout import Arrays
from hoptrail.graph.names import write_index
from hoptrail.graph.schema import Relation, Schema
from hoptrail.graph.sources import Stamp, graph_files, have_changed, stamp
from hoptrail.graph.terms import Node

KIND = "graph"
FORMAT = 1

_SCHEMA = "schema.json"
_SOURCES = "sources.json"
_NAMES = "names"

logger = logging.getLogger("hoptrail")


def import_graph(sources: Sequence[Path], out: Path) -> EmbeddedGraph:
    """Read graph files, and folders of them, into the folder `out`, and open it."""
    from hoptrail.graph.build import build
    from hoptrail.graph.readers import read_files

    for source in sources:
        _refuse_url(source)
    files = graph_files(sources, warn=True)
    storage.check_target(out, KIND)
    with storage.locked(out):
        # Stamped before they are read, so that an edit during the import counts as a change.
        origin = {
            "sources": [str(source.resolve()) for source in sources],
            "stamps": [stamp(path) for path in files],
        }
        arrays, schema, entries = build(read_files(files))
        with storage.replace_folder(out, KIND, FORMAT) as folder:
            for field in fields(Arrays):
                np.save(folder / f"{field.name}.npy", getattr(arrays, field.name))
            (folder / _SCHEMA).write_text(json.dumps(asdict(schema)), encoding="utf-8")
            (folder / _SOURCES).write_text(json.dumps(origin, indent=1), encoding="utf-8")
            write_index(folder / _NAMES, entries)
        return _load(out)


def open_graph(source: Path | str) -> EmbeddedGraph:
    """Open an imported graph, or a graph file or folder, which is imported once into the cache."""
    _refuse_url(source)
    if not str(source).strip():
        raise InputError("The graph's path is empty.\nGive a graph file, or a folder of them.")
    path = Path(source).expanduser()
    try:
        imported = storage.is_stored(path)
    except OSError as error:
        raise storage.unreadable(path, error) from error
    if not imported:
        return _open_cached(path)
    graph = _load(path)
    sources, stamps = _origin(path)
    try:
        if have_changed(sources, stamps):
            logger.warning(
                "%s has changed since it was imported into %s. Run `hoptrail import` again.",
                ", ".join(map(str, sources)),
                path,
            )
    except InputError as error:
        logger.debug("An imported graph does not need its sources: %s", error)
    return graph


def cache_folder() -> Path:
    """Where graphs that are opened by their files are kept."""
    if chosen := os.environ.get("HOPTRAIL_CACHE"):
        return Path(chosen).expanduser() / "graphs"
    usual = {"darwin": "Library/Caches", "win32": "AppData/Local"}.get(sys.platform, ".cache")
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / usual) / "hoptrail" / "graphs"


def _open_cached(source: Path) -> EmbeddedGraph:
    graph_files([source])
    place = source.resolve()
    digest = hashlib.sha256(os.fsencode(place)).hexdigest()[:16]
    folder = cache_folder() / f"{place.name[:40]}-{digest}"
    if (graph := _load_if_current(folder)) is not None:
        return graph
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
            return graph
        shutil.rmtree(folder, ignore_errors=True)  # out of date, or too damaged to be recognised
        logger.info("Importing %s. Later commands reuse the import.", source)
        return import_graph([source], folder)


def _load_if_current(folder: Path) -> EmbeddedGraph | None:
    try:
        graph = _load(folder)
        return None if have_changed(*_origin(folder)) else graph
    except InputError:
        return None


def _load(folder: Path) -> EmbeddedGraph:
    folder = storage.open_folder(folder, KIND, FORMAT)
    with _reading(folder):
        # Plain views of the maps, as `np.memmap` makes every slice slower.
        arrays = {
            field.name: np.asarray(np.load(folder / f"{field.name}.npy", mmap_mode="r"))
            for field in fields(Arrays)
        }
        stored = json.loads((folder / _SCHEMA).read_bytes())
        stored["relations"] = {id: Relation(**entry) for id, entry in stored["relations"].items()}
        stored["types"] = tuple(Node(**entry) for entry in stored["types"])
        for name in ("type_relations", "subclass_relations"):
            stored[name] = tuple(stored[name])
        schema = Schema(**stored)
    return EmbeddedGraph(Arrays(**arrays), schema, folder.resolve() / _NAMES)


def _origin(folder: Path) -> tuple[list[Path], list[Stamp]]:
    with _reading(folder):
        origin = json.loads((folder / _SOURCES).read_bytes())
        return list(map(Path, origin["sources"])), [Stamp(*entry) for entry in origin["stamps"]]


@contextmanager
def _reading(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise storage.unreadable(folder, error) from error
    except (ValueError, KeyError, TypeError, EOFError) as error:
        raise InputError(
            f"{folder} is damaged: its files cannot be understood.\nImport the graph again."
        ) from error


def _refuse_url(source: Path | str) -> None:
    # A `Path` has already collapsed the two slashes.
    if re.match(r"(https?|ftp|s3|bolt|neo4j):/", str(source), re.IGNORECASE):
        raise InputError(
            f"{source} is a URL, and graphs on servers are not supported.\n"
            "Download or export the graph, and give the file."
        )
