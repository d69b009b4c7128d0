"""Read SPARQL results as rows of keys, and convert between keys and terms.

A *key* is a term as the server holds it, in one string: `<` and an IRI, `_` and a blank node's
label, or `"` and a `literal_key`. Strings hash and compare far faster than terms do.
"""

from __future__ import annotations

import csv
import io
import json
import sys
from collections.abc import Sequence
from functools import cache, lru_cache

import numpy as np

from hoptrail.graph import iris
from hoptrail.graph.iris import XSD
from hoptrail.graph.literals.values import BOOLEAN, canonical_boolean
from hoptrail.graph.schema import Schema
from hoptrail.graph.terms import Hop, Literal, Node, Term
from hoptrail.store.layout import literal_from_key, literal_key

Key = str
Row = tuple[Key, ...]  # "" where a column is unbound

# What Virtuoso must add about ?y: its CSV has no types, and it prints a double to six digits.
DETAILS = (
    '(IF(isLiteral(?y), DATATYPE(?y), "") AS ?ytype) (LANG(?y) AS ?ylang) '
    '(IF(isNumeric(?y), STR(?y), "") AS ?yfull)'
)

_STRING, _FLOAT = XSD + "string", XSD + "float"

ENCODED = "<" + iris.NODE_PREFIX

_BLANK = "_::"  # no IRI and no blank node of a file begins so
_CACHE_SIZE = 1 << 17


class UnreadableError(ValueError):
    """A reply is not a whole set of results."""


def to_int(key: Key) -> int:
    """Return the value of a count that the server gave."""
    return int(key[1:].rpartition("\0")[2])


def read_json(content: bytes, columns: Sequence[str]) -> list[Row]:
    """Read the rows of a reply in the standard JSON format. Raises `UnreadableError`."""

    def key(row: dict[str, dict[str, str]], column: str) -> Key:
        if (cell := row.get(column)) is None:
            return ""
        if cell["type"] in ("uri", "bnode"):
            return sys.intern(("<" if cell["type"] == "uri" else "_") + cell["value"])
        full = row[f"{column}full"]["value"] if f"{column}full" in row else ""
        return _literal(cell["value"], cell.get("datatype", ""), cell.get("xml:lang", ""), full)

    try:
        rows = json.loads(content, strict=False)["results"]["bindings"]
        return [tuple(key(row, column) for column in columns) for row in rows]
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        raise UnreadableError from error


def read_csv(content: bytes, columns: Sequence[str]) -> list[Row]:
    """Read the rows of Virtuoso's CSV. Only y can hold a literal, and it comes with `DETAILS`."""
    width, node_key = len(columns), cache(_node)
    try:
        header, *lines = csv.reader(io.StringIO(content.decode(), newline=""), strict=True)
    except (ValueError, csv.Error) as error:
        raise UnreadableError from error
    even = all(len(line) == len(header) for line in lines)
    if not (even and content.endswith(b"\n") and header[:width] == list(columns)):
        raise UnreadableError
    rows = [tuple(map(node_key, line[:width])) for line in lines]
    if "y" in columns:
        y = columns.index("y")
        for place, line in enumerate(lines):
            if line[width] or line[width + 1]:
                row = rows[place]
                rows[place] = (*row[:y], _literal(line[y], *line[width:]), *row[y + 1 :])
    return rows


def _node(text: str) -> Key:
    return text and sys.intern(("_" if text.startswith("nodeID://") else "<") + text)


def _literal(text: str, datatype: str, language: str, full: str) -> Key:
    if full:
        text = str(np.float32(full)) if datatype == _FLOAT else full
    if datatype == BOOLEAN:
        text = canonical_boolean(text)
    plain = language or datatype == _STRING
    return f'"{"" if plain else datatype}\0{language.lower()}\0{text}'


def term_of(key: Key) -> Term:
    """Return a key's term. A node of an export gets the id that it had before the export."""
    if key[0] == '"':
        return literal_from_key(key[1:])
    return Node(iris.decode(key[1:], iris.NODE_PREFIX) if key[0] == "<" else _BLANK + key[1:])


def sort_key(key: Key) -> str:
    """Return a text that sorts terms as the embedded store does: nodes by id, then literals."""
    term = term_of(key)
    return f"0{term.id}" if isinstance(term, Node) else f"1{key}"


def own_iris(keys: Sequence[Key]) -> list[int]:
    """Return the positions of the IRIs that no export made up, and which may so serve as names."""
    return [i for i, key in enumerate(keys) if key[0] == "<" and not key.startswith(ENCODED)]


class Keys:
    """One graph's conversions. A *slot* is a relation's number times two, plus one for backwards.

    Args:
        schema: Its order numbers the relations.
        predicates: Each relation's key, in that order.
        encoded: The graph is an export, in which ids that are not IRIs are encoded.
    """

    def __init__(self, schema: Schema, predicates: Sequence[Key], encoded: bool) -> None:
        self._schema, self._encoded, self.predicates = schema, encoded, predicates
        self.hops = [Hop(id, way) for id in schema.relations for way in ("forward", "backward")]
        self.forward_slots = {key: 2 * number for number, key in enumerate(predicates)}
        self._slots = {id: 2 * number for number, id in enumerate(schema.relations)}
        self.term = lru_cache(_CACHE_SIZE)(term_of)
        self.place = lru_cache(_CACHE_SIZE)(sort_key)
        self.key = lru_cache(_CACHE_SIZE)(self._key)

    def slots(self, hop: Hop) -> tuple[int, ...]:
        """Return a hop's slot: two for both directions, none if the graph lacks the relation."""
        slot = self._slots.get(hop.relation)
        if slot is None:
            return ()
        return (slot, slot + 1) if hop.direction == "both" else (slot + (hop[1] == "backward"),)

    def _key(self, term: Term) -> Key:
        if isinstance(term, Literal):
            return '"' + literal_key(term)
        if term.id.startswith(_BLANK):
            return "_" + term.id.removeprefix(_BLANK)
        encoded = self._encoded or term.id.startswith("_:")
        return "<" + (iris.node_iri(self._schema, term.id) if encoded else term.id)
