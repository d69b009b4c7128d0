"""Build an answer from ranked plans: its items, evidence, query and alternatives."""

from __future__ import annotations

from collections.abc import Callable, Container, Iterator, Sequence
from dataclasses import replace
from typing import Any

from hoptrail.answering import hints
from hoptrail.answering.answer import Alternative, Answer, Json
from hoptrail.answering.cells import cell_json, table_fields
from hoptrail.answering.confidence.assessment import Assessment, likelier_empty_reading
from hoptrail.answering.ranking import Candidate
from hoptrail.answering.steering.choices import close_calls
from hoptrail.answering.steering.details import step_details
from hoptrail.graph.protocol import Graph, Listing
from hoptrail.graph.terms import Node
from hoptrail.plans.evidence import evidence
from hoptrail.plans.legal.space import PlanSpace
from hoptrail.plans.legal.states import State
from hoptrail.plans.phrasing.steps import Phrasing
from hoptrail.plans.queries.native import to_cypher, to_sql
from hoptrail.plans.queries.sparql import to_sparql
from hoptrail.plans.records import steps_to_json
from hoptrail.plans.tables.expressions import is_constant
from hoptrail.plans.tables.rows import Rows, rows_of
from hoptrail.plans.wording import word_plan
from hoptrail.policy.protocol import QuestionScorer
from hoptrail.questions.record import Question

MAX_ANSWERS = 100_000

_ALTERNATIVES = 3
_ALTERNATIVE_ANSWERS, _COUNTED_ROWS = 10, 200
_MIN_ALTERNATIVE = 0.01
_ENTITIES_PER_MENTION = 20


def answers_of(graph: Graph, state: State, limit: int | None = None) -> Listing[Json]:
    """Return a finished plan's answers as JSON items, ranked, and whether they are complete.

    Those of a table are the distinct cells of its first column.

    Args:
        graph: The graph that the plan ran on.
        state: The finished plan, with its result.
        limit: The most items to list; `MAX_ANSWERS` by default.
    """
    rows, complete, _ = _rows(graph, state, limit)
    cells = dict.fromkeys(row[0] for row in rows)
    return Listing([item for cell in cells if (item := cell_json(graph, cell))], complete)


def table_of(
    graph: Graph, state: State, limit: int | None = None
) -> list[list[Json | None]] | None:
    """Return a finished plan's rows as JSON cells, or None if its answer is no table.

    Args:
        graph: The graph that the plan ran on.
        state: The finished plan, with its result.
        limit: The most rows to list; `MAX_ANSWERS` by default.
    """
    if not (state.result and state.result.is_table):
        return None
    return [[cell_json(graph, cell) for cell in row] for row in _rows(graph, state, limit).rows]


def count_answers(state: State) -> int:
    """Return how many answers a plan has, or how many members its table shows.

    Args:
        state: The finished plan, with its result. A computed value or row counts as one.
    """
    assert state.result is not None
    columns = state.result.layout.columns if state.result.layout else ()
    if state.result.members is None or (columns and all(map(is_constant, columns))):
        return 1
    return state.result.members.size


def count_rows(graph: Graph, state: State) -> int:
    """Return how many rows a table has. Of a long one, it is at least that many.

    Args:
        graph: The graph that the plan ran on.
        state: The finished plan, with its result.
    """
    return max(len(_rows(graph, state, _COUNTED_ROWS).rows), count_answers(state))


def _rows(graph: Graph, state: State, limit: int | None = None) -> Rows:
    assert state.result is not None
    return rows_of(graph, state.plan, state.result, limit or MAX_ANSWERS)


def _result_fields(graph: Graph, phrasing: Phrasing, state: State) -> dict[str, Any]:
    """Return the fields of an answer that hold its result."""
    assert state.result is not None
    rows, complete, notes = _rows(graph, state)
    if state.result.layout and state.result.is_table:
        fields = table_fields(graph, phrasing.headings(state.plan, state.result.layout), rows)
    else:
        fields = {"answers": tuple(cell_json(graph, cell) for (cell,) in rows)}
    return fields | {"complete": complete, "notes": notes}


