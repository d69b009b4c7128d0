"""A whole training run: from questions to a saved model."""

from __future__ import annotations

import logging
import random
import time
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from functools import cache
from pathlib import Path

from hoptrail.answering.answerer import Answerer
from hoptrail.answering.model import Model, Studied, save_model
from hoptrail.diagnosis.teachers.choice import choose_teacher
from hoptrail.errors import InputError
from hoptrail.graph.protocol import Graph
from hoptrail.linking.linker import Linker
from hoptrail.plans.steps import Follow
from hoptrail.policy.loading import untrained_policy
from hoptrail.questions.files import question_to_json
from hoptrail.questions.record import Question
from hoptrail.training.checkpoints import Checkpoint
from hoptrail.training.course import Course
from hoptrail.training.exploration import Lesson
from hoptrail.training.journal import Journal
from hoptrail.training.lessons import hold_out, labelled, make_lessons, unsolved
from hoptrail.training.progress import Progress, TrainingReport
from hoptrail.training.settings import Settings

_FEWEST_REHEARSED = 300

_log = logging.getLogger("hoptrail")


@dataclass(frozen=True)
class Run:
    """What to learn, and where to put it.

    Attributes:
        dev: Empty to hold some questions out.
        earlier: A model to go on from. Its policy is trained in place.
        began: When the run's clock started, on the monotonic clock.
        teacher: A language model's name, or an endpoint's URL. It is never saved.
    """

    graph: Graph
    questions: Sequence[Question]
    dev: Sequence[Question]
    out: Path
    settings: Settings
    device: str
    earlier: Model | None
    began: float
    teacher: str | None = None


def train_model(run: Run, on_progress: Callable[[Progress], None]) -> TrainingReport:
    """Train, resuming an interrupted run of the same questions and settings, and save the best."""
    settings, earlier = run.settings, run.earlier
    on_progress(Progress("preparing", 0, 1, run.began + 60 * settings.minutes - time.monotonic()))
    remembered = earlier.studied() if earlier else ()
    lessons, dev = _materials(run, remembered)
    checkpoint = Checkpoint(run.out, _identity(run, lessons, dev))
    policy = earlier.policy if earlier else untrained_policy(settings.model_dump(), run.device)
    teacher = cache(lambda: choose_teacher(run.teacher, policy, run.device))
    if run.teacher is not None:
        teacher()  # a wrong name should fail now, not after the first stages
    journal = Journal(checkpoint, lessons, run.began, settings.minutes, on_progress)
    if journal.resumed:
        _log.info("resuming an interrupted run, %.0f s in", journal.state.seconds)
    habit = earlier.habit if earlier else "never"
    answerer = Answerer(run.graph, policy, habit, settings.training_search)
    Course(
        journal, answerer, policy, lessons, dev, settings, warm=bool(earlier), teacher=teacher
    ).run(run.device)
    standing = journal.state.standings["model"]
    if not standing.rounds and "repaired" not in journal.state.weights:
        checkpoint.remove()
        _explain_failure(lessons, settings)

    studied = {_key(item.question): item for item in remembered}
    studied |= {_key(x.question): Studied(x.question, x.plans, x.f1) for x in lessons if x.visits}
    described = settings.model_dump(exclude={"search"})
    model = Model(policy, answerer.habit, settings.search, described, lambda: [*studied.values()])
    failures = unsolved(lessons)
    save_model(model, run.out, map(asdict, failures))
    checkpoint.remove()
    return TrainingReport(
        model=run.out,
        dev_f1=standing.best_f1,
        rounds=standing.rounds,
        best_round=standing.best_round,
        seconds=journal.seconds,
        questions=len(lessons),
        searched=sum(lesson.visits > 0 for lesson in lessons),
        unsolved=failures,
        history=tuple(standing.history),
        stages=journal.state.stages,
    )


def _materials(run: Run, remembered: Sequence[Studied]) -> tuple[list[Lesson], list[Question]]:
    """The lessons and the development questions. Some of an earlier model's are rehearsed."""
    settings, rng = run.settings, random.Random(run.settings.seed)
    questions = labelled(run.questions, "training")
    if run.dev:
        dev = labelled(run.dev, "development")
        most = settings.dev_questions
        dev = rng.sample(dev, most) if len(dev) > most else dev
    else:
        questions, dev = hold_out(questions, settings.dev_questions, settings.seed)
    linker = Linker(run.graph)
    lessons = make_lessons(run.graph, linker, questions, settings.use_sparql)
    dev = [lesson.question for lesson in make_lessons(run.graph, linker, dev, use_sparql=False)]

    fresh = {_key(question) for question in (*questions, *dev)}
    old = [item for item in remembered if item.plans and _key(item.question) not in fresh]
    old = rng.sample(old, min(len(old), max(len(lessons), _FEWEST_REHEARSED)))
    relations = run.graph.schema.relations
    old = [item for item in old if all(r in relations for r in _followed(item))]
    return lessons + [Lesson(item.question, plans=item.plans, f1=item.f1) for item in old], dev


def _followed(item: Studied) -> list[str]:
    return [step.hop.relation for step in item.plans[0] if isinstance(step, Follow)]


def _key(question: Question) -> object:
    return question.text, question.topics


def _identity(run: Run, lessons: Sequence[Lesson], dev: Sequence[Question]) -> object:
    """What a run must share with an interrupted one in order to resume it."""
    schema = run.graph.schema
    return (
        run.settings.model_dump(exclude={"minutes", "rounds", "patience"}),
        run.earlier and run.earlier.settings,
        (schema.triples, schema.nodes, list(schema.relations)),
        [question_to_json(question) for question in (*(x.question for x in lessons), *dev)],
    )


def _explain_failure(lessons: Sequence[Lesson], settings: Settings) -> None:
    failures = unsolved(lessons)
    if len(failures) < min(len(lessons), 20):
        raise InputError(
            f"the time limit of {settings.minutes:g} minutes ran out before anything was learned.\n"
            "Allow more with --minutes."
        )
    raise InputError(
        "search found no plan for any training question, so there is nothing to learn from. "
        f'For "{failures[0].question}": {failures[0].reason.rstrip(".")}.\n'
        "Check that the questions are about this graph, and spell names as it does."
    )
