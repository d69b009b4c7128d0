"""Parse GraphML, as APOC, TinkerPop, yEd, Gephi and NetworkX write it."""

from __future__ import annotations

from collections import defaultdict
from typing import NamedTuple

from hoptrail.ingest.files.unpacking import File
from hoptrail.ingest.files.xml_reader import XmlReader
from hoptrail.ingest.sources.networks.items import Item, json_list, network_grids
from hoptrail.ingest.sources.networks.recording import record_source
from hoptrail.ingest.tables.grid import Grid, TypedNumber, cell_text

GROUP_RELATION = "part of"

_NUMBER_TYPES = ("int", "integer", "long", "float", "double")
_BOOLEANS = {"true": "true", "1": "true", "false": "false", "0": "false"}
# yEd and yEd Live keep labels among the shapes.
_DRAWINGS = ("nodegraphics", "edgegraphics", "NodeLabels", "EdgeLabels")
_DRAWN_LABELS = ("NodeLabel", "EdgeLabel", "Label.Text", "Label")
_CAPTION_IDS = ("label", "edgelabel")  # Gephi's


class _Key(NamedTuple):
    """An attribute that GraphML declares.

    Attributes:
        name: Empty for one that only says how to draw.
        type: Its `attr.type`; or "list" or "drawing".
        is_caption: It is the text that an editor shows on an edge.
    """

    name: str
    type: str = "string"
    is_caption: bool = False


def read_graphml(file: File) -> list[Grid]:
    """Read a GraphML file. Values keep their spelling, which NetworkX's reader would lose.

    Args:
        file: It is held in memory.

    Raises:
        InputError: It is not valid XML, or has a hyperedge.
    """
    reader = _GraphmlReader(file)
    reader.read(reader.texts.append)
    nodes, edges = reader.items["node"], reader.items["edge"]
    grids = network_grids(file.origin, file.path, nodes, edges)
    source = None if file.origin.options.separator else record_source(nodes, edges, reader.types)
    for grid in grids:
        grid.source = source
    return grids


