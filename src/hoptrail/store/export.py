"""Write a graph as the N-Triples on which its plans' SPARQL runs."""

from __future__ import annotations

import gzip
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from itertools import islice
from pathlib import Path

import numpy as np
import pyoxigraph

from hoptrail.errors import InputError
from hoptrail.graph import iris
from hoptrail.graph.schema import Schema
from hoptrail.graph.terms import Hop, Node, Term
from hoptrail.storage import replace_file
from hoptrail.store.embedded import EmbeddedGraph
from hoptrail.store.layout import VALUE_KINDS

_BATCH = 1 << 16


def export_graph(graph: EmbeddedGraph, out: Path) -> None:
    """Write every triple as spelled, the typed values that SPARQL needs, and the names."""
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


def _lines(graph: EmbeddedGraph) -> Iterator[str]:
    terms = [_spell(graph.schema, graph.term(at)) for at in range(len(graph.arrays.values))]
    yield from _triples(graph, terms)
    yield from _names(graph, terms)


def _spell(schema: Schema, term: Term) -> str:
    if isinstance(term, Node):
        return f"<{iris.node_iri(schema, term.id)}>"
    datatype = pyoxigraph.NamedNode(term.datatype) if term.datatype else None
    return str(pyoxigraph.Literal(term.text, datatype=datatype, language=term.language or None))


def _triples(graph: EmbeddedGraph, terms: Sequence[str]) -> Iterator[str]:
    schema, arrays = graph.schema, graph.arrays
    relations = [f"<{iris.relation_iri(schema, id)}>" for id in schema.relations]
    companions = [
        None if relation.native else f"<{iris.parsed_iri(schema, id)}>"
        for id, relation in schema.relations.items()
    ]
    kinds = {code: kind for kind, code in VALUE_KINDS.items()}
    typed = {
        term: str(iris.typed_literal(kinds[int(arrays.value_kinds[term])], arrays.values[term]))
        for term in np.flatnonzero(arrays.value_kinds).tolist()
    }
    keys, offsets, targets = arrays.group_keys.data, arrays.group_offsets.data, arrays.targets.data
    for group in np.flatnonzero(arrays.group_keys % 2 == 0).data:
        subject, relation = divmod(keys[group] // 2, len(relations))
        for target in targets[offsets[group] : offsets[group + 1]]:
            yield f"{terms[subject]} {relations[relation]} {terms[target]} .\n"
            if companions[relation] and target in typed:
                yield f"{terms[subject]} {companions[relation]} {typed[target]} .\n"


def _names(graph: EmbeddedGraph, terms: Sequence[str]) -> Iterator[str]:
    """Labels for the nodes that had no IRI. They never add to a relation of the graph's own."""
    relations = graph.schema.relations
    predicate = next((id for id in (iris.RDFS_LABEL, iris.SKOS_LABEL) if id not in relations), None)
    if predicate is None:
        return
    for index in range(graph.schema.nodes):
        if terms[index].startswith("<" + iris.NODE_PREFIX):
            node = graph.term(index)
            if (name := graph.name(node)) and not _is_labelled(graph, node):
                yield f"{terms[index]} <{predicate}> {pyoxigraph.Literal(name)} .\n"


def _is_labelled(graph: EmbeddedGraph, node: Term) -> bool:
    return (
        iris.RDFS_LABEL in graph.schema.relations
        and graph.follow(graph.select([node]), Hop(iris.RDFS_LABEL)).size > 0
    )
