"""The legal steps that test text or computed values, or that bring in another plan."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice, permutations, product
from typing import get_args

from hoptrail.graph.terms import Literal, Quantity
from hoptrail.plans.legal.conditions import Conditions
from hoptrail.plans.legal.expressions import neighbour_counts
from hoptrail.plans.legal.grammar import Grammar
from hoptrail.plans.legal.requests import Requests
from hoptrail.plans.legal.states import LegalStep, State
from hoptrail.plans.legal.tables import Members, TableSteps, computed_keys
from hoptrail.plans.mentions import Mention
from hoptrail.plans.steps import (
    Column,
    Combine,
    Condition,
    FilterStep,
    Follow,
    Keep,
    KeepIf,
    Match,
    Plan,
    Reduce,
    Start,
    Step,
)
from hoptrail.plans.steps.match import TextTest
from hoptrail.plans.steps.running import last_move
from hoptrail.plans.steps.tables.keep_if import ValueTest
from hoptrail.plans.tables.expressions import (
    Aggregate,
    Arithmetic,
    DatePart,
    Ends,
    Expression,
    PlanValue,
    hops_of,
    kind_of,
)

Unspent = Sequence[tuple[int, Mention]]

_TESTS: tuple[ValueTest, ...] = get_args(ValueTest)
_TEXT_PATHS, _THRESHOLD_KEYS, _COMPARED, _OTHER_PLANS = 24, 12, 8, 96


class CompoundSteps:
    """Lists one question's Match, KeepIf and Combine steps, and its arithmetic with other plans.

    Args:
        grammar: That of the graph.
        requests: The question's cues.
        tables: Its table steps, which know the side paths.
    """

    def __init__(self, grammar: Grammar, requests: Requests, tables: TableSteps) -> None:
        self._grammar, self._graph = grammar, grammar.graph
        self._requests, self._tables, self._cues = requests, tables, requests.cues

    def mentioned(self, state: State, position: int, mention: Mention) -> Iterator[Condition]:
        """Yield the Match and KeepIf steps that use a mention."""
        if mention.kind == "text" and isinstance(text := mention.terms[0], Literal):
            paths = self._tables.paths(self._tables.members(state).hops)
            texts = (e.path for e in paths.comparable if len(e.path) == 1 or not e.kind)
            negations = (False, True) if "!=" in self._cues else (False,)
            for path in ((), *islice(texts, _TEXT_PATHS)):
                for test, negated in product(get_args(TextTest), negations):
                    yield Match(path, test, text.text, negated)
        elif mention.kind == "month" and mention.quantity:
            paths = self._tables.paths(self._tables.members(state).hops)
            for ends in islice((e for e in paths.comparable if e.kind == "date"), _COMPARED):
                yield KeepIf(DatePart(ends.path, "month"), "=", mention.quantity)
        elif position in self._requests.thresholds and (number := mention.quantity):
            tests = _TESTS[:1] if number.high > number.low else _TESTS
            for key in self._threshold_keys(self._tables.members(state)):
                yield from (KeepIf(key, test, number) for test in tests)

    def through_joins(self, state: State, mention: Mention) -> Iterator[Keep]:
        """Yield the tests of a row's longer side paths, as a database's questions need them."""
        tested = self._tables.paths(self._tables.members(state).hops).tested
        equalities = _TESTS[: 1 + ("!=" in self._cues)]
        if mention.kind in ("entity", "value"):
            hops = self._graph.hops(self._graph.select(mention.terms))
            paths = (ends.path for ends in tested if ends.path[-1].reverse() in hops)
            yield from (Keep(p, test, mention.terms) for p, test in product(paths, equalities))
        elif mention.kind == "quantity" and (quantity := mention.quantity):
            tests = (*equalities, *(test for test in _TESTS[2:] if test in self._cues))
            paths = (ends.path for ends in tested if ends.kind == quantity.kind)
            yield from (Keep(path, test, quantity) for path, test in product(paths, tests))

    def _threshold_keys(self, members: Members) -> Iterator[Expression]:
        """Return the computed numbers that a member, or a group, may be tested by."""
        wanted = self._tables.wanted._replace(counts=False)
        keys = list(computed_keys(self._grammar.side_paths, members, wanted))
        if members.grouped is None:
            counts = neighbour_counts(self._tables.paths(members.hops))
            keys = [*(count for count in counts if len(hops_of(count)) == 1), *keys]
        elif self._requests.asks("each"):  # which "different" is among
            near = (path for path in self._tables.paths(members.grouped).shown if len(path) == 1)
            keys += (Aggregate("count", Ends(path), "group") for path in near)
        numbers = (key for key in keys if kind_of(self._graph.schema, key) == "number")
        return islice(numbers, 2 * _THRESHOLD_KEYS)

    def comparisons(self, state: State, unspent: Unspent) -> Iterator[LegalStep]:
        """Yield the comparisons with an aggregate, another plan's value, or another side path."""
        if not self._requests.compares:
            return
        members, wanted = self._tables.members(state), self._tables.wanted
        tests: tuple[ValueTest, ...] = ("<", ">")
        if members.grouped is not None:
            yield from self._with_average_group(state, members) if "average" in self._cues else ()
            return
        comparable = self._tables.paths(members.hops).comparable
        own = [ends for ends in comparable if ends.kind and len(ends.path) == 1][:_COMPARED]
        if not any(mention.kind == "quantity" for _, mention in unspent):
            alike = (pair for pair in permutations(own, 2) if pair[0].kind == pair[1].kind)
            yield from (LegalStep(KeepIf(a, ">", b)) for a, b in islice(alike, 4 * _COMPARED))
        functions = [f for f in wanted.functions if f != "sum"]
        if self._requests.asks("any"):
            functions = list(dict.fromkeys([*functions, "minimum", "maximum"]))
        pairs = [(e, f) for e in own for f in functions if f != "average" or e.kind == "number"]
        for (ends, function), test in product(pairs, tests):
            yield LegalStep(KeepIf(ends, test, Aggregate(function, ends, "all")))
        others = (
            LegalStep(KeepIf(ends, test, PlanValue((*steps, Reduce(function, ends.path)))), mention)
            for steps, mention in (self._other_sets(state, unspent) if pairs else ())
            for (ends, function), test in product(pairs, tests)
            if function != "count" and function != "occurrences"
        )
        yield from islice(others, _OTHER_PLANS)

    def _with_average_group(self, state: State, members: Members) -> Iterator[LegalStep]:
        """Yield the comparisons of a group with the average group, or with the average member."""
        wanted, grouped = (
            self._tables.wanted._replace(counts=False),
            state.plan[: last_move(state.plan)],
        )
        for key in islice(
            computed_keys(self._grammar.side_paths, members, wanted), _THRESHOLD_KEYS
        ):
            average: Expression = Aggregate("average", key, "all")
            if (
                isinstance(key, Aggregate)
                and key.function == "average"
                and isinstance(key.of, Ends)
            ):
                average = PlanValue((*grouped, Reduce("average", key.of.path)))
            yield from (LegalStep(KeepIf(key, test, average)) for test in ("<", ">"))

    def _other_sets(self, state: State, unspent: Unspent) -> Iterator[tuple[Plan, int]]:
        """Yield all that are like the members, and those that meet a mentioned condition."""
        if not (everyone := self._all_alike(state)):
            return
        if everyone != state.plan:
            yield everyone, -1
        members = everyone[0].apply(self._graph, (), ()) if isinstance(everyone[0], Start) else None
        if members is not None and len(everyone) == 1:
            conditions = Conditions(self._grammar, members, None)
            for position, mention in unspent:
                for step in conditions.mentioned(mention) if mention.kind != "type" else ():
                    if (
                        isinstance(step, Keep)
                        and step.test in ("=", *self._cues)
                        and not step.negated
                    ):
                        yield (*everyone, step), position

    def _all_alike(self, state: State) -> Plan:
        """Return the plan of every member's type, or of every value of its relation; or none."""
        start, arrival = state.plan[0], state.arrival
        if arrival is None:
            return (start,) if isinstance(start, Start) and start.instances else ()
        if type_ := self._grammar.target_type(arrival):
            return (Start((type_,), instances=True),)
        owner = self._grammar.target_type(arrival.reverse())
        return (Start((owner,), instances=True), Follow(arrival)) if owner else ()

    def combinations(self, state: State, unspent: Unspent) -> Iterator[LegalStep]:
        """Yield the steps for "all but these", and for the same plan of another name or number."""
        negated, both = "!=" in self._cues, self._requests.asks("both")
        moved = state.arrival is not None
        if not ((negated or both) and moved) or any(isinstance(s, Combine) for s in state.plan):
            return
        if negated and (everyone := self._all_alike(state)):
            yield LegalStep(Combine("all but", everyone))
            if (
                len(everyone) == 1
                and state.arrival
                and (owner := self._grammar.target_type(state.arrival.reverse()))
            ):
                yield LegalStep(Combine("all but", (Start((owner,), True), Follow(state.arrival))))
        for plan, mention in islice(self._twins(state, unspent), _COMPARED * 3):
            if both:
                yield LegalStep(Combine("and", plan), mention)
            if negated:
                yield LegalStep(Combine("all but", plan), mention)

    def unions(self, state: State, unspent: Unspent) -> Iterator[LegalStep]:
        """Yield the steps that add another column's values, of the same type or a mentioned one."""
        match state.plan:
            case (Start(_, True) as start, Follow(hop)) if self._requests.asks("or", "both"):
                starts = [(start, -1)]
                starts += [(Start(m.terms, True), i) for i, m in unspent if m.kind == "type"]
            case _:
                return
        for other, position in (
            starts[:_COMPARED] if self._graph.schema.holds_values(hop.relation) else ()
        ):
            for own in islice(self._graph.hops(other.apply(self._graph, (), ())), _TEXT_PATHS):
                if (
                    own != hop
                    and own.direction == "forward"
                    and self._graph.schema.holds_values(own.relation)
                ):
                    yield LegalStep(Combine("or", (other, Follow(own))), position)

    def _twins(self, state: State, unspent: Unspent) -> Iterator[tuple[Plan, int]]:
        """Yield the plan so far with an unused mention in place of one before its last move."""
        for number, step in enumerate(state.plan[: last_move(state.plan)]):
            for position, mention in unspent:
                for twin in self._like(step, state.plan[number + 1], mention):
                    yield (*state.plan[:number], twin, *state.plan[number + 1 :]), position

    def _like(self, step: Step, following: Step, mention: Mention) -> Iterator[Step]:
        named = mention.terms if mention.kind in ("entity", "value", "quantity") else ()
        hops = self._graph.hops(self._graph.select(named)) if named else {}
        match step:
            case Start(_, False) if named and following.hops[:1] and following.hops[0] in hops:
                yield Start(named)
            case Keep(path, "=", tuple()) if named and (not path or path[-1].reverse() in hops):
                yield replace(step, operand=named)
            case Keep(path, test, Quantity(kind)) if (
                mention.quantity and mention.quantity.kind == kind
            ):
                tests = _TESTS[:1] if test == "=" else _TESTS[2:]
                yield from (replace(step, test=t, operand=mention.quantity) for t in tests)
            case Match() if mention.kind == "text" and isinstance(mention.terms[0], Literal):
                yield replace(step, text=mention.terms[0].text)

    def arithmetic(self, state: State, unspent: Unspent) -> Iterator[LegalStep]:
        """Yield a lone column that combines the members' value with another plan's, or a number."""
        if not (operators := self._tables.wanted.operators):
            return
        if (members := self._tables.members(state)).grouped is not None:
            return
        paths = self._tables.paths(members.hops)
        amounts = [ends for ends in paths.amounts if len(ends.path) == 1][:_COMPARED]
        dates = [ends for ends in paths.comparable if ends.kind == "date" and len(ends.path) == 1]
        yield from self._with_totals(state, unspent, amounts)
        for (position, mention), ends in product(unspent, amounts + dates[:_COMPARED]):
            if operand := self._operand(mention, ends):
                suitable = (o for o in operators if ends.kind != "date" or o == "difference")
                yield from (
                    LegalStep(Column(Arithmetic(o, ends, operand)), position) for o in suitable
                )

    def _with_totals(
        self, state: State, unspent: Unspent, amounts: list[Ends]
    ) -> Iterator[LegalStep]:
        """Yield the set's count or sum, with that of a twin plan or as a share of a wider set."""
        wider = (self._all_alike(state), state.plan[:-1] * isinstance(state.plan[-1], FilterStep))
        wholes = [(plan, -1) for plan in dict.fromkeys(wider) if plan and plan != state.plan]
        twins = list(islice(self._twins(state, unspent), _COMPARED))
        totals = [(Aggregate("count", over="all"), Reduce("count"))]
        totals += [(Aggregate("sum", ends, "all"), Reduce("sum", ends.path)) for ends in amounts]
        for operator in self._tables.wanted.operators:
            others = twins + wholes * (operator in ("ratio", "percentage"))
            for (plan, mention), (own, total) in product(others, totals):
                yield LegalStep(
                    Column(Arithmetic(operator, own, PlanValue((*plan, total)))), mention
                )

    def _operand(self, mention: Mention, ends: Ends) -> Expression | None:
        """Return a mentioned number, or a mentioned entity's value of the same side path."""
        if mention.kind == "quantity" and (number := mention.quantity):
            return (
                number
                if number.kind == ends.kind == "number" and number.low == number.high
                else None
            )
        if mention.kind == "entity" and ends.path[0] in self._graph.hops(
            self._graph.select(mention.terms)
        ):
            return PlanValue((Start(mention.terms), Reduce("maximum", ends.path)))
        return None
