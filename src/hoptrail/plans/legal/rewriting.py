"""Find the form in which a question's plan space offers a known plan.

A query's plan starts at a type and names stored values. The space starts at a named value where it
can, takes its terms and quantities from mentions, and may list conditions in another order.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice, pairwise

from hoptrail.graph.protocol import Graph
from hoptrail.graph.terms import Literal, Quantity, Term
from hoptrail.plans.execution import execute
from hoptrail.plans.legal.space import PlanSpace
from hoptrail.plans.legal.states import State
from hoptrail.plans.parts.paths import reverse
from hoptrail.plans.steps import (
    Column,
    Combine,
    During,
    Either,
    Follow,
    Keep,
    KeepIf,
    Match,
    Plan,
    Result,
    Sort,
    Start,
    Step,
)
from hoptrail.plans.tables.expressions import Aggregate, Ends, PlanValue, is_constant
from hoptrail.plans.tables.rows import rows_of

_FORMS, _STATES, _ROWS = 24, 200, 1000  # the most that are tried, and compared, for one plan
_DIRECTIONS = {"<=": "<", ">=": ">"}


def offered_form(space: PlanSpace, plans: Sequence[Plan]) -> State | None:
    """Return the finished state of a plan that means the same as a known one, and is all legal.

    Args:
        space: The question's plans. It should have no gold plan, which would always be legal.
        plans: Forms of the known plan, the best first.

    Returns:
        None if there is none. Its result is that of the plan which it stands for.
    """
    for plan in plans:
        expected = execute(space.graph, plan)
        named = dict.fromkeys((_by_full_names(space.graph, plan), plan))
        for form in islice(chain.from_iterable(map(_forms, named)), _FORMS):
            for state in islice(_walks(space, space.root, form), _STATES):
                if state.result and _same_result(space.graph, state, plan, expected):
                    return state
    return None


def _same_result(graph: Graph, state: State, plan: Plan, expected: Result) -> bool:
    assert state.result is not None
    if state.result.outcome == expected.outcome or expected.layout is None:
        return state.result.outcome == expected.outcome
    return rows_of(graph, state.plan, state.result, _ROWS) == rows_of(graph, plan, expected, _ROWS)


def _by_full_names(graph: Graph, plan: Plan) -> Plan:
    """Return a plan with one test of a row in place of those of its first and last name."""
    tables = graph.schema.mapping.tables if graph.schema.mapping else ()
    names = [{table.relations.get(column) for column in table.name_columns} for table in tables]
    for number, pair in enumerate(pairwise(plan)):
        match pair:
            case Keep((*path, first), "=", tuple(one)), Keep((*same, last), "=", tuple(other)):
                if path == same and {first.relation, last.relation} in names:
                    rows = graph.having(
                        graph.follow(graph.select(one), first.reverse()), last, graph.select(other)
                    )
                    keep = Keep(tuple(path), "=", tuple(graph.members(rows, rows.size).items))
                    return _by_full_names(graph, (*plan[:number], keep, *plan[number + 2 :]))
    return plan


def _forms(plan: Plan) -> Iterator[Plan]:
    """Yield plans that mean the same on a graph whose relations each belong to one type."""
    yield from _from_values(plan)
    yield plan
    for number, step in enumerate(plan):
        if not isinstance(step, Combine):
            continue
        own, other, rest = plan[:number], step.other, plan[number + 1 :]
        for first, second in [(own, other), (other, own)][: 1 + (step.operation != "all but")]:
            for mine in (*_from_values(first), first):
                for theirs in (*_from_values(second), second):
                    yield (*mine, replace(step, other=theirs), *rest)
                if step.operation == "all but" and all(map(_commutes, second[1:])):
                    yield (*mine, replace(step, other=second[:1]), *second[1:], *rest)


def _from_values(plan: Plan) -> Iterator[Plan]:
    """Yield the plan from each value that its first conditions name, and not from a type."""
    if not (isinstance(plan[0], Start) and plan[0].instances):
        return
    run = _commuting(plan[1:])
    for number, step in enumerate(plan[1 : 1 + run], 1):
        if isinstance(step, Keep) and step.test == "=" and isinstance(step.operand, tuple):
            back = map(Follow, reverse(step.path))
            yield (Start(step.operand), *back, *plan[1:number], *plan[number + 1 :])


def _commutes(step: Step) -> bool:
    if isinstance(step, KeepIf):
        return not isinstance(step.right, Aggregate) or not is_constant(step.right)
    return isinstance(step, Keep | During | Match)


def _commuting(steps: Plan) -> int:
    """Return how many of the first steps are conditions whose order does not matter."""
    count = next((n for n, step in enumerate(steps) if not _commutes(step)), len(steps))
    return max(count - any(isinstance(step, Either) for step in steps[count : count + 1]), 0)


def _walks(space: PlanSpace, state: State, rest: Plan) -> Iterator[State]:
    """Yield every state that is reached by legal steps like the rest of a plan's."""
    yield state
    if not rest:
        return
    legal, canonical = space.legal_steps(state), space.grammar.canonical
    for number in range(max(_commuting(rest), 1)):
        wanted = rest[number].canonical(canonical)
        alike = [(i, x) for i, x in enumerate(legal) if type(x.step) is type(wanted)]
        forms = [(i, x, x.step.canonical(canonical)) for i, x in alike]
        found = [(i, x) for i, x, step in forms if step == wanted]
        found += [(i, x) for i, x, s in forms if s != wanted and _is_like(space.graph, s, wanted)]
        for choice, legal_step in found:
            child = space.advance(state, legal_step, choice)
            yield from _walks(space, child, rest[:number] + rest[number + 1 :])


