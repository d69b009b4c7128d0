"""Convert the tests of a WHERE or a HAVING, as they are seen from the members of a set."""

from __future__ import annotations

from typing import NamedTuple

from sqlglot import exp

from hoptrail.graph.terms import Literal, Node, Path, Quantity, Term
from hoptrail.plans.queries.sparql.errors import NotConvertible
from hoptrail.plans.queries.sql.parsing import bare
from hoptrail.plans.queries.sql.reading import constants, sets
from hoptrail.plans.queries.sql.reading.analysis.syntax import Atom, Clause, field_of
from hoptrail.plans.queries.sql.reading.analysis.unification import Vertex
from hoptrail.plans.queries.sql.reading.constants import constant_text
from hoptrail.plans.queries.sql.reading.expressions import Viewpoint, plain
from hoptrail.plans.queries.sql.reading.scope import GUARDED, ROUNDABOUT, TEXTUAL, unsupported
from hoptrail.plans.steps import (
    Combine,
    Condition,
    Either,
    Keep,
    KeepIf,
    Match,
    Plan,
    Start,
    ValueOf,
)
from hoptrail.plans.steps.tables.keep_if import ValueTest
from hoptrail.plans.tables.expressions import DatePart, Ends, Expression, PlanValue, kind_of

_TESTS: dict[type, ValueTest] = {
    exp.EQ: "=",
    exp.NEQ: "!=",
    exp.LT: "<",
    exp.LTE: "<=",
    exp.GT: ">",
    exp.GTE: ">=",
}
_NEGATED: dict[ValueTest, ValueTest] = {"=": "!=", "<": ">=", ">": "<="}
_NEGATED |= {negation: test for test, negation in _NEGATED.items()}
_MIRRORED: dict[ValueTest, ValueTest] = {"<": ">", ">": "<", "<=": ">=", ">=": "<="}
_TEXT = "it compares text by its order, or with another column"


class Narrowing(NamedTuple):
    """What a clause asks of the members: to pass some steps, or to be in another set.

    Attributes:
        filters: A condition with its alternatives, after any guard.
        among: The steps that make that set.
    """

    filters: Plan = ()
    among: Plan = ()


def is_existential(clause: Clause) -> bool:
    """Return whether a clause becomes steps that keep a member if any end of a path passes."""

    def holds(test: exp.Expr, negated: bool) -> bool:
        if isinstance(test, exp.Is):
            return negated
        if isinstance(test, exp.In) and (query := test.args.get("query")):
            return not (negated or _computes(query)) and field_of(test.this) is not None
        if type(test) in _TESTS:
            sides = [plain(test.this), plain(test.expression)]
            comparison = _NEGATED[_TESTS[type(test)]] if negated else _TESTS[type(test)]
            # KeepIf tests the best of several ends, which says nothing of whether one is equal.
            if comparison == "!=" or (comparison == "=" and any(map(_computes, sides))):
                return False
            own = [s for s in sides if constant_text(s) is None and not isinstance(s, exp.Query)]
            return len(own) == 1 and field_of(own[0]) is not None
        is_known = isinstance(test, exp.Like | exp.ILike | exp.Between)
        return is_known and not negated and field_of(test.this) is not None

    return all(holds(*atom) for atom in clause)


def _computes(node: exp.Expr) -> bool:
    return isinstance(node, exp.Query) and any(output.find(exp.AggFunc) for output in node.selects)


