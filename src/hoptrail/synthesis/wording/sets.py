"""Word the steps that make and narrow a plan's sets, as a noun phrase for each set."""

from __future__ import annotations

import random
from dataclasses import replace

from hoptrail.english.morphology import with_number
from hoptrail.english.stock import patterns
from hoptrail.graph.terms import Node
from hoptrail.plans.legal.states import State
from hoptrail.plans.steps import (
    Combine,
    Condition,
    During,
    Either,
    Follow,
    Group,
    Keep,
    KeepIf,
    Match,
    Plan,
    Start,
    Stop,
    Top,
    TopBy,
)
from hoptrail.plans.steps.running import last_move, run_steps
from hoptrail.plans.tables.expressions import DatePart, Ends, PlanValue
from hoptrail.synthesis.wording.conditions import ConditionWriter
from hoptrail.synthesis.wording.expressions import ExpressionWriter
from hoptrail.synthesis.wording.hops import HopWriter
from hoptrail.synthesis.wording.lexicon.vocabulary import Vocabulary
from hoptrail.synthesis.wording.syntax import Clause, NounPhrase, clause, having, predicate
from hoptrail.synthesis.wording.writer import Writer


class SetWriter(Writer):
    """Describes the sets of one question's plan, and of the plans inside it.

    Attributes:
        expressions: Words the plan's expressions, and knows what its groups hold.
    """

    def __init__(self, vocabulary: Vocabulary, rng: random.Random, names: list[str]) -> None:
        super().__init__(vocabulary, rng, names)
        self.expressions = ExpressionWriter(vocabulary, rng, names)
        self._hops = HopWriter(vocabulary, rng, names)
        self._conditions = ConditionWriter(vocabulary, rng, names)

    def phrases(self, state: State, end: int) -> list[NounPhrase]:
        """Return a phrase for the start and for each move, among a plan's steps before `end`."""
        plan, groups = state.plan, list[NounPhrase]()
        for index, step in enumerate(plan[:end]):
            match step:
                case Start():
                    groups.append(self._start(step, state))
                case Follow():
                    groups.append(self._hops.follow(groups, step.hop, state, index))
                case Group():
                    groups.append(self._groups(step, groups[-1]))
                case Combine():
                    groups[-1] = self._combined(step, groups, plan[:index])
                case Keep() | During() | Match() if isinstance(other := plan[index + 1], Either):
                    groups[-1].add(self._either(groups[-1], step, other.condition))
                case Keep() | During() | Match() | Top():
                    groups[-1].add(self._conditions.said(groups[-1], step))
                case KeepIf():
                    inner = step.right.plan[:-1] if isinstance(step.right, PlanValue) else ()
                    others = self.describe(inner)[-1] if inner else None
                    groups[-1].add(self.expressions.keep_if(step, groups[-1], others))
                    self.expressions.tested = step.left
                case TopBy():
                    groups[-1].add(self.expressions.top_by(step, groups[-1]))
                    self.expressions.tested = step.expression
        return groups

    def describe(self, steps: Plan) -> list[NounPhrase]:
        """Return the phrases of another plan, which does not end."""
        state = State(plan=(*steps, Stop()), sets=run_steps(self._graph, steps))
        return self.phrases(state, len(steps))

    def _start(self, start: Start, state: State) -> NounPhrase:
        """Return the first phrase. Where a twin plan starts at another name, it holds both."""
        group = self._hops.start(start, state)
        for step in state.plan:
            if isinstance(step, Combine) and step.operation == "and" and not start.instances:
                other = self._name(step.other[0].named_terms)
                both = self._fill(patterns.BOTH, first=group.name, second=other)
                return replace(group, name=both, value="")
        return group

    def _groups(self, step: Group, members: NounPhrase) -> NounPhrase:
        self.expressions.grouped = members
        key = DatePart(step.path, step.unit) if step.unit else Ends(step.path)
        noun = self.expressions.noun(key, members)
        if len(step.path) > 1:  # one noun, so that a clause can follow it
            noun = self._attribute(step.path, members.noun, compound=True)
        return NounPhrase(noun, plural=True, keeps_noun=True)

    def _either(self, group: NounPhrase, first: Condition, second: Condition) -> Clause:
        assert isinstance(first, Keep) and isinstance(second, Keep)
        if first.path == second.path:
            return self._conditions.outside(group, first, second)
        sides = [self._conditions.as_clause(group, step) for step in (first, second)]
        joiner = self._fill(patterns.OR)
        attached, asked = (joiner.join(forms) for forms in list(zip(*sides, strict=True))[:2])
        return Clause(attached, asked)

    def _combined(self, step: Combine, groups: list[NounPhrase], plan: Plan) -> NounPhrase:
        start, last, rng = plan[0], plan[last_move(plan)], self._rng
        assert isinstance(start, Start) and isinstance(last, Follow)
        if step.operation == "all but":
            return self._all_but(step.other[0].named_terms[0], groups, last)
        if not start.instances:
            return groups[-1]
        first, second = groups[-2].bare(rng), self.describe(step.other[:-1])[-1].bare(rng)
        both = self._fill(patterns.BOTH, first=first, second=second)
        shared = self._fill(patterns.SHARED, both=both)
        said = having(both, True, rng) if rng.random() < 0.6 else Clause(shared, f"are {shared}")
        noun = self._attribute(last.hops, groups[-2].noun)
        return NounPhrase(noun, plural=True, keeps_noun=True, clauses=[said])

    def _all_but(self, type_: object, groups: list[NounPhrase], last: Follow) -> NounPhrase:
        assert isinstance(type_, Node)
        rng, dropped, others = self._rng, groups[-1], groups[-2]
        kept = NounPhrase(self._vocabulary.type_noun(type_, rng, exact=True), True, keeps_noun=True)
        draw = rng.random()
        if draw < 0.25:
            dropped.noun = with_number(rng.choice((kept.noun, "one")), True)
            said = (
                f"{self._fill(patterns.EXCEPT)} {replace(dropped, plural=True).phrase(rng, 'the')}"
            )
            kept.add(Clause(said, f"are there {said}"))
        elif not self._vocabulary.is_named_by_target(last.hop) and (draw < 0.6 or others.name):
            frame = self._vocabulary.frame(last.hop, rng)
            kept.add(clause(frame, others.phrase(rng, "any"), True, rng, "not"))
        else:
            things = replace(others, plural=True).bare(rng)
            lacking = self._fill(patterns.HAVE_NO, things=things)
            kept.add(predicate(lacking, self._fill(patterns.WITH_NO, things=things), rng))
        return kept
