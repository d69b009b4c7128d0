"""Write and open the folder of an imported graph. docs/graphs.md lists its files."""

from __future__ import annotations

import json
from dataclasses import fields
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

import numpy as np

from hoptrail import storage
from hoptrail.garbage import gc_paused
from hoptrail.graph.schema import Relation, Schema
from hoptrail.graph.sources import read_source
from hoptrail.graph.table_mapping import FormerTable, MappedLink, MappedTable, TableMapping
from hoptrail.graph.terms import Node
from hoptrail.store.embedded import EmbeddedGraph, ImportNotes
from hoptrail.store.import_record import ImportRecord
from hoptrail.store.layout import NAMES, Arrays

if TYPE_CHECKING:
    from hoptrail.description.tables import Description

T = TypeVar("T")

FORMAT = storage.Format("graph")

_SCHEMA = "schema.json"
_MAPPING = "mapping.json"
_SOURCE_SCHEMA = "source_schema.json"
_SOURCES = "sources.json"
_DESCRIPTION = "description.json"
_REMEDY = "Import the graph again."


class FileStamp(NamedTuple):
    """A source file as it was when it was read.

    Attributes:
        path: Absolute, with links resolved.
        size: In bytes.
        times: When it was modified and changed. While these stay, its content is not read again.
        digest: The SHA-256 of its content.
    """

    path: str
    size: int
    times: str
    digest: str


class Origin(NamedTuple):
    """Where an imported graph came from.

    Attributes:
        sources: The files and folders that were given. Objects in memory leave no entry.
        stamps: One for each file that those stood for.
        warnings: What the import logged, for `hoptrail info` to repeat.
        decisions: Those of the warnings that ask the user to choose.
    """

    sources: list[Path]
    stamps: list[FileStamp]
    warnings: list[str]
    decisions: tuple[str, ...] = ()


def write_records(
    folder: Path, schema: Schema, origin: Origin, description: Description | None
) -> None:
    """Write the JSON files that lie beside a graph's arrays.

    Args:
        folder: What `FORMAT.replace` yielded.
        schema: As measured. A description is applied each time that the graph is opened.
        origin: The sources and warnings of the import.
        description: Stored only if it sets a key.
    """
    measured = _fields(schema)
    if (mapping := measured.pop("mapping")) is not None:
        (folder / _MAPPING).write_text(json.dumps(mapping, default=_fields), "utf-8")
    if (source := measured.pop("source")) is not None:
        (folder / _SOURCE_SCHEMA).write_text(json.dumps(source, default=_fields), "utf-8")
    (folder / _SCHEMA).write_text(json.dumps(measured, default=_fields), "utf-8")
    (folder / _SOURCES).write_text(json.dumps(origin._asdict(), indent=1, default=str), "utf-8")
    if description is not None and (tables := description.explicit_tables()):
        (folder / _DESCRIPTION).write_text(json.dumps(tables, indent=1), "utf-8")


@gc_paused()
def load_graph(folder: storage.StoredFolder) -> EmbeddedGraph:
    """Return the graph in a folder, with no description applied.

    Args:
        folder: From `FORMAT.open`.

    Raises:
        InputError: Its files are damaged.
    """
    with storage.reading(folder.path, _REMEDY):
        arrays, schema = load_arrays(Arrays, folder.path), _schema(folder)
    origin = read_origin(folder)
    record = ImportRecord.read(folder)
    notes = ImportNotes(origin.warnings, origin.decisions, record, origin.sources)
    return EmbeddedGraph(arrays, schema, folder.path.resolve() / NAMES, notes)


def load_arrays(layout: type[T], folder: Path) -> T:
    """Memory-map a dataclass of arrays.

    Args:
        layout: The dataclass, such as `Arrays`.
        folder: Holds a `.npy` file named after each field.

    Returns:
        An instance with plain read-only views, as `np.memmap` makes every slice slower.
    """
    names = [field.name for field in fields(layout)]  # type: ignore[arg-type]
    return layout(*(np.asarray(np.load(folder / f"{name}.npy", mmap_mode="r")) for name in names))


def read_origin(folder: storage.StoredFolder) -> Origin:
    """Return where a graph came from.

    Args:
        folder: From `FORMAT.open`.

    Raises:
        InputError: The record is damaged.
    """
    with storage.reading(folder.path, _REMEDY):
        stored = folder.read_json(_SOURCES)
        stamps = [FileStamp(*entry) for entry in stored["stamps"]]
        warnings, decisions = stored.get("warnings", []), tuple(stored.get("decisions", ()))
        return Origin(list(map(Path, stored["sources"])), stamps, warnings, decisions)


def stored_description(folder: storage.StoredFolder) -> Description | None:
    """Return the description that a graph was imported with, if there was one.

    Args:
        folder: From `FORMAT.open`.

    Raises:
        InputError: The record is damaged.
    """
    if not (path := folder.path / _DESCRIPTION).exists():
        return None
    from hoptrail.description.tables import check_description

    with storage.reading(folder.path, _REMEDY):
        return check_description(folder.read_json(_DESCRIPTION), str(path))


def _schema(folder: storage.StoredFolder) -> Schema:
    stored = dict(folder.read_json(_SCHEMA))
    if (folder.path / _MAPPING).exists():
        stored["mapping"] = _mapping(folder.read_json(_MAPPING))
    if (folder.path / _SOURCE_SCHEMA).exists():
        stored["source"] = read_source(folder.read_json(_SOURCE_SCHEMA))
    stored["relations"] = {
        id: Relation(**entry | {"synonyms": ()}) for id, entry in stored["relations"].items()
    }
    for name in ("types", "unused_types", "hidden_types"):
        stored[name] = tuple(Node(**entry) for entry in stored.get(name, ()))
    for name in ("type_relations", "subclass_relations"):
        stored[name] = tuple(stored[name])
    return Schema(**stored)


def _mapping(record: dict[str, Any]) -> TableMapping:
    tables = []
    for table in map(_with_tuples, record["tables"]):
        table["former"] = tuple(FormerTable(**_with_tuples(entry)) for entry in table["former"])
        tables.append(MappedTable(**table))
    parts: dict[str, Any] = {
        "tables": tuple(tables),
        "links": tuple(MappedLink(**_with_tuples(link)) for link in record["links"]),
    }
    return TableMapping(**record | parts)


def _with_tuples(record: dict[str, Any]) -> dict[str, Any]:
    return {name: tuple(v) if isinstance(v, list) else v for name, v in record.items()}


def _fields(record: Any) -> dict[str, Any]:
    """Return a dataclass's fields, without the deep copy that makes `asdict` slow."""
    return {field.name: getattr(record, field.name) for field in fields(record)}
