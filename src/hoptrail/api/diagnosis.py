"""The public function that finds what a model confuses."""

from __future__ import annotations

import logging
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from hoptrail.answering.answerer import Answerer
from hoptrail.api.graphs import DescriptionLike, GraphLike, open_graph
from hoptrail.api.inputs import Config, PathLike, Questions, progress_reporter, read_valid_questions
from hoptrail.diagnosis.summary import Diagnosis
from hoptrail.errors import InputError
from hoptrail.evaluation import evaluator
from hoptrail.installation import explaining_missing_libraries
from hoptrail.model.base import base_folder
from hoptrail.model.folder import load_model
from hoptrail.model.profile import Profile, graph_as_trained, profile_for
from hoptrail.plans.steps import Plan
from hoptrail.questions.record import Question
from hoptrail.reports.output import check_report, write_report
from hoptrail.training.progress import Progress
from hoptrail.training.settings import read_settings

_log = logging.getLogger("hoptrail")


@explaining_missing_libraries()
def diagnose(
    graph: GraphLike,
    questions: Questions | None = None,
    *,
    model: PathLike | None = None,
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
        model: A model's folder, or None for the base.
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
    if (folder := model or base_folder(settings.model_dump())) is None:
        raise InputError("there is no model to diagnose, and no base.\nName a model with --model.")
    opened, loaded = open_graph(graph, description), load_model(Path(folder), device)
    changes = {"strategy": "beam"} | settings.search.model_dump(exclude_unset=True)
    settings = settings.model_copy(update={"search": loaded.search.model_copy(update=changes)})
    own = profile_for(loaded.profile, opened)
    profile = own or Profile()
    trained = graph_as_trained(loaded.profile, opened)
    answerer = Answerer(trained, loaded.policy, profile.exclusion, settings.training_search)
    if given is not None:
        known = gold_plans(answerer, given)
    elif examples := (own or loaded.profile or profile).examples():  # unsuitable plans are dropped
        known = [(question, plans[0] if plans else None) for question, plans, _ in examples]
    else:
        which = f"the model {model}" if model else "the base"
        raise InputError(
            f"{which} holds no training questions.\nGive questions with their answers."
        )
    diagnosing = Diagnosis(answerer, dict(known), settings.dr2, device, teacher=teacher)

    # The evaluator works from the shortest question up, so in this order its progress is even.
    asked, outcomes = sorted((question for question, _ in known), key=lambda q: len(q.text)), []
    tell = progress_reporter(on_progress)
    for outcome in evaluator.Evaluator(answerer, observe=diagnosing.observer).run(asked):
        outcomes.append(outcome)
        tell("examining", len(outcomes), len(asked))
    if problems := [(q.id, o.problem) for q, o in zip(asked, outcomes, strict=True) if o.problem]:
        _log.warning("%d questions cannot be asked, such as %s: %s", len(problems), *problems[0])
    diagnosis = {
        "questions": len(asked),
        "training_questions": given is None,
        **diagnosing.conclude(asked, outcomes, tell),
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
