"""Convert the queries that are made of others: set operations, and a SELECT from a subquery."""

from __future__ import annotations

from dataclasses import replace

from sqlglot import exp

from hoptrail.graph.schema import Schema
from hoptrail.plans.queries.sparql.errors import NotConvertible
from hoptrail.plans.queries.sql.parsing import bare
from hoptrail.plans.queries.sql.reading import sets
from hoptrail.plans.queries.sql.reading.choices import Choices
from hoptrail.plans.queries.sql.reading.scope import ROUNDABOUT, Selection
from hoptrail.plans.steps import Plan, Reduce
from hoptrail.plans.steps.combine import SetOperation
from hoptrail.plans.tables.expressions import Ends

_OPERATIONS: dict[type, SetOperation] = {
    exp.Union: "or",
    exp.Intersect: "and",
    exp.Except: "all but",
}


def set_operation(
    schema: Schema, choices: Choices, tree: exp.SetOperation, left: Selection, right: Selection
) -> Selection:
    """Convert a UNION, an INTERSECT or an EXCEPT, given its two sides.

    Raises:
        NotConvertible: The sides show neither one column nor the same columns of one table.
    """
    operation, distinct = _OPERATIONS[type(tree)], bool(tree.args.get("distinct"))
    if any(tree.args.get(part) for part in ("order", "limit", "with_", "by_name")):
        raise NotConvertible("it sorts or limits the result of a set operation")
    if not (distinct or operation == "or"):
        raise NotConvertible("it uses INTERSECT ALL or EXCEPT ALL")
    columns = (*left.columns, *right.columns)
    if left.reduce or right.reduce or not all(isinstance(column, Ends) for column in columns):
        raise NotConvertible("it combines the rows of two queries that compute their columns")
    alike = left.table and left.table is right.table and left.columns == right.columns
    if alike and (left.distinct or operation == "or"):
        steps = sets.combined(operation, left.steps, right.steps, not choices.rather(ROUNDABOUT))
        counted = distinct and left.distinct
        return Selection(steps, left.columns, left.table, distinct=left.distinct, counted=counted)
    if len(columns) != 2:
        raise NotConvertible("it combines pairs of values that do not identify rows of one table")
    steps = sets.combined(operation, _values(schema, left), _values(schema, right), False)
    return Selection(steps, (Ends(),), distinct=True, counted=distinct)


def from_subquery(schema: Schema, tree: exp.Select, inner: Selection) -> Selection:
    """Convert a SELECT that only counts the rows of a subquery, or shows them as they are.

    Raises:
        NotConvertible: It does more.
    """
    parts = {name for name, part in tree.args.items() if part}
    output = bare(tree.selects[0])
    if parts == {"expressions", "from_"} and len(tree.selects) == 1:
        if isinstance(output, exp.Star):
            return replace(inner, sorts=(), ordered=False)
        if isinstance(output, exp.Count) and isinstance(output.this, exp.Star):
            if inner.counted:
                return Selection(inner.steps, reduce=Reduce("count"))
            merged = bare(tree.args["from_"].this).args.get("distinct")
            if merged and [type(column) for column in inner.columns] == [Ends]:
                return Selection(_values(schema, inner), reduce=Reduce("count"))
    raise NotConvertible("it reads from a subquery or a function")


def _values(schema: Schema, selection: Selection) -> Plan:
    """Return the steps that lead to the literals of a query's one column."""
    (column,) = selection.columns
    assert isinstance(column, Ends)
    path = column.path or ((sets.name_hop(selection.table),) if selection.table else ())
    return sets.followed(schema, selection.steps, path)
