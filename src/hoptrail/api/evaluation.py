"""Score a model's answers, or any system's, against labelled questions."""

import json
import logging
import os
from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any

from hoptrail.answering.answerer import Answerer, declined_answer
from hoptrail.api.inputs import PathLike
from hoptrail.errors import InputError
from hoptrail.evaluation.evaluator import Evaluator, Outcome
from hoptrail.evaluation.scoring import score_files
from hoptrail.questions.queries import read_query
from hoptrail.questions.record import BadRecord, Question
from hoptrail.storage import replace_file

_log = logging.getLogger("hoptrail")


def labelled_records(
    answerer: Answerer, records: Sequence[Question | BadRecord]
) -> list[Question | BadRecord]:
    """Return the records that can be scored: those with answers or a query, and the bad ones.

    Raises:
        InputError: No record has answers, or a query that gives them.
    """
    read = [_with_answers(answerer, record) for record in records]
    kept = [r for r in read if isinstance(r, BadRecord) or r.answers is not None]
    causes = [record.message for record in kept if isinstance(record, BadRecord)]
    if len(causes) == len(kept):
        unlabelled = 'no question has answers to score against.\nAdd an "answers" list to each.'
        raise InputError(causes[0] if causes else unlabelled)
    return kept


def _with_answers(answerer: Answerer, record: Question | BadRecord) -> Question | BadRecord:
    if isinstance(record, BadRecord) or record.answers is not None:
        return record
    try:
        return read_query(answerer.graph, answerer.linker, record).question
    except InputError as error:
        return BadRecord(record.id, record.text, str(error))


def score_records(
    evaluator: Evaluator,
    records: Sequence[Question | BadRecord],
    predictions: PathLike | None,
    on_done: Callable[[int], None],
) -> tuple[list[Question], list[Outcome]]:
    """Return each record as a question, and its outcome. A bad record scores zero.

    Args:
        evaluator: Answers and scores the questions.
        records: From `labelled_records`.
        predictions: A JSON Lines file to write the answers to.
        on_done: Called after each record, with how many are done.
    """
    results = evaluator.run([record for record in records if isinstance(record, Question)])
    scored, outcomes = [], []
    with ExitStack() as stack:
        lines = None
        if predictions:
            path = stack.enter_context(replace_file(Path(predictions)))
            lines = stack.enter_context(path.open("w", encoding="utf-8"))
        for record in records:
            if isinstance(record, BadRecord):
                declined = declined_answer(record, record.message)
                outcome = Outcome(answer=declined, problem=record.message)
                scored.append(Question(record.id, record.text))
            else:
                outcome = next(results)
                scored.append(record)
            if outcome.problem:
                _log.warning("question %s scores zero: %s", record.id, outcome.problem)
            if lines and outcome.answer:
                lines.write(json.dumps(outcome.answer.to_json()) + "\n")
            outcomes.append(replace(outcome, answer=None))
            on_done(len(outcomes))
    return scored, outcomes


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
