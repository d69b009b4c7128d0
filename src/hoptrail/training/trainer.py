"""A whole training run: from questions to a saved model."""

from __future__ import annotations

import logging
import time
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cache
from pathlib import Path

from hoptrail.answering.answerer import Answerer
from hoptrail.answering.caution import Caution
from hoptrail.answering.doubts import Assessor
from hoptrail.answering.model import Model, Studied, save_model
from hoptrail.answering.usage import ANY, SOLVED, Usage
from hoptrail.diagnosis.collection import LEAST_GOLD_F1
from hoptrail.diagnosis.teachers.choice import choose_teacher
from hoptrail.errors import InputError
from hoptrail.graph.protocol import Graph
from hoptrail.policy.gist import MANY_RELATIONS, WEIGHT
from hoptrail.policy.loading import untrained_policy
from hoptrail.questions.files import question_to_json
from hoptrail.questions.record import Question
from hoptrail.search.team import team
from hoptrail.training.calibration import FEWEST_HELD_OUT, calibrate
from hoptrail.training.checkpoints import Checkpoint
from hoptrail.training.course import Course
from hoptrail.training.drills import Drill
from hoptrail.training.exploration import Lesson
from hoptrail.training.journal import Journal
from hoptrail.training.lessons import unsolved
from hoptrail.training.materials import Materials, key, prepare
from hoptrail.training.progress import DevKind, Progress, TrainingReport
from hoptrail.training.settings import Settings
from hoptrail.training.vocabulary import count_words, merged

_CALIBRATION_SHARE = 0.04  # of the time
_ENOUGH_UNAIDED = 400  # labelled questions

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
    earlier, end = run.earlier, run.began + 60 * run.settings.minutes
    on_progress(Progress("preparing", 0, 1, end - time.monotonic()))
    remembered = earlier.studied() if earlier else None
    materials = prepare(run.graph, run.questions, run.dev, remembered, run.settings)
    settings, lessons = _with_aids(run, materials), materials.lessons
    checkpoint = Checkpoint(run.out, _identity(run, materials))
    policy = earlier.policy if earlier else untrained_policy(settings.model_dump(), run.device)
    teacher = cache(lambda: choose_teacher(run.teacher, policy, run.device))
    if run.teacher is not None:
        if not (settings.repairs or materials.synthetic):
            raise InputError(
                f"the method {settings.method} uses no teacher here, as the run makes no questions "
                "of its own.\nAdd --method dr2 or --method fdport+dr2, or leave out --teacher."
            )
        team().lead(lambda: bool(teacher()))  # a wrong name should fail now, not stages later
    journal = Journal(checkpoint, lessons, run.began, settings.minutes, on_progress)
    if journal.resumed:
        _log.info("resuming an interrupted run, %.0f s in", journal.state.seconds)
    habit = earlier.habit if earlier else "never"
    answerer = Answerer(run.graph, policy, habit, settings.training_search)
    count, notes = materials.synthetic, journal.state.notes
    writer = teacher if run.teacher is not None else None
    drill = Drill(
        answerer, settings, count, count > len(lessons), notes, materials.unlabelled, writer
    )
    calibrating = materials.held_out and len(materials.dev) >= FEWEST_HELD_OUT
    journal.reserve(_CALIBRATION_SHARE * 60 * settings.minutes * calibrating)
    course = Course(
        journal,
        answerer,
        policy,
        lessons,
        materials.dev,
        settings,
        warm=bool(earlier),
        teacher=teacher,
        drill=drill,
        corrected=materials.corrected,
    )
    course.run(run.device)
    standing = journal.state.standings["model"]
    if not standing.rounds and "repaired" not in journal.state.weights:
        team().lead(checkpoint.remove)
        _explain_failure(lessons, settings, drill)

    caution = _caution(earlier, answerer, lessons[: materials.given], drill)
    if calibrating:
        journal.reserve(0)
        journal.tell("calibrating", 0, 1)
        answerer.assessor = Assessor(answerer.grammar, policy, caution)
        search = settings.search.answering(policy.costly)
        weights = calibrate(answerer, search, materials.dev, journal.end)
        caution = replace(caution, weights=weights or caution.weights)
    studied = _studied(remembered or (), lessons[: materials.given], drill)
    described = settings.model_dump(exclude={"search"})
    model = Model(policy, answerer.habit, settings.search, described, lambda: studied, caution)
    failures = unsolved(lessons[: materials.given])
    team().lead(lambda: save_model(model, run.out, map(asdict, failures)))
    team().lead(checkpoint.remove)
    return TrainingReport(
        model=run.out,
        dev_f1=standing.best_f1,
        dev_kind=_dev_kind(materials),
        calibrated=caution.calibrated,
        rounds=standing.rounds,
        best_round=standing.best_round,
        seconds=journal.seconds,
        questions=materials.given,
        searched=sum(lesson.visits > 0 for lesson in lessons[: materials.given]),
        made=drill.usage.get(ANY, {}).get(SOLVED, 0),
        unsolved=failures,
        history=tuple(standing.history),
        stages=journal.state.stages,
    )


