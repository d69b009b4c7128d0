"""The files of an imported graph."""

from __future__ import annotations

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, fields
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from hoptrail import storage
from hoptrail.errors import InputError
from hoptrail.graph.embedded import EmbeddedGraph
from hoptrail.graph.layout import Arrays
from hoptrail.graph.names import write_index
from hoptrail.graph.schema import Relation, Schema
from hoptrail.graph.sources import Stamp
from hoptrail.graph.terms import Node

if TYPE_CHECKING:
    from hoptrail.graph.build import Built
    from hoptrail.graph.description import Description

KIND = "graph"
FORMAT = 1

_SCHEMA = "schema.json"
_SOURCES = "sources.json"
_DESCRIPTION = "description.json"
_NAMES = "names"


class Origin(NamedTuple):
    """The files and folders that a graph came from, and what reading them had to say."""

    sources: list[Path]
    stamps: list[Stamp]
    warnings: list[str]


def write_graph(out: Path, built: Built, origin: Origin, description: Description | None) -> None:
    """Replace a folder with a graph. Its schema is stored as measured, and described on opening."""
    with storage.replace_folder(out, KIND, FORMAT) as folder:
        for field in fields(Arrays):
            np.save(folder / f"{field.name}.npy", getattr(built.arrays, field.name))
        _write_json(folder / _SCHEMA, asdict(built.schema))
        _write_json(folder / _SOURCES, origin._asdict(), indent=1)
        if description is not None and (stated := description.stated()):
            _write_json(folder / _DESCRIPTION, stated, indent=1)
        write_index(folder / _NAMES, built.entries)


def load_graph(folder: Path) -> EmbeddedGraph:
    """The graph in a folder, with no description laid over it."""
    folder = storage.open_folder(folder, KIND, FORMAT)
    with _reading(folder):
        # Plain views of the maps, as `np.memmap` makes every slice slower.
        arrays = {
            field.name: np.asarray(np.load(folder / f"{field.name}.npy", mmap_mode="r"))
            for field in fields(Arrays)
        }
        schema = _schema(json.loads((folder / _SCHEMA).read_bytes()))
    warnings = read_origin(folder).warnings
    return EmbeddedGraph(Arrays(**arrays), schema, folder.resolve() / _NAMES, warnings)


def read_origin(folder: Path) -> Origin:
    """Where the graph in a folder came from."""
    with _reading(folder):
        stored = json.loads((folder / _SOURCES).read_bytes())
        stamps = [Stamp(*entry) for entry in stored["stamps"]]
        return Origin(list(map(Path, stored["sources"])), stamps, stored.get("warnings", []))


def kept_description(folder: Path) -> Description | None:
    """The description that the graph in a folder was imported with."""
    if not (folder / _DESCRIPTION).exists():
        return None
    from hoptrail.graph.description import check_description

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
    path.write_text(json.dumps(data, indent=indent, default=str), encoding="utf-8")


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
