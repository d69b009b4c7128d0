"""Sort a run's questions: which can teach, which are held out, and what their queries say."""

from __future__ import annotations

import logging
import random
from collections import Counter
from collections.abc import Sequence

from hoptrail.errors import InputError
from hoptrail.evaluation.target import EXACT
from hoptrail.graph.protocol import Graph
from hoptrail.graph.terms import Path
from hoptrail.linking.linker import Linker
from hoptrail.plans.steps import During, Follow, Keep, Plan, Start, Step, Top
from hoptrail.questions.queries import LabelledQuestion, read_query
from hoptrail.questions.record import Question
from hoptrail.search.workers import batches, parallel_map
from hoptrail.training.calibration import FEWEST_HELD_OUT
from hoptrail.training.fdport.search import TrainingQuestion
from hoptrail.training.progress import Unsolved

_DEV_SHARE = 0.1
_FEWEST_TO_SPLIT = 40
_REASONS_SHOWN = 5

_log = logging.getLogger("hoptrail")


def labelled_questions(questions: Sequence[Question], role: str) -> list[Question]:
    """The questions that have answers or a query."""
    kept = [q for q in questions if q.answers is not None or q.sparql is not None]
    if not kept:
        raise InputError(
            f"none of the {role} questions has answers.\n"
            'Give each an "answers" list, or a "sparql" query.'
        )
    if len(kept) < len(questions):
        _log.warning(
            "%d %s questions have no answers, and are left out.", len(questions) - len(kept), role
        )
    return kept


def hold_out(
    questions: Sequence[Question], most: int, seed: int
) -> tuple[list[Question], list[Question]]:
    """Training and development questions. With too few to spare any, the same serve as both."""
    if len(questions) < _FEWEST_TO_SPLIT:
        _log.warning(
            "With fewer than %d questions none is held out, so the development F1 is measured on "
            "the training questions.",
            _FEWEST_TO_SPLIT,
        )
        return list(questions), list(questions)
    enough = min(FEWEST_HELD_OUT, len(questions) // 5)  # to calibrate on
    count = min(max(round(_DEV_SHARE * len(questions)), enough), most)
    held = set(random.Random(seed).sample(range(len(questions)), count))
    return [q for i, q in enumerate(questions) if i not in held], [
        questions[i] for i in sorted(held)
    ]


def training_questions(
    graph: Graph, linker: Linker, questions: Sequence[Question], use_sparql: bool
) -> list[TrainingQuestion]:
    """Read the gold queries: all of them with `use_sparql`, else only for missing answers."""

    def read(question: Question) -> LabelledQuestion:
        if use_sparql or question.answers is None:
            return read_query(graph, linker, question)
        return LabelledQuestion(question, None, None)

    if not any(q.sparql and (use_sparql or q.answers is None) for q in questions):
        return [TrainingQuestion(question) for question in questions]
    jobs = parallel_map(lambda job: list(map(read, job)), batches(questions, 100))
    found = [item for job in jobs for item in job]
    if not use_sparql:
        return [TrainingQuestion(item.question) for item in found]
    _report_failures(found)
    return [
        TrainingQuestion(question, plan and _expressible(graph, plan))
        for question, plan, _ in found
    ]


def _report_failures(found: Sequence[LabelledQuestion]) -> None:
    reasons = Counter(item.reason for item in found if item.reason)
    if reasons:
        _log.warning("%d gold queries do not convert, so their answers are used:", reasons.total())
    for reason, count in reasons.most_common(_REASONS_SHOWN):
        first = next(item.question for item in found if item.reason == reason)
        _log.warning("  %d like %s: %s", count, first.id, reason)


def _expressible(graph: Graph, plan: Plan) -> Plan:
    """A gold plan without the conditions on values that the graph does not hold."""

    def holds(path: Path, values: bool) -> bool:
        relations = [graph.schema.relations.get(hop.relation) for hop in path]
        return all(relations) and (not values or not path or any(r and r.kind for r in relations))

    def kept(step: Step) -> bool:
        match step:
            case Keep((), "!=", terms) if isinstance(plan[0], Start) and terms == plan[0].terms:
                return False  # an exclusion of the start is the model's habit
            case Keep(path, test):
                return holds(path, test in ("<", "<=", ">", ">="))
            case Top(order):
                return holds(order.path, order.by != "count")
            case During(begin, end):
                return any(hop and holds((hop,), True) for hop in (begin, end))
        return True

    return tuple(Follow(s.hop) if isinstance(s, Follow) else s for s in plan if kept(s))


def unsolved(lessons: Sequence[TrainingQuestion]) -> tuple[Unsolved, ...]:
    """The searched questions that have no exact plan."""
    return tuple(
        Unsolved(
            lesson.question.id,
            lesson.question.text,
            lesson.f1,
            lesson.problem
            or (f"the best plan has F1 {100 * lesson.f1:.0f}" if lesson.f1 else "no plan fits"),
        )
        for lesson in lessons
        if lesson.visits and lesson.f1 < EXACT
    )
