"""Run a given plan, list its next steps, and edit it."""

from __future__ import annotations

import math
import typing
from collections.abc import Iterator
from dataclasses import replace

from hoptrail.answering.answer import Answer, Json, NextSteps, Offer
from hoptrail.answering.answerer import Answerer
from hoptrail.answering.cells import cell_json
from hoptrail.answering.steering import offers
from hoptrail.answering.steering.editing import (
    Edited,
    go_on,
    hides_members,
    keeps_kind,
    later_steps,
)
from hoptrail.answering.steering.offers import Option
from hoptrail.answering.steering.values import read_value, with_value
from hoptrail.answering.steering.walking import score_path, take, walk
from hoptrail.answering.trail import count_answers, plan_answer
from hoptrail.errors import InputError
from hoptrail.linking.references import Reference
from hoptrail.plans.checking import check_names, plan_fault
from hoptrail.plans.legal.space import PlanSpace
from hoptrail.plans.legal.states import State
from hoptrail.plans.phrasing.steps import Phrasing
from hoptrail.plans.records import plan_to_json, steps_to_json
from hoptrail.plans.steps import Column, EndStep, Plan, Start, Step, Stop
from hoptrail.plans.tables.expressions import Ends
from hoptrail.plans.tables.rows import rows_of
from hoptrail.policy.protocol import QuestionScorer
from hoptrail.questions.record import Question

KINDS: tuple[str, ...] = tuple(kind.kind for kind in typing.get_args(Step))

_MEMBERS = 3


