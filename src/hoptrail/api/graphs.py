"""The verbs that need only a graph."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias, TypeGuard

from hoptrail.errors import InputError
from hoptrail.graph.protocol import Graph
from hoptrail.ingest import importing
from hoptrail.store.embedded import EmbeddedGraph

if TYPE_CHECKING:
    from hoptrail.api.inputs import PathLike
    from hoptrail.description.tables import Description

# A path, an endpoint's URL, an opened graph, a data frame, or a NetworkX or rdflib graph.
GraphLike: TypeAlias = "PathLike | Graph | Iterable[Any]"
# A description file, or its tables as a mapping.
DescriptionLike: TypeAlias = "PathLike | Mapping[str, Any] | Description | None"

_ENDPOINT = re.compile(r"https?://", re.IGNORECASE)
_NO_SCHEME = re.compile(r"(localhost|[\w-]+(\.[\w-]+)+)(:\d+/|/(\S*/)?(sparql|query)/?($|\?))")


def open_graph(graph: GraphLike, description: DescriptionLike = None) -> Graph:
    """Open a graph. A file or a folder of them is imported once and cached.

    Pass the result to the other verbs in place of a path. Its own methods are not public.

    Args:
        graph: A file, a folder, an imported graph, a SPARQL endpoint's URL, a data frame, or a
            NetworkX or rdflib graph.
        description: A TOML file, or its tables as a mapping.
    """
    described = _description(description)
    if _is_endpoint(graph):
        from hoptrail.endpoint import open_endpoint

        return open_endpoint(str(graph), described)
    if isinstance(graph, str) and _NO_SCHEME.match(graph) and not os.path.lexists(graph):
        raise InputError(
            f"{graph.partition('?')[0]} does not exist.\n"
            "If it is a SPARQL endpoint, put http:// or https:// before it."
        )
    if isinstance(graph, str | os.PathLike):
        return importing.open_graph(os.fspath(graph), described)
    if not _is_open(graph):
        return importing.open_in_memory(graph, described)
    if described is None:
        return graph
    if isinstance(graph, EmbeddedGraph):
        return graph.described(described.after(graph.description, "the graph"))
    raise InputError("This endpoint is open already.\nGive the description with its URL.")


def import_graph(
    sources: GraphLike | Iterable[GraphLike],
    out: PathLike,
    description: DescriptionLike = None,
    **read: Any,
) -> Graph:
    """Read files, folders, data frames, or NetworkX or rdflib graphs into the folder `out`.

    Args:
        description: A TOML file, or its tables as a mapping. It is kept with the graph.
        read: Keys of the description's `[read]` table, which they override: `skip_broken=True`.
    """
    described = with_read_options(description, read)
    listed = list(sources) if isinstance(sources, list | tuple | set | Iterator) else [sources]
    return importing.import_graph(listed, Path(out), described)


def info(graph: GraphLike, description: DescriptionLike = None) -> dict[str, Any]:
    """A graph's counts of `triples`, `nodes` and `relations`, with details and `warnings`."""
    from hoptrail.description.summary import summarise

    return summarise(open_graph(graph, description))


def describe(graph: GraphLike, description: DescriptionLike = None) -> str:
    """The text of a description file to edit. It keeps what the graph's description says."""
    from hoptrail.description.draft import draft_description

    opened = open_graph(graph, description)
    return draft_description(opened, getattr(opened, "description", None))


def link(graph: GraphLike, text: str, description: DescriptionLike = None) -> list[dict[str, Any]]:
    """What the words of a name or a question link to, the best first."""
    from hoptrail.linking.lookup import look_up

    if not text.strip():
        raise InputError("There is no text to search for.\nGive a name, or a whole question.")
    return look_up(open_graph(graph, description), text)


def cache(graph: PathLike | None = None, *, clear: bool = False) -> list[dict[str, Any]]:
    """What the cache holds: all, or one file, folder, URL, "teacher-replies" or "compiled-models".

    Args:
        clear: Delete what is listed.
    """
    from hoptrail.api.cache_entries import cache_entries, remove

    entries = cache_entries(None if graph is None else os.fspath(graph))
    for entry in entries if clear else ():
        remove(entry)
    return [entry._asdict() for entry in entries]


def export_graph(graph: GraphLike, out: PathLike, description: DescriptionLike = None) -> None:
    """Write the N-Triples on which every answer's SPARQL runs."""
    from hoptrail.store import export

    opened = None if _is_endpoint(graph) else open_graph(graph, description)
    if not isinstance(opened, EmbeddedGraph):
        raise InputError("An endpoint needs no export.\nRun an answer's SPARQL on the endpoint.")
    export.export_graph(opened, Path(out))


def with_read_options(description: DescriptionLike, read: Mapping[str, Any]) -> Description | None:
    """A description whose `[read]` table has these keys too, apart from those that are None."""
    described = _description(description)
    if options := {name: value for name, value in read.items() if value is not None}:
        tables = described.explicit_tables() if described else {}
        return _description(tables | {"read": tables.get("read", {}) | options})
    return described


def _description(given: DescriptionLike) -> Description | None:
    if given is None:
        return None
    from hoptrail.description.tables import Description, check_description, read_description

    if isinstance(given, Description):
        return given
    if isinstance(given, Mapping):
        return check_description(given, "the options")
    return read_description(given)


def _is_endpoint(graph: object) -> bool:
    return isinstance(graph, str) and _ENDPOINT.match(graph) is not None


def _is_open(graph: object) -> TypeGuard[Graph]:
    return all(hasattr(type(graph), method) for method in ("follow", "hops", "cooccurring"))
