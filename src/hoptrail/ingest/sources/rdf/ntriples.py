"""Parse RDF, and write it out again as N-Triples."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import islice
from operator import attrgetter
from typing import IO

import pyoxigraph
from pyoxigraph import Quad, RdfFormat

SYNTAXES = {
    "N-Triples": RdfFormat.N_TRIPLES,
    "N-Quads": RdfFormat.N_QUADS,
    "Turtle": RdfFormat.TURTLE,
    "TriG": RdfFormat.TRIG,
    "RDF/XML": RdfFormat.RDF_XML,
    "JSON-LD": RdfFormat.JSON_LD,
}

_BASE = "file:///"  # relative IRIs resolve against this, so ids do not depend on where a file lies
_BYTES_PER_ROW = 6
_TRIPLES = 512  # written at a time


def parse(content: IO[bytes] | bytes, syntax: str, base: str | None = _BASE) -> Iterable[Quad]:
    """Return the triples of all of a text's graphs. `syntax` is a key of `SYNTAXES`."""
    quads = pyoxigraph.parse(content, SYNTAXES[syntax], base_iri=base)
    return map(attrgetter("triple"), quads) if SYNTAXES[syntax].supports_datasets else quads


def ntriples_batches(quads: Iterable[Quad], rows: int) -> Iterator[bytes]:
    """Yield triples as N-Triples, in batches of whole lines sized for spill blocks of `rows`."""
    triples, pieces, size = iter(quads), [], 0
    while piece := pyoxigraph.serialize(
        islice(triples, min(_TRIPLES, rows)), None, RdfFormat.N_TRIPLES
    ):
        pieces.append(piece)
        size += len(piece)
        if size >= rows * _BYTES_PER_ROW:
            yield b"".join(pieces)
            pieces, size = [], 0
    if pieces:
        yield b"".join(pieces)
