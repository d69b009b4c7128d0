"""Find the steps of a plan that change nothing, and that no word of the question asks for."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Iterator

from hoptrail.english.inflection import stem
from hoptrail.english.similarity import related
from hoptrail.english.words import STOP_WORDS
from hoptrail.plans.legal.grammar import Grammar
from hoptrail.plans.legal.space import PlanSpace
from hoptrail.plans.legal.states import LegalStep, State
from hoptrail.plans.steps import Either, Follow, Keep, Plan, Start, Step, Stop

_WORD = re.compile(r"[^\W\d_]+")


def without_idle_steps(space: PlanSpace, state: State) -> Plan | None:
    """Return a plan without its longest run of idle steps, or None if it has none.

    Such a run goes there and back, or tests for a relation that every member has.

    Args:
        space: The question's plans.
        state: A finished one.
    """
    plan, taken = state.plan, state.steps_taken()
    for first, end in sorted(_returns(state, taken), key=lambda run: run[0] - run[1]):
        rest = plan[:first] + plan[end:]
        only_a_name = state.starts_at_terms and rest[1:] == (Stop(),)
        if not (only_a_name or _is_asked_for(space, plan[first:end], rest)):
            return rest
    return None


def _returns(state: State, taken: list[LegalStep]) -> Iterator[tuple[int, int]]:
    """Yield each range of steps that uses no mention, and ends at the set that it began with."""
    for first in range(1, len(state.sets)):
        step = state.plan[first]
        if not (isinstance(step, Follow) or (isinstance(step, Keep) and step.test == "has")):
            continue
        for last in range(first, len(state.sets)):
            if taken[last].mention >= 0 or not isinstance(taken[last].step, Follow | Keep):
                break
            unchanged = state.sets[last].size and state.sets[last] == state.sets[first - 1]
            if unchanged and not isinstance(state.plan[last + 1], Either):
                yield first, last + 1


def _is_asked_for(space: PlanSpace, steps: Plan, rest: Plan) -> bool:
    """Return whether the question has a word of some steps more often than the rest use it."""
    if space.previous and any(space.previous.likeness(step).same for step in steps):
        return True
    said = Counter(_stems([space.text]))

    def uses(step: Step, word: str) -> bool:
        return any(related(word, other) for other in _stems(step_labels(space.grammar, step)))

    return any(
        any(uses(step, word) for step in steps) and count > sum(uses(step, word) for step in rest)
        for word, count in said.items()
    )


def step_labels(grammar: Grammar, step: Step) -> Iterator[str]:
    """Yield the words of a step's relations, and of the types that it starts at or reaches.

    Args:
        grammar: That of the step's graph.
        step: Of any kind.
    """
    graph = grammar.graph
    if isinstance(step, Start) and step.instances:
        yield graph.name(step.terms[0]) or ""
    for hop in step.hops:
        if relation := graph.schema.relations.get(hop.relation):
            yield from (relation.words, *relation.synonyms)
        if type_ := grammar.target_type(hop):
            yield graph.name(type_) or ""


def _stems(texts: Iterable[str]) -> list[str]:
    words = (stem(word) for text in texts for word in _WORD.findall(text))
    return [word for word in words if word not in STOP_WORDS]
