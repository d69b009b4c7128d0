"""Training questions, and the gold plans that their queries give."""

import logging
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import assert_never

from hoptrail.errors import InputError
from hoptrail.evaluation.target import EXACT
from hoptrail.graph.protocol import Graph
from hoptrail.graph.terms import Path
from hoptrail.linking.linker import Linker
from hoptrail.plans.legal.grammar import Grammar
from hoptrail.plans.legal.rewriting import offered_form
from hoptrail.plans.legal.space import PlanSpace
from hoptrail.plans.steps import (
    Combine,
    During,
    Either,
    Follow,
    Group,
    Keep,
    KeepIf,
    LayoutStep,
    Match,
    Plan,
    Reduce,
    Start,
    Step,
    Stop,
    Top,
    TopBy,
)
from hoptrail.questions.queries import LabelledQuestion, read_query
from hoptrail.questions.record import Question
from hoptrail.search.workers import batches, parallel_map
from hoptrail.training.progress import Unsolved

_REASONS_SHOWN = 5

_log = logging.getLogger("hoptrail")


@dataclass(frozen=True, slots=True)
class TrainingQuestion:
    """A question, and what search has found for it so far.

    Attributes:
        gold: The plan of its SPARQL, or the one that it was written from.
        plans: The best plans found.
        f1: Of the first of them, from 0 to 1.
        visits: How many rounds have searched it.
        attempts: How often guided search has been run.
        problem: Why it cannot be solved, where that is known.
        generated: A run made it or solved it, so search looks only for its gold plan's rivals.
    """

    question: Question
    gold: Plan | None = None
    plans: tuple[Plan, ...] = ()
    f1: float = 0.0
    visits: int = 0
    attempts: int = 0
    problem: str | None = None
    generated: bool = False


def labelled_questions(questions: Sequence[Question], role: str) -> list[Question]:
    """Keep the questions that have answers or a query, and warn of the rest.

    Args:
        questions: As the user gave them.
        role: What the messages call them, such as "development".

    Returns:
        The labelled ones, in order.

    Raises:
        InputError: None is labelled.
    """
    kept = [question for question in questions if question.is_labelled]
    if not kept:
        raise InputError(
            f"none of the {role} questions has answers.\n"
            'Give each an "answers" list, "rows", or a "sparql" or "sql" query.'
        )
    if left_out := len(questions) - len(kept):
        _log.warning("%d %s questions have no answers, and are left out.", left_out, role)
    return kept


def training_questions(
    graph: Graph, linker: Linker, questions: Sequence[Question], use_sparql: bool
) -> list[TrainingQuestion]:
    """Read the questions' gold queries, and warn of those that do not convert to plans.

    Args:
        graph: That the queries are about.
        linker: Of that graph.
        questions: Labelled ones.
        use_sparql: If false, a query is only run where answers are missing, and gives no gold plan.

    Returns:
        One for each question, in order, with its answers filled in.

    Raises:
        InputError: A query would write, or reach outside the graph.
    """

    grammar = Grammar(graph)

    def read(question: Question) -> LabelledQuestion:
        if not (use_sparql or question.answers is None):
            return LabelledQuestion(question, None, None)
        labelled = read_query(graph, linker, question)
        if use_sparql and labelled.plan and not question.sparql:
            return labelled._replace(plan=_as_offered(grammar, linker, labelled))
        return labelled

    if not any(
        (q.sparql or q.sql or q.steps) and (use_sparql or q.answers is None) for q in questions
    ):
        return [TrainingQuestion(question) for question in questions]
    jobs = parallel_map(lambda job: list(map(read, job)), batches(questions, 100))
    found = [item for job in jobs for item in job]
    if not use_sparql:
        return [TrainingQuestion(item.question) for item in found]
    reasons = Counter(item.reason for item in found if item.reason)
    if reasons:
        _log.warning("%d gold queries do not convert, so their answers are used:", reasons.total())
    for reason, count in reasons.most_common(_REASONS_SHOWN):
        first = next(item.question for item in found if item.reason == reason)
        _log.warning("  %d like %s: %s", count, first.id, reason)
    return [TrainingQuestion(x.question, x.plan and _expressible(graph, x.plan)) for x in found]


def _as_offered(grammar: Grammar, linker: Linker, labelled: LabelledQuestion) -> Plan | None:
    """Return a query's plan in the form that search offers, or as it is if there is none."""
    question = labelled.question
    try:
        mentions = linker.link(question.text, question.topics, question.today)
    except InputError:
        return labelled.plan
    space = PlanSpace(grammar, question.text, mentions, "never", previous=question.previous)
    state = offered_form(space, labelled.plans)
    return state.plan if state else labelled.plan


def _expressible(graph: Graph, plan: Plan) -> Plan:
    """Return a gold plan without the conditions on values that the graph does not hold."""

    def holds(path: Path, values: bool) -> bool:
        relations = [graph.schema.relations.get(hop.relation) for hop in path]
        return all(relations) and (not values or not path or any(r and r.kind for r in relations))

    def kept(step: Step) -> bool:
        match step:
            case Keep((), "!=", terms) if isinstance(plan[0], Start) and terms == plan[0].terms:
                return False  # whether the start is excluded is up to the exclusion mode
            case Keep(path, test):
                return holds(path, test in ("<", "<=", ">", ">="))
            case Top(order):
                return holds(order.path, order.by != "count")
            case During(begin, end):
                return any(hop and holds((hop,), True) for hop in (begin, end))
            case Start() | Follow() | Group() | Combine() | LayoutStep() | Reduce() | Stop():
                return True
            case Match() | KeepIf() | Either() | TopBy():
                return True
            case _:
                assert_never(step)

    if any(isinstance(step, Either) for step in plan):  # it needs the condition before it
        return plan
    return tuple(Follow(s.hop) if isinstance(s, Follow) else s for s in plan if kept(s))


def unsolved(items: Sequence[TrainingQuestion]) -> tuple[Unsolved, ...]:
    """Return the searched questions that have no exact plan, each with the reason."""

    def reason(f1: float) -> str:
        return f"the best plan has F1 {100 * f1:.0f}" if f1 else "no plan fits"

    return tuple(
        Unsolved(item.question.id, item.question.text, item.f1, item.problem or reason(item.f1))
        for item in items
        if item.visits and item.f1 < EXACT
    )
