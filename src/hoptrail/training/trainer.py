"""A whole training run: from questions to a saved model."""

import time
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from functools import cache
from pathlib import Path

from hoptrail.answering.answerer import Answerer
from hoptrail.diagnosis.teachers.loading import load_teacher
from hoptrail.errors import InputError
from hoptrail.graph.protocol import Graph
from hoptrail.model.folder import Model, save_model
from hoptrail.model.profile import Profile, profile_for
from hoptrail.model.usage import ANY_WORD, SOLVED
from hoptrail.policy.loading import untrained_policy
from hoptrail.policy.similarity import SIMILARITY_WEIGHT
from hoptrail.processes.group import process_group
from hoptrail.questions.record import Question
from hoptrail.training.context import Training
from hoptrail.training.data.dataset import Dataset, prepare_dataset
from hoptrail.training.data.generated import QuestionGenerator
from hoptrail.training.data.questions import unsolved
from hoptrail.training.methods import run_method
from hoptrail.training.objectives.learner import copy_weights, move_weights
from hoptrail.training.profiling import build_profile
from hoptrail.training.progress import Progress, TrainingReport
from hoptrail.training.run.checkpoint import Checkpoint
from hoptrail.training.run.identity import RunIdentity
from hoptrail.training.run.stages import StageRunner
from hoptrail.training.settings import Settings

_CALIBRATION_SHARE = 0.04  # of the time
_ENOUGH_LABELLED = 400  # questions: with fewer, the ranking needs help


@dataclass(frozen=True)
class Run:
    """What to learn, and where to put it.

    Attributes:
        questions: With answers or without.
        dev: Empty to hold some questions out.
        out: The model's folder. The run's state is kept beside it.
        earlier: A model to go on from. Its policy is trained in place.
        began: When the run's clock started, on the monotonic clock.
        teacher: A language model's name, or an endpoint's URL. It is never saved.
        from_base: `earlier` is a base, of which only the weights are taken.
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
    from_base: bool = False


def train_model(run: Run, on_progress: Callable[[Progress], None]) -> TrainingReport:
    """Train a model and save it. An interrupted run of the same questions and settings resumes.

    Args:
        run: The inputs.
        on_progress: Called often, in the first process only once the stages begin.

    Returns:
        What the run achieved.

    Raises:
        InputError: There was nothing to learn from, or no time to learn it.
    """
    seconds_left = run.began + 60 * run.settings.minutes - time.monotonic()
    on_progress(Progress("preparing", 0, 1, seconds_left))
    remedy = "This run starts from its weights alone."
    earlier = None if run.from_base else run.earlier
    profile = profile_for(earlier.profile, run.graph, remedy) if earlier else None
    dataset = prepare_dataset(run.graph, run.questions, run.dev, profile, run.settings)
    training, generator = _set_up(run, dataset, profile, on_progress)
    base_weights = copy_weights(training.policy) if run.from_base and not dataset.given else None
    run_method(training, run.device)
    stages, policy, settings = training.stages, training.policy, training.settings
    learned = stages.state.models["model"].rounds or "repaired" in stages.state.weights
    if not (learned or (run.from_base and _ran_out_of_time(training, generator))):
        stages.finish()
        raise _failure(training, generator)

    if base_weights:  # synthetic questions wear away some of what the base knows of people's words
        move_weights(policy, base_weights, settings.base_share)
    base = run.earlier.profile if run.earlier and run.from_base else None
    profile = build_profile(training, dataset, generator, base.calibrator.usage if base else {})
    model = Model(policy, settings.search, settings.model_dump(exclude={"search"}), profile)
    failures, progress = unsolved(dataset.given), stages.state.models["model"]
    process_group().run_on_main(lambda: save_model(model, run.out, map(asdict, failures)))
    stages.finish()
    return TrainingReport(
        model=run.out,
        dev_f1=progress.best_f1,
        dev_kind=dataset.dev_kind,
        calibrated=profile.calibrator.calibrated,
        rounds=progress.rounds,
        best_round=progress.best_round,
        seconds=stages.seconds,
        questions=len(dataset.given),
        searched=sum(item.visits > 0 for item in dataset.given),
        made=generator.usage.get(ANY_WORD, {}).get(SOLVED, 0),
        unsolved=failures,
        history=tuple(progress.history),
        stages=stages.state.stages,
    )


def _set_up(
    run: Run, dataset: Dataset, profile: Profile | None, on_progress: Callable[[Progress], None]
) -> tuple[Training, QuestionGenerator]:
    """Load the policy and the teacher, and take up an interrupted run's state."""
    earlier, settings = run.earlier, _with_ranking_aids(run, dataset, profile)
    asked = [*(item.question for item in dataset.questions), *dataset.dev, *dataset.unlabelled]
    continued = earlier.settings if earlier and not run.from_base else None
    identity = RunIdentity(run.settings, continued, [run.graph], asked)
    checkpoint = Checkpoint(run.out, identity)
    policy = earlier.policy if earlier else untrained_policy(settings.model_dump(), run.device)
    teacher = cache(lambda: load_teacher(run.teacher, policy, run.device))
    if run.teacher is not None:
        if not (settings.repairs or dataset.synthetic):
            raise InputError(
                f"the method {settings.method} uses no teacher here, as the run makes no questions "
                "of its own.\nAdd --method dr2 or --method fdport+dr2, or leave out --teacher."
            )
        process_group().run_on_main(lambda: bool(teacher()))  # a wrong name fails now, not later
    stages = StageRunner(checkpoint, dataset.questions, run.began, settings.minutes, on_progress)
    stages.reserve(_CALIBRATION_SHARE * 60 * settings.minutes * dataset.can_calibrate)
    answerer = Answerer(run.graph, policy, "never", settings.training_search)
    generator = QuestionGenerator(
        answerer,
        settings,
        dataset.synthetic,
        dataset.synthetic > len(dataset.questions),
        stages.state.notes,
        dataset.unlabelled,
        None if run.teacher is None else teacher,
    )
    training = Training(stages, answerer, policy, settings, teacher, dataset.questions, dataset.dev)
    training.corrected, training.generator = dataset.corrected, generator
    training.warm, training.profile = earlier is not None, profile
    return training, generator