def narrowing(view: Viewpoint, clause: Clause) -> Narrowing:
    """Convert a clause.

    Raises:
        NotConvertible: No step says one of its tests.
    """
    parts = [_atom(view, atom) for atom in clause]
    conditions = _merged([part for part in parts if not isinstance(part, tuple)])
    filters: Plan = (*conditions[:1], *map(Either, conditions[1:]))
    if others := [part for part in parts if isinstance(part, tuple)]:
        others += [(_every(view), *filters)] if filters else []
        return Narrowing(among=(*others[0], *(Combine("or", other) for other in others[1:])))
    tested = view.scope.values_in(*(atom.test for atom in clause))
    only = conditions[0]
    if len(filters) == 1 and isinstance(only, Keep | Match) and only.negated and tested:
        route = view.scope.joins.route(view.members, tested[0])
        needs_value = not isinstance(clause[0].test, exp.Is) and any(e.has_gaps for e in route)
        if needs_value and view.scope.choices.rather(GUARDED):
            return Narrowing((Keep(tuple(edge.hop for edge in route), "has"), only))
    return Narrowing(filters)


def _merged(conditions: list[Condition]) -> list[Condition]:
    """Return alternatives, with those that look for terms at the end of one path made one."""
    merged: dict[object, Condition] = {}
    named: dict[Path, dict[Term, None]] = {}
    for condition in conditions:
        match condition:
            case Keep(path, "=", tuple(terms)):
                named.setdefault(path, {}).update(dict.fromkeys(terms))
                merged[path] = Keep(path, "=", tuple(named[path]))
            case _:
                merged[condition] = condition
    return list(merged.values())


def _atom(view: Viewpoint, atom: Atom) -> Condition | Plan:
    test, negated = atom
    match test:
        case exp.Is() if isinstance(test.expression, exp.Null):
            path = view.scope.joins.path(view.members, view.scope.value(test.this))
            return Keep(path, "has" if negated else "has not")
        case exp.Like() | exp.ILike() if (pattern := constant_text(test.expression)) is not None:
            return _like(view, test.this, pattern, negated)
        case exp.Between() if not test.args.get("symmetric"):
            return _between(view, test, negated)
        case exp.In() if (query := test.args.get("query")) and field_of(test.this):
            return _comparison(view, plain(test.this), "!=" if negated else "=", query)
        case _ if type(test) in _TESTS:
            comparison = _NEGATED[_TESTS[type(test)]] if negated else _TESTS[type(test)]
            left, right = plain(test.this), plain(test.expression)
            if constant_text(left) is not None or isinstance(left, exp.Query):
                left, right, comparison = right, left, _MIRRORED.get(comparison, comparison)
            return _comparison(view, left, comparison, right)
    raise unsupported(test)


def _comparison(
    view: Viewpoint, left: exp.Expr, test: ValueTest, right: exp.Expr
) -> Condition | Plan:
    scope, text = view.scope, constant_text(right)
    if isinstance(left, exp.Lower | exp.Upper) and test in ("=", "!=") and text is not None:
        return _in_any_case(view, scope.value(left.this), text, test == "!=")
    if field_of(left) and test in ("=", "!="):
        if text is not None:
            return _equality(view, scope.value(left), test, text)
        if isinstance(right, exp.Query) and not scope.subquery(right).reduce:
            return _among(view, scope.value(left), right, test == "!=")
    own = view.compared(left)
    if (kind := kind_of(scope.graph.schema, own)) is None:
        raise NotConvertible(_TEXT)
    if text is not None:
        is_month = isinstance(own, DatePart) and own.unit == "year and month"
        bound = _quantity(view, text.replace("-", "") if is_month else text, own)
        return Keep(own.path, test, bound) if isinstance(own, Ends) else KeepIf(own, test, bound)
    other = view.compared(right)
    if kind != kind_of(scope.graph.schema, other):
        raise NotConvertible(_TEXT)
    match own, other:
        case Ends(path), PlanValue((Start(), Keep((), "=", (Node(), *_) as named), last)):
            if last.hops == path and not bare(right).find(exp.AggFunc):
                return Keep(path, test, ValueOf(tuple(named)))
    return KeepIf(own, test, other)


def _quantity(view: Viewpoint, text: str, compared: Expression) -> Quantity:
    kind = kind_of(view.scope.graph.schema, compared)
    if (found := constants.quantity(view.scope.graph, text, kind)) is None:
        raise NotConvertible(f"it compares a {kind} with other text" if kind else _TEXT)
    return found


