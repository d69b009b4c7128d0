"""List the steps that could stand at a place of a plan, the likeliest first."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from hoptrail.english.inflection import stem
from hoptrail.model.usage import WORD
from hoptrail.plans import steps
from hoptrail.plans.checking import expressions_of, plan_fault
from hoptrail.plans.legal.listing import StepLister
from hoptrail.plans.legal.space import PlanSpace
from hoptrail.plans.legal.states import LegalStep, State
from hoptrail.plans.phrasing.steps import Phrasing
from hoptrail.plans.steps import EndStep, LayoutStep, Plan, Step
from hoptrail.plans.steps.running import last_move
from hoptrail.plans.tables.expressions import Ends
from hoptrail.policy.protocol import QuestionScorer

END_TEXT = "end here"

# The cues under which a table's steps are listed. A user may want one that no word asked for.
_EVERY_CUE = frozenset(
    (
        "count",
        "sum",
        "average",
        "largest",
        "asks list",
        "asks each",
        "asks order",
        "asks everything",
    )
)


class Option(NamedTuple):
    """A step that could come after a state.

    Attributes:
        state: The plan's steps before it.
        legal_step: The step, with the mention that it uses.
        choice: Its position among the steps that were scored from that state.
        asked: Search would consider it for this question. The others come after all such steps.
        score: Its log π among the asked steps of its state; for the others, only an order.
    """

    state: State
    legal_step: LegalStep
    choice: int
    asked: bool
    score: float

    @property
    def rank(self) -> tuple[int, float]:
        """What options are sorted by. Of the steps not asked for, the plainest is first."""
        step = self.legal_step.step
        computed = any(not isinstance(x, Ends) for x in expressions_of(step))
        return 0 if self.asked else 1 + max(len(step.hops), 1) + computed, -self.score


def places_to_add(plan: Plan) -> dict[int, tuple[type, ...]]:
    """Return where a plan may gain a step at its end, with the kinds that go at each place.

    Args:
        plan: Finished or not. Conditions and moves go before its orders, and those before columns.
    """
    end = len(plan) - bool(plan and isinstance(plan[-1], EndStep))
    shown = (n for n, step in enumerate(plan) if isinstance(step, steps.Column | steps.Everything))
    first_shown = next(shown, end)
    first_laid = next((n for n, step in enumerate(plan) if isinstance(step, LayoutStep)), end)
    found: dict[int, tuple[type, ...]] = {}
    for at, kinds in (
        (first_laid, (steps.Start, steps.Follow, steps.Group, steps.Combine, steps.FilterStep)),
        (first_laid, (steps.Reduce,)),
        (first_shown, (steps.Sort,)),
        (end, (steps.Column, steps.Everything, steps.Stop)),
    ):
        found[at] = found.get(at, ()) + kinds
    return found


def options_after(
    space: PlanSpace, scorer: QuestionScorer, state: State, score_all: bool
) -> list[Option]:
    """Return every step that could follow a state, scored and in no order.

    Args:
        space: The question's plans.
        scorer: It has scored the state's own steps.
        state: An unfinished plan.
        score_all: Also score the steps that no word asks for, as only an encoder is quick to.
    """
    asked = space.legal_steps(state)
    others = _unasked(space, state, {legal_step.step for legal_step in asked})
    scores = np.zeros(len(asked) + len(others))
    if scored := asked + others * score_all:
        scores[: len(scored)] = scorer.score_steps(state, scored).log_probs
    scores -= np.logaddexp.reduce(scores[: len(asked)]) if asked else 0
    return [
        Option(state, legal_step, choice, choice < len(asked), score)
        for choice, (legal_step, score) in enumerate(
            zip(asked + others, scores.tolist(), strict=True)
        )
    ]


def _unasked(space: PlanSpace, state: State, asked: set[Step]) -> list[LegalStep]:
    if not state.plan:
        return []
    requests = space.requests._replace(cues=space.requests.cues | _EVERY_CUE, tables=True)
    lister = StepLister(space.grammar, space.mentions, requests)
    found = lister.after(state)
    if lister.tables and isinstance(state.plan[-1], steps.Column):  # in any order, for a user
        found += [LegalStep(steps.Stop()), *lister.tables.columns(state)]
    return list({x.step: x for x in found if x.step not in asked}.values())


def is_new(option: Option) -> bool:
    """Return whether an option's step may follow its state, and repeats no step since a move."""
    plan, step = option.state.plan, option.legal_step.step
    if plan and step in plan[last_move(plan) + 1 :]:
        return False
    return option.asked or plan_fault((*plan, step), whole=False) is None


def matching(
    space: PlanSpace, options: Sequence[Option], search: str, begins: int
) -> Iterator[Option]:
    """Yield the options that hold the most of some typed words, if any holds one.

    Args:
        space: Its text is the question and then those words, so that a typed value is a mention.
        options: In their order.
        search: A word counts if a word of the step's line begins with it, or its mention has it.
        begins: Where the typed words begin in the space's text.
    """
    phrasing, wanted = Phrasing(space.grammar), list(map(stem, WORD.findall(search)))

    def held(option: Option) -> int:
        step, mention, _ = option.legal_step
        text = phrasing.line(step) or END_TEXT
        if mention >= 0 and (span := space.mentions[mention].span) and span[0] >= begins:
            text += " " + space.mentions[mention].text
        own = WORD.findall(text.casefold())
        return sum(any(x.startswith(word) or stem(x) == word for x in own) for word in wanted)

    counts = list(map(held, options))
    most = max([bool(wanted), *counts])
    return (option for option, count in zip(options, counts, strict=True) if count == most)
