"""Lay out a network's nodes and edges as tables, with each one's type, name and relation."""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import PurePath

from hoptrail.ingest.files.messages import Origin, how_to_set
from hoptrail.ingest.tables.cells import mostly_values
from hoptrail.ingest.tables.grid import (
    Grid,
    ListCell,
    Row,
    TypedNumber,
    cell_items,
    cell_text,
    headed_grid,
)
from hoptrail.ingest.tables.layout import headings
from hoptrail.ingest.tables.layout.headings import find_column, find_heading, relation_column
from hoptrail.ingest.tables.layout.naming import naming_properties

_TYPE = ":labels"  # heads the types that a database gives, apart from any property
_STATED_RELATIONS = headings.RELATIONS[:5]


@dataclass(eq=False)
class Item:
    """A node or an edge.

    Attributes:
        ids: A node's id, or an edge's two ends.
        label: What its database calls it: a node's types as in `:Person:Actor`, or an edge's.
        caption: The attribute that an editor shows on it.
        types: A node's, which `network_grids` sets. It sets an edge's `label` to its relation.
        naming: The attributes that name a node, likewise.
    """

    line: int
    ids: tuple[str, ...]
    attributes: dict[str, str]
    directed: bool = True
    label: str = ""
    caption: str = ""
    types: Sequence[str] = ()
    naming: tuple[str, ...] = ()


def network_grids(
    origin: Origin, path: PurePath, nodes: Sequence[Item], edges: Sequence[Item]
) -> list[Grid]:
    """Return a grid of nodes for each property that names some, and a grid of edges."""
    for node in nodes:
        if node.attributes.get("labels", "").startswith(":") and not node.label:
            node.label = node.attributes.pop("labels")
    is_apoc = any(node.label for node in nodes)
    for node in nodes:
        labels = node.label or node.attributes.pop("labelV", "")
        node.label = "".join(f":{label}" for label in labels.split(":") if label)
    for edge in edges:
        edge.label = edge.label or edge.attributes.pop("label" if is_apoc else "labelE", "")
    for items in (nodes, edges):
        _parse_lists(items, is_apoc)
    grids = [*_node_grids(origin, path, nodes), _edge_grid(origin, path, edges)]
    return [grid for grid in grids if len(grid.stored) > 1]


def json_list(text: str) -> str | None:
    """Return the cell for a list that is written as JSON, or None for any other text."""
    if isinstance(text, ListCell) or not (text.startswith("[") and text.endswith("]")):
        return None
    try:
        return cell_text(json.loads(text))
    except (ValueError, RecursionError):
        return None


def _parse_lists(items: Sequence[Item], is_apoc: bool) -> None:
    """Parse APOC's undeclared lists, and any attribute that is a list in JSON on every item."""
    for name in _attribute_names(items):
        lists = {}
        for item in items:
            if text := item.attributes.get(name):
                if (cell := json_list(text)) is not None:
                    lists[item] = cell
                elif not is_apoc:
                    break
        else:
            for item, cell in lists.items():
                item.attributes[name] = cell


def _node_grids(origin: Origin, path: PurePath, nodes: Sequence[Item]) -> list[Grid]:
    typing = _type_attribute(origin, nodes)
    by_type: defaultdict[str, list[Item]] = defaultdict(list)
    for node in nodes:
        by_type[node.attributes.get(typing, "")].append(node)
    chosen = {
        node: naming
        for label, own in by_type.items()
        for node, naming in _naming(origin, own, typing, label)
    }
    usual = next(iter(chosen.values()), ())
    groups: defaultdict[tuple[str, ...], list[Item]] = defaultdict(list)
    for node in nodes:
        groups[chosen.get(node, usual)].append(node)
        node.naming, labels = (
            chosen.get(node, ()),
            cell_items(node.attributes.get(typing, ""), None),
        )
        parts = (own.split(":") if own.startswith(":") else [own] for own in labels)
        node.types = [label for own in parts for label in own if label]
    grids = []
    for naming, own in groups.items():
        names = list(dict.fromkeys([*_attribute_names(own), *filter(None, [typing])]))
        is_usual = len(naming) != 1 or headings.heading_key(naming[0]) in headings.NAMES
        is_option = find_column(names, origin.options.name) is not None
        name = naming[0] if naming and (is_option or not is_usual) else None
        options = origin.options.model_copy(update={"type": typing or None, "name": name})
        rows = [(node.line, [*node.ids, *_cells(node, names)]) for node in own]
        grids.append(
            headed_grid(replace(origin, options=options), path, "", ["node", *names], rows)
        )
        grids[-1].row_type = "nodes"
    return grids


