"""Read SPARQL results as rows of keys: standard JSON, or Virtuoso's CSV.

A *key* is a term as the server holds it, in one string: `<` and an IRI, `_` and a blank node's
label, or `"` and a `literal_key`. Strings hash and compare far faster than terms do.
"""

from __future__ import annotations

import csv
import io
import json
import sys
from collections.abc import Sequence
from functools import cache

import numpy as np

from hoptrail.graph.iris import XSD

Key = str
Row = tuple[Key, ...]  # "" where a column is unbound

# What Virtuoso must add about ?y: its CSV has no types, and it prints a double to six digits.
DETAILS = (
    '(IF(isLiteral(?y), DATATYPE(?y), "") AS ?ytype) (LANG(?y) AS ?ylang) '
    '(IF(isNumeric(?y), STR(?y), "") AS ?yfull)'
)

_STRING, _FLOAT = XSD + "string", XSD + "float"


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
    plain = language or datatype == _STRING
    return f'"{"" if plain else datatype}\0{language.lower()}\0{text}'
