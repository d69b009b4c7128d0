"""The public function that finds what a model confuses."""

from __future__ import annotations

import logging
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from hoptrail.answering.answerer import Answerer
from hoptrail.api.graphs import DescriptionLike, GraphLike, open_graph
from hoptrail.api.inputs import Config, PathLike, Questions, read_valid_questions
from hoptrail.diagnosis.analyses.analyser import Analyser, ScoredQuestion
from hoptrail.diagnosis.error_sampling import ErrorSampler
from hoptrail.diagnosis.observation import Observer
from hoptrail.diagnosis.settings import DiagnosisSettings
from hoptrail.diagnosis.summary import summarise_diagnosis
from hoptrail.diagnosis.teachers.loading import load_teacher, sentence_embedder
from hoptrail.errors import InputError
from hoptrail.evaluation import evaluator
from hoptrail.model.folder import load_model
from hoptrail.model.profile import Profile, StoredExample, profile_for
from hoptrail.plans.steps import Plan
from hoptrail.questions.record import Question
from hoptrail.reports.output import check_report, write_report
from hoptrail.training.progress import Progress
from hoptrail.training.settings import read_settings

_log = logging.getLogger("hoptrail")


class Diagnosis:
    """One diagnosis: `observer` watches an evaluation, and `conclude` sums up what it saw."""

    def __init__(
        self,
        answerer: Answerer,
        golds: Mapping[Question, Plan | None],
        settings: DiagnosisSettings,
        device: str,
        *,
        teacher: str | None = None,
        link: bool = False,
    ) -> None:
        self.observer, self._settings = Observer(ErrorSampler(answerer, settings), golds), settings
        self._teacher = load_teacher(teacher, answerer.policy, device)
        self._analyser = Analyser(answerer, sentence_embedder(answerer.policy, device), link)

    def conclude(
        self,
        questions: Sequence[Question],
        outcomes: Sequence[evaluator.Outcome],
        on_progress: Callable[[Progress], None] | None,
    ) -> dict[str, Any]:
        """Return the confused pairs, the analyses and the wrong answers, as JSON."""

        def tell(stage: str, done: int, total: int) -> None:
            if on_progress:
                on_progress(Progress(stage, done, total, None))

        rows = list(map(ScoredQuestion, questions, outcomes))
        return summarise_diagnosis(rows, self._analyser, self._teacher, self._settings, tell)


def diagnose(
    graph: GraphLike,
    questions: Questions | None = None,
    *,
    model: PathLike,
    report: PathLike | None = None,
    description: DescriptionLike = None,
    teacher: str | None = None,
    config: Config | None = None,
    device: str = "cpu",
    on_progress: Callable[[Progress], None] | None = None,
) -> dict[str, Any]:
    """Find the plans that a model confuses. The model is not changed.

    Args:
        graph: Anything that `open_graph` takes.
        questions: With answers or queries. By default, those that the model trained on.
        model: A model's folder.
        report: An HTML file to write.
        description: A TOML file, or its tables as a mapping.
        teacher: The judge: a language model's name, or the URL of an OpenAI-compatible endpoint.
        config: A TOML file or a mapping, whose `dr2` table sets the sampling and the threshold.
        device: `cpu`, `cuda`, `cuda:1` and so on, or `auto`.
        on_progress: Called after each question, and after each judged pair.

    Returns:
        The JSON of `hoptrail diagnose`: the `pairs`, worst first, with scores and analyses. If the
        teacher fails, `teacher_error` says why, and the pairs that it did not reach are "not
        judged".

    Raises:
        InputError: An input cannot be read, or there is no labelled question.
    """
    if report is not None:
        check_report(Path(report))
    settings = read_settings(config)
    given = None if questions is None else read_valid_questions(questions)
    opened, loaded = open_graph(graph, description), load_model(Path(model), device)
    changes = {"strategy": "beam"} | settings.search.model_dump(exclude_unset=True)
    settings = settings.model_copy(update={"search": loaded.search.model_copy(update=changes)})
    profile = profile_for(loaded.profile, opened) or Profile()
    answerer = Answerer(opened, loaded.policy, profile.exclusion, settings.training_search)
    known = (
        _stored_questions(profile.examples(), model)
        if given is None
        else gold_plans(answerer, given)
    )
    diagnosing = Diagnosis(answerer, dict(known), settings.dr2, device, teacher=teacher)

    # The evaluator works from the shortest question up, so in this order its progress is even.
    asked, outcomes = sorted((question for question, _ in known), key=lambda q: len(q.text)), []
    for outcome in evaluator.Evaluator(answerer, observe=diagnosing.observer).run(asked):
        outcomes.append(outcome)
        if on_progress:
            on_progress(Progress("examining", len(outcomes), len(asked), None))
    if problems := [(q.id, o.problem) for q, o in zip(asked, outcomes, strict=True) if o.problem]:
        _log.warning("%d questions cannot be asked, such as %s: %s", len(problems), *problems[0])
    diagnosis = {
        "questions": len(asked),
        "training_questions": given is None,
        **diagnosing.conclude(asked, outcomes, on_progress),
        "scores": evaluator.report(asked, outcomes, analysed=False),
    }
    if report is not None:
        write_report(Path(report), "Diagnosis", diagnosis)
    return diagnosis


def gold_plans(
    answerer: Answerer, questions: Sequence[Question]
) -> list[tuple[Question, Plan | None]]:
    """Return the labelled questions, each with the plan of its SPARQL where that converts."""
    from hoptrail.training.data.questions import labelled_questions, training_questions

    labelled = training_questions(
        answerer.graph, answerer.linker, labelled_questions(questions, "given"), True
    )
    return [(item.question, item.gold) for item in labelled]


def _stored_questions(
    examples: Sequence[StoredExample], model: PathLike
) -> list[tuple[Question, Plan | None]]:
    if not examples:
        raise InputError(
            f"the model {model} holds no training questions.\nGive questions with their answers."
        )
    return [(question, plans[0] if plans else None) for question, plans, _ in examples]
