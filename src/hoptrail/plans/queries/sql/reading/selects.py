"""Convert one SELECT: of rows, of aggregates over them, or of groups."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from dataclasses import replace

from sqlglot import exp

from hoptrail.graph.terms import Quantity
from hoptrail.plans.queries.sparql.errors import NotConvertible
from hoptrail.plans.queries.sql.reading import sets
from hoptrail.plans.queries.sql.reading.analysis.syntax import field_of
from hoptrail.plans.queries.sql.reading.analysis.unification import Vertex
from hoptrail.plans.queries.sql.reading.conditions import narrowing
from hoptrail.plans.queries.sql.reading.expressions import Viewpoint, date_part, plain
from hoptrail.plans.queries.sql.reading.members import (
    MIXED,
    check_unfiltered,
    demands,
    members,
    narrowings,
)
from hoptrail.plans.queries.sql.reading.scope import GUARDED, Scope, Selection
from hoptrail.plans.steps import Group, KeepIf, Plan, Reduce, Sort
from hoptrail.plans.tables.expressions import (
    Aggregate,
    DateUnit,
    Ends,
    Expression,
    GroupKey,
    parts_of,
)


def read(scope: Scope) -> Selection:
    """Convert a SELECT, beginning at the table that the attempt's choices give.

    Raises:
        NotConvertible: No plan that begins there means it.
    """
    select = scope.select
    is_one_row = select.aggregates and not select.group
    if select.places and (select.places[0] > 1 if is_one_row else not select.order):
        raise NotConvertible("it has a LIMIT and no ORDER BY, so its rows are arbitrary")
    if select.group:
        return _groups(scope)
    if select.having:
        raise NotConvertible("it has a HAVING and no GROUP BY")
    if not select.aggregates:
        return _rows(scope)
    # SQLite takes other columns from the row that holds a lone minimum or maximum.
    only, *others = select.aggregates
    if isinstance(only, exp.Min | exp.Max) and not others and any(map(field_of, select.outputs)):
        outputs = [only.this if output == only else output for output in select.outputs]
        order = [(only.this, isinstance(only, exp.Max))]
        best = replace(select, outputs=outputs, order=order, places=(1, 1))
        return _rows(replace(scope, select=best))
    return _totals(scope)


def _root(scope: Scope, rank: Callable[[Vertex], tuple[int, ...]], *more: Vertex) -> Vertex:
    rows = sorted(dict.fromkeys([*scope.joins.required, *more]), key=rank)
    return rows[scope.choices.pick(scope.joins, len(rows))]


def _distance(scope: Scope, root: Vertex, ends: Collection[Vertex]) -> tuple[int, int]:
    """Return how many hops on the ways to some vertices have several ends, and how many in all."""
    edges = [edge for end in ends for edge in scope.joins.route(root, end)]
    return sum(not edge.single for edge in edges), len(edges)


def _rows(scope: Scope) -> Selection:
    select, joins = scope.select, scope.joins
    shown, keys = scope.values_in(*select.outputs), scope.values_in(*(k for k, _ in select.order))
    root = _root(scope, lambda row: _distance(scope, row, [*shown, *keys]))
    moves = not select.order and len(shown) == 1 and not scope.choices.rather(GUARDED)
    implied = keys if select.places else shown if moves else []
    asked = demands(scope, root, implied, [] if select.places else shown)
    check_unfiltered(scope, root, asked, [*shown, *keys])
    view, sorted_on = Viewpoint(scope, root), {joins.branch(root, key) for key in keys} - {None}
    computed = scope.values_in(*(o for o in select.outputs if not field_of(plain(o))))
    if any(joins.branch(root, value) in sorted_on for value in shown) or (
        sorted_on and not field_of(select.order[0][0])
    ):
        raise NotConvertible(MIXED)
    if any(joins.branch(root, value) for value in computed):
        raise NotConvertible("it computes with several rows of a joined table")
    steps = members(scope, root, asked)
    counted = scope.identify_rows(root)
    if select.distinct:
        counted = root in scope.determined(*shown) and not _distance(scope, root, shown)[0]
    if select.places and select.places != (1, 1) and not counted:
        if not (select.distinct and set(keys) == set(shown) and len(shown) == 1):
            raise NotConvertible("its LIMIT counts rows that its joins repeat, or DISTINCT merges")
        view, counted = Viewpoint(scope, scope.shown(shown[0])), True
        steps = sets.followed(scope.graph.schema, steps, joins.path(root, view.members))
    return _shown(view, steps, counted)


def _totals(scope: Scope) -> Selection:
    select, joins = scope.select, scope.joins
    used = scope.values_in(*select.outputs)
    rows = joins.rows if any(map(_counts_repeats, select.aggregates)) else []
    root = _root(scope, lambda row: (_distance(scope, row, rows)[0], *_distance(scope, row, used)))
    view = Viewpoint(scope, root, "all", root)
    columns = tuple(map(view.shown, select.outputs))
    used += _reached(scope, root, columns)
    asked = demands(scope, root, used if len(select.aggregates) == 1 else ())
    check_unfiltered(scope, root, asked, used)
    steps = members(scope, root, asked)
    match columns:
        case (Aggregate("count", Ends(path)),):
            steps = sets.followed(scope.graph.schema, steps, path)
            return Selection(steps, reduce=Reduce("count"))
        case (Aggregate("minimum" | "maximum" as how, Ends(path, kind)),) if kind:
            if scope.nested or not scope.choices.rather(GUARDED):
                return Selection(steps, reduce=Reduce(how, path))
        case (Aggregate("sum" | "average" as how, Ends(path)),):
            last = [root, *(edge.end for edge in joins.route(root, used[0]))][-2]
            if scope.identify_rows(last) and (scope.nested or not scope.choices.rather(GUARDED)):
                return Selection(steps, reduce=Reduce(how, path))
    return Selection(steps, columns)


def _groups(scope: Scope) -> Selection:
    select, joins = scope.select, scope.joins
    key, unit = _group_key(scope)
    used = scope.values_in(*select.aggregates)
    rows = joins.rows if any(map(_counts_repeats, select.aggregates)) else []

    def rank(row: Vertex) -> tuple[int, ...]:
        return row is key, _distance(scope, row, rows)[0], *_distance(scope, row, [*used, key])

    root = _root(scope, rank, *[key] * (key.table is not None and key not in joins.rows))
    view = Viewpoint(scope, key, "member" if root is key else "group", root, unit)
    aggregates = [view.compared(node) for node in select.aggregates]
    used += _reached(scope, root, aggregates)
    tests = [narrowing(view, clause) for clause in select.having]
    having = tuple(step for test in tests for step in test.filters)
    if any(test.among for test in tests):
        raise NotConvertible("it tests groups with a subquery")
    if root is key:
        asked = demands(scope, root, used if _drops_empty_groups(view, having) else ())
        check_unfiltered(scope, root, asked, used)
        return _shown(view, (*members(scope, root, asked), *having), not select.distinct)
    asked, after = demands(scope, root, [key]), []
    if branch := joins.branch(root, key):
        if any(joins.branch(root, vertex) is branch for vertex in used):
            raise NotConvertible(MIXED)
        after = [d for d in asked if all(key in joins.passed(root, v) for v in d.vertices)]
        asked = [demand for demand in asked if demand not in after]
    check_unfiltered(scope, root, asked, [*used, key])
    others, filters = narrowings(scope, key, after)
    if others:
        raise NotConvertible(MIXED)
    steps = (*members(scope, root, asked), Group(joins.path(root, key), unit), *filters, *having)
    selection = _shown(view, steps, not select.distinct)
    return replace(selection, grouped=GroupKey((), unit).shown)


def _group_key(scope: Scope) -> tuple[Vertex, DateUnit | None]:
    """Return the row that a GROUP BY's columns settle and that settles them, or its one value."""
    keys, joins = [plain(key) for key in scope.select.group], scope.joins
    if len(keys) == 1 and (part := date_part(keys[0])):
        return scope.value(part[0]), part[1]
    values = [scope.value(key) for key in keys]
    settled, fixed = scope.determined(*values), scope.determined()
    fitting = [
        vertex
        for vertex in joins.vertices
        if vertex in settled and (vertex not in fixed or vertex in joins.determined(values, True))
        if scope.determined(vertex).issuperset(values)
    ]
    if not fitting:
        raise NotConvertible("it groups by several columns that no one row or value settles")
    plain_outputs = scope.values_in(*filter(field_of, scope.select.outputs))
    return min(fitting, key=lambda v: (not v.table, *_distance(scope, v, plain_outputs))), None


