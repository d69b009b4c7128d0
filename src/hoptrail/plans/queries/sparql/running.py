"""Run a query as it is written, with Oxigraph, on an in-memory copy of the triples it can reach."""

from __future__ import annotations

import tempfile
import threading
import weakref
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from hoptrail.errors import InputError
from hoptrail.graph import iris
from hoptrail.graph.protocol import Graph
from hoptrail.graph.terms import Literal, Node, Term
from hoptrail.plans.queries.sparql.errors import NotConvertible
from hoptrail.plans.queries.sparql.reading.quantities import datatype_kind, equal_terms
from hoptrail.plans.queries.sparql.reading.syntax import Syntax, bare, form
from hoptrail.plans.queries.sparql.reading.tokens import standardise, tokenise
from hoptrail.processes.time_limit import run_with_time_limit
from hoptrail.store.embedded import EmbeddedGraph

if TYPE_CHECKING:
    import pyoxigraph

SECONDS = 60.0
MOST_ROWS = 1_000_000

T = TypeVar("T")
_Spelled = tuple[str, ...]  # an IRI, or a text with its datatype and language

_COMPUTED = ("Aggregate_Count", "Aggregate_Sum", "Aggregate_Avg")
_PICKING = ("Aggregate_Min", "Aggregate_Max", "Aggregate_Sample")
_IN_USE = threading.Lock()  # a fork must not catch a store in mid-load


class QueryTable(NamedTuple):
    """All that a query gives.

    Attributes:
        rows: With their repeats. A cell is a term, a computed number, or None where it is unbound.
            An ASK has one row, of its yes or no.
        ordered: The query has an ORDER BY.
        columns: How many cells a row has.
    """

    rows: list[tuple[Term | int | float | bool | None, ...]]
    ordered: bool
    columns: int


def run_query(
    graph: Graph, text: str, seconds: float | None = SECONDS
) -> list[Term] | int | float | bool:
    """Run a SELECT or ASK query as it is written, whether or not it converts to a plan.

    Args:
        graph: An imported graph.
        text: Standard SPARQL, or Virtuoso's dialect.
        seconds: The time limit, which holds on Linux. Loading the triples does not count.

    Returns:
        The first column's distinct terms; or one count, sum or average; or a yes or no.

    Raises:
        RefusedQuery: The text is an update, or has SERVICE or FROM. Nothing is run.
        InputError: It is not a valid SELECT or ASK query, or it ran out of time.
    """
    tree, cells = _run(graph, text, seconds, _first_column)
    if isinstance(cells, bool):
        return cells
    computed = tree.projection and form(bare(tree.projection[0].expr)) in _COMPUTED
    if computed and len(cells) == 1:
        return _number(cells[0][0])
    return list(dict.fromkeys(_term(graph, *cell) for cell in cells))


def query_table(graph: Graph, text: str, seconds: float | None = SECONDS) -> QueryTable:
    """Run a SELECT or ASK query as `run_query` does, and return all its rows and columns.

    Args:
        graph: An imported graph.
        text: Standard SPARQL, or Virtuoso's dialect.
        seconds: The time limit, which holds on Linux. Loading the triples does not count.

    Raises:
        RefusedQuery: The text is an update, or has SERVICE or FROM. Nothing is run.
        InputError: It is not a valid SELECT or ASK query, ran out of time, or has more than
            `MOST_ROWS` rows.
    """
    tree, found = _run(graph, text, seconds, _all_columns)
    if isinstance(found, bool):
        return QueryTable([(found,)], False, 1)
    (names, rows), computed = found, set(_computed_variables(tree))

    @cache
    def cell(name: str, spelled: _Spelled | None) -> Term | int | float | None:
        if spelled and spelled[1:] and name in computed and datatype_kind(spelled[1]) == "number":
            return _number(spelled[0])
        return _term(graph, *spelled) if spelled else None

    cells = [tuple(map(cell, names, row)) for row in rows]
    return QueryTable([*cells], bool(tree.orderby), len(names))


