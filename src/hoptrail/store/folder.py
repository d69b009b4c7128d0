"""The files of an imported graph."""

from __future__ import annotations

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import fields, is_dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from hoptrail import storage
from hoptrail.errors import InputError
from hoptrail.garbage import gc_paused
from hoptrail.graph.schema import Relation, Schema
from hoptrail.graph.terms import Node
from hoptrail.ingest.source_files import FileStamp
from hoptrail.store.embedded import EmbeddedGraph
from hoptrail.store.layout import NAMES, Arrays

if TYPE_CHECKING:
    from hoptrail.description.tables import Description

FORMAT = storage.Format("graph")

_SCHEMA = "schema.json"
_SOURCES = "sources.json"
_DESCRIPTION = "description.json"


class Origin(NamedTuple):
    """The files and folders that a graph came from, and what reading them had to say."""

    sources: list[Path]
    stamps: list[FileStamp]
    warnings: list[str]


def write_records(
    folder: Path, schema: Schema, origin: Origin, description: Description | None
) -> None:
    """Write what lies beside the arrays. The schema is as measured, and is described on opening."""
    _write_json(folder / _SCHEMA, schema)
    _write_json(folder / _SOURCES, origin._asdict(), indent=1)
    if description is not None and (explicit_tables := description.explicit_tables()):
        _write_json(folder / _DESCRIPTION, explicit_tables, indent=1)


@gc_paused()
def load_graph(folder: Path) -> EmbeddedGraph:
    """The graph in a folder, with no description laid over it."""
    folder = FORMAT.open(folder).path
    with _reading(folder):
        # Plain views of the maps, as `np.memmap` makes every slice slower.
        arrays = {
            field.name: np.asarray(np.load(folder / f"{field.name}.npy", mmap_mode="r"))
            for field in fields(Arrays)
        }
        schema = _schema(json.loads((folder / _SCHEMA).read_bytes()))
    warnings = read_origin(folder).warnings
    return EmbeddedGraph(Arrays(**arrays), schema, folder.resolve() / NAMES, warnings)


def read_origin(folder: Path) -> Origin:
    """Where the graph in a folder came from."""
    with _reading(folder):
        stored = json.loads((folder / _SOURCES).read_bytes())
        stamps = [FileStamp(*entry) for entry in stored["stamps"]]
        return Origin(list(map(Path, stored["sources"])), stamps, stored.get("warnings", []))


def stored_description(folder: Path) -> Description | None:
    """The description that the graph in a folder was imported with."""
    if not (folder / _DESCRIPTION).exists():
        return None
    from hoptrail.description.tables import check_description

    with _reading(folder):
        tables = json.loads((folder / _DESCRIPTION).read_bytes())
    return check_description(tables, str(folder / _DESCRIPTION))


def _schema(stored: dict[str, Any]) -> Schema:
    stored["relations"] = {
        id: Relation(**entry | {"synonyms": ()}) for id, entry in stored["relations"].items()
    }
    for name in ("types", "unused_types", "hidden_types"):
        stored[name] = tuple(Node(**entry) for entry in stored.get(name, ()))
    for name in ("type_relations", "subclass_relations"):
        stored[name] = tuple(stored[name])
    return Schema(**stored)


def _write_json(path: Path, data: object, indent: int | None = None) -> None:
    def plain(value: object) -> object:
        if not is_dataclass(value):
            return str(value)
        return {field.name: getattr(value, field.name) for field in fields(value)}

    path.write_text(json.dumps(data, indent=indent, default=plain), encoding="utf-8")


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
