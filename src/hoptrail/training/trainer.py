"""A whole training run: from questions to a saved model."""

from __future__ import annotations

import logging
import time
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cache
from pathlib import Path

from hoptrail.answering.answerer import Answerer
from hoptrail.answering.confidence.assessment import Assessor
from hoptrail.diagnosis.error_sampling import LEAST_GOLD_F1
from hoptrail.diagnosis.teachers.loading import load_teacher
from hoptrail.errors import InputError
from hoptrail.graph.protocol import Graph
from hoptrail.model.calibrator import Calibrator
from hoptrail.model.folder import Model, StoredExample, save_model
from hoptrail.model.usage import ANY_WORD, SOLVED, WordUsage
from hoptrail.policy.loading import untrained_policy
from hoptrail.policy.similarity import MANY_RELATIONS, SIMILARITY_WEIGHT
from hoptrail.processes.group import process_group
from hoptrail.questions.files import question_to_json
from hoptrail.questions.record import Question
from hoptrail.training.calibration import FEWEST_HELD_OUT, calibrate
from hoptrail.training.data.dataset import Dataset, prepare_dataset, question_key
from hoptrail.training.data.generated import QuestionGenerator
from hoptrail.training.data.questions import unsolved
from hoptrail.training.fdport.search import TrainingQuestion
from hoptrail.training.methods import MethodRunner
from hoptrail.training.profiling import count_words, merged
from hoptrail.training.progress import DevKind, Progress, TrainingReport
from hoptrail.training.run.checkpoint import Checkpoint
from hoptrail.training.run.stages import StageRunner
from hoptrail.training.settings import Settings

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
    remembered = earlier.examples() if earlier else None
    dataset = prepare_dataset(run.graph, run.questions, run.dev, remembered, run.settings)
    settings, lessons = _with_aids(run, dataset), dataset.lessons
    checkpoint = Checkpoint(run.out, _identity(run, dataset))
    policy = earlier.policy if earlier else untrained_policy(settings.model_dump(), run.device)
    teacher = cache(lambda: load_teacher(run.teacher, policy, run.device))
    if run.teacher is not None:
        if not (settings.repairs or dataset.synthetic):
            raise InputError(
                f"the method {settings.method} uses no teacher here, as the run makes no questions "
                "of its own.\nAdd --method dr2 or --method fdport+dr2, or leave out --teacher."
            )
        process_group().run_on_main(
            lambda: bool(teacher())
        )  # a wrong name should fail now, not stages later
    stages = StageRunner(checkpoint, lessons, run.began, settings.minutes, on_progress)
    if stages.resumed:
        _log.info("resuming an interrupted run, %.0f s in", stages.state.seconds)
    habit = earlier.habit if earlier else "never"
    answerer = Answerer(run.graph, policy, habit, settings.training_search)
    count, notes = dataset.synthetic, stages.state.notes
    writer = teacher if run.teacher is not None else None
    generator = QuestionGenerator(
        answerer, settings, count, count > len(lessons), notes, dataset.unlabelled, writer
    )
    calibrating = dataset.held_out and len(dataset.dev) >= FEWEST_HELD_OUT
    stages.reserve(_CALIBRATION_SHARE * 60 * settings.minutes * calibrating)
    course = MethodRunner(
        stages,
        answerer,
        policy,
        lessons,
        dataset.dev,
        settings,
        warm=bool(earlier),
        teacher=teacher,
        generator=generator,
        corrected=dataset.corrected,
    )
    course.run(run.device)
    standing = stages.state.standings["model"]
    if not standing.rounds and "repaired" not in stages.state.weights:
        process_group().run_on_main(checkpoint.remove)
        _explain_failure(lessons, settings, generator)

    calibrator = _caution(earlier, answerer, lessons[: dataset.given], generator)
    if calibrating:
        stages.reserve(0)
        stages.tell("calibrating", 0, 1)
        answerer.assessor = Assessor(answerer.grammar, policy, calibrator)
        search = settings.search.answering(policy.is_causal_lm)
        weights = calibrate(answerer, search, dataset.dev, stages.end)
        calibrator = replace(calibrator, weights=weights or calibrator.weights)
    examples = _studied(remembered or (), lessons[: dataset.given], generator)
    described = settings.model_dump(exclude={"search"})
    model = Model(policy, answerer.habit, settings.search, described, lambda: examples, calibrator)
    failures = unsolved(lessons[: dataset.given])
    process_group().run_on_main(lambda: save_model(model, run.out, map(asdict, failures)))
    process_group().run_on_main(checkpoint.remove)
    return TrainingReport(
        model=run.out,
        dev_f1=standing.best_f1,
        dev_kind=_dev_kind(dataset),
        calibrated=calibrator.calibrated,
        rounds=standing.rounds,
        best_round=standing.best_round,
        seconds=stages.seconds,
        questions=dataset.given,
        searched=sum(lesson.visits > 0 for lesson in lessons[: dataset.given]),
        made=generator.usage.get(ANY_WORD, {}).get(SOLVED, 0),
        unsolved=failures,
        history=tuple(standing.history),
        stages=stages.state.stages,
    )


