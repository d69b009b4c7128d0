"""The steps that narrow a set, as tests on its rows; and whether a term is in another set."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import assert_never, cast

from hoptrail.graph.terms import Comparison, Quantity
from hoptrail.plans.parts.paths import path_kind, reverse
from hoptrail.plans.queries.cypher.clauses import NULL, Clause, Members, Ref, Value, ValueRef, own
from hoptrail.plans.queries.cypher.patterns import Patterns
from hoptrail.plans.queries.cypher.terms import (
    Terms,
    compared,
    comparison,
    not_null,
    passes,
    sortable,
    string,
)
from hoptrail.plans.queries.cypher.values import Values
from hoptrail.plans.queries.translating import (
    NEVER,
    Condition,
    Filter,
    all_of,
    any_of,
    filters_at_end,
)
from hoptrail.plans.steps import (
    Combine,
    During,
    Either,
    Follow,
    Group,
    Keep,
    KeepIf,
    Match,
    Plan,
    Start,
    Top,
    TopBy,
    ValueOf,
)
from hoptrail.plans.tables.expressions import Ends, Function, kind_of


class Conditions:
    """Writes tests. Any method may raise `UntranslatableError`.

    Args:
        terms: Those of the query.
        patterns: Likewise.
        values: Likewise.
        members_of: Returns the set of some steps, as new clauses.
    """

    def __init__(
        self,
        terms: Terms,
        patterns: Patterns,
        values: Values,
        members_of: Callable[[Plan], Members],
    ) -> None:
        self._terms, self._patterns, self._values = terms, patterns, values
        self._members_of = members_of

    def test(self, members: Members, step: Filter) -> Condition:
        """Return the test that a step keeps a member. What it compares may take further clauses."""
        match step:
            case Keep() | During() | Match():
                return self._passes(self._values.start(members, Ends()), step)
            case KeepIf():
                return self._compared(members, step)
            case Top() | TopBy():
                return self._placed(members, step)
            case _:
                assert_never(step)

    def is_among(self, ref: Ref, steps: Plan) -> Condition:
        """Return the test that a term is in the set of some steps, by walking them backwards."""
        patterns, before = self._patterns, steps[:-1]
        match step := steps[-1]:
            case Start(terms, instances):
                return self._terms.is_a(ref, terms) if instances else self._terms.is_any(ref, terms)
            case Follow() | Group(_, None):
                tests = [patterns.some(ref, reverse(step.hops), lambda r: self.is_among(r, before))]
                if isinstance(step, Follow) and step.exclude is not None:
                    tests.append(self.is_among(ref, steps[: step.exclude + 1]).negated())
                return all_of(tests)
            case Combine(operation, other):
                ours, theirs = self.is_among(ref, before), self.is_among(ref, other)
                both = [ours.negated(operation == "all but"), theirs]
                return any_of(both) if operation == "or" else all_of(both)
            case Keep() | During() | Match() | Either():
                first, filters = filters_at_end(steps)
                plain = [one for one in filters if isinstance(one, Keep | During | Match)]
                if len(plain) == len(filters):
                    passing = any_of([self._passes(ref, one) for one in plain])
                    return all_of([self.is_among(ref, steps[:first]), passing])
        return self._is_listed(ref, steps)

    def _is_listed(self, ref: Ref, steps: Plan) -> Condition:
        """Return the test that a term is in a list of a set, which is made beforehand."""
        members = self._members_of(steps)
        theirs = self._values.start(members, Ends())
        if type(ref) is not type(theirs) or ref is None:
            return NEVER
        if isinstance(ref, ValueRef) and not self._terms.may_equal(ref, cast(ValueRef, theirs)):
            return NEVER
        collected = Value(f"collect({own(theirs)})")
        return comparison(
            own(ref), "IN", self._values.beforehand(steps, lambda: (members, collected)).text
        )

    def _passes(self, ref: Ref, step: Keep | During | Match) -> Condition:
        match step:
            case Keep():
                test = self._patterns.some(ref, step.path, lambda end: self._end(end, step))
                return test.negated(step.negated)
            case Match():

                def matches(end: Ref) -> Condition:
                    text = self._terms.value(end, None).text
                    return comparison(text, step.test.upper(), string(step.text.lower()))

                return self._patterns.some(ref, step.path, matches).negated(step.negated)
            case During():
                return all_of(
                    any_of(self._passes(ref, one) for one in (Keep(bound.path, "has not"), bound))
                    for bound in step.bounds()
                )
            case _:
                assert_never(step)

    def _end(self, end: Ref, keep: Keep) -> Condition:
        """Return the test of the end of a Keep's side path."""
        terms, operand = self._terms, keep.operand
        if operand is None:
            return (
                not_null(end.text) if isinstance(end, ValueRef) else NEVER.negated(end is not None)
            )
        if isinstance(operand, Quantity):
            return passes(terms.value(end, operand.kind), keep.comparison, operand)
        if not isinstance(operand, ValueOf):
            return terms.is_a(end, operand) if keep.test == "is a" else terms.is_any(end, operand)
        theirs: Plan = (Start(operand.terms), *(Follow(hop) for hop in keep.path))
        if keep.comparison == "=":
            return self.is_among(end, theirs)
        if (value := terms.value(end, kind := path_kind(terms.graph, keep.path))).text == NULL:
            return NEVER
        function: Function = "maximum" if "<" in keep.test else "minimum"

        def bound() -> tuple[Members, Value]:
            members = self._members_of(theirs)
            return members, self._values.of_all(members, function, Ends((), kind))

        return compared(value, keep.test, self._values.beforehand((theirs, function), bound))

    def _compared(self, members: Members, step: KeepIf) -> Condition:
        schema, test = self._terms.graph.schema, step.test
        if (kind := kind_of(schema, step.left)) is None or kind != kind_of(schema, step.right):
            return NEVER
        self._values.settle(members)
        left = self._values.value(members, step.left, "<" not in test)
        if not isinstance(step.right, Quantity):
            right = self._values.value(members, step.right, ">" not in test)
            return compared(left, "<>" if test == "!=" else test, right)
        if test != "!=":
            return passes(left, test, step.right)
        sides: tuple[Comparison, ...] = ("<", ">")
        return any_of(passes(left, side, step.right) for side in sides)

    def _placed(self, members: Members, step: Top | TopBy) -> Condition:
        """Return the test that a member's key is that of one of some places."""
        values, (expression, descending) = self._values, step.sort_key
        values.settle(members)
        if (value := values.value(members, expression, descending)).text == NULL:
            return NEVER

        def keys() -> tuple[Members, Value]:
            values.settle(others := members.again())
            key = values.value(others, expression, descending)
            if step.last == 1:
                return others, replace(key, text=f"{'max' if descending else 'min'}({key.text})")
            place = self._terms.variable("place")
            ending = f"ORDER BY {place}{' DESC' * descending}"
            ending += f" SKIP {step.first - 1}" * (step.first > 1)
            others.clauses += [
                Clause(items={place: sortable(key)}, where=[f"{place} IS NOT NULL"]),
                Clause(keys=[place], ending=f"{ending} LIMIT {step.last - step.first + 1}"),
                Clause(keys=[place], distinct=True),  # without which Ladybug drops the ORDER BY
            ]
            return others, Value(f"collect({place})")

        found = values.beforehand((members.steps, step), keys, "best")
        if step.last == 1:
            return compared(value, "=", found)
        return comparison(
            f"({sortable(value)})" if value.computed else value.text, "IN", found.text
        )
