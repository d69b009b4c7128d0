"""N-Triples and Turtle."""

from __future__ import annotations

import re
from collections import deque
from collections.abc import Iterable, Sequence
from itertools import islice
from pathlib import Path

import pyoxigraph
from pyoxigraph import BlankNode, NamedNode, RdfFormat

from hoptrail.errors import InputError
from hoptrail.graph import iris
from hoptrail.graph.facts import Facts
from hoptrail.graph.layout import literal_key
from hoptrail.graph.readers.text import bad_line, bare_name, open_bytes, read_lines
from hoptrail.graph.sources import format_suffix
from hoptrail.graph.terms import Literal
from hoptrail.graph.vocabulary import label_rank

FORMATS = {
    ".nt": RdfFormat.N_TRIPLES,
    ".ntriples": RdfFormat.N_TRIPLES,
    ".ttl": RdfFormat.TURTLE,
    ".turtle": RdfFormat.TURTLE,
}

# Relative IRIs resolve against this, so that ids do not depend on where a file lies.
_BASE = "file:///"
_STRING = iris.XSD + "string"
_SKIPPED = -1


def read_rdf(paths: Sequence[Path], facts: Facts) -> None:
    """Add the triples of some files, each with blank nodes of its own."""
    scopes: set[str] = set()
    for path in paths:
        scope = bare_name(path)
        while scope in scopes:
            scope += "+"
        scopes.add(scope)
        before = len(facts.triples)
        syntax = FORMATS[format_suffix(path)]
        try:
            with open_bytes(path) as stream:
                _FileReader(path, scope, facts).add(
                    pyoxigraph.parse(stream, syntax, base_iri=_BASE)
                )
        except SyntaxError as error:
            line = error.lineno or 1
            deque(islice(read_lines(path), line), maxlen=0)  # a wrong encoding is the truer cause
            cause = re.sub(r"^Parser error [^:]*: ", "", error.msg).rstrip(".")
            raise bad_line(
                path,
                line,
                f"this is not valid {syntax.name} ({cause[:200]})",
                "Correct the line, or give the file the suffix of its real format.",
            ) from error
        except MemoryError as error:
            raise InputError(
                f"{path} holds a term that is too long to read.\nLook for an unclosed quote."
            ) from error
        if len(facts.triples) == before:
            raise InputError(f"{path} holds no triples.\nCheck that it was written in full.")


class _FileReader:
    def __init__(self, path: Path, scope: str, facts: Facts) -> None:
        self._path = path
        self._scope = scope
        self._facts = facts
        self._blanks: dict[str, int] = {}

    def add(self, quads: Iterable[pyoxigraph.Quad]) -> None:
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
        raise InputError(
            f"{self._path} makes a statement about the triple {term}, which hoptrail cannot hold.\n"
            "Give the statement a node of its own, and hang its details on that."
        )