def _with_aids(run: Run, dataset: Dataset) -> Settings:
    """Two aids make up for what synthetic questions do not teach, until real ones are plenty."""
    settings, aids = dataset.settings, {}
    if dataset.given < _ENOUGH_UNAIDED and run.earlier:
        aids = run.earlier.search.model_dump(include={"gist_weight", "coverage_weight"})
    elif dataset.given < _ENOUGH_UNAIDED and dataset.synthetic:
        large = len(run.graph.schema.relations) > MANY_RELATIONS
        aids = {"gist_weight": SIMILARITY_WEIGHT * large, "coverage_weight": 1.0}
    chosen = settings.search.model_dump(include=settings.search.model_fields_set & {*aids})
    return settings.model_copy(update={"search": settings.search.model_copy(update=aids | chosen)})


def _caution(
    earlier: Model | None,
    answerer: Answerer,
    lessons: Sequence[TrainingQuestion],
    generator: QuestionGenerator,
) -> Calibrator:
    """An earlier model's weights stand until the run has held-out questions of its own."""
    before, usage = earlier.calibrator if earlier else Calibrator(), WordUsage()
    for lesson in lessons:
        if lesson.visits:
            plan = lesson.plans[0] if lesson.f1 >= LEAST_GOLD_F1 else None
            count_words(usage, answerer.grammar, lesson.question, plan)
    return Calibrator(before.weights, merged(before.usage, usage, generator.usage))


def _studied(
    remembered: Sequence[StoredExample],
    lessons: Sequence[TrainingQuestion],
    generator: QuestionGenerator,
) -> list[StoredExample]:
    """With a sample of synthetic questions, for a later run to rehearse."""
    examples = {question_key(item.question): item for item in remembered}
    examples |= {
        question_key(x.question): StoredExample(x.question, x.plans, x.f1)
        for x in lessons
        if x.visits
    }
    for x in generator.pooled():
        examples.setdefault(
            question_key(x.question), StoredExample(x.question, (x.gold or (),), 1.0)
        )
    return list(examples.values())


def _dev_kind(dataset: Dataset) -> DevKind:
    if dataset.held_out:
        return "held out"
    return "training" if dataset.dev else "synthetic"


def _identity(run: Run, dataset: Dataset) -> object:
    """What a run must share with an interrupted one in order to resume it."""
    schema, learned = run.graph.schema, (lesson.question for lesson in dataset.lessons)
    return (
        run.settings.model_dump(exclude={"minutes", "rounds", "patience"}),
        run.earlier and run.earlier.settings,
        (schema.triples, schema.nodes, list(schema.relations)),
        [*map(question_to_json, (*learned, *dataset.dev, *dataset.unlabelled))],
    )


def _explain_failure(
    lessons: Sequence[TrainingQuestion], settings: Settings, generator: QuestionGenerator
) -> None:
    failures = unsolved(lessons)
    if generator.leading and generator.barren:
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