def _run(
    graph: Graph, text: str, seconds: float | None, read: Callable[[Any], T]
) -> tuple[Any, T | bool]:
    """Return a query's parse tree, and its yes or no or what `read` makes of its solutions."""
    import pyoxigraph

    def run() -> T | bool:
        result = store.query(standard)
        return bool(result) if isinstance(result, pyoxigraph.QueryBoolean) else read(result)

    try:
        standard, tree = standardise(text), Syntax(text).tree
        tokens = (Node(iris.RDF_TYPE) if token == "a" else token for token in tokenise(text))
        named = {token.id for token in tokens if isinstance(token, Node)}
        with _IN_USE:
            store = _store(graph, None if _reaches_everything(tree) else named)
            return tree, run_with_time_limit(seconds, run)
    except (NotConvertible, SyntaxError, RuntimeError, TimeoutError) as error:
        raise InputError(
            f"the query cannot be run: {str(error).splitlines()[0][:200]}.\n"
            "Correct it, or give the question's answers instead."
        ) from error


def _first_column(solutions: Any) -> list[_Spelled]:
    cells = dict.fromkeys(row[0] for row in (solutions if solutions.variables else ()))
    return [_spelled(cell) for cell in cells if cell is not None]


def _all_columns(solutions: Any) -> tuple[list[str], list[list[_Spelled | None]]]:
    rows = [[cell and _spelled(cell) for cell in row] for row in islice(solutions, MOST_ROWS + 1)]
    if len(rows) > MOST_ROWS:
        raise RuntimeError(f"it has more than {MOST_ROWS:,} rows")
    return [variable.value for variable in solutions.variables], rows


def _spelled(cell: Any) -> _Spelled:
    if hasattr(cell, "datatype"):
        return cell.value, cell.datatype.value, cell.language or ""
    return (cell.value,)


def _number(text: str) -> int | float:
    value = float(text)
    return int(value) if value.is_integer() else value


def _computed_variables(tree: Any) -> Iterator[str]:
    """Yield the variables that an AS binds to something other than a term of the graph."""
    if isinstance(tree, dict):
        parts = dict(tree)
        name = parts.get("var" if form(tree) in ("Bind", "GroupAs") else "evar")
        if name and not _is_picked(bare(parts["expr"])):
            yield str(name)
        tree = list(parts.values())
    for part in tree if form(tree) in ("list", "ParseResults") else ():
        yield from _computed_variables(part)


def _is_picked(tree: Any) -> bool:
    """Return whether an expression is a variable, or one of a variable's terms."""
    return form(bare(tree.vars) if form(tree) in _PICKING else tree) == "Variable"


def _reaches_everything(tree: Any) -> bool:
    """Return whether triples of relations that the query does not name can change its result."""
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


def _term(graph: Graph, text: str, datatype: str = "", language: str = "") -> Term:
    """Return a result as the graph spells it: Oxigraph rewrites typed values."""
    if not datatype:
        return Node(iris.node_id(graph.schema, text))
    plain = language or datatype == iris.XSD + "string"
    literal = Literal(text, "" if plain else datatype, language)
    found = [] if plain or graph.degree(literal) else equal_terms(graph, literal)
    typed = [t for t in found if isinstance(t, Literal) and t.datatype == literal.datatype]
    return (*typed, *found, literal)[0]


@dataclass
class _Copy:
    """The part of a graph's export that queries have needed so far."""

    store: pyoxigraph.Store
    relations: set[str] | None  # None once it holds the whole export


_COPIES: weakref.WeakKeyDictionary[EmbeddedGraph, _Copy] = weakref.WeakKeyDictionary()


def _store(graph: Graph, named: set[str] | None) -> pyoxigraph.Store:
    """Return a store that holds at least the relations among some IRIs; with None, all of them."""
    import pyoxigraph

    from hoptrail.store.export import export_graph, relation_triples

    if not isinstance(graph, EmbeddedGraph):
        raise InputError("queries only run on an imported graph.\nGive the question's answers.")
    copy, schema = _COPIES.setdefault(graph, _Copy(pyoxigraph.Store(), set())), graph.schema
    if copy.relations is None:
        return copy.store
    ids = {iris.decode(iris.relation_id(schema, iri), iris.PARSED_PREFIX) for iri in named or ()}
    added_names = not schema.iris and ids & {iris.RDFS_LABEL, iris.SKOS_LABEL}
    if named is None or added_names:
        with tempfile.TemporaryDirectory() as folder:
            export_graph(graph, path := Path(folder, "graph.nt"))
            copy.store.bulk_load(path=path)
        copy.relations = None
    else:
        for relation in sorted((ids & schema.relations.keys()) - copy.relations):
            lines = "".join(relation_triples(graph, relation))
            copy.store.bulk_load(lines, pyoxigraph.RdfFormat.N_TRIPLES)
            copy.relations.add(relation)
    return copy.store
