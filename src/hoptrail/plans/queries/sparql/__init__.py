"""SPARQL both ways: plans written as queries, and queries read as plans or run as they are.

Answering only writes queries, so `reading` and `running` are not imported here.
"""

from hoptrail.plans.queries.sparql.errors import NotConvertible, RefusedQuery
from hoptrail.plans.queries.sparql.writing.writer import to_sparql

__all__ = ["NotConvertible", "RefusedQuery", "to_sparql"]
