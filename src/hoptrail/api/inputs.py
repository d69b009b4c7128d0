"""The forms in which the public functions take paths, questions and settings."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from hoptrail.answering.answer import Answer
from hoptrail.errors import InputError
from hoptrail.plans.records import steps_from_json
from hoptrail.plans.steps import Plan
from hoptrail.questions.fields import question_from_json
from hoptrail.questions.record import BadRecord, Question
from hoptrail.training.progress import Progress

PathLike = str | os.PathLike[str]
# A question file; or several, or records as a JSON Lines file holds them, in any mixture.
Questions = PathLike | Iterable[PathLike | Mapping[str, Any]]
# The turns before a question, oldest first: answers, or mappings with `question` and `steps`.
History = Answer | Mapping[str, Any] | Sequence[Answer | Mapping[str, Any]] | None
Config = PathLike | Mapping[str, Any]


def read_records(questions: Questions) -> list[Question | BadRecord]:
    """Return every record of some files and mappings, good and bad, in order."""
    # Imported here, since a single question needs no file reader.
    from hoptrail.questions.files import scan_questions, with_previous_plans

    records: list[Question | BadRecord] = []
    for item in [questions] if isinstance(questions, str | os.PathLike) else questions:
        if isinstance(item, str | os.PathLike):
            records += (_of_file(record, item) for record in scan_questions(item))
            continue
        number = str(len(records) + 1)
        try:
            records.append(question_from_json(item, number, f"record {number}"))
        except InputError as error:
            records.append(BadRecord(number, "", f"record {number}: {error}"))
    return with_previous_plans(records)


def _of_file(record: Question | BadRecord, path: PathLike) -> Question | BadRecord:
    """Return a record whose conversation is not that of the same name in another file."""
    if isinstance(record, Question) and record.conversation is not None:
        return replace(record, conversation=f"{os.fspath(path)}: {record.conversation}")
    return record


def read_valid_questions(questions: Questions) -> list[Question]:
    """Return every record of some files and mappings. A bad one raises `InputError`."""
    from hoptrail.questions.files import valid_questions

    return valid_questions(read_records(questions))


def read_turns(after: History) -> list[Answer | Mapping[str, Any]]:
    """Return the earlier turns as a list. Anything but answers and mappings raises `InputError`."""
    turns = list(after) if isinstance(after, list | tuple) else [] if after is None else [after]
    checked = [turn for turn in turns if isinstance(turn, Answer | Mapping)]
    if len(checked) < len(turns):
        raise InputError(
            'an earlier turn is neither an answer nor {"question": ..., "steps": ...}.\n'
            "Give the last answer, or a list of them, oldest first."
        )
    return checked


def previous_plan(after: History) -> Plan:
    """Return the plan of the latest turn that has one, checked as any plan from outside is."""
    turns = reversed(read_turns(after))
    plans = (turn.steps if isinstance(turn, Answer) else turn.get("steps") for turn in turns)
    latest = next((steps for steps in plans if steps is not None), None)
    return () if latest is None else steps_from_json(latest)


def listed(items: object) -> object:
    """Return any collection as a list, and a lone item as it is."""
    if isinstance(items, Iterable) and not isinstance(items, str | bytes | Mapping):
        return list(items)
    return items


def progress_reporter(
    callback: Callable[[Progress], None] | None,
) -> Callable[[str, int, int], None]:
    """Return a function that reports a stage, its items done and their number to any callback."""
    report = callback or (lambda _: None)
    return lambda stage, done, total: report(Progress(stage, done, total, None))
