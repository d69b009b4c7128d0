"""Find the rows of one table that take part in a query's join and pass its conditions."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from typing import NamedTuple

from hoptrail.plans.queries.sparql.errors import NotConvertible
from hoptrail.plans.queries.sql.reading import sets
from hoptrail.plans.queries.sql.reading.analysis.syntax import Clause
from hoptrail.plans.queries.sql.reading.analysis.unification import Vertex
from hoptrail.plans.queries.sql.reading.conditions import is_existential, narrowing
from hoptrail.plans.queries.sql.reading.expressions import Viewpoint
from hoptrail.plans.queries.sql.reading.scope import GUARDED, ROUNDABOUT, Scope
from hoptrail.plans.steps import Combine, Keep, Plan, Step

MIXED = "it filters rows of a joined table that it also shows, sorts by or aggregates"


class Demand(NamedTuple):
    """A clause and the values that it tests; or with no clause, a row that must be there."""

    vertices: tuple[Vertex, ...]
    clause: Clause = ()


def demands(
    scope: Scope, root: Vertex, implied: Collection[Vertex] = (), shown: Collection[Vertex] = ()
) -> list[Demand]:
    """Return what a query's WHERE and inner joins ask of a row.

    Args:
        scope: The query.
        root: The row.
        implied: A later step drops the members that do not reach these.
        shown: A member that does not reach these would get empty cells. That they are there is
            asked only in the guarded form, as it is of the row that a foreign key refers to.
    """
    joins = scope.joins
    found = [
        Demand(tuple(scope.values_in(*(atom.test for atom in clause))), clause)
        for clause in scope.select.where
    ]
    if any(joins.passed(root, *d.vertices) & {*joins.rows} - {*joins.required} for d in found):
        raise NotConvertible("it tests a table on the right of a LEFT JOIN")
    tested = [d.vertices[0] for d in found if len(d.clause) == 1 and is_existential(d.clause)]
    reached, displayed = joins.passed(root, *implied, *tested), joins.passed(root, *shown)
    wanted = []
    for row in joins.required:
        for edge in reversed(joins.route(root, row)):
            if edge.end in reached and not (edge.dangles and edge.end in implied):
                break
            certain = edge.is_column and not (edge.has_gaps or edge.dangles)
            optional = edge.is_column or edge.end in displayed
            if not certain and edge.end.table and (not optional or scope.choices.rather(GUARDED)):
                wanted.append(edge.end)
                break
    for row in dict.fromkeys(wanted):
        if row not in joins.passed(root, *(other for other in wanted if other is not row)):
            found.append(Demand((row,)))
    return found


def check_unfiltered(
    scope: Scope, root: Vertex, asked: Sequence[Demand], used: Collection[Vertex]
) -> None:
    """Raise `NotConvertible` if a side path to a used vertex would reach rows that are not meant.

    A side path takes all the rows that it leads to, so where there are several, none may be tested.
    """
    joins = scope.joins
    branches, passed = {joins.branch(root, vertex) for vertex in used}, joins.passed(root, *used)
    for vertices, clause in asked:
        narrows = clause or vertices[0] not in passed
        if narrows and any(joins.branch(root, v) in branches - {None} for v in vertices):
            raise NotConvertible(MIXED)


def members(scope: Scope, root: Vertex, asked: Sequence[Demand]) -> Plan:
    """Return the steps that make the set of a table's rows that meet some demands."""
    assert root.table is not None
    others, filters = narrowings(scope, root, asked)
    first = others[0] if others else (sets.every(root.table),)
    steps = (*first, *(Combine("and", other) for other in others[1:]), *filters)
    return sets.with_own_aggregates(scope.graph.schema, steps)


def narrowings(scope: Scope, root: Vertex, asked: Sequence[Demand]) -> tuple[list[Plan], Plan]:
    """Return the sets that a row must be in, and the steps that it must pass.

    Two demands on a table of which a row has several must hold for the same one of those. Side
    paths cannot say that, so such a set begins at that table and follows the join back.
    """
    joins, others, filters = scope.joins, list[Plan](), list[Step]()
    branches = [{joins.branch(root, vertex) for vertex in demand.vertices} for demand in asked]
    left = list(asked)
    for branch in dict.fromkeys(joins.branch(root, v) for d in asked for v in d.vertices):
        own = [demand for demand, its in zip(asked, branches, strict=True) if branch in its]
        if branch is None:
            continue
        inside = all(branch in joins.passed(root, v) for demand in own for v in demand.vertices)
        by_path = len(own) == 1 and is_existential(own[0].clause)
        if by_path and not (inside and own[0].clause and scope.choices.rather(ROUNDABOUT)):
            continue
        if not inside or branch.table is None:
            raise NotConvertible("one condition ties a row to several rows of another table")
        within = [demand for demand in own if demand != Demand((branch,))]
        steps = members(scope, branch, within)
        others.append(sets.followed(scope.graph.schema, steps, joins.path(branch, root)))
        left = [demand for demand in left if demand not in own]
        if joins.route(branch, root)[-1].dangles and scope.choices.rather(GUARDED):
            filters.append(_is_row(scope, root, root))
    for vertices, clause in left:
        if clause:
            steps, among = narrowing(Viewpoint(scope, root), clause)
            filters += steps
            others += [among] if among else []
        elif joins.route(root, vertices[0])[-1].dangles:
            filters.append(_is_row(scope, root, vertices[0]))
        else:
            filters.append(Keep(joins.path(root, vertices[0]), "has"))
    return others, tuple(filters)


def _is_row(scope: Scope, root: Vertex, row: Vertex) -> Keep:
    """Return the condition that drops the keys which match no row."""
    assert row.table is not None
    return Keep(scope.joins.path(root, row), "is a", sets.every(row.table).terms)
