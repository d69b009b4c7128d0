"""RDF in every usual syntax. Named graphs are merged, and nothing is ever fetched."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

import pyoxigraph
from pyoxigraph import BlankNode, NamedNode, Quad, RdfFormat

from hoptrail.errors import InputError
from hoptrail.graph import iris
from hoptrail.graph.facts import Facts
from hoptrail.graph.layout import literal_key
from hoptrail.graph.readers.formats import bare_name
from hoptrail.graph.readers.limits import too_long
from hoptrail.graph.readers.markup import XmlReader
from hoptrail.graph.readers.nesting import check_nesting, shallow_chunks
from hoptrail.graph.readers.notes import Place
from hoptrail.graph.readers.packing import File
from hoptrail.graph.readers.text import NOT_TEXT, as_stream, is_text, read_lines, utf8_chunks
from hoptrail.graph.terms import Literal
from hoptrail.graph.vocabulary import label_rank

_SYNTAXES = {
    "N-Triples": RdfFormat.N_TRIPLES,
    "N-Quads": RdfFormat.N_QUADS,
    "Turtle": RdfFormat.TURTLE,
    "TriG": RdfFormat.TRIG,
    "RDF/XML": RdfFormat.RDF_XML,
    "JSON-LD": RdfFormat.JSON_LD,
}
_BY_LINE = ("N-Triples", "N-Quads")
_BATCH_LINES = 200
_CORRECT = "Correct the line, or give the file the suffix of its real format."

# Relative IRIs resolve against this, so that ids do not depend on where a file lies.
_BASE = "file:///"
_STRING = iris.XSD + "string"
_SKIPPED = -1


def read_rdf(files: Sequence[tuple[File, str]], facts: Facts) -> None:
    """Add the triples of some files, each in a named syntax and with blank nodes of its own."""
    scopes: set[str] = set()
    for file, syntax in files:
        scope = bare_name(file.path)
        while scope in scopes:
            scope += "+"
        scopes.add(scope)
        before = len(facts.triples)
        try:
            add_quads(_quads(file, syntax), file.place, scope, facts)
        except SyntaxError as error:
            raise _syntax_error(file, syntax, error) from error
        except MemoryError as error:  # the parser's word for a term that overflows its buffer
            raise too_long(file.place, None, "a term") from error
        if len(facts.triples) == before:
            remedy = "Check that it was written in full."
            if syntax == "JSON-LD":
                remedy = 'Give it an "@context" that maps its keys to IRIs.'
            raise file.place.error(None, "it holds no triples", remedy)


def add_quads(quads: Iterable[Quad], place: Place, scope: str, facts: Facts) -> None:
    """Add one source's triples. Its blank nodes are named after `scope`."""
    _FileReader(place, scope, facts).add(quads)


def _quads(file: File, syntax: str) -> Iterable[Quad]:
    if syntax in _BY_LINE and file.place.options.skip_broken:
        return _sound_quads(file, syntax)
    chunks: Iterable[bytes] = utf8_chunks(file)
    if syntax == "RDF/XML":
        XmlReader(file).read()
    elif syntax == "JSON-LD":
        check_nesting(file)
    else:
        chunks = shallow_chunks(file)
    return pyoxigraph.parse(as_stream(chunks), _SYNTAXES[syntax], base_iri=_BASE)


def _sound_quads(file: File, syntax: str) -> Iterator[Quad]:
    """The quads of the lines that parse. A batch with a broken one is parsed line by line."""

    def parse(lines: Iterable[tuple[int, str]]) -> list[Quad]:
        content = "".join(line for _, line in lines).encode(errors="surrogateescape")
        return list(pyoxigraph.parse(content, _SYNTAXES[syntax]))

    for _ in shallow_chunks(file):
        pass
    lines = enumerate(read_lines(file), 1)
    while batch := list(islice(lines, _BATCH_LINES)):
        try:
            yield from parse(batch)
        except SyntaxError:
            for number, line in batch:
                try:
                    yield from parse([(number, line)])
                except SyntaxError as error:
                    file.place.broken(number, _cause(syntax, error), _CORRECT)