def _with_aids(run: Run, materials: Materials) -> Settings:
    """Two aids make up for what synthetic questions do not teach, until real ones are plenty."""
    settings, aids = materials.settings, {}
    if materials.given < _ENOUGH_UNAIDED and run.earlier:
        aids = run.earlier.search.model_dump(include={"gist_weight", "coverage_weight"})
    elif materials.given < _ENOUGH_UNAIDED and materials.synthetic:
        large = len(run.graph.schema.relations) > MANY_RELATIONS
        aids = {"gist_weight": WEIGHT * large, "coverage_weight": 1.0}
    chosen = settings.search.model_dump(include=settings.search.model_fields_set & {*aids})
    return settings.model_copy(update={"search": settings.search.model_copy(update=aids | chosen)})


def _caution(
    earlier: Model | None, answerer: Answerer, lessons: Sequence[Lesson], drill: Drill
) -> Caution:
    """An earlier model's weights stand until the run has held-out questions of its own."""
    before, usage = earlier.caution if earlier else Caution(), Usage()
    for lesson in lessons:
        if lesson.visits:
            plan = lesson.plans[0] if lesson.f1 >= LEAST_GOLD_F1 else None
            count_words(usage, answerer.grammar, lesson.question, plan)
    return Caution(before.weights, merged(before.usage, usage, drill.usage))


def _studied(
    remembered: Sequence[Studied], lessons: Sequence[Lesson], drill: Drill
) -> list[Studied]:
    """With a sample of synthetic questions, for a later run to rehearse."""
    studied = {key(item.question): item for item in remembered}
    studied |= {key(x.question): Studied(x.question, x.plans, x.f1) for x in lessons if x.visits}
    for x in drill.pooled():
        studied.setdefault(key(x.question), Studied(x.question, (x.gold or (),), 1.0))
    return list(studied.values())


def _dev_kind(materials: Materials) -> DevKind:
    if materials.held_out:
        return "held out"
    return "training" if materials.dev else "synthetic"


def _identity(run: Run, materials: Materials) -> object:
    """What a run must share with an interrupted one in order to resume it."""
    schema, learned = run.graph.schema, (lesson.question for lesson in materials.lessons)
    return (
        run.settings.model_dump(exclude={"minutes", "rounds", "patience"}),
        run.earlier and run.earlier.settings,
        (schema.triples, schema.nodes, list(schema.relations)),
        [*map(question_to_json, (*learned, *materials.dev, *materials.unlabelled))],
    )


def _explain_failure(lessons: Sequence[Lesson], settings: Settings, drill: Drill) -> None:
    failures = unsolved(lessons)
    if drill.leading and drill.barren:
        raise InputError(
            "no question could be made from the graph: it needs nodes with names or types, and "
            "relations that are not hidden.\nSee what is missing with hoptrail info."
        )
    if not failures or len(failures) < min(len(lessons), 20):
        raise InputError(
            f"the time limit of {settings.minutes:g} minutes ran out before anything was learned.\n"
            "Allow more with --minutes."
        )
    raise InputError(
        "search found no plan for any training question, so there is nothing to learn from. "
        f'For "{failures[0].question}": {failures[0].reason.rstrip(".")}.\n'
        "Check that the questions are about this graph, and spell names as it does."
    )
