"""Read SPARQL results, in XML or JSON, as rows of keys.

A *key* is a term as the server holds it, in one string: `<` and an IRI, `_` and a blank node's
label, or `"` and a `literal_key`. Strings hash and compare far faster than terms do.
"""

from __future__ import annotations

import json
import re
import sys
from collections.abc import Sequence
from xml.parsers import expat

from hoptrail.graph.iris import XSD

Key = str
Row = tuple[Key, ...]  # "" where a column is unbound

XML = "application/sparql-results+xml"
JSON = "application/sparql-results+json"

_STRING = XSD + "string"
_RETURN_IN_LITERAL = re.compile(rb"<literal[^>]*>[^<]*\r")


class UnreadableError(ValueError):
    """A reply is not a whole set of results."""


def number(key: Key) -> int:
    """A count that the server gave."""
    return int(key.rpartition("\0")[2])


def read_rows(content: bytes, columns: Sequence[str]) -> list[Row]:
    """The rows of a reply. Its first character tells its format, whatever its headers say."""
    try:
        read = _from_json if content[:100].lstrip()[:1] == b"{" else _from_xml
        return read(content, columns)
    except (ValueError, LookupError, TypeError, AttributeError, expat.ExpatError) as error:
        raise UnreadableError from error


def _literal(text: str, datatype: str, language: str) -> Key:
    plain = language or datatype == _STRING
    return f'"{"" if plain else datatype}\0{language.lower()}\0{text}'


def _from_json(content: bytes, columns: Sequence[str]) -> list[Row]:
    def key(cell: dict[str, str] | None) -> Key:
        if cell is None:
            return ""
        if cell["type"] in ("uri", "bnode"):
            return sys.intern(("<" if cell["type"] == "uri" else "_") + cell["value"])
        return _literal(cell["value"], cell.get("datatype", ""), cell.get("xml:lang", ""))

    rows = json.loads(content, strict=False)["results"]["bindings"]
    return [tuple(key(row.get(column)) for column in columns) for row in rows]


def _from_xml(content: bytes, columns: Sequence[str]) -> list[Row]:
    if b"\r" in content and _RETURN_IN_LITERAL.search(content):
        raise ValueError("XML would read a carriage return as a line feed")
    places = {column: place for place, column in enumerate(columns)}
    rows: list[Row] = []
    row, text = [""] * len(columns), list[str]()
    place, marks, ended = 0, dict[str, str](), False

    def start(tag: str, attributes: dict[str, str]) -> None:
        nonlocal place, marks
        if tag == "binding":
            place = places[attributes["name"]]
        marks = attributes
        text.clear()

    def end(tag: str) -> None:
        nonlocal row, ended
        if tag == "uri":
            row[place] = sys.intern("<" + "".join(text))
        elif tag == "literal":
            row[place] = _literal(
                "".join(text), marks.get("datatype", ""), marks.get("xml:lang", "")
            )
        elif tag == "result":
            rows.append(tuple(row))
            row = [""] * len(columns)
        elif tag == "bnode":
            row[place] = "_" + "".join(text)
        elif tag == "results":
            ended = True
        elif tag == "triple":
            raise ValueError("hoptrail cannot hold a statement about a triple")

    def refuse(*_: object) -> None:
        raise ValueError("results have no document type, and so no entities to expand")

    parser = expat.ParserCreate()
    parser.buffer_text = True
    parser.StartElementHandler, parser.EndElementHandler = start, end
    parser.CharacterDataHandler, parser.StartDoctypeDeclHandler = text.append, refuse
    parser.Parse(content.lstrip(), True)
    if not ended:
        raise ValueError("it holds no results")
    return rows
