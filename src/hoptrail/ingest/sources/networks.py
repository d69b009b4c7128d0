"""GraphML files and NetworkX graphs, each as a table of nodes and a table of edges."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import PurePath
from typing import Any, NamedTuple

from hoptrail.ingest.files.messages import Origin, how_to_set
from hoptrail.ingest.files.unpacking import File
from hoptrail.ingest.files.xml_reader import XmlReader
from hoptrail.ingest.tables.grid import Grid, Row, TypedNumber, cell_text, headed_grid
from hoptrail.ingest.tables.layout.headings import UNNAMED_RELATION, find_column, relation_column

_NUMBER_TYPES = ("int", "long", "float", "double")


class _Item(NamedTuple):
    """A node with its id, or an edge with its two ends."""

    line: int
    ids: tuple[str, ...]
    attributes: dict[str, str]
    directed: bool = True


class _Key(NamedTuple):
    """An attribute that GraphML declares. `domain` is "node", "edge" or "all"."""

    name: str
    domain: str
    numeric: bool


def read_graphml(file: File) -> list[Grid]:
    """Read a GraphML file. Values keep their spelling, which NetworkX's reader would lose."""
    reader = _GraphmlReader(file)
    reader.read(reader.texts.append)
    return _grids(file.origin, file.path, reader.items["node"], reader.items["edge"])


def read_networkx(graph: Any, origin: Origin) -> list[Grid]:
    """Read a NetworkX graph. A multigraph's keys are relations where they are texts."""

    def as_texts(attributes: Mapping[object, object]) -> dict[str, str]:
        return {cell_text(name): cell_text(value) for name, value in attributes.items()}

    nodes = [
        _Item(number, (cell_text(str(node)),), as_texts(data))
        for number, (node, data) in enumerate(graph.nodes(data=True), 1)
    ]
    edges = []
    keyed = {"keys": True} if graph.is_multigraph() else {}
    for number, (start, end, *key, data) in enumerate(graph.edges(data=True, **keyed), 1):
        if key and isinstance(key[0], str) and relation_column(list(as_texts(data))) is None:
            data = {"relation": key[0], **data}
        ends = cell_text(str(start)), cell_text(str(end))
        edges.append(_Item(number, ends, as_texts(data), graph.is_directed()))
    return _grids(replace(origin, unit="item"), PurePath(), nodes, edges)


def _grids(origin: Origin, path: PurePath, nodes: list[_Item], edges: list[_Item]) -> list[Grid]:
    names = _attribute_names(nodes)
    rows = [(node.line, [*node.ids, *_cells(node, names)]) for node in nodes]
    node_grid = headed_grid(origin, path, "", ["node", *names], rows)
    node_grid.row_type = "nodes"

    names = _attribute_names(edges)
    col = find_column(names, origin.options.relation)
    col = relation_column(names) if col is None else col
    relation_key = "" if col is None else names.pop(col)
    edge_rows: list[Row] = []
    for edge in edges:
        start, end = edge.ids
        if not (relation := edge.attributes.get(relation_key)):
            relation = UNNAMED_RELATION
            origin.warn(
                f"edges with no relation are called {relation!r}. If an attribute names them, "
                f"""{how_to_set('relation = "ATTRIBUTE"')}."""
            )
        edge_rows.append((edge.line, [start, relation, end, *_cells(edge, names)]))
        if not edge.directed and start != end:
            edge_rows.append((edge.line, [end, relation, start, *_cells(edge, names)]))
    edge_grid = headed_grid(origin, path, "", ["source", "relation", "target", *names], edge_rows)
    edge_grid.row_type = "edges"
    return [grid for grid in (node_grid, edge_grid) if len(grid.stored) > 1]


def _attribute_names(items: Sequence[_Item]) -> list[str]:
    used = (name for item in items for name, text in item.attributes.items() if name and text)
    return list(dict.fromkeys(used))


def _cells(item: _Item, names: Sequence[str]) -> list[str]:
    return [item.attributes.get(name, "") for name in names]


class _GraphmlReader(XmlReader):
    def __init__(self, file: File) -> None:
        super().__init__(file)
        self.items: dict[str, list[_Item]] = {"node": [], "edge": []}
        self.texts: list[str] = []
        self._keys: dict[str, _Key] = {}
        self._defaults: dict[_Key, str] = {}
        self._key: _Key | None = None
        self._open: list[_Item | None] = []  # None is a graph, whose own data is no fact
        self._directed: list[bool] = []
        self._in_data = 0

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        if self._in_data:
            self._in_data += 1
            return
        self.texts.clear()
        if tag == "key":
            self._declare(attributes)
        elif tag in ("data", "default"):
            self._in_data = 1
            if tag == "data":
                id = attributes.get("key", "")
                self._key = self._keys.get(id, _Key(id, "all", False))
        elif tag == "graph":
            self._open.append(None)
            self._directed.append(attributes.get("edgedefault") != "undirected")
        elif tag in self.items:
            self._open.append(self._item(tag, attributes))
            self.items[tag] += filter(None, self._open[-1:])
        elif tag == "hyperedge":
            self.file.origin.reject_line(
                self.line, "a hyperedge cannot be read", "Make it a node, with an edge to each end."
            )

    def end(self, tag: str) -> None:
        if self._in_data:
            self._in_data -= 1
            if not self._in_data and self._key:
                self._store(tag, self._key, "".join(self.texts).strip())
        elif tag == "graph" or tag in self.items:
            self._open.pop()
            if tag == "graph":
                self._directed.pop()

    def _declare(self, attributes: dict[str, str]) -> None:
        id = attributes.get("id", "")
        name = attributes.get("attr.name", id)
        if drawn := attributes.get("yfiles.type"):
            # yEd keeps a label among the shapes, where it is the only text.
            name = "label" if drawn in ("nodegraphics", "edgegraphics") else ""
        numeric = attributes.get("attr.type") in _NUMBER_TYPES
        self._key = self._keys[id] = _Key(name, attributes.get("for", "all"), numeric)

    def _item(self, tag: str, attributes: dict[str, str]) -> _Item:
        ends = ("id",) if tag == "node" else ("source", "target")
        given = {
            key.name: text for key, text in self._defaults.items() if key.domain in (tag, "all")
        }
        given |= {name: attributes[name] for name in ("label", "labels") if name in attributes}
        usual = self._directed[-1] if self._directed else True
        directed = attributes["directed"] in ("true", "1") if "directed" in attributes else usual
        return _Item(
            self.line, tuple(attributes.get(end, "").strip() for end in ends), given, directed
        )

    def _store(self, tag: str, key: _Key, text: str) -> None:
        text = TypedNumber(text) if key.numeric else text
        if tag == "default":
            self._defaults[key] = text
        elif text and self._open and (item := self._open[-1]):
            item.attributes[key.name] = text
