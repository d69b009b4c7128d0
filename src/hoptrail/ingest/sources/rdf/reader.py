"""Read RDF files. Named graphs are merged, and nothing is ever fetched."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from itertools import accumulate, islice

from pyoxigraph import Quad

from hoptrail.errors import InputError
from hoptrail.ingest.facts import Facts
from hoptrail.ingest.files.formats import bare_name
from hoptrail.ingest.files.limits import MAX_NESTING, MAX_TEXT_BYTES, too_deep, too_long
from hoptrail.ingest.files.text import NOT_TEXT, is_text, read_lines, utf8_chunks
from hoptrail.ingest.files.unpacking import File
from hoptrail.ingest.files.xml_reader import XmlReader
from hoptrail.ingest.sources.rdf import ntriples
from hoptrail.ingest.sources.rdf.batches import BatchEncoder
from hoptrail.ingest.sources.rdf.parser_process import n_triples

_BY_LINE = ("N-Triples", "N-Quads")
_BATCH_LINES = 200
_CORRECT = "Correct the line, or give the file the suffix of its real format."
# A string or IRI may end with the chunk, and is then read again with the next one.
_TOKEN = re.compile(
    rb"(?P<open><<|[\[({])|(?P<close>>>|[\])}])"
    rb'|"""(?:[^"\\]++|\\.?|"(?!""))*+(?:"""|\Z)|"(?:[^"\\\n]++|\\.?)*+"?'
    rb"|'''(?:[^'\\]++|\\.?|'(?!''))*+(?:'''|\Z)|'(?:[^'\\\n]++|\\.?)*+'?"
    rb"|<[^<>\s]*+>?|#[^\r\n]*+|\\.?|>",
    re.DOTALL,
)
_STEPS = dict.fromkeys(b"[({", 1) | dict.fromkeys(b"])}", -1)
_NOT_BRACKETS = bytes(byte for byte in range(256) if byte not in _STEPS)


def read_rdf(files: Sequence[tuple[File, str]], facts: Facts) -> None:
    """Add the triples of some RDF files to the facts.

    Args:
        files: Each file with its syntax, such as "Turtle". Each has blank nodes of its own.
        facts: Takes the triples into its spill file.

    Raises:
        InputError: A file is invalid, is over a limit, or holds no triples.
    """
    scopes: set[str] = set()
    for file, syntax in files:
        encoder = BatchEncoder(file.origin, bare_name(file.path), scopes, facts)
        before = facts.spill.count
        try:
            if syntax in _BY_LINE and file.origin.options.skip_broken:
                encoder.add_quads(_valid_quads(file, syntax))
            else:
                with closing(n_triples(_checked_chunks(file, syntax), syntax)) as lines:
                    encoder.add_batches(lines)
        except SyntaxError as error:
            raise _syntax_error(file, syntax, error) from error
        except MemoryError as error:  # the parser's word for a term that overflows its buffer
            if type(error) is not MemoryError or not error.args:
                raise
            raise too_long(file.origin, "a term") from error
        if facts.spill.count == before:
            remedy = "Check that it was written in full."
            if syntax == "JSON-LD":
                remedy = 'Give it an "@context" that maps its keys to IRIs.'
            raise file.origin.error("it holds no triples", remedy)


def _checked_chunks(file: File, syntax: str) -> Iterable[bytes]:
    if syntax == "RDF/XML":
        XmlReader(file).read()
    elif syntax == "JSON-LD":
        _check_nesting(file)
    else:
        return _shallow_chunks(file)
    return utf8_chunks(file)


def _valid_quads(file: File, syntax: str) -> Iterator[Quad]:
    """Yield the quads of the lines that parse. A batch with a broken one is parsed line by line."""

    def parse(lines: Iterable[tuple[int, str]]) -> list[Quad]:
        content = "".join(line for _, line in lines).encode(errors="surrogateescape")
        return list(ntriples.parse(content, syntax, base=None))

    for _ in _shallow_chunks(file):
        pass
    lines = read_lines(file)
    while batch := list(islice(lines, _BATCH_LINES)):
        try:
            yield from parse(batch)
        except SyntaxError:
            for number, line in batch:
                try:
                    yield from parse([(number, line)])
                except SyntaxError as error:
                    file.origin.reject_line(number, _cause(syntax, error), _CORRECT)


def _cause(syntax: str, error: SyntaxError) -> str:
    detail = re.sub(r"^Parser error [^:]*: ", "", error.msg).rstrip(".")
    return f"this is not valid {syntax} ({detail[:200]})"


def _syntax_error(file: File, syntax: str, error: SyntaxError) -> InputError:
    origin = file.origin
    if syntax == "JSON-LD" and re.search("remote context|LoadDocumentCallback", error.msg, re.I):
        return origin.error(
            "its @context lies outside the file, and hoptrail fetches nothing",
            'Put the context itself in place of its address. Often {"@vocab": "ADDRESS/"} will do.',
            error.lineno,
        )
    # A wrong encoding is the likelier cause.
    for number, line in islice(read_lines(file), error.lineno or 0):
        if not is_text(line):
            return origin.error(*NOT_TEXT, number)
    remedy = _CORRECT
    if syntax in _BY_LINE:
        remedy += " --skip-broken leaves such lines out."
    elif origin.options.skip_broken:
        remedy += f" In {syntax} one line depends on another, so none can be skipped."
    return origin.error(_cause(syntax, error), remedy, error.lineno)


def _check_nesting(file: File) -> None:
    """Refuse huge terms, and brackets so deep that a native parser would overflow its stack."""
    depth, line, rest = 0, 1, b""
    for chunk in utf8_chunks(file):
        text, rest = rest + chunk, b""
        for token in _TOKEN.finditer(text):
            if token.lastgroup == "close":
                depth = max(depth - 1, 0)
            elif token.lastgroup == "open":
                depth += 1
                if depth > MAX_NESTING:
                    raise too_deep(file.origin, line + text.count(b"\n", 0, token.start()))
            elif token.end() == len(text):
                rest = token[0]
        line += text.count(b"\n", 0, len(text) - len(rest))
        if len(rest) > MAX_TEXT_BYTES:
            raise too_long(file.origin, "a term", line)


def _shallow_chunks(file: File) -> Iterator[bytes]:
    """Yield `utf8_chunks`, refusing a file that nests too deep.

    A quick count includes the brackets in strings. Only if it is high does `_check_nesting` run.
    """
    depth = quoted_triples = 0
    checked = False
    for chunk in utf8_chunks(file):
        if not checked:
            steps = map(_STEPS.__getitem__, chunk.translate(None, _NOT_BRACKETS))
            depths = list(accumulate(steps, initial=depth))
            quoted_triples += chunk.count(b"<<") if b"<" in chunk else 0  # far quicker
            if checked := max(depths) - min(0, *depths) + quoted_triples > MAX_NESTING:
                _check_nesting(file)
            depth = max(depths[-1], 0)
        yield chunk
