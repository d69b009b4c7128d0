"""The engine, which keeps a graph and a model loaded, and the functions that make one.

Scoring and correcting import their code when they are called, so that a first answer comes sooner.
"""

from __future__ import annotations

import logging
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, Any

from hoptrail.answering.answer import Answer
from hoptrail.api.examples import example_questions
from hoptrail.api.graphs import GraphLike
from hoptrail.api.inputs import (
    Config,
    History,
    PathLike,
    Questions,
    listed,
    progress_reporter,
    read_records,
)
from hoptrail.api.loading import load_answerer
from hoptrail.api.steering import SteerableEngine
from hoptrail.english.detection import question_warning
from hoptrail.errors import InputError
from hoptrail.plans.records import steps_from_json
from hoptrail.questions.corrections import add_corrections, correction_line
from hoptrail.questions.fields import question_from_json, read_date
from hoptrail.questions.record import BadRecord, Question
from hoptrail.reports.output import check_report, write_report
from hoptrail.training.progress import Progress
from hoptrail.training.settings import read_settings

if TYPE_CHECKING:
    from hoptrail.diagnosis.summary import Diagnosis

_log = logging.getLogger("hoptrail")


class Engine(SteerableEngine):
    """A graph and a model, kept loaded to answer many questions.

    Args:
        graph: Anything that `open_graph` takes.
        model: A model's folder. Without one, the base that ships with the package answers.
        search: `beam` or `tree`, in place of the model's own strategy.
        config: A TOML file or a mapping, whose `search` table changes the model's own settings. Its
            `dr2` table applies to reports.
        device: `cpu`, `cuda`, `cuda:1` and so on, or `auto`.
        corrections: A file that `correct` adds to. Each correction in it then holds for its own
            question at once, and the answer says so.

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
        corrections: PathLike | None = None,
    ) -> None:
        settings = read_settings(config)
        self._loaded = load_answerer(graph, model, settings, search, device)
        super().__init__(self._loaded.answerer, corrections)
        self._dr2, self._device, self._warned = settings.dr2, device, False

    def examples(self, count: int = 6) -> list[str]:
        """Return some varied questions about this graph, which the model can answer.

        Args:
            count: The most questions to return.
        """
        return example_questions(self._loaded, count)

    def ask(
        self,
        question: str,
        *,
        topics: Sequence[Any] = (),
        today: date | str | None = None,
        after: History = None,
    ) -> Answer:
        """Answer a question.

        Args:
            question: In plain language, of at most 1,000 characters.
            topics: The entities to start from, each a name or `{"id": ...}`. Without them, names
                are found in the question.
            today: The date from which "last month" and the like are counted, or its ISO spelling.
                By default, the current one.
            after: The answer that this follows up on; or the earlier turns, oldest first, each an
                answer or `{"question", "steps"}`. The number or label of one of the last turn's
                `choices` picks it.

        Returns:
            The answer. Check its `status`: declining is no error.

        Raises:
            InputError: The question is blank or too long, a topic is not in the graph, or `today`
                is no date.
        """
        record = self._question(question, topics, today, after)
        self._check_language([record])
        return self._picked(record, after) or self._answer(record)

    def ask_all(
        self, questions: Questions, *, link: bool = False, today: date | str | None = None
    ) -> Iterator[Answer]:
        """Return an iterator of answers, one for each question, in order.

        Args:
            questions: A question file, or a list of files and records. A bad record gets
                `no_answer`, with the reason. One with `steps` is run as given, and one with a
                `conversation` follows up on the earlier records of it.
            link: Ignore the given topics, and find the entities.
            today: As for `ask`, for the records that have none of their own.

        Raises:
            InputError: A file cannot be read, or `today` is no date.
        """
        day = read_date(today)
        records = [
            replace(record, today=day)
            if isinstance(record, Question) and not record.today
            else record
            for record in read_records(questions)
        ]
        self._check_language(records)
        return self._answerer.answer_all(records, link, self._given)

    def correct(
        self,
        question: str,
        file: PathLike | None,
        *,
        sparql: str | None = None,
        answers: Any = None,
        rows: Iterable[Iterable[Any]] | None = None,
        ordered: bool = False,
        topics: Sequence[Any] = (),
        today: date | str | None = None,
        steps: Mapping[str, Any] | None = None,
        after: History = None,
    ) -> dict[str, Any]:
        """Add what is right for a question to a question file.

        The model is not changed until it trains on the file.

        Args:
            question: As it was asked.
            file: A JSON Lines file, made if need be. With None, the record is only returned.
            sparql: That of the answer, or of one of its alternatives, to say that it is right.
            answers: Or else the right names, values or `{"id": ...}`. An empty list means none.
            rows: Or else the right table: rows of such cells, with None for an empty one.
            ordered: The order of the given `rows` counts.
            topics: Those that the question was asked with.
            today: The date that it was asked with.
            steps: Or else the right plan, such as that of an edited answer.
            after: The turns that it was asked after.

        Returns:
            The question record, which is on the disk by then.

        Raises:
            InputError: Not exactly one of `sparql`, `answers`, `rows` and `steps` is given, the
                query is none of the question's readings, or the graph lacks an answer.
        """
        from hoptrail.api.corrections import given_answers, given_plan, given_rows, picked_reading

        if sum(given is not None for given in (sparql, answers, rows, steps)) != 1:
            raise InputError(
                "a correction takes either sparql, answers, rows or steps.\n"
                "Give the sparql of the reading that is right, or the right answers, table or plan."
            )
        table = listed(rows)
        fields = {"question": question, "topics": listed(topics), "today": today}
        fields |= {"sparql": sparql, "answers": listed(answers)}
        if rows is not None:
            table = list(map(listed, table)) if isinstance(table, list) else table
            fields |= {"rows": table, "ordered": ordered}
        asked = replace(question_from_json(fields, "q1"), previous=self._previous(after))
        if steps is not None:
            record = given_plan(self._answerer, asked, steps_from_json(steps))
        elif rows is not None:
            record = given_rows(self._answerer, asked)
        elif sparql is None:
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
        from hoptrail.api.evaluation import labelled_records, score_records
        from hoptrail.evaluation import evaluator

        if report is not None:
            check_report(Path(report))
        given = read_records(questions)
        records = labelled_records(self._answerer, given)
        asked = [record for record in records if isinstance(record, Question)]
        self._check_language(asked)
        diagnosing = None if report is None else self._start_diagnosis(asked, link)
        observe = diagnosing.observer if diagnosing else None
        trails = bool(predictions)
        scoring = evaluator.Evaluator(self._answerer, link, analyse, True, trails, observe=observe)
        tell = progress_reporter(on_progress)
        scored, outcomes = score_records(
            scoring, records, predictions, lambda done: tell("answering", done, len(given))
        )
        scores = evaluator.report(scored, outcomes, analyse)
        scores["unlabelled"] = len(given) - len(outcomes)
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


def ask(
    graph: GraphLike,
    question: str,
    model: PathLike | None = None,
    *,
    topics: Sequence[Any] = (),
    today: date | str | None = None,
) -> Answer:
    """Answer one question. For several, an `Engine` loads the model only once.

    Args:
        graph: Anything that `open_graph` takes.
        question: In plain language.
        model: A model's folder. Without one, the base answers.
        topics: The entities to start from, each a name or `{"id": ...}`.
        today: The date from which "last month" and the like are counted.

    Raises:
        InputError: As `Engine` and `Engine.ask` do.
    """
    return Engine(graph, model).ask(question, topics=topics, today=today)


def evaluate(
    graph: GraphLike,
    questions: Questions,
    model: PathLike | None = None,
    *,
    link: bool = False,
    predictions: PathLike | None = None,
    report: PathLike | None = None,
) -> dict[str, Any]:
    """Load a model, and return its scores on labelled questions, as `Engine.evaluate` does.

    Args:
        graph: Anything that `open_graph` takes.
        questions: A question file, or a list of files and records, with answers or queries.
        model: A model's folder, or None for the base.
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
