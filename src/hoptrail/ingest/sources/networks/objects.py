"""Read a NetworkX graph."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from pathlib import PurePath
from typing import Any

from hoptrail.ingest.files.messages import Origin
from hoptrail.ingest.sources.networks.items import Item, network_grids
from hoptrail.ingest.tables.grid import Grid, cell_text
from hoptrail.ingest.tables.layout.headings import relation_column


def read_networkx(graph: Any, origin: Origin) -> list[Grid]:
    """Return a NetworkX graph's nodes and edges as grids.

    Args:
        graph: Of any class. A multigraph's keys are relations where they are texts.
        origin: For messages, which count its items.
    """
    nodes = [
        Item(number, (cell_text(str(node)),), _as_texts(data))
        for number, (node, data) in enumerate(graph.nodes(data=True), 1)
    ]
    edges = []
    keyed = {"keys": True} if graph.is_multigraph() else {}
    for number, (start, end, *key, data) in enumerate(graph.edges(data=True, **keyed), 1):
        attributes = _as_texts(data)
        is_named = "labelE" in attributes or relation_column(list(attributes)) is not None
        if key and isinstance(key[0], str) and not is_named:
            attributes = {"relation": cell_text(key[0]), **attributes}
        ends = cell_text(str(start)), cell_text(str(end))
        edges.append(Item(number, ends, attributes, graph.is_directed()))
    return network_grids(replace(origin, unit="item"), PurePath(), nodes, edges)


def _as_texts(attributes: Mapping[object, object]) -> dict[str, str]:
    return {cell_text(name): cell_text(value) for name, value in attributes.items()}