def _type_attribute(origin: Origin, nodes: Sequence[Item]) -> str:
    """Return the attribute that gives nodes their types, or "". Their labels become one."""
    names = _attribute_names(nodes)
    col = find_column(["node", *names], origin.options.type)
    labelled = [node for node in nodes if node.label]
    for node in labelled:
        node.attributes["labels" if col else _TYPE] = node.label
    if col or labelled:
        return names[col - 1] if col else _TYPE
    col, label = find_heading(names, headings.TYPES), find_heading(names, ["label"])
    if col is None and label is not None and find_heading(names, headings.NAMES) != label:
        texts = _texts(nodes, names[label])
        col = label if len(set(texts)) < len(texts) else None
    return "" if col is None or mostly_values(set(_texts(nodes, names[col])), 0.5) else names[col]


def _naming(
    origin: Origin, nodes: Sequence[Item], typing: str, label: str
) -> Iterable[tuple[Item, tuple[str, ...]]]:
    """Yield each node of one type that has a name, with the attributes that give it."""
    names = [name for name in _attribute_names(nodes) if name != typing]

    def is_distinct(col: int) -> bool:
        texts = _texts(nodes, names[col])
        return len(set(texts)) > 0.8 * len(texts)

    ranked = [cols for _, cols in naming_properties(names, lambda: label.split(":"), is_distinct)]
    if (col := find_column(["node", *names], origin.options.name)) is not None:
        ranked = [(col - 1,), *ranked] if col else []
    for node in nodes:
        for cols in ranked:
            if any(node.attributes.get(names[col]) for col in cols):
                yield node, tuple(names[col] for col in cols)
                break


def _edge_grid(origin: Origin, path: PurePath, edges: Sequence[Item]) -> Grid:
    names = _attribute_names(edges)
    is_colour = all(isinstance(text, TypedNumber) for text in _texts(edges, "r"))  # Gephi's
    texts = ["" if name == "r" and is_colour else name for name in names]
    chosen, stated, usual = (
        "" if col is None else names[col]
        for col in (
            find_column(names, origin.options.relation),
            find_heading(texts, _STATED_RELATIONS),
            relation_column(texts),
        )
    )
    relations = []
    for edge in edges:
        own = edge.attributes
        relation = own.pop(chosen, "") or edge.label
        relations.append(
            relation or own.pop(stated, "") or own.pop(edge.caption, "") or own.pop(usual, "")
        )
    if not all(relations):
        origin.warn(
            f"edges with no relation are called {headings.UNNAMED_RELATION!r}. If an attribute "
            f"""names them, {how_to_set('relation = "ATTRIBUTE"')}."""
        )
    names, rows = _attribute_names(edges), list[Row]()
    for edge, relation in zip(edges, relations, strict=True):
        (start, end), relation = edge.ids, relation or headings.UNNAMED_RELATION
        edge.label = relation
        rows.append((edge.line, [start, relation, end, *_cells(edge, names)]))
        if not edge.directed and start != end:
            rows.append((edge.line, [end, relation, start, *_cells(edge, names)]))
    grid = headed_grid(origin, path, "", ["source", "relation", "target", *names], rows)
    grid.row_type = "edges"
    return grid


def _attribute_names(items: Sequence[Item]) -> list[str]:
    used = (name for item in items for name, text in item.attributes.items() if name and text)
    return list(dict.fromkeys(used))


def _texts(items: Sequence[Item], name: str) -> list[str]:
    return [text for item in items if (text := item.attributes.get(name))]


def _cells(item: Item, names: Sequence[str]) -> list[str]:
    return [item.attributes.get(name, "") for name in names]