class Steerer:
    """Works on plans that a caller holds. It keeps nothing between calls.

    Every method takes the question that the plan is for, whose text may be empty. Each raises
    `InputError` for a plan that names what the graph lacks or is over a limit of time or memory.

    Args:
        answerer: Holds the graph and the model.
    """

    def __init__(self, answerer: Answerer) -> None:
        self._answerer, self._graph = answerer, answerer.graph
        self._phrasing = Phrasing(answerer.grammar)

    def run(self, question: Question, plan: Plan) -> Answer:
        """Return the answer that a plan gives, exactly as it stands.

        Args:
            question: Only says which of its words each step is for.
            plan: A finished one.
        """
        space = self._space(question, plan)
        space.exclusion_mode = "never"  # which adds none to the plan's own
        return self._answer(question, space, Edited(walk(space, plan), ()))

    def remove(self, question: Question, plan: Plan, at: int) -> Answer:
        """Return the answer of a plan without one step.

        Args:
            question: What the plan is for.
            plan: A finished one.
            at: The step's position, from 0.
        """
        _check_place(plan, at)
        if isinstance(plan[at], Start | Stop):
            raise InputError(
                f"a plan needs its {plan[at].kind}.\nSwap it for another step instead."
            )
        space, later = self._space(question, plan), later_steps(plan, at, True, None)
        edited = go_on(space, walk(space, plan[:at]), later, keeps_kind(plan[at]))
        return self._answer(question, space, edited)

    def set_value(self, question: Question, plan: Plan, at: int, value: Reference) -> Answer:
        """Return the answer of a plan in which one step has another value.

        Args:
            question: What the plan is for.
            plan: A finished one.
            at: The step's position, from 0.
            value: A name, a node, a quantity or text, as suits the step.
        """
        _check_place(plan, at)
        step = with_value(plan[at], read_value(self._answerer.linker.resolver, plan[at], value))
        space, later = self._space(question, plan), later_steps(plan, at, True, step)
        other_type = isinstance(step, Start) and step.instances
        edited = go_on(space, walk(space, (*plan[:at], step)), later, not other_type)
        return self._answer(question, space, edited)

    def put(
        self, question: Question, plan: Plan, at: int, step: Step, swap: bool, complete: bool
    ) -> Answer:
        """Return the answer of a plan with a new step.

        Args:
            question: What the plan is for.
            plan: A finished one.
            at: The new step's position, from 0.
            step: It need not be among the legal ones.
            swap: It replaces the step there. Otherwise it goes before it.
            complete: The model chooses the later steps. Otherwise those that apply are kept.
        """
        _check_place(plan, at)
        if fault := plan_fault((*plan[:at], step), whole=False):
            raise InputError(
                f"that step cannot stand at position {at}: {fault}.\n"
                "Take the step and its position from the list of next steps."
            )
        space = self._space(question, (*plan, step))
        state = walk(space, (*plan[:at], step))
        if not complete or state.finished:
            return self._answer(question, space, _kept(space, state, plan, swap))
        if not question.text:
            raise InputError("the model can complete a plan only for a question.\nGive it too.")
        scorer = self._answerer.read([space])[0]
        return self._answer(
            question, space, Edited(self._answerer.complete(space, scorer, state), ()), scorer
        )

    def next_steps(
        self,
        question: Question,
        plan: Plan,
        at: int | None,
        swap: bool,
        kind: str | None,
        search: str,
        page: slice,
    ) -> NextSteps:
        """Return a page of the steps that could stand at a place of a plan, the likeliest first.

        Args:
            question: The model ranks the steps for it, and its mentions give their values.
            plan: Finished, unfinished or empty.
            at: The place, from 0. With None, each step goes as late as its kind may.
            swap: The steps are to replace the one there, which is not listed.
            kind: List only steps of this kind.
            search: List only the steps that hold the most of these words, which may give a value.
            page: The positions to return.
        """
        if kind is not None and kind not in KINDS:
            raise InputError(f"{kind[:40]!r} is no kind of step.\nGive one of {', '.join(KINDS)}.")
        if at is None and swap:
            raise InputError('there is no step to replace.\nGive its position as "at".')
        if at is not None:
            _check_place(plan, at, is_gap=not swap)
        asked = replace(question, text=f"{question.text} {search}".strip())
        space = self._space(asked, plan)
        options = [x for x in self._options(space, plan, at, swap) if offers.is_new(x)]
        options = [x for x in options if kind in (None, x.legal_step.step.kind)]
        options.sort(key=lambda option: option.rank)
        if search.strip():
            options = list(offers.matching(space, options, search, len(question.text)))
        shown = tuple(self._offer(space, plan, option, swap) for option in options[page])
        return NextSteps(shown, len(options), page.stop if page.stop < len(options) else None)

    def _options(
        self, space: PlanSpace, plan: Plan, at: int | None, swap: bool
    ) -> Iterator[Option]:
        places = offers.places_to_add(plan) if at is None else {at: (object,)}
        last = walk(space, plan[: max(places)])
        scorer, quick = self._scorer(space, last), not self._answerer.policy.is_causal_lm
        canonical = space.grammar.canonical
        # The last place first: scoring a state again changes what its children were scored from.
        for place, kinds in sorted(places.items(), reverse=True):
            present = [x for x in plan[place:][: 1 if swap else None] if swap or keeps_kind(x)]
            present += [x for x in plan[-1:] if isinstance(x, EndStep) and at is None]
            skipped = {step.canonical(canonical) for step in present}
            types = set(map(type, skipped))
            for option in offers.options_after(space, scorer, last.earlier(place), quick):
                step = option.legal_step.step
                known = type(step) in types and step.canonical(canonical) in skipped
                if isinstance(step, kinds) and not known:
                    yield option

    def _offer(self, space: PlanSpace, plan: Plan, option: Option, swap: bool) -> Offer:
        step, at = option.legal_step.step, len(option.state.plan)
        state = space.advance(option.state, option.legal_step, option.choice)
        return Offer(
            text=self._phrasing.line(step, (*option.state.plan, step)) or offers.END_TEXT,
            kind=step.kind,
            at=at,
            probability=round(math.exp(option.score), 3) if option.asked else 0.0,
            size=count_answers(state) if state.finished else state.sets[-1].size,
            members=self._members(space, state),
            step=plan_to_json((step,))[0],
            steps=steps_to_json(_kept(space, state, plan, swap).state.plan),
        )

    def _members(self, space: PlanSpace, state: State) -> tuple[Json, ...]:
        """Return a few members after a step; a few cells of a column; or the value of an ending."""
        column = -1 if isinstance(state.plan[-1], Column) else 0
        ended = state if state.finished else take(space, state, Stop())
        assert ended.result is not None
        rows = rows_of(self._graph, ended.plan, ended.result, _MEMBERS).rows
        return tuple(filter(None, (cell_json(self._graph, row[column]) for row in rows)))

    def _space(self, question: Question, plan: Plan) -> PlanSpace:
        check_names(self._graph, plan)
        return self._answerer.space(question, checked=False)

    def _scorer(self, space: PlanSpace, state: State) -> QuestionScorer:
        scorer = self._answerer.read([space])[0]
        score_path(scorer, state)
        return scorer

    def _answer(
        self,
        question: Question,
        space: PlanSpace,
        edited: Edited,
        scorer: QuestionScorer | None = None,
    ) -> Answer:
        state, dropped = edited
        if scorer is None and question.text and not self._answerer.policy.is_causal_lm:
            scorer = self._scorer(space, state)
        given = Answer(id=question.id, question=question.text, status="answered", confidence=1.0)
        answer = plan_answer(replace(given, source="given"), space, state, scorer)
        notes = (f'"{self._phrasing.line(x)}" no longer applies, and was dropped' for x in dropped)
        return replace(answer, notes=(*notes, *answer.notes))


def _kept(space: PlanSpace, state: State, plan: Plan, swap: bool) -> Edited:
    """Go on from a new step, which is the last of a state, with the old plan's later steps."""
    at, step = len(state.plan) - 1, state.plan[-1]
    if not swap and hides_members(state.plan, plan):
        state = walk(space, (Column(Ends()), step), state.earlier(at))
    same_kind = keeps_kind(step, plan[at] if swap else None)
    return go_on(space, state, later_steps(plan, at, swap, step), same_kind)


def _check_place(plan: Plan, at: int, is_gap: bool = False) -> None:
    last = len(plan) - (not is_gap or (bool(plan) and isinstance(plan[-1], EndStep)))
    if isinstance(at, bool) or not isinstance(at, int) or not 0 <= at <= last:
        remedy = f"Give one from 0 to {last}" if last >= 0 else "The plan has no step yet"
        raise InputError(f"the plan has no position {str(at)[:20]}.\n{remedy}.")
