"""Write facts as RDF or as plain triples, with relation names in one of several styles."""

import json
import re

from hoptrail.graph.terms import Literal, Node

BASE = "http://example.org/"
TYPE = "http://www.w3.org/1999/02/22-rdf-syntax-ns#type"
LABEL = "http://www.w3.org/2000/01/rdf-schema#label"
SUBCLASS = "http://www.w3.org/2000/01/rdf-schema#subClassOf"
XSD = "http://www.w3.org/2001/XMLSchema#"


def spelled(words, style):
    """Return some words as an identifier.

    Args:
        words: Parted by spaces.
        style: "camel", "pascal", "upper", "snake", or "terse", which cuts long words short.
    """
    first, *others = parts = re.findall(r"[a-z0-9]+", words.lower()) or ["value"]
    if style in ("camel", "pascal"):
        return (first if style == "camel" else first.title()) + "".join(map(str.title, others))
    if style == "terse":
        parts = [part[:4] if len(part) > 6 else part for part in parts]
    return "_".join(parts).upper() if style == "upper" else "_".join(parts)


class GraphFile:
    """The facts of a graph that is to be written.

    Args:
        plain: Write three columns of names, with no types or labels. Otherwise N-Triples.
    """

    def __init__(self, plain=False):
        self.plain, self._triples, self._count = plain, {}, 0

    def relation(self, identifier):
        """Return the id that a relation will have in the graph."""
        return identifier if self.plain else f"{BASE}schema/{identifier}"

    def node(self, name, *types):
        """Add a node, and return it. Its name may be None."""
        self._count += 1
        if self.plain:
            return Node(" ".join((name or f"n{self._count}").split()))
        node = Node(f"{BASE}id/n{self._count}")
        if name:
            self.add(node, LABEL, Literal(name))
        for kind in types:
            self.add(node, TYPE, kind)
        return node

    def type(self, words):
        """Return the class that some words name."""
        return Node(f"{BASE}class/{spelled(words, 'pascal')}")

    def add(self, subject, relation, end):
        """Add a triple."""
        self._triples[subject, relation, end] = None

    def write(self, folder):
        """Write the file in a folder, and return its path."""
        folder.mkdir(parents=True, exist_ok=True)
        path = folder / ("graph.tsv" if self.plain else "graph.nt")
        lines = map(_plain_line if self.plain else _rdf_line, self._triples)
        path.write_text("".join(lines), encoding="utf-8")
        return path


def _plain_line(triple):
    subject, relation, end = triple
    cells = (subject.id, relation, end.id if isinstance(end, Node) else end.text)
    return "\t".join(" ".join(cell.replace('"', "").split()) or "-" for cell in cells) + "\n"


def _rdf_line(triple):
    subject, relation, end = triple
    if isinstance(end, Node):
        return f"<{subject.id}> <{relation}> <{end.id}> .\n"
    datatype = f"^^<{end.datatype}>" if end.datatype else ""
    return f"<{subject.id}> <{relation}> {json.dumps(end.text, ensure_ascii=False)}{datatype} .\n"
