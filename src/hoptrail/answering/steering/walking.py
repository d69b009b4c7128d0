"""Take steps that search did not choose, and let the model score them."""

from __future__ import annotations

import time

from hoptrail.answering.steering.values import names_types, value_of
from hoptrail.errors import InputError
from hoptrail.graph.terms import Quantity
from hoptrail.plans.legal.conditions import places
from hoptrail.plans.legal.space import PlanSpace
from hoptrail.plans.legal.states import LegalStep, State
from hoptrail.plans.mentions import Mention
from hoptrail.plans.steps import Plan, Step
from hoptrail.policy.protocol import QuestionScorer

MAX_SECONDS = 60.0


def take(space: PlanSpace, state: State, step: Step) -> State:
    """Return the state after any step that suits a plan's form, be it legal or not."""
    return space.advance(state, LegalStep(step, _mention_of(space, state, step)), 0)


def walk(space: PlanSpace, plan: Plan, state: State | None = None) -> State:
    """Take some steps, from a state or from the beginning, and return the state after them.

    Raises:
        InputError: They have taken `MAX_SECONDS`, and some are left.
    """
    state, deadline = state or State(), time.monotonic() + MAX_SECONDS
    for step in plan:
        if time.monotonic() > deadline:
            raise InputError(
                f"the plan took more than {MAX_SECONDS:g} s, by step {len(state.plan)}.\n"
                "Narrow its set sooner, or give fewer steps."
            )
        state = take(space, state, step)
    return state


def score_path(scorer: QuestionScorer, state: State) -> None:
    """Have a scorer read each step that `take` led to a state by, so that it can score the next."""
    for number, legal_step in enumerate(state.steps_taken()):
        scorer.score_steps(state.earlier(number), [legal_step])


def _mention_of(space: PlanSpace, state: State, step: Step) -> int:
    """Return the position of the first unspent mention of a step's value, or -1."""
    if (value := value_of(step)) is None:
        return -1

    def fits(mention: Mention) -> bool:
        if isinstance(value, tuple):
            return mention.terms == value and (mention.kind == "type") == names_types(step)
        if isinstance(value, Quantity):
            return mention.quantity == value
        if isinstance(value, str):
            return mention.kind == "text" and value in map(space.graph.name, mention.terms)
        return (places(mention) or (0, 0))[1] == value

    return next((at for at, mention in state.unspent(space.mentions) if fits(mention)), -1)