def _is_like(graph: Graph, step: Step, wanted: Step) -> bool:
    """Return whether two steps differ only in how they read or spell a value, or in its bound."""
    match step, wanted:
        case Start(terms, False), Start(others, False):
            return _are_related(graph, terms, others)
        case Keep(path, test, operand), Keep(other_path, other_test, other):
            same_test = _DIRECTIONS.get(test, test) == _DIRECTIONS.get(other_test, other_test)
            return path == other_path and same_test and _are_related(graph, operand, other)
        case KeepIf(left, ">", Ends() as right), KeepIf(other_left, "<", other_right):
            return (left, right) == (other_right, other_left)
        case KeepIf(left, test, right), KeepIf(other_left, other_test, other_right):
            same_test = _DIRECTIONS.get(test, test) == _DIRECTIONS.get(other_test, other_test)
            return left == other_left and same_test and _are_related(graph, right, other_right)
        case Either(condition), Either(other_condition):
            return _is_like(graph, condition, other_condition)
        case Combine(operation, plan), Combine(other_operation, other_plan):
            return operation == other_operation and _are_alike(graph, plan, other_plan)
        case Column(Aggregate("count", Ends(()), over)), Column(
            Aggregate("occurrences", _, extent)
        ):
            return over == extent
        case Sort(Ends(path), descending), Sort(Ends(other_path), other_descending):
            return (path, descending) == (other_path, other_descending)
    return False


def _are_alike(graph: Graph, plan: Plan, other: Plan) -> bool:
    pairs = zip(plan, other, strict=False)
    return len(plan) == len(other) and all(a == b or _is_like(graph, a, b) for a, b in pairs)


def _are_related(graph: Graph, first: object, second: object) -> bool:
    """Return whether two operands share a term or a value. Whole numbers may be one apart."""
    if isinstance(first, PlanValue) and isinstance(second, PlanValue):
        return _are_alike(graph, first.plan, second.plan)
    if isinstance(first, tuple) and isinstance(second, tuple):
        return not _spellings(first).isdisjoint(_spellings(second))
    return any(
        a.kind == b.kind and a.low <= b.high + 1 and b.low <= a.high + 1
        for a in _quantities(graph, first)
        for b in _quantities(graph, second)
    )


def _spellings(terms: tuple[Term, ...]) -> set[object]:
    return {term.text.lower() if isinstance(term, Literal) else term for term in terms}


def _quantities(graph: Graph, operand: object) -> list[Quantity]:
    if isinstance(operand, tuple):
        return [value for term in operand if (value := graph.value(term))]
    return [operand] if isinstance(operand, Quantity) else []