def build_answer(
    question: Question,
    space: PlanSpace,
    candidates: Sequence[Candidate],
    assessment: Assessment,
    calibrated: bool,
    scorer: QuestionScorer | None = None,
    complete: Callable[[State], State] | None = None,
) -> Answer:
    """Return the answer that the best candidate gives, or the reason for declining with hints.

    Args:
        question: Gives the answer its id and text.
        space: The question's plans and mentions.
        candidates: Ranked, the best first. Empty only where no entity was found.
        assessment: The status and confidence of the best candidate.
        calibrated: Whether that confidence was fitted on real questions.
        scorer: The one that search used. It tells which words each step is for.
        complete: Finishes a plan, for a name's other meaning that the best plan does not suit.
    """
    graph, cause = space.graph, assessment.cause
    answer = Answer(
        id=question.id,
        question=question.text,
        status=assessment.status,
        reason=assessment.reason,
        calibrated=calibrated,
        unexplained=assessment.words,
    )
    if cause == "no entity":
        return replace(answer, near_names=tuple(hints.near_names(graph, assessment.words)))
    state = candidates[0].state
    answer = replace(answer, alternatives=tuple(_alternatives(space, candidates, assessment)))
    if assessment.words:
        answer = replace(answer, available=tuple(hints.available_plans(space.grammar, state)))
    if cause is None:
        answer = replace(answer, confidence=round(assessment.confidence, 3))
        answer = plan_answer(answer, space, state, scorer)
    else:
        known = hints.known_relations(space.grammar, state) if cause == "no relation" else ()
        answer = replace(answer, known=known, **_mention_fields(space, state, ()))
    return replace(answer, choices=tuple(close_calls(answer, space, candidates, complete)))


def plan_answer(
    answer: Answer, space: PlanSpace, state: State, scorer: QuestionScorer | None
) -> Answer:
    """Return an answer with all that follows from its plan: result, wording, evidence and queries.

    Args:
        answer: Has the question, the status and the confidence.
        space: The question's plans and mentions.
        state: The finished plan, with its result.
        scorer: It has scored the plan's steps. Without one, only names and relations get words.
    """
    assert state.result is not None
    graph, plan, phrasing = space.graph, state.plan, Phrasing(space.grammar)
    triples = evidence(graph, plan, state.result)
    cited = tuple((s.id, r, o.id if isinstance(o, Node) else o.text) for s, r, o in triples.items)
    ends = {end for subject, _, object_ in cited for end in (subject, object_)}
    details = tuple(step_details(space, state, scorer, answer.unexplained))
    return replace(
        answer,
        **_result_fields(graph, phrasing, state),
        **_mention_fields(space, state, ends),
        plan=tuple(word_plan(graph, plan)),
        label=phrasing.label(plan),
        wording=tuple(step["text"] for step in details if step["text"]),
        steps=steps_to_json(plan),
        step_details=details,
        carried_over=tuple(step["text"] for step in details if step["carried"]),
        sparql=to_sparql(graph, plan),
        sql=to_sql(graph, plan),
        cypher=to_cypher(graph, plan),
        evidence=cited,
        evidence_complete=triples.complete,
    )


def _mention_fields(space: PlanSpace, state: State, cited: Container[str]) -> dict[str, Any]:
    return {
        "entities": tuple(_entities(space, state)),
        "readings": tuple(hints.readings(space, state)),
        "namesakes": tuple(hints.namesakes(space, state, cited)),
    }


def _alternatives(
    space: PlanSpace, candidates: Sequence[Candidate], assessment: Assessment
) -> Iterator[Alternative]:
    """Yield other readings. A declined plan comes first, so a user can still say it was right."""
    best, confidence, phrasing = candidates[0], assessment.confidence, Phrasing(space.grammar)
    # They keep their order and their place behind the best, and share what confidence is left.
    scale = min(confidence / best.probability, (1 - confidence) / (1.001 - best.probability))
    others = [c for c in candidates[1:] if c.probability >= _MIN_ALTERNATIVE]
    declined = [best] if assessment.cause else []
    listed = dict.fromkeys([*declined, *likelier_empty_reading(space, candidates), *others])
    for other in list(listed)[:_ALTERNATIVES]:
        share = confidence if other is best else scale * other.probability
        result, rows = other.state.result, table_of(space.graph, other.state, _ALTERNATIVE_ANSWERS)
        layout = result.layout if result and rows is not None else None
        yield Alternative(
            columns=layout and phrasing.headings(other.state.plan, layout),
            rows=None if rows is None else tuple(map(tuple, rows)),
            confidence=round(float(share), 3),
            answers=tuple(answers_of(space.graph, other.state, _ALTERNATIVE_ANSWERS).items),
            count=count_answers(other.state)
            if rows is None
            else count_rows(space.graph, other.state),
            plan=tuple(word_plan(space.graph, other.state.plan)),
            sparql=to_sparql(space.graph, other.state.plan),
            wording=phrasing.lines(other.state.plan),
            label=phrasing.label(other.state.plan),
            steps=steps_to_json(other.state.plan),
        )


def _entities(space: PlanSpace, state: State) -> Iterator[Json]:
    for mention in space.used(state):
        if mention.quantity is not None:
            yield {"mention": mention.text, "value": mention.quantity.text}
        else:
            for term in mention.terms[:_ENTITIES_PER_MENTION]:
                yield {"mention": mention.text, **(cell_json(space.graph, term) or {})}
