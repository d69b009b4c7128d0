"""Turn a question's gold SPARQL into a plan, and into answers where the question has none."""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

from hoptrail.errors import InputError
from hoptrail.graph.protocol import Graph
from hoptrail.graph.terms import Node, Term
from hoptrail.linking.linker import Linker
from hoptrail.plans.execution import execute
from hoptrail.plans.queries.sparql import NotConvertible
from hoptrail.plans.queries.sparql.former_queries import FormerQuery
from hoptrail.plans.queries.sparql.reading.reader import from_sparql
from hoptrail.plans.queries.sparql.running import run_query
from hoptrail.plans.steps import Plan
from hoptrail.questions.record import Question, Reference


class LabelledQuestion(NamedTuple):
    """A question with what its gold query gives.

    Attributes:
        question: With the query's results as its answers, if it had none.
        plan: The query as a plan. None where there is no query, or it does not convert.
        reason: Why the query does not convert.
    """

    question: Question
    plan: Plan | None
    reason: str | None


def read_query(graph: Graph, linker: Linker, question: Question) -> LabelledQuestion:
    """Convert a question's query to a plan, and run it if the question has no answers.

    Args:
        graph: The graph that the query is about.
        linker: Resolves the question's topics, at which the plan starts.
        question: One without a query is returned as it is.

    Raises:
        InputError: The query is refused; or it is needed for the answers, and cannot be run.
    """
    if question.sparql is None:
        return LabelledQuestion(question, None, None)
    try:
        topics = [term for topic in question.topics for term in linker.resolve(topic)]
        former, reason = FormerQuery(graph, text := question.sparql), None
        try:
            plan = former.plan(topics) if former.is_former else from_sparql(graph, text, topics)
        except NotConvertible as error:
            plan, reason = None, str(error).splitlines()[0]
        if question.answers is None:
            found = _run(graph, plan) if plan else run_query(graph, _runnable(former, text))
            question = replace(question, answers=_references(found))
    except InputError as error:
        raise InputError(f"{question.origin or f'question {question.id}'}: {error}") from error
    return LabelledQuestion(question, plan, reason)


def _runnable(former: FormerQuery, text: str) -> str:
    if (current := former.runnable() if former.is_former else text) is None:
        raise InputError(
            "the query uses a column of a junction table, whose rows version 0.1 made nodes.\n"
            "Give the question's answers, or use the relations that `hoptrail info GRAPH` lists."
        )
    return current


def _run(graph: Graph, plan: Plan) -> list[Term] | float | bool:
    result = execute(graph, plan)
    if result.value is not None:
        return result.value
    assert result.members is not None
    return graph.members(result.members, result.members.size).items


def _references(found: list[Term] | float | bool) -> tuple[Reference, ...]:
    if isinstance(found, list):
        return tuple(term if isinstance(term, Node) else term.text for term in found)
    return (found,)
