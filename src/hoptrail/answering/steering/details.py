"""For each step of a plan: its wording, its size, and the words of the question that it is for."""

from __future__ import annotations

from collections import Counter
from collections.abc import Container, Iterator

from hoptrail.answering.answer import Json
from hoptrail.answering.steering.values import value_json
from hoptrail.english.inflection import verb_stem
from hoptrail.english.words import ESSENTIAL_WORDS, QUESTION_WORDS, STOP_WORDS
from hoptrail.model.usage import WORD
from hoptrail.plans.legal.space import PlanSpace
from hoptrail.plans.legal.states import State
from hoptrail.plans.mentions import Span, overlap
from hoptrail.plans.phrasing.steps import Phrasing
from hoptrail.plans.steps import Start, Stop
from hoptrail.policy.protocol import QuestionScorer

_LEAST_SHARE = 0.25  # of a step's alignment, that a word must have
_MEANINGLESS = STOP_WORDS - ESSENTIAL_WORDS - (QUESTION_WORDS - {"what", "which"}) - {"each", "per"}


def step_details(
    space: PlanSpace, state: State, scorer: QuestionScorer | None, unexplained: Container[str]
) -> Iterator[Json]:
    """Yield an item of `Answer.step_details` for each step of a finished plan.

    Args:
        space: The question's plans and mentions.
        state: The plan.
        scorer: It has scored the plan's steps. An encoder's says which words each is aligned with.
        unexplained: Words that the answer says no step accounts for, and so none is given.
    """
    phrasing, carried = Phrasing(space.grammar), space.carried(state)
    spans = _spans(space, state, scorer, unexplained)
    for number, step in enumerate(state.plan):
        yield {
            "kind": step.kind,
            "text": phrasing.line(step, state.plan),
            "size": state.sets[min(number, len(state.sets) - 1)].size,
            "spans": list(map(list, spans[number])),
            "words": [space.text[start:end] for start, end in spans[number]],
            "carried": number in carried,
            "removable": not isinstance(step, Start | Stop),
            "value": value_json(space.graph, step),
        }


def _spans(
    space: PlanSpace, state: State, scorer: QuestionScorer | None, unexplained: Container[str]
) -> list[list[Span]]:
    """Give each word to at most one step: by its mention, its relations' words, or alignment."""
    found: list[list[Span]] = [[] for _ in state.plan]
    free = {w.span(): w[0].lower() for w in WORD.finditer(space.text) if w[0] not in unexplained}
    free = {span: word for span, word in free.items() if word not in _MEANINGLESS}

    def give(number: int, span: Span) -> None:
        found[number].append(span)
        for taken in [other for other in free if overlap(span, other)]:
            del free[taken]

    for number, legal_step in enumerate(state.steps_taken()):
        if legal_step.mention >= 0 and (span := space.mentions[legal_step.mention].span):
            give(number, span)
    relations = space.graph.schema.relations
    for number, step in enumerate(state.plan):
        said = " ".join(relations[hop.relation].words for hop in step.hops if hop[0] in relations)
        own = {verb_stem(word) for word in WORD.findall(said.lower()) if word not in STOP_WORDS}
        for span, word in list(free.items()):
            if verb_stem(word) in own:
                own.remove(verb_stem(word))
                give(number, span)
    alignment = getattr(getattr(scorer, "inner", scorer), "alignment", None)
    for number, step in enumerate(state.plan if alignment else ()):
        if alignment and free and not isinstance(step, Stop):
            shares = Counter[Span]()
            for token, share in alignment(state.earlier(number + 1)):
                if share > 0.02:
                    shares.update({span: share for span in free if overlap(span, token)})
            for span in [span for span, share in shares.items() if share >= _LEAST_SHARE]:
                give(number, span)
    return [_joined(space.text, spans) for spans in found]


def _joined(text: str, spans: list[Span]) -> list[Span]:
    """Return spans in order, with those that only a space parts made into one."""
    joined: list[Span] = []
    for start, end in sorted(spans):
        if joined and not text[joined[-1][1] : start].strip():
            start = joined.pop()[0]
        joined.append((start, end))
    return joined
