"""The features of the state that a step leaves, and of its place in a conversation."""

import math
from collections.abc import Iterator, Sequence

from hoptrail.plans.legal.previous import PreviousPlan
from hoptrail.plans.legal.requests import Requests
from hoptrail.plans.legal.space import PlanSpace
from hoptrail.plans.legal.states import LegalStep, State
from hoptrail.plans.steps import Condition, Either, Start, Top, TopBy


def state_features(state: State, space: PlanSpace) -> tuple[float, ...]:
    """Return the values of `STATE_FEATURES`."""
    size = max(state.sets[-1].size, 1) if state.sets else 1
    last = state.plan[-1] if state.plan else None
    return (
        len(space.topics - state.topics),
        min(len(space.ignored(state)), 3),
        math.log(size) / 5,
        size > 1,
        space.grammar.unnamed(state.arrival) if state.arrival else 0,
        len(state.plan) / 4,
        isinstance(last, Start),
        isinstance(last, Condition | Either),
        isinstance(last, Top | TopBy),
        *_table_features(state, space.requests),
        *_type_features(state, space),
    )


def _table_features(state: State, requests: Requests) -> tuple[float, ...]:
    """Return five of `STATE_FEATURES`: how much of a table a plan has, and still lacks."""
    kinds = [step.kind for step in state.plan]
    columns, grouped = kinds.count("column"), "group" in kinds
    return (
        grouped,
        columns > 0,
        requests.asks("order") and "sort" not in kinds,
        requests.asks("each") and not grouped,
        min(max(requests.conjunctions + 1 - columns, -1), 3) / 2 if requests.conjunctions else 0,
    )


def _type_features(state: State, space: PlanSpace) -> tuple[bool, ...]:
    """Return the last three `STATE_FEATURES`. The first type named is mostly that of the answer."""
    if not (state.plan and space.tables and space.named_types):
        return False, False, False
    first, *others = space.types_reached(state)
    earlier = (state.earlier(steps) for steps in range(1, len(state.plan)))
    past = not first and any(space.types_reached(before)[0] for before in earlier)
    return first, first or any(others), past


def follow_up_features(
    previous: PreviousPlan, state: State, legal_steps: Sequence[LegalStep]
) -> Iterator[tuple[float, ...]]:
    """Yield the `FOLLOW_UP_FEATURES` of each of a state's legal steps."""
    *counts, slots = previous.progress(state.plan)
    of_state = (1.0, *(min(number, 2) / 2 + (number > 0) / 2 for number in counts))
    for step, mention, _ in legal_steps:
        likeness = previous.likeness(step)
        replaced = (likeness.same or likeness.alike) and previous.slot(step) in slots
        yield *likeness, likeness.same and mention < 0, replaced, *of_state
