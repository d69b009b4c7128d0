"""A FILTER that compares computed values, as a KeepIf or a TopBy."""

from __future__ import annotations

from dataclasses import replace

from hoptrail.graph.terms import Quantity
from hoptrail.plans.queries.sparql.reading.pattern import (
    Call,
    Compare,
    Item,
    Select,
    Test,
    VariableTest,
)
from hoptrail.plans.queries.sparql.reading.quantities import period
from hoptrail.plans.queries.sparql.reading.tables.values import Frame
from hoptrail.plans.steps import Keep, KeepIf, Plan, TopBy
from hoptrail.plans.tables.expressions import Aggregate


def compared_steps(frame: Frame, item: Item, several: bool) -> Plan:
    """Return the steps to the members of a frame that pass a comparison.

    Args:
        frame: The set so far.
        item: A `Compare`, a `VariableTest` or a `Test`.
        several: Nothing else uses its variables, so any of a path's ends may pass it.
    """
    match item:
        case Compare(name, test, quantity, negated):
            left = frame.key(name, test not in ("<", "<="), several and test != "=")
            step = frame.compared(left, "!=" if negated else test, quantity)
            return _with_period(frame.steps, step)
        case VariableTest(name, test, other, negated):
            if not negated and (ranked := _top(frame, item)):
                return ranked
            step = frame.condition(Call("!=" if negated else test, (name, other)), several)
        case Test(
            Call("BOUND", (str() as name,)) | Call("!", (Call("BOUND", (str() as name,)),)) as call
        ):
            path = frame.scope.path(frame.member, name)
            return (*frame.steps, Keep(path, "has" if call.name == "BOUND" else "has not"))
        case _:
            assert isinstance(item, Test)
            step = frame.condition(item.formula, several)
    return (*frame.steps, step)


def _top(frame: Frame, test: VariableTest) -> Plan | None:
    """Read a comparison with the best of the same values, or with some places among them."""
    query, formula, optional = frame.scope.subqueries.get(test.other, (None, None, True))
    if optional or not isinstance(formula, Call) or query is None or query.groups:
        return None
    descending, first, last = formula.name == "MAX", 1, 1
    match query.items:
        case [Select(window)] if window.limit and [k for k, _ in window.keys] == [
            *formula.arguments
        ]:
            bounds = {
                (i.test, frame.scope.subqueries.get(i.other))
                for i in frame.scope.required
                if isinstance(i, VariableTest) and i.variable == test.variable
            }
            wanted = {
                (sign, (query, Call(name, formula.arguments), False))
                for sign, name in ((">=", "MIN"), ("<=", "MAX"))
            }
            if window.distinct or bounds != wanted:
                return None
            if test.test == "<=":
                return frame.steps
            descending, first = window.keys[0][1], window.offset + 1
            last, query = (
                window.offset + window.limit,
                replace(query, items=window.items, columns=query.columns[:1]),
            )
        case _ if test.test != "=" or formula.name not in ("MIN", "MAX"):
            return None
    own = frame.value(test.variable, several=last == 1)
    rivals = frame.summarise(query, False, ())
    theirs = rivals.value(query.columns[0][1] if last > 1 else formula)
    if rivals.steps != frame.steps or not isinstance(theirs, Aggregate) or theirs.of != own:
        return None
    return (
        *frame.steps,
        TopBy(frame.key(test.variable, descending, True), descending, first, last),
    )


def _with_period(steps: Plan, step: KeepIf) -> Plan:
    """Add a comparison with a constant. A `<` just after a `>=` of the same value is a period."""
    match steps[-1], step:
        case KeepIf(left, ">=", Quantity() as low), KeepIf(same, "<", Quantity() as high) if (
            left == same
        ):
            if span := period(Compare("", ">=", low), Compare("", "<", high)):
                return (*steps[:-1], KeepIf(left, "=", span))
    return (*steps, step)
