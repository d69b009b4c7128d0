"""Turn a question's gold SPARQL or SQL into a plan, and into answers where it has none."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

from hoptrail.errors import HoptrailError, InputError
from hoptrail.graph.protocol import Graph
from hoptrail.graph.terms import Literal, Node
from hoptrail.linking.linker import Linker
from hoptrail.plans.execution import execute
from hoptrail.plans.queries.sparql import NotConvertible
from hoptrail.plans.queries.sparql.former_queries import FormerQuery
from hoptrail.plans.queries.sparql.reading.reader import from_sparql
from hoptrail.plans.queries.sparql.running import query_table
from hoptrail.plans.steps import Plan, Result
from hoptrail.plans.tables.rows import Cell, rows_of
from hoptrail.questions import rows as gold_rows
from hoptrail.questions.record import Question, Reference, first_column

_MAX_TRIED = 32  # of the plans that an SQL query converts to
_MAX_KEPT = 6
_MAX_ROWS = 1_000_000  # of such a plan, before equal ones are merged


class LabelledQuestion(NamedTuple):
    """A question with what its gold query gives.

    Attributes:
        question: With the query's results as its answers, if it had none.
        plan: The query as a plan. None where there is no query, or it does not convert.
        reason: Why the query does not convert.
        plans: `plan`, and then a few other forms of it that give the same rows.
    """

    question: Question
    plan: Plan | None
    reason: str | None
    plans: tuple[Plan, ...] = ()


def read_query(graph: Graph, linker: Linker, question: Question) -> LabelledQuestion:
    """Convert a question's query to a plan, and run it if the question has no answers.

    Args:
        graph: The graph that the query is about.
        linker: Resolves the question's topics, at which the plan starts.
        question: One without a query is returned as it is.

    Raises:
        InputError: The query is refused; or it is needed for the answers, and cannot be run.
    """
    try:
        if question.steps is not None:
            return _read_steps(graph, question, question.steps)
        if question.sparql is not None:
            return _read_sparql(graph, linker, question, question.sparql)
        if question.sql is not None:
            return _read_sql(graph, question, question.sql)
    except InputError as error:
        raise InputError(f"{question.origin or f'question {question.id}'}: {error}") from error
    return LabelledQuestion(question, None, None)


def plan_rows(graph: Graph, plan: Plan) -> gold_rows.Rows | None:
    """Return all of a plan's rows as `GoldRows` compares them, or None if there are too many.

    Args:
        graph: The graph to run it on.
        plan: A finished plan.
    """

    def compared(cell: Cell) -> gold_rows.Cell:
        if isinstance(cell, Node):
            return {"id": cell.id, "name": graph.name(cell)}
        return cell.text if isinstance(cell, Literal) else cell

    rows, complete, _ = rows_of(graph, plan, execute(graph, plan), _MAX_ROWS)
    return [tuple(map(compared, row)) for row in dict.fromkeys(rows)] if complete else None


def _read_steps(graph: Graph, question: Question, plan: Plan) -> LabelledQuestion:
    if question.answers is None:
        result = execute(graph, plan)
        listed = rows_of(graph, plan, result, _MAX_ROWS).rows
        rows = tuple(tuple(c.text if isinstance(c, Literal) else c for c in row) for row in listed)
        question = replace(question, answers=first_column(rows))
        if result.layout:
            question = replace(question, rows=rows)
    return LabelledQuestion(question, plan, None, (plan,))


def _read_sql(graph: Graph, question: Question, text: str) -> LabelledQuestion:
    # Imported here, so that answering never loads sqlglot.
    from hoptrail.plans.queries.sql.reading.reader import plans_from_sql
    from hoptrail.plans.queries.sql.running import Database, dialect_of

    if question.rows is None:
        try:
            rows, ordered, alt_rows = Database.of(graph).run(text)
            question = replace(question, rows=rows, ordered=ordered, alt_rows=alt_rows)
        except HoptrailError:
            if question.answers is None:
                raise
    if question.answers is None and question.rows is not None:
        question = replace(question, answers=first_column(question.rows))
    gold = gold_rows.GoldRows(question)

    def is_right(plan: Plan) -> bool:
        return (found := plan_rows(graph, plan)) is not None and gold.same(found)

    try:
        tried = islice(plans_from_sql(graph, text, dialect_of(graph)), _MAX_TRIED)
        plans = tuple(islice(filter(is_right, tried), _MAX_KEPT))
    except InputError as error:
        return LabelledQuestion(question, None, str(error).splitlines()[0].rstrip("."))
    if not plans:
        return LabelledQuestion(question, None, "its plan gives other rows")
    return LabelledQuestion(question, plans[0], None, plans)


def _read_sparql(graph: Graph, linker: Linker, question: Question, text: str) -> LabelledQuestion:
    topics = [term for topic in question.topics for term in linker.resolve(topic)]
    former, reason = FormerQuery(graph, text), None
    try:
        plan = former.plan(topics) if former.is_former else from_sparql(graph, text, topics)
    except NotConvertible as error:
        plan, reason = None, str(error).splitlines()[0]
    if question.answers is None:
        if plan and (result := execute(graph, plan)).layout is None:
            question = replace(question, answers=_answers(graph, result))
        else:
            question = _with_results(graph, question, plan or _runnable(former, text))
    return LabelledQuestion(question, plan, reason, (plan,) if plan else ())


def _runnable(former: FormerQuery, text: str) -> str:
    if (current := former.runnable() if former.is_former else text) is None:
        raise InputError(
            "the query uses a column of a junction table, whose rows version 0.1 made nodes.\n"
            "Give the question's answers, or use the relations that `hoptrail info GRAPH` lists."
        )
    return current


def _answers(graph: Graph, result: Result) -> tuple[Reference, ...]:
    if result.value is not None:
        return (result.value,)
    assert result.members is not None
    terms = graph.members(result.members, result.members.size).items
    return tuple(term if isinstance(term, Node) else term.text for term in terms)


def _with_results(graph: Graph, question: Question, query: Plan | str) -> Question:
    """Return a question with its SPARQL's first column as answers, and any more as its rows."""
    found: Sequence[Sequence[Cell]]
    if isinstance(query, str):
        found = query_table(graph, query).rows
    else:
        found, complete, _ = rows_of(graph, query, execute(graph, query), _MAX_ROWS)
        if not complete:
            raise InputError("the query's rows cannot all be listed.\nAsk for less.")
    rows = tuple(tuple(c.text if isinstance(c, Literal) else c for c in row) for row in found)
    is_table = question.rows is None and any(row[1:] for row in rows)
    answers = first_column(tuple(filter(None, rows)))
    return replace(question, answers=answers, rows=rows if is_table else question.rows)