def _with_ranking_aids(run: Run, dataset: Dataset, profile: Profile | None) -> Settings:
    """Turn on what makes up for synthetic questions in the ranking, and any follow-ups learned."""
    settings, aids = dataset.settings, {}
    if len(dataset.given) < _ENOUGH_LABELLED and run.earlier and profile:
        aids = run.earlier.search.model_dump(include={"similarity_weight", "coverage_weight"})
    elif len(dataset.given) < _ENOUGH_LABELLED and dataset.synthetic:
        large = run.graph.schema.has_many_relations
        aids = {"similarity_weight": SIMILARITY_WEIGHT * large, "coverage_weight": 1.0}
    conversing = any(item.question.previous for item in dataset.given)
    aids["follow_ups"] = conversing or bool(run.earlier and run.earlier.search.follow_ups)
    unset = aids.keys() - settings.search.model_fields_set
    return settings.with_search(**{name: aids[name] for name in unset})


def _ran_out_of_time(training: Training, generator: QuestionGenerator) -> bool:
    """Return whether a run that learned nothing lacked only the time."""
    failures = unsolved(training.questions)
    too_few = not failures or len(failures) < min(len(training.questions), 20)
    return too_few and not (generator.is_main_source and generator.found_none)


def _failure(training: Training, generator: QuestionGenerator) -> InputError:
    """Return the error that says why a run learned nothing."""
    failures = unsolved(training.questions)
    if generator.is_main_source and generator.found_none:
        return InputError(
            "no question could be made from the graph: it needs nodes with names or types, and "
            "relations that are not hidden.\nSee what is missing with hoptrail info."
        )
    if _ran_out_of_time(training, generator):
        return InputError(
            f"the time limit of {training.settings.minutes:g} minutes ran out before anything was "
            "learned.\nAllow more with --minutes."
        )
    return InputError(
        "search found no plan for any training question, so there is nothing to learn from. "
        f'For "{failures[0].question}": {failures[0].reason.rstrip(".")}.\n'
        "Check that the questions are about this graph, and spell names as it does."
    )
