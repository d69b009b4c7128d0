"""Parse RDF, and write it out again as N-Triples.

`relay` also runs this file as a script. It imports nothing of hoptrail's, and so starts at once.
"""

from __future__ import annotations

import pickle
import sys
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import islice
from operator import attrgetter
from typing import IO

import pyoxigraph
from pyoxigraph import Quad, RdfFormat

READY = b"ready\n"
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
_AHEAD = 8  # batches, so that parsing goes on while their reader sorts


def parse(content: IO[bytes] | bytes, syntax: str, base: str | None = _BASE) -> Iterable[Quad]:
    """The triples of all of its graphs."""
    quads = pyoxigraph.parse(content, SYNTAXES[syntax], base_iri=base)
    return map(attrgetter("triple"), quads) if SYNTAXES[syntax].supports_datasets else quads


def ntriples_batches(quads: Iterable[Quad], rows: int) -> Iterator[bytes]:
    """In batches of whole lines. `rows` is `spools.ROWS`."""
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


def _serve(syntax: str, rows: str) -> None:
    """Send `READY`, and then as pickles each batch, and None or the parser's error."""
    out, sending = sys.stdout.buffer, deque[Future[None]]()

    def send(reply: object) -> None:
        pickle.dump(reply, out)
        out.flush()

    out.write(READY)
    out.flush()
    with ThreadPoolExecutor(1) as thread:
        try:
            for batch in ntriples_batches(parse(sys.stdin.buffer, syntax), int(rows)):
                sending.append(thread.submit(send, batch))
                if len(sending) > _AHEAD:
                    sending.popleft().result()
        except (SyntaxError, MemoryError) as error:
            thread.submit(send, error)
        else:
            thread.submit(send, None)


if __name__ == "__main__":
    _serve(*sys.argv[1:])