def _equality(view: Viewpoint, value: Vertex, test: ValueTest, text: str) -> Condition:
    scope, graph = view.scope, view.scope.graph
    route = scope.joins.route(view.members, value)
    path = scope.joins.path(view.members, value)
    column = scope.joins.route(scope.joins.rows[0], value)[-1].hop
    stored = constants.stored_literals(graph, text, column)
    for at, edge in enumerate(route if not stored else ()):
        if edge.dangles and (dangling := constants.stored_literals(graph, text, edge.hop)):
            return Keep(path[: at + 1], test, dangling)
    number = constants.quantity(graph, text, view.kind(value))
    if number and not (number.kind != "number" and scope.choices.rather(TEXTUAL)):
        return Keep(path, test, number)
    if stored and (row := scope.shown(value)) is not value:
        named = graph.follow(graph.select(stored), *scope.joins.path(value, row))
        if nodes := tuple(graph.members(named, named.size).items):
            return Keep(scope.joins.path(view.members, row), test, nodes)
    return Keep(path, test, stored or (Literal(text),))


def _like(view: Viewpoint, node: exp.Expr, pattern: str, negated: bool) -> Condition:
    node = node.this if isinstance(node, exp.Lower | exp.Upper) else node
    scope, value = view.scope, view.scope.value(node)
    test, text = constants.text_pattern(pattern)
    if test is None:
        return _in_any_case(view, value, text, negated)
    return Match(scope.joins.path(view.members, scope.shown(value)), test, text, negated)


def _in_any_case(view: Viewpoint, value: Vertex, text: str, negated: bool) -> Keep:
    spelled = (term for term in view.scope.graph.names.exact(text) if isinstance(term, Literal))
    terms = tuple(term for term in spelled if term.text.lower() == text.lower()) or (Literal(text),)
    return Keep(view.scope.joins.path(view.members, value), "!=" if negated else "=", terms)


def _between(view: Viewpoint, test: exp.Between, negated: bool) -> Condition:
    own = view.compared(test.this)
    low, high = (constant_text(test.args[side]) for side in ("low", "high"))
    if low is None or high is None:
        raise NotConvertible("its BETWEEN has a bound that is no constant")
    period = constants.closed_range(_quantity(view, low, own), _quantity(view, high, own))
    if period.high < period.low:
        raise NotConvertible("its BETWEEN ends before it begins")
    comparison: ValueTest = "!=" if negated else "="
    if isinstance(own, Ends):
        return Keep(own.path, comparison, period)
    return KeepIf(own, comparison, period)


def _among(view: Viewpoint, value: Vertex, query: exp.Expr, negated: bool) -> Condition | Plan:
    """Return the condition that a subquery gives a column's value, or else the set that passes."""
    scope, schema = view.scope, view.scope.graph.schema
    selection = scope.subquery(query)
    if [type(column) for column in selection.columns] != [Ends]:
        raise NotConvertible("it looks for a value among those that a subquery computes")
    (column,) = selection.columns
    assert isinstance(column, Ends)
    steps = sets.followed(schema, selection.steps, column.path)
    back = scope.joins.path(value, view.members)
    if selection.table and not column.path:  # the subquery gives rows in place of their names
        name = sets.name_hop(selection.table)
        steps, back = (steps, back[1:]) if back[:1] == (name.reverse(),) else (steps, (name, *back))
    steps = sets.followed(schema, steps, back)
    condition = sets.as_condition(steps)
    condition = sets.opposite(condition) if negated else condition
    if condition and not scope.choices.rather(ROUNDABOUT):
        return condition
    return (*steps, Combine("all but", (_every(view),))) if negated else steps


def _every(view: Viewpoint) -> Start:
    if view.members.table is None:
        raise NotConvertible("it tests groups with a subquery")
    return sets.every(view.members.table)
