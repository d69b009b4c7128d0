"""SPARQL both ways: plans written as queries, and queries read as plans or run as they are."""

from hoptrail.plans.sparql.failures import NotConvertible, RefusedQuery
from hoptrail.plans.sparql.reader import from_sparql
from hoptrail.plans.sparql.running import run_query
from hoptrail.plans.sparql.writer import to_sparql

__all__ = ["NotConvertible", "RefusedQuery", "from_sparql", "run_query", "to_sparql"]
