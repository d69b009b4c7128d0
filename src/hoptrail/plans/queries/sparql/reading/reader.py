"""A SPARQL query as a plan."""

from collections.abc import Sequence
from contextlib import suppress

from hoptrail.graph.protocol import Graph
from hoptrail.graph.terms import Term
from hoptrail.plans.queries.sparql.errors import NotConvertible
from hoptrail.plans.queries.sparql.reading.pattern import Query, Select
from hoptrail.plans.queries.sparql.reading.sets import SetReader
from hoptrail.plans.queries.sparql.reading.syntax import Syntax
from hoptrail.plans.queries.sparql.reading.tables.reader import TableReader
from hoptrail.plans.queries.sparql.reading.translation import Translator
from hoptrail.plans.steps import Plan


def from_sparql(graph: Graph, text: str, topics: Sequence[Term] = ()) -> Plan:
    """Convert a SELECT or ASK query to a plan that gives its answers, or its rows.

    Args:
        graph: It need not hold the query's relations or entities.
        text: Standard SPARQL, or Virtuoso's dialect.
        topics: The plan starts at one of these if it can.

    Returns:
        A plan whose columns are in `ColumnOrder`'s order, which may not be the query's.

    Raises:
        RefusedQuery: The text is an update, or has SERVICE or FROM.
        NotConvertible: No plan says the same, or the text is not SPARQL.
    """
    try:
        syntax = Syntax(text)
        return _plan(graph, Translator(graph, syntax).select(syntax.tree), topics)
    except RecursionError:
        raise NotConvertible("it is too long or too deeply nested") from None


def _plan(graph: Graph, select: Select | Query, topics: Sequence[Term]) -> Plan:
    """Prefer the simplest steps. An order of one column that no Sort says is left out."""
    tables = TableReader(graph, topics)
    if isinstance(select, Query):
        return tables.table(select)
    if select.query.keys and not select.order:
        with suppress(NotConvertible):
            return tables.table(select.query)
    with suppress(NotConvertible):
        return SetReader(graph, topics).plan(select)
    try:
        return tables.plan(select)
    except NotConvertible:
        if not select.columns:
            raise
    return tables.table(select.query)
