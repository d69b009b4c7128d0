"""Record how an engine holds a GraphML file's nodes and edges, once it has loaded the file."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence

from hoptrail.graph.sources import Form, SourceProperty, SourcePropertyGraph, Storage
from hoptrail.ingest.sources.networks.items import Item
from hoptrail.ingest.sources.property_graphs import STORAGES, NodeNames, PropertyGraphRecorder
from hoptrail.ingest.tables.grid import ListCell, cell_items

# Where APOC keeps a node's id, if it is told to.
ID_KEY = "id"

_FORMS: dict[Storage, tuple[tuple[Form, re.Pattern[str]], ...]] = {
    "text": (("day", re.compile(r"[1-9]\d{3}-\d\d-\d\d", re.ASCII)),),
    "integer": (("integer", re.compile(r"-?(0|[1-9]\d*)", re.ASCII)),),
    "decimal": (("decimal", re.compile(r"-?\d+(\.\d+)?(e[+-]?\d+)?", re.ASCII)),),
}


def record_source(
    nodes: Sequence[Item], edges: Sequence[Item], types: Mapping[tuple[str, str], set[str]]
) -> SourcePropertyGraph:
    """Return how a network is held.

    Args:
        nodes: As `network_grids` has left them.
        edges: Likewise.
        types: By "node" or "edge" and an attribute's name, what its keys declare.
    """
    recorder, names = PropertyGraphRecorder(), dict[str, NodeNames]()
    keys = {key for node in nodes for key in node.naming}
    mentioned = {id for edge in edges for id in edge.ids}
    has_id = any(ID_KEY in node.attributes for node in nodes)
    by_id = NodeNames(frozenset([ID_KEY]), (ID_KEY,))
    cells = defaultdict[tuple[str | None, str], set[str]](set)
    for node in nodes:
        filled = {key: text for key, text in node.attributes.items() if text}
        is_named = node.ids[0] in mentioned or not node.ids[0].isdigit()
        chosen = node.naming or (ID_KEY,) * is_named
        own = names[node.ids[0]] = NodeNames(frozenset([*keys & filled.keys(), ID_KEY]), chosen)
        for label in node.types:
            recorder.labels[label].add(own)
        for key, text in filled.items():
            recorder.holders[key].add(own)
            cells[None, key].add(_kept(text))
    for edge in edges:
        recorder.starts[edge.label].add(start := names.setdefault(edge.ids[0], by_id))
        recorder.ends[edge.label].add(end := names.setdefault(edge.ids[1], by_id))
        recorder.directed[edge.label].add(edge.directed)
        if not edge.directed:
            recorder.starts[edge.label].add(end)
            recorder.ends[edge.label].add(start)
        for key, text in edge.attributes.items():
            if text:
                cells[edge.label, key].add(_kept(text))
    recorder.nodes.update(names.values())
    for (owner, key), texts in cells.items():
        declared = types.get(("node" if owner is None else "edge", key)) or {"string"}
        recorder.add_property(owner, key, _property(declared, texts))
    uses_id = any(own.chosen == (ID_KEY,) for own in recorder.nodes)
    if uses_id and has_id:  # the id has no property to be kept in
        recorder.add_property(None, ID_KEY, SourceProperty("opaque"))
    return recorder.source(ID_KEY if uses_id and not has_id else None)


def _kept(text: str) -> str:
    """Return a cell that no other equals unless both are lists, or neither is."""
    if not isinstance(text, ListCell):
        return text
    marked = ListCell(f"\0{text}")
    marked.items = text.items
    return marked


def _property(declared: set[str], cells: set[str]) -> SourceProperty:
    storages = {STORAGES.get(type, "opaque") for type in declared}
    lists = {isinstance(cell, ListCell) for cell in cells}
    storage = min(storages) if len(storages) == len(lists) == 1 else "opaque"
    texts = {item for cell in cells for item in cell_items(cell, None)}
    forms = (
        form for form, pattern in _FORMS.get(storage, ()) if all(map(pattern.fullmatch, texts))
    )
    form = next(forms, None)
    if form == "decimal" and len(set(map(float, texts))) < len(texts):  # as with 2 and 2.0
        storage = "opaque"
    return SourceProperty(storage, max(lists), form)
