"""The public functions that answer and score."""

from __future__ import annotations

import json
import logging
import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from hoptrail.answering.answer import Answer
from hoptrail.answering.answerer import declined_answer
from hoptrail.api.corrections import given_answers, picked_reading
from hoptrail.api.examples import example_questions
from hoptrail.api.graphs import GraphLike
from hoptrail.api.inputs import Config, PathLike, Questions, progress_reporter, read_records
from hoptrail.api.loading import load_answerer
from hoptrail.english.detection import question_warning
from hoptrail.errors import InputError
from hoptrail.evaluation import evaluator
from hoptrail.evaluation.scoring import score_files
from hoptrail.questions.corrections import add_corrections, correction_line
from hoptrail.questions.files import BadRecord, question_from_json
from hoptrail.questions.queries import read_query
from hoptrail.questions.record import Question
from hoptrail.reports.output import check_report, write_report
from hoptrail.storage import replace_file
from hoptrail.training.progress import Progress
from hoptrail.training.settings import read_settings

if TYPE_CHECKING:
    from hoptrail.diagnosis.summary import Diagnosis

_log = logging.getLogger("hoptrail")


class Engine:
    """A graph and a model, kept loaded to answer many questions.

    Args:
        graph: Anything that `open_graph` takes.
        model: A model's folder. Without one, the untrained encoder guesses from names alone.
        search: `beam` or `tree`, in place of the model's own strategy.
        config: A TOML file or a mapping, whose `search` table changes the model's own settings. Its
            `dr2` table applies to reports.
        device: `cpu`, `cuda`, `cuda:1` and so on, or `auto`.

    Raises:
        InputError: The graph, the model or a setting cannot be read.
    """

    def __init__(
        self,
        graph: GraphLike,
        model: PathLike | None = None,
        *,
        search: str | None = None,
        config: Config | None = None,
        device: str = "cpu",
    ) -> None:
        settings = read_settings(config)
        self._loaded = load_answerer(graph, model, settings, search, device)
        self._answerer = self._loaded.answerer
        self._dr2, self._device, self._warned = settings.dr2, device, False

    def examples(self, count: int = 6) -> list[str]:
        """Return some varied questions about this graph, which the model can answer.

        Args:
            count: The most questions to return.
        """
        return example_questions(self._loaded, count)

    def ask(self, question: str, *, topics: Sequence[Any] = ()) -> Answer:
        """Answer a question.

        Args:
            question: In plain language, of at most 1,000 characters.
            topics: The entities to start from, each a name or `{"id": ...}`. Without them, names
                are found in the question.

        Returns:
            The answer. Check its `status`: declining is no error.

        Raises:
            InputError: The question is blank or too long, or a topic is not in the graph.
        """
        record = question_from_json({"question": question, "topics": _listed(topics)}, "q1")
        self._check_language([record])
        return self._answerer.answer(record)

    def ask_all(self, questions: Questions, *, link: bool = False) -> Iterator[Answer]:
        """Return an iterator of answers, one for each question, in order.

        Args:
            questions: A question file, or a list of files and records. A bad record gets
                `no_answer`, with the reason.
            link: Ignore the given topics, and find the entities.

        Raises:
            InputError: A file cannot be read.
        """
        records = read_records(questions)
        self._check_language(records)
        return self._answerer.answer_all(records, link)

    def correct(
        self,
        question: str,
        file: PathLike | None,
        *,
        sparql: str | None = None,
        answers: Any = None,
        topics: Sequence[Any] = (),
    ) -> dict[str, Any]:
        """Add what is right for a question to a question file.

        The model is not changed until it trains on the file.

        Args:
            question: As it was asked.
            file: A JSON Lines file, made if need be. With None, the record is only returned.
            sparql: That of the answer, or of one of its alternatives, to say that it is right.
            answers: Or else the right names, values or `{"id": ...}`. An empty list means none.
            topics: Those that the question was asked with.

        Returns:
            The question record, which is on the disk by then.

        Raises:
            InputError: Both or neither of `sparql` and `answers` are given, the query is none of
                the question's readings, or the graph lacks an answer.
        """
        if (sparql is None) == (answers is None):
            raise InputError(
                "a correction takes either sparql or answers.\n"
                "Give the sparql of the reading that is right, or a list of the right answers."
            )
        fields = {"question": question, "topics": _listed(topics), "sparql": sparql}
        asked = question_from_json(fields | {"answers": _listed(answers)}, "q1")
        if sparql is None:
            record = given_answers(self._answerer, asked)
        else:
            record = picked_reading(self._answerer, replace(asked, sparql=None), sparql)
        line = correction_line(record)
        if file is not None:
            add_corrections(Path(file), line)
        return record

    def evaluate(
        self,
        questions: Questions,
        *,
        link: bool = False,
        predictions: PathLike | None = None,
        report: PathLike | None = None,
        analyse: bool = True,
        on_progress: Callable[[Progress], None] | None = None,
    ) -> dict[str, Any]:
        """Score the model on labelled questions.

        Args:
            questions: A question file, or a list of files and records, with answers or queries.
            link: Ignore the given topics, and find the entities.
            predictions: A JSON Lines file to write the answers to.
            report: An HTML file to write. The result then has what it shows, as `diagnosis`.
            analyse: Search again for each wrong answer, to say where it was lost.
            on_progress: Called after each question.

        Returns:
            The JSON of `hoptrail eval`: every metric, where accuracy is lost, and the scores by tag
            and by plan length.

        Raises:
            InputError: No question has answers, or a file cannot be read or written.
        """
        if report is not None:
            check_report(Path(report))
        records = [self._labelled(record) for record in read_records(questions)]
        asked = [r for r in records if isinstance(r, Question) and r.answers is not None]
        if not asked:
            causes = [record.message for record in records if isinstance(record, BadRecord)]
            unlabelled = 'no question has answers to score against.\nAdd an "answers" list to each.'
            raise InputError(causes[0] if causes else unlabelled)
        self._check_language(asked)
        diagnosing = None if report is None else self._start_diagnosis(asked, link)
        observe = diagnosing.observer if diagnosing else None
        trails = bool(predictions)
        scoring = evaluator.Evaluator(self._answerer, link, analyse, True, trails, observe=observe)
        results = scoring.run(asked)
        tell = progress_reporter(on_progress)
        scored, outcomes = [], []
        with ExitStack() as stack:
            lines = None
            if predictions:
                path = stack.enter_context(replace_file(Path(predictions)))
                lines = stack.enter_context(path.open("w", encoding="utf-8"))
            for record in records:
                if isinstance(record, BadRecord):
                    declined = declined_answer(record, record.message)
                    outcome = evaluator.Outcome(answer=declined, problem=record.message)
                    scored.append(Question(record.id, record.text))
                elif record.answers is not None:
                    outcome = next(results)
                    scored.append(record)
                else:
                    continue
                if outcome.problem:
                    _log.warning("question %s scores zero: %s", record.id, outcome.problem)
                if lines and outcome.answer:
                    lines.write(json.dumps(outcome.answer.to_json()) + "\n")
                outcomes.append(replace(outcome, answer=None))
                tell("answering", len(outcomes), len(records))
        scores = evaluator.report(scored, outcomes, analyse)
        scores["unlabelled"] = len(records) - len(outcomes)
        if diagnosing is None or report is None:
            return scores
        diagnosis = diagnosing.conclude(scored, outcomes, tell)
        write_report(Path(report), "Evaluation", diagnosis | {"scores": scores})
        return scores | {"diagnosis": diagnosis}

    def _check_language(self, records: Sequence[Question | BadRecord]) -> None:
        texts = (record.text for record in records)
        if not self._warned and (warning := question_warning(texts, self._loaded.backbone)):
            self._warned = True
            _log.warning("%s", warning)

    def _start_diagnosis(self, questions: Sequence[Question], link: bool) -> Diagnosis:
        from hoptrail.api.diagnosis import gold_plans
        from hoptrail.diagnosis.summary import Diagnosis

        try:
            golds = dict(gold_plans(self._answerer, questions))
        except InputError as error:  # the scores need no query, so a bad one must not stop them
            _log.warning("The report takes its gold plans from search alone: %s", error)
            golds = {}
        return Diagnosis(self._answerer, golds, self._dr2, self._device, link=link)

    def _labelled(self, record: Question | BadRecord) -> Question | BadRecord:
        if isinstance(record, BadRecord) or record.answers is not None:
            return record
        try:
            return read_query(self._answerer.graph, self._answerer.linker, record).question
        except InputError as error:
            return BadRecord(record.id, record.text, str(error))


