"""Turn what a user says is right into a question record that training reads."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace
from datetime import date, timedelta
from functools import lru_cache, partial
from typing import Any

from hoptrail.answering.answerer import Answerer
from hoptrail.answering.cells import cell_json
from hoptrail.answering.ranking import propose_plans
from hoptrail.answering.steering.walking import walk
from hoptrail.answering.trail import MAX_ANSWERS, answers_of
from hoptrail.errors import InputError
from hoptrail.evaluation.matching import Key, gold_keys, value_key
from hoptrail.graph.literals.values import parse_value
from hoptrail.graph.protocol import Graph
from hoptrail.graph.terms import Literal, Node
from hoptrail.linking.references import reference_text
from hoptrail.plans.checking import check_names
from hoptrail.plans.legal.states import State
from hoptrail.plans.queries.sparql import to_sparql
from hoptrail.plans.queries.sparql.former_queries import FormerQuery
from hoptrail.plans.steps import Follow, Plan
from hoptrail.plans.tables.rows import rows_of
from hoptrail.questions.fields import question_from_json, question_to_json
from hoptrail.questions.queries import read_query
from hoptrail.questions.record import Question, Reference, first_column
from hoptrail.search.tree import Tree


def picked_reading(answerer: Answerer, question: Question, sparql: str) -> dict[str, Any]:
    """Return the record for the reading that has this query, which is only compared, never run."""
    return _plan_record(answerer, question, _reading(answerer, question, sparql), by_query=True)


def given_plan(answerer: Answerer, question: Question, plan: Plan) -> dict[str, Any]:
    """Return the record for a question with its plan, and with the answers that this gives now."""
    check_names(answerer.graph, plan)
    space = answerer.space(question)
    space.exclusion_mode = "never"  # which adds none to the plan's own
    return _plan_record(answerer, question, walk(space, plan), by_query=False)


def _plan_record(
    answerer: Answerer, question: Question, state: State, by_query: bool
) -> dict[str, Any]:
    fields, complete = _gold_fields(answerer.graph, state)
    if not complete:
        raise InputError(
            f"that reading's answers are cut short, by the graph or at {MAX_ANSWERS:,}, so they "
            "cannot be kept as the right ones.\nCorrect a question with fewer answers."
        )
    gold = question_from_json(fields, need_text=False)
    labelled = replace(question, answers=gold.answers, rows=gold.rows, ordered=gold.ordered)
    queried = replace(labelled, sparql=to_sparql(answerer.graph, state.plan))
    try:
        faithful = (
            by_query and read_query(answerer.graph, answerer.linker, queried).plan == state.plan
        )
    except InputError:
        faithful = False
    return _record(
        answerer, queried if faithful else replace(labelled, steps=state.plan), state.plan
    )


def given_answers(answerer: Answerer, question: Question) -> dict[str, Any]:
    """Return the record for a question with its answers, each of which the graph must hold."""
    answerer.space(question)  # refuses a topic that the graph lacks
    given = question.answers or ()
    answers = [found for answer in given for found in _checked(answerer, answer, len(given) == 1)]
    distinct: dict[Key, Reference] = {}
    for answer in answers:
        distinct.setdefault(gold_keys(answer)[0], answer)
    return _record(answerer, replace(question, answers=tuple(distinct.values())))


def given_rows(answerer: Answerer, question: Question) -> dict[str, Any]:
    """Return the record for a question with its table, whose names the graph must hold."""
    answerer.space(question)  # refuses a topic that the graph lacks
    checked = lru_cache(maxsize=None, typed=True)(partial(_checked_cell, answerer))
    rows = tuple(tuple(map(checked, row)) for row in question.rows or ())
    return _record(answerer, replace(question, rows=rows, answers=first_column(rows)))


def _gold_fields(graph: Graph, state: State) -> tuple[dict[str, Any], bool]:
    """Return a finished plan's result as a record's fields, and whether it is complete."""
    assert state.result is not None
    ordered = bool(state.result.layout and state.result.layout.order)
    if not (state.result.is_table or ordered):
        found = answers_of(graph, state)
        return {"answers": found.items}, found.complete
    table = rows_of(graph, state.plan, state.result, MAX_ANSWERS)
    rows = [[cell_json(graph, cell) for cell in row] for row in table.rows]
    return {"rows": rows, "ordered": ordered}, table.complete


def _reading(answerer: Answerer, question: Question, sparql: str) -> State:
    space = answerer.space(question)
    tree = Tree(space, answerer.read([space])[0])
    states = [proposed.state for proposed in propose_plans(tree, answerer.settings)]
    for state in states:
        if to_sparql(answerer.graph, state.plan).strip() == sparql.strip():
            return state
    with suppress(InputError):  # a query that version 0.1 showed
        if (former := FormerQuery(answerer.graph, sparql)).is_former:
            topics = [term for state in states for term in state.plan[0].named_terms]
            plan = _without_exclusions(former.plan(topics))
            if same := [state for state in states if _without_exclusions(state.plan) == plan]:
                return same[0]
    raise InputError(
        "that query is not one of this question's readings.\n"
        "Ask again with the same topics, and give the sparql of the answer or of an alternative."
    )


def _without_exclusions(plan: Plan) -> Plan:
    return tuple(Follow(step.hop) if isinstance(step, Follow) else step for step in plan)


def _checked(answerer: Answerer, answer: Reference, alone: bool) -> list[Reference]:
    """Return an answer spelled so that scoring finds it. A lone one may be a count, yes or no."""
    graph, terms = answerer.graph, answerer.linker.resolve(answer)
    if isinstance(answer, Node):
        if terms:
            return [answer]
    elif (kind := value_key(answer)[0]) != "text" and (alone or terms):
        return [bool(value_key(answer)[1]) if kind == "truth" and not terms else answer]
    elif terms:
        if graph.names.exact(reference_text(answer)):
            return [answer]
        return [term if isinstance(term, Node) else term.text for term in terms]
    remedy = "Spell it as the graph does, or add it to the graph first."
    raise answerer.linker.resolver.unknown(answer, "answer", remedy)


def _checked_cell(answerer: Answerer, cell: Reference | None) -> Reference | None:
    """Return a cell spelled so that scoring finds it. A plan may compute any number or date."""
    if cell is None or isinstance(cell, bool | float):
        return cell
    if isinstance(cell, str) and parse_value(Literal(cell), answerer.graph.schema.day_first):
        return cell
    first = _checked(answerer, cell, alone=True)[0]
    # A table's node counts only as its name, so an alias or a respelling becomes that.
    if isinstance(cell, str) and (terms := answerer.linker.resolve(cell)):
        names = [answerer.graph.name(term) or first for term in terms]
        return cell if cell in names else names[0]
    return first


def _record(answerer: Answerer, question: Question, plan: Plan = ()) -> dict[str, Any]:
    """Return a question's JSON without an id, so that its line number serves as one.

    A question such as "sales last month" keeps today's date, or its answer would soon be wrong.
    A follow-up keeps the plan before it, unless it can stand alone.
    """
    if question.previous and _stands_alone(answerer, question, plan):
        question = replace(question, previous=())
    if question.today is None:
        now = replace(question, today=date.today())
        later = replace(question, today=date.today() + timedelta(days=800))
        periods = ([m.quantity for m in answerer.space(q).mentions] for q in (now, later))
        question = question if next(periods) == next(periods) else now
    return {field: value for field, value in question_to_json(question).items() if field != "id"}


def _stands_alone(answerer: Answerer, question: Question, plan: Plan) -> bool:
    """Return whether the model carries nothing over, and the plan, if any, needs nothing to be."""
    if answerer.answer(question).carried_over:
        return False
    space = answerer.space(question)
    if space.carried(walk(space, plan)):
        return False
    return answerer.answer(replace(question, previous=())).status != "no_answer" or bool(plan)
