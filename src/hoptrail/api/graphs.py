"""The public functions that need only a graph."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias, TypeGuard
from urllib.parse import urlsplit

from hoptrail.errors import InputError
from hoptrail.graph.protocol import Graph
from hoptrail.ingest import importing
from hoptrail.ingest.sources.databases.urls import parse_source
from hoptrail.installation import explaining_missing_libraries
from hoptrail.store.embedded import EmbeddedGraph

if TYPE_CHECKING:
    from hoptrail.api.inputs import PathLike
    from hoptrail.description.tables import Description

# A path, a URL, an opened graph, a data frame, or a NetworkX or rdflib graph.
GraphLike: TypeAlias = "PathLike | Graph | Iterable[Any]"
# A description file, or its tables as a mapping.
DescriptionLike: TypeAlias = "PathLike | Mapping[str, Any] | Description | None"

_ENDPOINT = re.compile(r"https?://", re.IGNORECASE)
_NO_SCHEME = re.compile(r"(localhost|[\w-]+(\.[\w-]+)+)(:\d+/|/(\S*/)?(sparql|query)/?($|\?))")


@explaining_missing_libraries()
def open_graph(
    graph: GraphLike, description: DescriptionLike = None, *, refresh: bool = False
) -> Graph:
    """Open a graph. A file, a folder of them or a database is imported once and cached.

    Args:
        graph: A file, a folder, an imported graph, the URL of a database or of a SPARQL endpoint,
            a data frame, or a NetworkX or rdflib graph.
        description: A TOML file, or its tables as a mapping.
        refresh: Copy a database, read files or survey an endpoint again, whatever is cached.

    Returns:
        A graph to pass to the other functions in place of a path. Its own methods are not public.

    Raises:
        InputError: The source or the description cannot be read.
        HoptrailError: A server cannot be reached, or stops. An earlier copy of a database is kept.
    """
    described = _description(description)
    if is_endpoint(graph):
        from hoptrail.endpoint import open_endpoint

        if refresh:
            with suppress(InputError):  # it has not been surveyed yet
                cache(str(graph), clear=True)
        return open_endpoint(str(graph), described)
    if isinstance(graph, str) and _NO_SCHEME.match(graph) and not os.path.lexists(graph):
        raise InputError(
            f"{graph.partition('?')[0]} does not exist.\n"
            "If it is a SPARQL endpoint, put http:// or https:// before it."
        )
    if isinstance(graph, str | os.PathLike):
        return importing.open_graph(os.fspath(graph), described, refresh)
    if not _is_open(graph):
        return importing.open_in_memory(graph, described)
    if described is None:
        return graph
    if isinstance(graph, EmbeddedGraph):
        return graph.described(described.after(graph.description, "the graph"))
    raise InputError("This endpoint is open already.\nGive the description with its URL.")


@explaining_missing_libraries()
def import_graph(
    sources: GraphLike | Iterable[GraphLike],
    out: PathLike,
    description: DescriptionLike = None,
    **read: Any,
) -> Graph:
    """Read sources into a folder that opens at once, and return the opened graph.

    Args:
        sources: One or several files, folders, database URLs, data frames, or NetworkX or rdflib
            graphs.
        out: The folder to write. An earlier import there is replaced whole, or not at all.
        description: A TOML file, or its tables as a mapping. It is kept with the graph.
        **read: Keys of the description's `[read]` table, which they override: `skip_broken=True`.

    Raises:
        InputError: A source or the description cannot be read, or `out` holds something else.
    """
    described = with_read_options(description, read)
    listed = list(sources) if isinstance(sources, list | tuple | set | Iterator) else [sources]
    return importing.import_graph(listed, Path(out), described)


def info(
    graph: GraphLike, description: DescriptionLike = None, *, report: PathLike | None = None
) -> dict[str, Any]:
    """Return the JSON of `hoptrail info`: a graph's counts, types, relations and `warnings`.

    Args:
        graph: Anything that `open_graph` takes.
        description: A TOML file, or its tables as a mapping.
        report: An HTML file to write, with a diagram of the types and their links.

    Raises:
        InputError: The graph cannot be read, or the report cannot be written.
    """
    from hoptrail.description.summary import summarise
    from hoptrail.reports.output import check_report, write_graph_report

    if report is not None:
        check_report(Path(report), charts=False)
    summary = summarise(open_graph(graph, description))
    if report is not None:
        write_graph_report(Path(report), _title(graph), summary)
    return summary


def _title(graph: GraphLike) -> str:
    """Return a graph's short name, without the folders or the credentials of its address."""
    if not isinstance(graph, str | os.PathLike):
        return "Graph"
    if is_endpoint(graph):
        return urlsplit(str(graph)).hostname or "Graph"
    source = parse_source(os.fspath(graph))
    return source.resolve().name if isinstance(source, Path) else source.short_name()


