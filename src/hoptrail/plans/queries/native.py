"""A plan in the query language of the graph's own source: SQL or Cypher."""

from __future__ import annotations

from hoptrail.graph.protocol import Graph
from hoptrail.graph.sources import SourceDatabase, SourcePropertyGraph
from hoptrail.plans.queries.translating import UntranslatableError
from hoptrail.plans.steps import Plan


def to_sql(graph: Graph, plan: Plan) -> str | None:
    """Return a query that gives a plan's rows on the database that the graph came from.

    Args:
        graph: The graph that the plan ran on.
        plan: A finished plan.

    Returns:
        None where the graph is not from one database, or the plan has no exact translation.
    """
    source, mapping = graph.schema.source, graph.schema.mapping
    if not isinstance(source, SourceDatabase) or mapping is None:
        return None
    from hoptrail.plans.queries.sql.writing.writer import write_sql

    try:
        return write_sql(graph, source, mapping, plan)
    except UntranslatableError:
        return None


def to_cypher(graph: Graph, plan: Plan) -> str | None:
    """Return a query that gives a plan's rows on the property graph that the graph came from.

    Args:
        graph: The graph that the plan ran on.
        plan: A finished plan.

    Returns:
        None where the graph is not from a property graph, or the plan has no exact translation.
    """
    if not isinstance(source := graph.schema.source, SourcePropertyGraph):
        return None
    from hoptrail.plans.queries.cypher.writer import write_cypher

    try:
        return write_cypher(graph, source, plan)
    except UntranslatableError:
        return None
