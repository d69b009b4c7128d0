"""From ranked plans to an answer: its members, trail, doubts and alternatives."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from hoptrail.answering.answer import Alternative, Answer, Json
from hoptrail.answering.ranking import Candidate
from hoptrail.graph.protocol import Graph, Listing
from hoptrail.graph.terms import Node, Term
from hoptrail.plans.evidence import evidence
from hoptrail.plans.space import Space
from hoptrail.plans.sparql import to_sparql
from hoptrail.plans.states import State
from hoptrail.plans.steps import Stop, Top
from hoptrail.plans.wording import word_plan
from hoptrail.questions.record import Question

MAX_ANSWERS = 100_000
NO_ENTITY = (
    "no entity of the graph was found in the question. "
    "Spell a name as the graph does, or give it as a topic."
)

_ALTERNATIVES = 3
_ALTERNATIVE_ANSWERS = 10
_LEAST_ALTERNATIVE = 0.01
_ENTITIES_PER_MENTION = 20
_SURE = 0.5


def answers_of(graph: Graph, state: State, limit: int | None = None) -> Listing[Json]:
    """A finished plan's answers, ranked."""
    assert state.result is not None
    if state.result.members is None:
        whole = all(members.complete for members in state.result.sets)
        return Listing([{"value": state.result.value}], whole)
    before, last = state.plan[-2:]
    order = before.order if isinstance(before, Top) and isinstance(last, Stop) else None
    terms, complete = graph.members(state.result.members, limit or MAX_ANSWERS, order)
    return Listing([_term(graph, term) for term in terms], complete)


def explain(question: Question, space: Space, candidates: Sequence[Candidate]) -> Answer:
    """The answer that the best candidate gives."""
    if not candidates:
        return Answer(id=question.id, question=question.text, status="no_answer", reason=NO_ENTITY)
    graph, best = space.graph, candidates[0]
    state = best.state
    assert state.result is not None
    answers = answers_of(graph, state)
    triples = evidence(graph, state.plan, state.result)
    overturned = _overturned(candidates)
    others = [c for c in candidates[1:] if c.probability >= _LEAST_ALTERNATIVE]
    others = list(dict.fromkeys([*overturned, *others]))[:_ALTERNATIVES]
    reason = "; ".join(_doubts(space, best, overturned))
    return Answer(
        id=question.id,
        question=question.text,
        status="unsure" if reason else "answered",
        reason=reason or None,
        confidence=round(float(best.probability), 3),
        answers=tuple(answers.items),
        entities=tuple(_entities(space, state)),
        plan=tuple(word_plan(graph, state.plan)),
        sparql=to_sparql(graph, state.plan),
        evidence=tuple(
            (s.id, relation, o.id if isinstance(o, Node) else o.text)
            for s, relation, o in triples.items
        ),
        complete=answers.complete,
        evidence_complete=triples.complete,
        alternatives=tuple(_alternative(graph, other) for other in others),
    )


def _overturned(candidates: Sequence[Candidate]) -> list[Candidate]:
    """The reading that the words favour, if it lost only because it leads nowhere."""
    favourite = max(candidates, key=lambda candidate: candidate.reading)
    return [] if favourite is candidates[0] else [favourite]


def _doubts(space: Space, best: Candidate, overturned: Sequence[Candidate]) -> Iterator[str]:
    state = best.state
    missed = [m for m in space.mentions if m.topics - state.topics]
    missed += [m for m in space.ignored(state) if m.quantity is not None or m.match[0] > 0.8]
    if missed:
        words = ", ".join(dict.fromkeys(f'"{mention.text}"' for mention in missed))
        yield f"the plan does not use {words}"
    if overturned:
        yield "a slightly likelier reading has no results"
    elif best.probability < _SURE:
        yield "other readings are about as likely"


def _entities(space: Space, state: State) -> Iterator[Json]:
    for option in state.options_taken():
        if option.mention >= 0:
            mention = space.mentions[option.mention]
            if mention.quantity is not None:
                yield {"mention": mention.text, "value": mention.quantity.text}
            else:
                for term in mention.terms[:_ENTITIES_PER_MENTION]:
                    yield {"mention": mention.text, **_term(space.graph, term)}


def _alternative(graph: Graph, candidate: Candidate) -> Alternative:
    state = candidate.state
    assert state.result is not None
    return Alternative(
        round(float(candidate.probability), 3),
        tuple(answers_of(graph, state, _ALTERNATIVE_ANSWERS).items),
        1 if state.result.members is None else state.result.members.size,
        tuple(word_plan(graph, state.plan)),
        to_sparql(graph, state.plan),
    )


def _term(graph: Graph, term: Term) -> Json:
    if isinstance(term, Node):
        return {"id": term.id, "name": graph.name(term)}
    return {"value": term.text}
