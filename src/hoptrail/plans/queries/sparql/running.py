"""Run a query as it is written, with Oxigraph, on an in-memory copy of the triples it can reach."""

from __future__ import annotations

import tempfile
import threading
import weakref
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from hoptrail.errors import InputError
from hoptrail.graph import iris
from hoptrail.graph.protocol import Graph
from hoptrail.graph.terms import Literal, Node, Term
from hoptrail.plans.queries.sparql.errors import NotConvertible
from hoptrail.plans.queries.sparql.reading.quantities import read_quantity
from hoptrail.plans.queries.sparql.reading.syntax import Syntax, bare, form
from hoptrail.plans.queries.sparql.reading.tokens import standardise, tokenise
from hoptrail.processes.time_limit import run_with_time_limit
from hoptrail.store.embedded import EmbeddedGraph

if TYPE_CHECKING:
    import pyoxigraph

SECONDS = 60.0

_COMPUTED = ("Aggregate_Count", "Aggregate_Sum", "Aggregate_Avg")
_IN_USE = threading.Lock()  # a fork must not catch a store in mid-load


def run_query(
    graph: Graph, text: str, seconds: float | None = SECONDS
) -> list[Term] | int | float | bool:
    """A query's answers: its first column's distinct terms, one count, sum or average, or a yes/no.

    Args:
        seconds: The time limit, which holds on Linux. Loading the triples does not count.

    Raises:
        RefusedQuery: The text is an update, or has SERVICE or FROM. Nothing is run.
        InputError: It is not a valid SELECT or ASK query, or it ran out of time.
    """
    try:
        standard, tree = standardise(text), Syntax(text).tree
        if form(tree) not in ("SelectQuery", "AskQuery"):
            raise NotConvertible("it is not a SELECT or ASK query")
        tokens = (Node(iris.RDF_TYPE) if token == "a" else token for token in tokenise(text))
        named = {token.id for token in tokens if isinstance(token, Node)}
        with _IN_USE:
            store = _store(graph, None if _reaches_everything(tree) else named)
            cells = run_with_time_limit(seconds, lambda: _first_column(store, standard))
    except (NotConvertible, SyntaxError, RuntimeError, TimeoutError) as error:
        raise InputError(
            f"the query cannot be run: {str(error).splitlines()[0][:200]}.\n"
            "Correct it, or give the question's answers instead."
        ) from error
    if isinstance(cells, bool):
        return cells
    computed = tree.projection and form(bare(tree.projection[0].expr)) in _COMPUTED
    if computed and len(cells) == 1:
        value = float(cells[0][0])
        return int(value) if value.is_integer() else value
    return list(dict.fromkeys(t for cell in cells for t in _terms(graph, *cell)))


def _first_column(store: pyoxigraph.Store, query: str) -> bool | list[tuple[str, ...]]:
    """Each distinct cell, as an IRI, or as a text with its datatype and language."""
    import pyoxigraph

    result: Any = store.query(query)
    if isinstance(result, pyoxigraph.QueryBoolean):
        return bool(result)
    return [
        (cell.value, cell.datatype.value, cell.language or "")
        if isinstance(cell, pyoxigraph.Literal)
        else (cell.value,)
        for cell in dict.fromkeys(row[0] for row in (result if result.variables else ()))
        if cell is not None
    ]


def _reaches_everything(tree: Any) -> bool:
    """Whether triples of relations that the query does not name can change its result."""
    if form(tree) == "TriplesBlock":
        terms = [term for run in tree.triples for term in run]
        if any(form(predicate) == "Variable" for predicate in terms[1::3]):
            return True
    if isinstance(tree, dict):
        unbounded = form(tree) == "PathElt" and dict(tree).get("mod") in ("*", "?")
        if unbounded or form(tree) == "PathNegatedPropertySet":
            return True
        return any(map(_reaches_everything, tree.values()))
    return form(tree) in ("list", "ParseResults") and any(map(_reaches_everything, tree))


def _terms(graph: Graph, text: str, datatype: str = "", language: str = "") -> list[Term]:
    """A result as the graph spells it: Oxigraph rewrites typed values."""
    if not datatype:
        return [Node(iris.node_id(graph.schema, text))]
    plain = language or datatype == iris.XSD + "string"
    literal = Literal(text, "" if plain else datatype, language)
    if not plain and not graph.degree(literal) and (quantity := read_quantity(literal)):
        equal = graph.compare(None, "=", quantity)
        found = graph.members(equal, equal.size).items
        typed = [t for t in found if isinstance(t, Literal) and t.datatype == literal.datatype]
        return [*(typed or found or [literal])[:1]]
    return [literal]


class _Copy:
    """The part of a graph's export that queries have needed so far."""

    def __init__(self) -> None:
        import pyoxigraph

        self.store = pyoxigraph.Store()
        self._relations: set[str] = set()
        self._whole = False

    def load(self, graph: EmbeddedGraph, named: set[str] | None) -> None:
        import pyoxigraph

        from hoptrail.store.export import export_graph

        if self._whole:
            return
        relations = graph.schema.relations
        ids = {
            iris.decode(iris.relation_id(graph.schema, iri), iris.PARSED_PREFIX)
            for iri in named or ()
        }
        added_names = not graph.schema.iris and ids & {iris.RDFS_LABEL, iris.SKOS_LABEL}
        if named is None or added_names:
            with tempfile.TemporaryDirectory() as folder:
                export_graph(graph, path := Path(folder, "graph.nt"))
                self.store.bulk_load(path=path, format=pyoxigraph.RdfFormat.N_TRIPLES)
            self._whole = True
            return
        for relation in sorted((ids & relations.keys()) - self._relations):
            self.store.bulk_extend(_quads(graph, relation))
            self._relations.add(relation)


_COPIES: weakref.WeakKeyDictionary[EmbeddedGraph, _Copy] = weakref.WeakKeyDictionary()


def _store(graph: Graph, named: set[str] | None) -> pyoxigraph.Store:
    """A store that holds at least the relations among some IRIs; with None, all of them."""
    if not isinstance(graph, EmbeddedGraph):
        raise InputError("queries only run on an imported graph.\nGive the question's answers.")
    if graph not in _COPIES:
        _COPIES[graph] = _Copy()
    _COPIES[graph].load(graph, named)
    return _COPIES[graph].store


def _quads(graph: EmbeddedGraph, relation: str) -> Iterator[pyoxigraph.Quad]:
    """One relation's triples and their typed companions, as the export has them."""
    from pyoxigraph import Literal as Value
    from pyoxigraph import NamedNode, Quad

    def spelled(term: Term) -> Any:
        if isinstance(term, Node):
            return NamedNode(iris.node_iri(schema, term.id))
        datatype = NamedNode(term.datatype) if term.datatype else None
        return Value(term.text, datatype=datatype, language=term.language or None)

    schema, arrays = graph.schema, graph.arrays
    predicate = NamedNode(iris.relation_iri(schema, relation))
    companion = NamedNode(iris.parsed_iri(schema, relation))
    slots, slot = 2 * len(schema.relations), 2 * list(schema.relations).index(relation)
    for group in np.flatnonzero(arrays.group_keys % slots == slot).tolist():
        subject = spelled(graph.term(int(arrays.group_keys[group]) // slots))
        begin, end = arrays.group_offsets[group : group + 2]
        for target in map(graph.term, arrays.targets[begin:end].tolist()):
            yield Quad(subject, predicate, spelled(target))
            if not schema.relations[relation].native and (value := graph.value(target)):
                yield Quad(subject, companion, iris.typed_literal(value.kind, value.low))
