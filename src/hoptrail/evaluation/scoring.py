"""Score a file of any system's predictions. This needs no graph and no model."""

from collections.abc import Mapping, Sequence
from os import PathLike, fspath
from pathlib import Path
from typing import Any, NamedTuple

from hoptrail.errors import InputError
from hoptrail.evaluation.matching import Predicted, predicted_from_json
from hoptrail.evaluation.metrics import QuestionScore, score_answers, summarise, summarise_by_tag
from hoptrail.questions.fields import check_rows, identifier, quote_json
from hoptrail.questions.files import read_questions
from hoptrail.questions.lines import numbered_lines, parse_json_line, read_text
from hoptrail.questions.record import Question
from hoptrail.questions.rows import Rows

_EXAMPLE = '{"id": "q1", "answers": ["Michael Mann"]}'
_BY_ORDER = "Give one prediction for each question, in the questions' order."


class Prediction(NamedTuple):
    """One line of a predictions file. `answers` is None where the system declined or failed."""

    id: str | None
    answers: list[Predicted] | None
    origin: str
    rows: Rows | None = None


def score_files(
    predictions: Path | str, questions: Sequence[str | PathLike[str]]
) -> dict[str, Any]:
    """Score a file of predictions against question files.

    Args:
        predictions: JSON Lines, matched to the questions by id, or else by order.
        questions: The files that were answered, in that order.

    Returns:
        The metrics of `summarise`, with `by_tag` and four counts: `missing` questions without a
        prediction and `declined` ones, which both score zero; `unlabelled` questions and `extra`
        predictions for no question, which are both left out.

    Raises:
        InputError: A file cannot be read, no question has answers, or the two do not match.
    """
    lines = read_predictions(Path(predictions))
    asked = [item for path in questions for item in read_questions(path, need_text=False)]
    if all(question.answers is None for question in asked):
        files = ", ".join(fspath(path) for path in questions)
        raise InputError(
            f"{files}: no question has answers to score against.\n"
            'Add "answers" or "rows" to each question.'
        )
    matched = _match(lines, asked)
    pairs = [pair for pair in zip(asked, matched, strict=True) if pair[0].answers is not None]
    scores = [
        score_answers(line.answers, question, rows=line.rows) if line else QuestionScore()
        for question, line in pairs
    ]
    return {
        **summarise(scores),
        "missing": sum(line is None for _, line in pairs),
        "declined": sum(line is not None and line.answers is None for _, line in pairs),
        "unlabelled": len(asked) - len(pairs),
        "extra": len(lines) - sum(line is not None for line in matched),
        "by_tag": summarise_by_tag([question for question, _ in pairs], scores),
    }


def read_predictions(path: Path) -> list[Prediction]:
    """Read a JSON Lines file of answers, plain or gzipped."""
    predictions = []
    for number, line in numbered_lines(read_text(path)):
        origin = f"{path}, line {number}"
        try:
            predictions.append(_prediction(parse_json_line(line), origin))
        except InputError as error:
            raise InputError(f"{origin}: {error}") from None
    return predictions


def _prediction(record: object, origin: str) -> Prediction:
    if not isinstance(record, Mapping):
        raise InputError(f"expected a JSON object, found {quote_json(record)}.\nWrite {_EXAMPLE}.")
    record_id = identifier(record.get("id"))
    declined = record.get("status") == "no_answer" or record.get("error")
    if not declined and record.get("rows") is not None:
        cells = [
            [None if cell is None else predicted_from_json(cell, "rows") for cell in row]
            for row in check_rows(record["rows"], "rows")
        ]
        first = dict.fromkeys(row[0] for row in cells if row[0] is not None)
        rows = [[cell and cell._asdict() for cell in row] for row in cells]
        return Prediction(record_id, list(first), origin, rows)
    if not (declined or "prediction" in record or "answers" in record):
        found = quote_json(list(record))
        raise InputError(f'no "answers" or "prediction" field among {found}.\nWrite {_EXAMPLE}.')
    if declined or (items := record.get("prediction", record.get("answers"))) is None:
        return Prediction(record_id, None, origin)
    answers = [predicted_from_json(item) for item in (items if type(items) is list else [items])]
    return Prediction(record_id, answers, origin)


def _match(lines: list[Prediction], questions: list[Question]) -> list[Prediction | None]:
    """Return each question's prediction: by id where ids tell them apart, or else by order."""
    ids = {question.id for question in questions}
    if len(ids) < len(questions) or any(line.id is None for line in lines):
        return _match_by_order(lines, questions, ids)
    if ids.isdisjoint(line.id for line in lines):
        if all(map(_is_numbered, questions)):
            return _match_by_order(lines, questions, ids)
        raise InputError(
            f"{lines[0].origin}: no question has the id {quote_json(lines[0].id)}, or any other "
            f"id in this file; the first question has {quote_json(questions[0].id)}.\n"
            "Give the question file that was answered, or remove the ids to match by order."
        )
    by_id: dict[str | None, Prediction] = {}
    for line in lines:
        if by_id.setdefault(line.id, line) is not line:
            raise InputError(
                f"{line.origin}: the id {quote_json(line.id)} was used before, at "
                f"{by_id[line.id].origin}.\n"
                "Keep one prediction for each question, or give all the question files answered."
            )
    return [by_id.get(question.id) for question in questions]


def _match_by_order(
    lines: list[Prediction], questions: list[Question], ids: set[str]
) -> list[Prediction | None]:
    if len(lines) > len(questions):
        raise InputError(
            f"{lines[len(questions)].origin}: there are {len(lines):,} predictions for "
            f"{len(questions):,} questions, and no ids to match them by.\n{_BY_ORDER}"
        )
    # One skipped line would shift every later prediction onto the wrong question.
    if all(line.id is None or line.id in ids for line in lines):
        for line, question in zip(lines, questions, strict=False):
            if line.id not in (None, question.id):
                raise InputError(
                    f"{line.origin}: expected the id {quote_json(question.id)} "
                    f"({question.origin}), found {quote_json(line.id)}.\n{_BY_ORDER}"
                )
    return [*lines, *[None] * (len(questions) - len(lines))]


def _is_numbered(question: Question) -> bool:
    """Return whether a question's id is only its place in its file."""
    return question.origin.endswith((f", line {question.id}", f", record {question.id}"))
