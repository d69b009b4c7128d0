"""The forms in which the public functions take paths, questions and settings."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from hoptrail.errors import InputError
from hoptrail.questions.fields import question_from_json
from hoptrail.questions.record import BadRecord, Question
from hoptrail.training.progress import Progress

PathLike = str | os.PathLike[str]
# A question file; or several, or records as a JSON Lines file holds them, in any mixture.
Questions = PathLike | Iterable[PathLike | Mapping[str, Any]]
Config = PathLike | Mapping[str, Any]


def read_records(questions: Questions) -> list[Question | BadRecord]:
    """Return every record of some files and mappings, good and bad, in order."""
    from hoptrail.questions.files import scan_questions  # a single question needs no file reader

    records: list[Question | BadRecord] = []
    for item in [questions] if isinstance(questions, str | os.PathLike) else questions:
        if isinstance(item, str | os.PathLike):
            records += scan_questions(item)
            continue
        number = str(len(records) + 1)
        try:
            records.append(question_from_json(item, number, f"record {number}"))
        except InputError as error:
            records.append(BadRecord(number, "", f"record {number}: {error}"))
    return records


def read_valid_questions(questions: Questions) -> list[Question]:
    """Return every record of some files and mappings. A bad one raises `InputError`."""
    from hoptrail.questions.files import valid_questions

    return valid_questions(read_records(questions))


def progress_reporter(
    callback: Callable[[Progress], None] | None,
) -> Callable[[str, int, int], None]:
    """Return a function that reports a stage, its items done and their number to any callback."""
    report = callback or (lambda _: None)
    return lambda stage, done, total: report(Progress(stage, done, total, None))
