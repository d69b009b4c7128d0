"""Write a graph as the N-Triples on which its plans' SPARQL runs."""

from __future__ import annotations

import gzip
from collections.abc import Callable, Iterator, Sequence
from contextlib import nullcontext
from functools import cache
from itertools import islice
from pathlib import Path

import numpy as np
import pyoxigraph

from hoptrail.errors import InputError
from hoptrail.graph import iris
from hoptrail.graph.literals.long_numbers import exact_value
from hoptrail.graph.schema import Schema
from hoptrail.graph.terms import Hop, Node, Term
from hoptrail.storage import replace_file
from hoptrail.store.adjacency import Indices
from hoptrail.store.embedded import EmbeddedGraph
from hoptrail.store.layout import KINDS_BY_CODE

_BATCH = 1 << 16


def export_graph(graph: EmbeddedGraph, out: Path) -> None:
    """Write every triple as spelled, the typed values that SPARQL needs, and the names.

    Args:
        graph: The same graph always gives the same bytes.
        out: A file whose name ends in .nt or .nt.gz. It is replaced atomically.

    Raises:
        HoptrailError: It has another name, or cannot be written.
    """
    name = out.name.lower()
    if not name.endswith((".nt", ".nt.gz")):
        raise InputError(f"{out}: an export is N-Triples.\nEnd its name with .nt or .nt.gz.")
    with replace_file(out) as path, path.open("wb") as file:
        # With no name and no time in its header, the same graph gives the same bytes.
        zipped = name.endswith(".gz")
        with gzip.GzipFile("", "wb", 6, file, mtime=0) if zipped else nullcontext(file) as stream:
            lines = _lines(graph)
            while batch := "".join(islice(lines, _BATCH)):
                stream.write(batch.encode())


def relation_triples(graph: EmbeddedGraph, relation: str) -> Iterator[str]:
    """Yield the lines that the export holds for one relation, its typed copies included.

    Args:
        graph: An imported graph.
        relation: The id of one of its relations.
    """
    ids = list(graph.schema.relations)
    (groups,) = (graph.arrays.group_keys % (2 * len(ids)) == 2 * ids.index(relation)).nonzero()
    return _triples(graph, groups, cache(lambda index: _spell(graph.schema, graph.term(index))))


def _lines(graph: EmbeddedGraph) -> Iterator[str]:
    terms = [_spell(graph.schema, graph.term(at)) for at in range(len(graph.arrays.values))]
    yield from _triples(graph, np.flatnonzero(graph.arrays.group_keys % 2 == 0), terms.__getitem__)
    yield from _names(graph, terms)


def _spell(schema: Schema, term: Term) -> str:
    if isinstance(term, Node):
        return f"<{iris.node_iri(schema, term.id)}>"
    datatype = pyoxigraph.NamedNode(term.datatype) if term.datatype else None
    return str(pyoxigraph.Literal(term.text, datatype=datatype, language=term.language or None))


def _triples(graph: EmbeddedGraph, groups: Indices, spell: Callable[[int], str]) -> Iterator[str]:
    """Yield the triples of some forward groups, and the typed copies of their parsed values."""
    schema, arrays, ids = graph.schema, graph.arrays, list(graph.schema.relations)

    @cache
    def predicates(id: str) -> tuple[str, str | None]:
        parsed = None if schema.relations[id].native else iris.parsed_iri(schema, id)
        return iris.relation_iri(schema, id), parsed

    @cache
    def typed(term: int, in_full: bool) -> str:
        # Beside a double, SPARQL rounds a decimal, so a relation's copies are all of one type.
        if in_full and (value := graph.value(graph.term(term))) and value.kind == "number":
            return str(iris.exact_literal(exact_value(value)))
        return str(iris.typed_literal(KINDS_BY_CODE[kinds[term]], arrays.values[term]))

    keys, offsets, targets = arrays.group_keys.data, arrays.group_offsets.data, arrays.targets.data
    kinds = arrays.value_kinds.data
    for group in groups.data:
        term, relation = divmod(keys[group] // 2, len(ids))
        subject, (predicate, parsed) = spell(term), predicates(ids[relation])
        in_full = schema.relations[ids[relation]].long_numbers
        for target in targets[offsets[group] : offsets[group + 1]]:
            yield f"{subject} <{predicate}> {spell(target)} .\n"
            if parsed and kinds[target]:
                yield f"{subject} <{parsed}> {typed(target, in_full)} .\n"


def _names(graph: EmbeddedGraph, terms: Sequence[str]) -> Iterator[str]:
    """Yield labels for the nodes that had no IRI, under a predicate that the graph does not use."""
    relations = graph.schema.relations
    predicate = next((id for id in (iris.RDFS_LABEL, iris.SKOS_LABEL) if id not in relations), None)
    if predicate is None:
        return
    hop = Hop(iris.RDFS_LABEL)
    for index in range(graph.schema.nodes):
        if terms[index].startswith("<" + iris.NODE_PREFIX):
            node = graph.term(index)
            labelled = hop.relation in relations and graph.follow(graph.select([node]), hop).size
            if (name := graph.name(node)) and not labelled:
                yield f"{terms[index]} <{predicate}> {pyoxigraph.Literal(name)} .\n"