class _GraphmlReader(XmlReader):
    def __init__(self, file: File) -> None:
        super().__init__(file)
        self.items: dict[str, list[Item]] = {"node": [], "edge": []}
        self.texts: list[str] = []
        self.types = defaultdict[tuple[str, str], set[str]](set)  # by domain and name
        self._keys: dict[tuple[str, str], _Key] = {}  # by domain and id
        self._defaults: dict[tuple[str, _Key], str] = {}
        self._domain, self._key = "all", _Key("")
        # The elements that are open, each with its data so far. A graph's own data is no fact.
        self._open: list[tuple[str, Item | None, dict[_Key, list[str]]]] = []
        self._directed = [True]
        self._inside_data: list[str] = []
        self._drawn: list[str] = []
        self._realizer = 0  # counts down to the state in which a group is shown

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        if self._inside_data:
            self._start_in_data(tag, attributes)
            return
        self.texts.clear()
        if tag == "key":
            self._declare(attributes)
        elif tag in ("data", "default"):
            self._inside_data, self._drawn, self._realizer = [tag], [], 0
            if tag == "data":
                id, domain = attributes.get("key", ""), self._open[-1][0] if self._open else ""
                self._key = self._keys.get((domain, id)) or self._keys.get(("", id), _Key(id))
        elif tag == "graph":
            self._open.append((tag, None, {}))
            stated = attributes.get("edgedefault")
            self._directed.append(stated != "undirected" if stated else self._directed[-1])
        elif tag in self.items:
            self._start_item(tag, attributes)
        elif tag in ("port", "hyperedge"):
            self._open.append((tag, None, {}))
            if tag == "hyperedge":
                remedy = "Make it a node, with an edge to each end."
                self.file.origin.reject_line(self.line, "a hyperedge cannot be read", remedy)

    def end(self, tag: str) -> None:
        if self._inside_data:
            self._end_in_data(tag)
        elif tag in ("graph", "port", "hyperedge", *self.items):
            _, item, data = self._open.pop()
            if item:
                self._finish(tag, item, data)
            if tag == "graph":
                self._directed.pop()

    def _declare(self, attributes: dict[str, str]) -> None:
        id, drawn = attributes.get("id", ""), attributes.get("yfiles.type")
        name, self._domain = attributes.get("attr.name", id), attributes.get("for", "all")
        kind = "list" if "attr.list" in attributes else attributes.get("attr.type", "string")
        if (drawn or name) in _DRAWINGS:
            self._key = _Key("label", "drawing", is_caption=True)
        else:
            self._key = _Key("" if drawn or id == "edgeid" else name, kind, id in _CAPTION_IDS)
        for domain in self.items if self._domain == "all" else [self._domain]:
            declared = attributes.get("attr.list") or attributes.get("attr.type", "string")
            self.types[domain, self._key.name].add(declared)
        # APOC declares one id twice, for nodes and for edges.
        self._keys[self._domain, id] = self._keys["", id] = self._key

    def _start_item(self, tag: str, attributes: dict[str, str]) -> None:
        ends = ("id",) if tag == "node" else ("source", "target")
        item = Item(self.line, tuple(attributes.get(end, "").strip() for end in ends), {})
        stated = attributes.get("directed")
        item.directed = stated in ("true", "1") if stated else self._directed[-1]
        item.label = attributes.get("labels" if tag == "node" else "label", "").strip()
        if tag == "node" and attributes.get("label"):
            item.attributes["label"] = attributes["label"].strip()
        groups = [group for kind, group, _ in self._open if group and kind == tag == "node"]
        if groups:
            ids = item.ids + groups[-1].ids
            self.items["edge"].append(Item(self.line, ids, {}, label=GROUP_RELATION))
        self._open.append((tag, item, {}))
        self.items[tag].append(item)

    def _start_in_data(self, tag: str, attributes: dict[str, str]) -> None:
        self._inside_data.append(tag)
        if self._key.type != "drawing":
            return
        if tag == "Realizers" and attributes.get("active", "").isdecimal():
            self._realizer = int(attributes["active"][:9])
        elif tag in _DRAWN_LABELS:
            self.texts[:] = [attributes.get("Text", "")]

    def _end_in_data(self, tag: str) -> None:
        self._inside_data.pop()
        is_drawing = self._key.type == "drawing"
        if is_drawing and tag in _DRAWN_LABELS:
            if self._realizer == 0:
                self._drawn.append(" ".join("".join(self.texts).split()))
            self.texts.clear()
        elif self._inside_data[-1:] == ["Realizers"]:
            self._realizer -= 1
        if self._inside_data:
            return
        texts = list(filter(None, self._drawn)) if is_drawing else ["".join(self.texts).strip()]
        if tag == "default" and texts:
            self._defaults[self._domain, self._key] = texts[0]
        elif tag == "data" and self._open:
            self._open[-1][2].setdefault(self._key, []).extend(texts)

    def _finish(self, tag: str, item: Item, data: dict[_Key, list[str]]) -> None:
        """Give an item its attributes. TinkerPop repeats a key for each of several values."""
        for (domain, key), text in self._defaults.items():
            if domain in (tag, "all"):
                data.setdefault(key, [text])
        for key, texts in data.items():
            if key.name in ("label", "labels", "TYPE") and item.label in texts:
                texts.remove(item.label)  # APOC writes it twice or three times
            if key.type == "drawing" and texts[1:]:
                item.attributes["other label"], texts = cell_text(texts[1:]), texts[:1]
            cells = [_typed(key.type, text) for text in texts if text]
            if cells and key.name:
                item.attributes[key.name] = cell_text(cells) if cells[1:] else cells[0]
                item.caption = key.name if key.is_caption else item.caption


def _typed(kind: str, text: str) -> str:
    if kind == "list":
        items = json_list(text)
        return cell_text(text.strip("[]").split(",")) if items is None else items
    if kind == "boolean":
        return _BOOLEANS.get(text.lower(), text)
    return TypedNumber(text) if kind in _NUMBER_TYPES else text
