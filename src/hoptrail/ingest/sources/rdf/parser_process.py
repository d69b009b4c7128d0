"""Parse a large RDF file in a second process, while this one numbers its triples.

A thread would gain nothing, as the parser holds the interpreter's lock. The file is still unpacked,
decoded and checked against its limits here, and only its text and its triples travel.
"""

from __future__ import annotations

from collections.abc import Generator, Iterable
from itertools import chain, islice

from hoptrail.ingest.files.text import as_stream
from hoptrail.ingest.sources.rdf import ntriples
from hoptrail.ingest.spill import files
from hoptrail.processes.forking import can_fork, usable_cores
from hoptrail.processes.parallel import fork_stage

_MANY_CHUNKS = 8


def n_triples(chunks: Iterable[bytes], syntax: str) -> Generator[bytes]:
    """Yield a UTF-8 text's triples as batches of N-Triples. Raises what the parser raises."""

    def parse(text: Iterable[bytes]) -> Iterable[bytes]:
        return ntriples.ntriples_batches(ntriples.parse(as_stream(text), syntax), files.ROWS)

    rest = iter(chunks)
    start = list(islice(rest, _MANY_CHUNKS))
    if len(start) == _MANY_CHUNKS and usable_cores() > 1 and can_fork(uses_model=False):
        yield from fork_stage(parse, chain(start, rest), "the process that parses RDF")
    else:
        yield from parse(chain(start, rest))
