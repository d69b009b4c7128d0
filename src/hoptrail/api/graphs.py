"""The verbs that need only a graph."""

from __future__ import annotations

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from hoptrail.api.inputs import PathLike
from hoptrail.graph import export, store, summary
from hoptrail.graph.embedded import EmbeddedGraph

GraphLike = PathLike | EmbeddedGraph


def open_graph(graph: GraphLike) -> EmbeddedGraph:
    """Open an imported graph, or a graph file or folder, which is imported once and cached.

    Pass the result to the other verbs in place of a path. Its own methods are not public.
    """
    return graph if isinstance(graph, EmbeddedGraph) else store.open_graph(os.fspath(graph))


def import_graph(sources: PathLike | Iterable[PathLike], out: PathLike) -> EmbeddedGraph:
    """Read graph files, and folders of them, into the folder `out`, and open it."""
    listed = [sources] if isinstance(sources, str | os.PathLike) else sources
    return store.import_graph([Path(source) for source in listed], Path(out))


def info(graph: GraphLike) -> dict[str, Any]:
    """A graph's counts of `triples`, `nodes` and `relations`, with its types and relations."""
    return summary.summarise(open_graph(graph))


def export_graph(graph: GraphLike, out: PathLike) -> None:
    """Write the N-Triples on which every answer's SPARQL runs."""
    export.export_graph(open_graph(graph), Path(out))