def _drops_empty_groups(view: Viewpoint, having: Plan) -> bool:
    """Return whether a row that the join gives no group would not reach the result anyway."""
    select = view.scope.select
    if select.places == (1, 1) and isinstance(select.order[0][0], exp.AggFunc):
        return select.order[0][1] or not isinstance(select.order[0][0], exp.Count)
    match having:
        case (KeepIf(Aggregate(), test, Quantity(low=bound)),):
            return (test == ">" and bound >= 0) or (test in (">=", "=") and bound > 0)
    return False


def _counts_repeats(aggregate: exp.Expr) -> bool:
    return not (
        isinstance(aggregate, exp.Min | exp.Max) or isinstance(aggregate.this, exp.Distinct)
    )


def _reached(scope: Scope, root: Vertex, expressions: Sequence[Expression]) -> list[Vertex]:
    """Return the vertices at which the side paths of some expressions end."""
    paths = {p.path for whole in expressions for p in parts_of(whole) if isinstance(p, Ends)}
    return [vertex for vertex in scope.joins.vertices if scope.joins.path(root, vertex) in paths]


def _shown(view: Viewpoint, steps: Plan, counted: bool) -> Selection:
    """Add a query's order, its limit and its outputs to the steps that make its members."""
    scope, select, joins = view.scope, view.scope.select, view.scope.joins
    keys = [(view.sorted_by(key), descending) for key, descending in select.order]
    places, sorts = select.places, tuple(Sort(*key) for key in keys)
    if places:
        ranking = keys if places == (1, 1) else keys[:1]
        steps += tuple(sets.top(*key, places) for key in ranking)
        sorts = () if len(ranking) == len(keys) else sorts
    ordered = bool(keys) and not scope.nested and (not places or places[0] < places[1])
    shown = scope.values_in(*select.outputs)
    if not ordered and all(field_of(plain(output)) for output in select.outputs):
        # Columns that all lie beyond another table's rows are about those.
        ways = [joins.route(view.members, scope.shown(value)) for value in shown]
        shared = [edges[0].end for edges in zip(*ways, strict=False) if len(set(edges)) == 1]
        rows = [vertex for vertex in shared if vertex.table]
        if rows and (scope.nested or not scope.choices.rather(GUARDED)):
            steps = sets.followed(scope.graph.schema, steps, joins.path(view.members, rows[-1]))
            view, counted = Viewpoint(scope, rows[-1]), False
    distinct = view.members in scope.determined(*shown)
    return Selection(
        steps,
        tuple(map(view.shown, select.outputs)),
        view.members.table,
        sorts if ordered else (),
        ordered,
        distinct=distinct,
        counted=counted or (select.distinct and distinct),
        star=select.star and len(select.sources) == 1,
    )