def _cause(syntax: str, error: SyntaxError) -> str:
    detail = re.sub(r"^Parser error [^:]*: ", "", error.msg).rstrip(".")
    return f"this is not valid {syntax} ({detail[:200]})"


def _syntax_error(file: File, syntax: str, error: SyntaxError) -> InputError:
    place = file.place
    if syntax == "JSON-LD" and re.search("remote context|LoadDocumentCallback", error.msg, re.I):
        return place.error(
            error.lineno,
            "its @context lies outside the file, and hoptrail fetches nothing",
            'Put the context itself in place of its address. Often {"@vocab": "ADDRESS/"} will do.',
        )
    # A wrong encoding is the truer cause.
    for number, line in enumerate(islice(read_lines(file), error.lineno or 0), 1):
        if not is_text(line):
            return place.error(number, *NOT_TEXT)
    remedy = _CORRECT
    if syntax in _BY_LINE:
        remedy += " --skip-broken leaves such lines out."
    elif place.options.skip_broken:
        remedy += f" In {syntax} one line depends on another, so none can be skipped."
    return place.error(error.lineno, _cause(syntax, error), remedy)


class _FileReader:
    def __init__(self, place: Place, scope: str, facts: Facts) -> None:
        self._place = place
        self._scope = scope
        self._facts = facts
        self._blanks: dict[str, int] = {}

    def add(self, quads: Iterable[Quad]) -> None:
        # This loop runs once a triple, so a known IRI costs one lookup and no call.
        known, extend = self._facts.nodes.get, self._facts.triples.extend
        relations: dict[str, int] = {}
        for quad in quads:
            predicate = quad.predicate.value
            relation = relations.get(predicate)
            if relation is None:
                relation = relations[predicate] = self._relation(predicate)
            if relation == _SKIPPED:
                continue
            subject, target = quad.subject, quad.object
            start = known(subject.value) if type(subject) is NamedNode else None
            if start is None:
                start = self._term(subject)
            end = known(target.value) if type(target) is NamedNode else None
            if end is None:
                end = self._term(target)
            extend((start, relation, end))

    def _relation(self, iri: str) -> int:
        if iri.startswith(iris.PARSED_PREFIX):
            return _SKIPPED  # an export's typed copies of values that are there as spelled too
        id = iris.decode(iri, iris.RELATION_PREFIX)
        if id == iri:
            self._facts.iris |= iri not in (iris.RDFS_LABEL, iris.RDF_TYPE)
            if (rank := label_rank(id)) is not None:
                self._facts.labels[id] = rank
        return self._facts.relations[id]

    def _term(self, term: NamedNode | BlankNode | pyoxigraph.Literal | pyoxigraph.Triple) -> int:
        facts = self._facts
        if isinstance(term, NamedNode):
            iri = term.value
            if iri.startswith(iris.NODE_PREFIX):
                return facts.nodes[iris.decode(iri, iris.NODE_PREFIX)]
            facts.iris = True
            facts.iri_nodes.append(facts.nodes[iri])
            return facts.iri_nodes[-1]
        if isinstance(term, pyoxigraph.Literal):
            language = term.language or ""
            datatype = "" if language or term.datatype.value == _STRING else term.datatype.value
            return ~facts.literals[literal_key(Literal(term.value, datatype, language))]
        if isinstance(term, BlankNode):
            # The parser makes up labels at random, so number them in their order of appearance.
            if term.value not in self._blanks:
                self._blanks[term.value] = facts.nodes[f"_:{self._scope}.{len(self._blanks) + 1}"]
            return self._blanks[term.value]
        raise self._place.error(
            None,
            f"it makes a statement about the triple {str(term)[:200]}, which hoptrail cannot hold",
            "Give the statement a node of its own, and hang its details on that.",
        )
