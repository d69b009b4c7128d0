"""SPARQL both ways: plans written as queries, and queries read as plans or run as they are."""

from hoptrail.plans.queries.sparql.errors import NotConvertible, RefusedQuery
from hoptrail.plans.queries.sparql.reading.reader import from_sparql
from hoptrail.plans.queries.sparql.running import run_query
from hoptrail.plans.queries.sparql.writing.writer import to_sparql

__all__ = ["NotConvertible", "RefusedQuery", "from_sparql", "run_query", "to_sparql"]
