"""Parse a large RDF file in a second process, while this one numbers its triples.

A thread would gain nothing, as the parser holds the interpreter's lock. The file is still unpacked,
decoded and held to its limits here, and only its text and its triples travel.
"""

from __future__ import annotations

import pickle
import sys
from collections.abc import Generator, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import chain, islice
from subprocess import DEVNULL, PIPE, Popen
from typing import IO

from hoptrail.errors import HoptrailError
from hoptrail.ingest.files.text import as_stream
from hoptrail.ingest.files.unpacking import CHUNK
from hoptrail.ingest.sources.rdf import ntriples
from hoptrail.ingest.spill import files
from hoptrail.processes.cores import usable_cores

_MANY_CHUNKS = 8


def n_triples(chunks: Iterable[bytes], syntax: str) -> Generator[bytes]:
    """A text's triples as `rewriting.written` gives them. It raises what the parser raises."""
    rest = iter(chunks)
    start = list(islice(rest, _MANY_CHUNKS))
    chunks = chain(start, rest)
    if len(start) == _MANY_CHUNKS and usable_cores() > 1 and (parser := _start(syntax)):
        yield from _relayed(chunks, parser)
    else:
        yield from ntriples.ntriples_batches(ntriples.parse(as_stream(chunks), syntax), files.ROWS)


def _start(syntax: str) -> Popen[bytes] | None:
    """None where no process can be made, or Python is embedded in another program."""
    if getattr(sys, "frozen", False) or not sys.executable:
        return None
    command = [sys.executable, "-P", ntriples.__file__, syntax, str(files.ROWS)]
    try:
        parser = Popen(command, stdin=PIPE, stdout=PIPE, stderr=DEVNULL, pipesize=CHUNK)
    except OSError:
        return None
    assert parser.stdout is not None
    if parser.stdout.read(len(ntriples.READY)) == ntriples.READY:
        return parser
    with parser:
        parser.kill()
    return None


def _relayed(chunks: Iterable[bytes], parser: Popen[bytes]) -> Iterator[bytes]:
    assert parser.stdin is not None and parser.stdout is not None
    with parser, ThreadPoolExecutor(1) as thread:
        try:
            feeding = thread.submit(_feed, chunks, parser.stdin)
            while isinstance(reply := _receive(parser.stdout), bytes):
                yield reply
        finally:
            parser.kill()
    feeding.result()  # a file that cannot be read to its end is the truer cause
    if reply is not None:
        raise reply


def _feed(chunks: Iterable[bytes], pipe: IO[bytes]) -> None:
    with suppress(ConnectionError), pipe:  # the parser stops at an error
        pipe.writelines(chunks)


def _receive(pipe: IO[bytes]) -> bytes | Exception | None:
    try:
        reply: bytes | Exception | None = pickle.load(pipe)
    except (EOFError, pickle.UnpicklingError):
        return HoptrailError(
            "the process that parses RDF died, most likely for lack of memory.\n"
            "Set HOPTRAIL_WORKERS=1 to import in a single process."
        )
    return reply
