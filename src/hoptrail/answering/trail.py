"""Build an answer from ranked plans: its items, evidence, query and alternatives."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

from hoptrail.answering import hints
from hoptrail.answering.answer import Alternative, Answer, Json
from hoptrail.answering.confidence.assessment import Assessment, likelier_empty_reading
from hoptrail.answering.ranking import Candidate
from hoptrail.graph.protocol import Graph, Listing
from hoptrail.graph.terms import Node, Term
from hoptrail.plans.evidence import evidence
from hoptrail.plans.legal.space import PlanSpace
from hoptrail.plans.legal.states import State
from hoptrail.plans.queries.sparql import to_sparql
from hoptrail.plans.steps import Stop, Top
from hoptrail.plans.wording import word_plan
from hoptrail.questions.record import Question

MAX_ANSWERS = 100_000

_ALTERNATIVES = 3
_ALTERNATIVE_ANSWERS = 10
_MIN_ALTERNATIVE = 0.01
_ENTITIES_PER_MENTION = 20


def answers_of(graph: Graph, state: State, limit: int | None = None) -> Listing[Json]:
    """Return a finished plan's answers as JSON items, ranked, and whether they are complete.

    Args:
        graph: The graph that the plan ran on.
        state: The finished plan, with its result.
        limit: The most items to list; `MAX_ANSWERS` by default.
    """
    assert state.result is not None
    if state.result.members is None:
        whole = all(members.complete for members in state.result.sets)
        return Listing([{"value": state.result.value}], whole)
    before, last = state.plan[-2:]
    order = before.order if isinstance(before, Top) and isinstance(last, Stop) else None
    terms, complete = graph.members(state.result.members, limit or MAX_ANSWERS, order)
    return Listing([_term(graph, term) for term in terms], complete)


def count_answers(state: State) -> int:
    """Return how many answers a plan has. A computed value counts as one.

    Args:
        state: The finished plan, with its result.
    """
    assert state.result is not None
    return 1 if state.result.members is None else state.result.members.size


def build_answer(
    question: Question,
    space: PlanSpace,
    candidates: Sequence[Candidate],
    assessment: Assessment,
    calibrated: bool,
) -> Answer:
    """Return the answer that the best candidate gives, or the reason for declining with hints.

    Args:
        question: Gives the answer its id and text.
        space: The question's plans and mentions.
        candidates: Ranked, the best first. Empty only where no entity was found.
        assessment: The status and confidence of the best candidate.
        calibrated: Whether that confidence was fitted on real questions.
    """
    graph, cause = space.graph, assessment.cause
    answer = Answer(
        id=question.id,
        question=question.text,
        status=assessment.status,
        reason=assessment.reason,
        calibrated=calibrated,
    )
    if cause == "no entity":
        return replace(answer, near_names=tuple(hints.near_names(graph, assessment.words)))
    state = candidates[0].state
    alternatives = tuple(_alternatives(space, candidates, assessment))
    answer = replace(answer, entities=tuple(_entities(space, state)), alternatives=alternatives)
    if cause is not None:
        known = hints.known_relations(space.grammar, state) if cause == "no relation" else ()
        return replace(answer, known=known, namesakes=tuple(hints.namesakes(space, state, ())))
    assert state.result is not None
    answers = answers_of(graph, state)
    triples = evidence(graph, state.plan, state.result)
    cited = tuple((s.id, r, o.id if isinstance(o, Node) else o.text) for s, r, o in triples.items)
    ends = {end for subject, _, object_ in cited for end in (subject, object_)}
    return replace(
        answer,
        confidence=round(assessment.confidence, 3),
        answers=tuple(answers.items),
        plan=tuple(word_plan(graph, state.plan)),
        sparql=to_sparql(graph, state.plan),
        evidence=cited,
        complete=answers.complete,
        evidence_complete=triples.complete,
        namesakes=tuple(hints.namesakes(space, state, ends)),
    )


def _alternatives(
    space: PlanSpace, candidates: Sequence[Candidate], assessment: Assessment
) -> Iterator[Alternative]:
    """Yield other readings. A declined plan comes first, so a user can still say it was right."""
    best, confidence = candidates[0], assessment.confidence
    # They keep their order and their place behind the best, and share what confidence is left.
    scale = min(confidence / best.probability, (1 - confidence) / (1.001 - best.probability))
    others = [c for c in candidates[1:] if c.probability >= _MIN_ALTERNATIVE]
    declined = [best] if assessment.cause else []
    listed = dict.fromkeys([*declined, *likelier_empty_reading(space, candidates), *others])
    for other in list(listed)[:_ALTERNATIVES]:
        share = confidence if other is best else scale * other.probability
        yield Alternative(
            confidence=round(float(share), 3),
            answers=tuple(answers_of(space.graph, other.state, _ALTERNATIVE_ANSWERS).items),
            count=count_answers(other.state),
            plan=tuple(word_plan(space.graph, other.state.plan)),
            sparql=to_sparql(space.graph, other.state.plan),
        )


def _entities(space: PlanSpace, state: State) -> Iterator[Json]:
    for mention in space.used(state):
        if mention.quantity is not None:
            yield {"mention": mention.text, "value": mention.quantity.text}
        else:
            for term in mention.terms[:_ENTITIES_PER_MENTION]:
                yield {"mention": mention.text, **_term(space.graph, term)}


def _term(graph: Graph, term: Term) -> Json:
    if isinstance(term, Node):
        return {"id": term.id, "name": graph.name(term)}
    return {"value": term.text}