def describe(graph: GraphLike, description: DescriptionLike = None) -> str:
    """Return the text of a description file to edit, with an entry for each relation and type.

    Args:
        graph: Anything that `open_graph` takes.
        description: A TOML file, or its tables as a mapping. What it says is kept.
    """
    from hoptrail.description.draft import draft_description

    opened = open_graph(graph, description)
    return draft_description(opened, getattr(opened, "description", None))


def link(graph: GraphLike, text: str, description: DescriptionLike = None) -> list[dict[str, Any]]:
    """Return the JSON of `hoptrail search`: what a text's words link to, the best first.

    Args:
        graph: Anything that `open_graph` takes.
        text: A name, or a whole question.
        description: A TOML file, or its tables as a mapping.

    Raises:
        InputError: The text is blank.
    """
    from hoptrail.linking.lookup import look_up

    if not text.strip():
        raise InputError("There is no text to search for.\nGive a name, or a whole question.")
    return look_up(open_graph(graph, description), text)


def cache(graph: PathLike | None = None, *, clear: bool = False) -> list[dict[str, Any]]:
    """Return the JSON of `hoptrail cache`: each cached entry's source, size, date and state.

    Args:
        graph: Only this file, folder or URL, or "teacher-replies" or "compiled-models".
        clear: Delete what is listed.
    """
    from hoptrail.api.cache_entries import cache_entries, remove

    entries = cache_entries(None if graph is None else os.fspath(graph))
    for entry in entries if clear else ():
        remove(entry)
    return [entry._asdict() for entry in entries]


def export_graph(graph: GraphLike, out: PathLike, description: DescriptionLike = None) -> None:
    """Write the N-Triples on which every answer's SPARQL runs.

    Args:
        graph: Anything that `open_graph` takes, except an endpoint.
        out: The file to write.
        description: A TOML file, or its tables as a mapping.

    Raises:
        InputError: The graph is an endpoint, or the file cannot be written.
    """
    from hoptrail.store import export

    opened = None if is_endpoint(graph) else open_graph(graph, description)
    if not isinstance(opened, EmbeddedGraph):
        raise InputError("An endpoint needs no export.\nRun an answer's SPARQL on the endpoint.")
    export.export_graph(opened, Path(out))


def with_read_options(description: DescriptionLike, read: Mapping[str, Any]) -> Description | None:
    """Return a description with some keys of its `[read]` table set, or None if it says nothing.

    Args:
        description: A TOML file, its tables as a mapping, or None.
        read: The keys to set. Those that are None are ignored.
    """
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


def is_endpoint(graph: object) -> bool:
    """Return whether a graph is given as a SPARQL endpoint's URL."""
    return isinstance(graph, str) and _ENDPOINT.match(graph) is not None


def _is_open(graph: object) -> TypeGuard[Graph]:
    return all(hasattr(type(graph), method) for method in ("follow", "hops", "cooccurring"))