def _listed(items: object) -> object:
    """Return any collection as a list, and a lone item as it is."""
    if isinstance(items, Iterable) and not isinstance(items, str | bytes | Mapping):
        return list(items)
    return items


def ask(
    graph: GraphLike, question: str, model: PathLike | None = None, *, topics: Sequence[Any] = ()
) -> Answer:
    """Answer one question. For several, an `Engine` loads the model only once.

    Args:
        graph: Anything that `open_graph` takes.
        question: In plain language.
        model: A model's folder. Without one, the untrained encoder guesses.
        topics: The entities to start from, each a name or `{"id": ...}`.

    Raises:
        InputError: As `Engine` and `Engine.ask` do.
    """
    return Engine(graph, model).ask(question, topics=topics)


def evaluate(
    graph: GraphLike,
    questions: Questions,
    model: PathLike,
    *,
    link: bool = False,
    predictions: PathLike | None = None,
    report: PathLike | None = None,
) -> dict[str, Any]:
    """Load a model, and return its scores on labelled questions, as `Engine.evaluate` does.

    Args:
        graph: Anything that `open_graph` takes.
        questions: A question file, or a list of files and records, with answers or queries.
        model: A model's folder.
        link: Ignore the given topics, and find the entities.
        predictions: A JSON Lines file to write the answers to.
        report: An HTML file to write.

    Raises:
        InputError: As `Engine` and `Engine.evaluate` do.
    """
    if report is not None:
        check_report(Path(report))
    engine = Engine(graph, model)
    return engine.evaluate(questions, link=link, predictions=predictions, report=report)


def score(predictions: PathLike, questions: PathLike | Iterable[PathLike]) -> dict[str, Any]:
    """Score any system's answers, with no graph and no model.

    Args:
        predictions: A JSON Lines file of answers, matched to the questions by id.
        questions: One or more question files with the gold answers.

    Returns:
        The JSON of `hoptrail score`.

    Raises:
        InputError: A file cannot be read.
    """
    listed = [questions] if isinstance(questions, str | os.PathLike) else questions
    return score_files(Path(predictions), list(listed))
