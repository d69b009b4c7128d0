"""Convert a question to and from a JSON object."""

from __future__ import annotations

import json
import math
from collections.abc import Mapping
from contextlib import suppress
from datetime import date, datetime
from typing import Any

from hoptrail.errors import InputError
from hoptrail.graph.terms import Node
from hoptrail.plans.records import steps_from_json, steps_to_json
from hoptrail.questions.lines import check_encoding
from hoptrail.questions.record import Question, Reference, Table, first_column

MAX_CHARACTERS = 1000

_ANSWER_FIELDS = ("answers", "answer", "ground_truth")
_EXAMPLE = '{"question": "who directed Heat?", "answers": ["Michael Mann"]}'
_ROWS = '[["Ann", 31], ["Bo", null]]'
_LARGEST_EXACT_FLOAT = 2**53


def check_text(text: str) -> None:
    """Check that a text can be asked as a question.

    Args:
        text: As typed, with any padding.

    Raises:
        InputError: It is blank, is over `MAX_CHARACTERS`, or is not valid Unicode.
    """
    if not text.strip():
        raise InputError('the question is blank.\nAsk one, such as "who directed Heat?".')
    if len(text) > MAX_CHARACTERS:
        raise InputError(
            f"the question has {len(text):,} characters, and the limit is {MAX_CHARACTERS:,}.\n"
            "Ask one short question at a time."
        )
    check_encoding(text)


def question_from_json(
    record: object, default_id: str = "1", origin: str = "", *, need_text: bool = True
) -> Question:
    """Read one record. Fields that hoptrail does not know are ignored.

    Args:
        record: The parsed JSON object.
        default_id: The id to use where the record has none.
        origin: Its file and line. The caller adds them to the message of an `InputError`.
        need_text: False accepts a record without `question`, which is enough to score against.

    Raises:
        InputError: It is no object, lacks its question, or has a field of the wrong type.
    """
    if not isinstance(record, Mapping):
        raise InputError(f"expected a JSON object, found {quote_json(record)}.\nWrite {_EXAMPLE}.")
    text = record.get("question")
    if text is None and need_text:
        raise InputError(
            f'no "question" field among {quote_json(list(record))}.\nWrite {_EXAMPLE}.'
        )
    if text is not None:
        text = _string(text, "question")
        check_text(text)

    field = next((name for name in _ANSWER_FIELDS if record.get(name) is not None), None)
    others = _items(record.get("alt_answers"))
    if not all(isinstance(other, list) for other in others):
        raise InputError(
            f'"alt_answers" must be a list of lists, found {quote_json(others)}.\n'
            'Put each accepted set in its own list: [["Ann"], ["Ann", "Bo"]].'
        )
    answers = None if field is None else _references(record[field], field)
    alt_answers = tuple(_references(other, "alt_answers") for other in others)
    rows = None if record.get("rows") is None else _table(record["rows"], "rows")
    alt_rows = tuple(_table(other, "alt_rows") for other in _items(record.get("alt_rows")))
    if alt_rows and rows is None:
        raise InputError('there are "alt_rows" but no "rows".\nGive the first table as "rows".')
    if rows is not None and answers is None:
        answers, alt_answers = first_column(rows), (*alt_answers, *map(first_column, alt_rows))
    if not isinstance(ordered := record.get("ordered"), bool | None):
        raise InputError(f'"ordered" is {quote_json(ordered)}.\nGive true or false.')
    return Question(
        id=identifier(record.get("id")) or default_id,
        text=(text or "").strip(),
        answers=answers,
        alt_answers=alt_answers,
        topics=_references(record.get("topics"), "topics"),
        sparql=_query(record.get("sparql"), "sparql"),
        tags=tuple(_string(tag, "tags") for tag in _items(record.get("tags"))),
        origin=origin,
        rows=rows,
        alt_rows=alt_rows,
        ordered=bool(ordered),
        sql=_query(record.get("sql"), "sql"),
        today=read_date(record.get("today")),
        steps=steps_from_json(steps) if isinstance(steps := record.get("steps"), dict) else None,
        conversation=identifier(record.get("conversation"), "conversation"),
        previous=steps_from_json(last) if isinstance(last := record.get("previous"), dict) else (),
    )


def question_to_json(question: Question) -> dict[str, Any]:
    """Return the record that `question_from_json` reads back.

    Args:
        question: Its `origin` and its empty optional fields are left out.
    """
    record: dict[str, Any] = {"id": question.id, "question": question.text}
    if question.answers is not None:
        record["answers"] = list(map(_reference_to_json, question.answers))
    if question.rows is not None:
        record["rows"] = _table_to_json(question.rows)
    optional = {
        "alt_answers": [list(map(_reference_to_json, answers)) for answers in question.alt_answers],
        "topics": list(map(_reference_to_json, question.topics)),
        "sparql": question.sparql,
        "tags": list(question.tags),
        "alt_rows": list(map(_table_to_json, question.alt_rows)),
        "ordered": question.ordered,
        "sql": question.sql,
        "today": question.today and question.today.isoformat(),
        "steps": question.steps and steps_to_json(question.steps),
        "conversation": question.conversation,
        "previous": question.previous
        and not question.conversation
        and steps_to_json(question.previous),
    }
    return record | {name: value for name, value in optional.items() if value}


def read_date(value: object) -> date | None:
    """Return the value of `today` as a date.

    Args:
        value: A date, or its ISO spelling, with or without a time. None and "" give None.

    Raises:
        InputError: It is anything else.
    """
    if value is None or value == "":
        return None
    if isinstance(value, str):
        with suppress(ValueError):
            value = datetime.fromisoformat(value.strip())
    if isinstance(value, date):
        return date(value.year, value.month, value.day)
    raise InputError(f'"today" is {quote_json(value)}.\nGive a date such as 2024-03-31.')


def check_rows(value: object, field: str) -> list[list[object]]:
    """Return a JSON table's rows, whose cells are still to be read.

    Args:
        value: A list of rows, each a list of as many cells as the first, and at least one.
        field: The field that it came from, for the message.

    Raises:
        InputError: It has another shape.
    """
    if not isinstance(value, list | tuple) or not all(
        isinstance(row, list | tuple) and row for row in value
    ):
        shape = f"[{_ROWS}]" if field == "alt_rows" else _ROWS
        raise InputError(
            f'"{field}" holds {quote_json(value)}.\nGive each row as a list of cells: {shape}.'
        )
    for number, row in enumerate(value, 1):
        if len(row) != len(value[0]):
            raise InputError(
                f'row {number} of "{field}" has a length of {len(row)}, and the first of '
                f"{len(value[0])}.\nWrite null for an empty cell: {_ROWS}."
            )
    return list(map(list, value))


def identifier(value: object, field: str = "id") -> str | None:
    """Return a JSON id as a string.

    Args:
        value: A string or a number, where 7.0 is "7". None and "" give None.
        field: The field that it came from, for the message.

    Raises:
        InputError: It is of another type.
    """
    if value is None or value == "":
        return None
    if isinstance(value, bool) or not isinstance(value, str | int | float):
        raise InputError(f'"{field}" is {quote_json(value)}.\nGive a string or a number.')
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return _string(str(value), field)


def scalar(value: object, field: str) -> str | float | bool:
    """Return a JSON name, value, number or boolean as an answer.

    Args:
        value: An integer that no float holds exactly is returned as its digits.
        field: The field that it came from, for the message.

    Raises:
        InputError: It is null, a list, an object, or a number that is not finite.
    """
    if isinstance(value, str):
        return _string(value, field)
    if isinstance(value, bool):
        return value
    if isinstance(value, int):
        return float(value) if abs(value) <= _LARGEST_EXACT_FLOAT else str(value)
    if isinstance(value, float) and math.isfinite(value):
        return value
    raise InputError(
        f'"{field}" holds {quote_json(value)}.\n'
        f"Give {'cells that are' if field.endswith('rows') else 'a flat list of'} names, numbers, "
        'true or false, {"id": ...} or {"value": ...}.'
    )


def quote_json(value: object) -> str:
    """Return a value as JSON, for a message.

    Args:
        value: Its JSON is cut to 80 characters.
    """
    text = json.dumps(value, default=repr)
    return text if len(text) <= 80 else text[:79] + "…"


def _string(value: object, field: str) -> str:
    if not isinstance(value, str):
        raise InputError(f'"{field}" holds {quote_json(value)}.\nGive a string, in double quotes.')
    check_encoding(value)
    return value


def _query(value: object, field: str) -> str | None:
    text = "" if value is None else _string(value, field)
    return text if text.strip() else None


def _table(value: object, field: str) -> Table:
    return tuple(
        tuple(None if cell is None else read_reference(cell, field) for cell in row)
        for row in check_rows(value, field)
    )


def _table_to_json(rows: Table) -> list[list[object]]:
    return [list(map(_reference_to_json, row)) for row in rows]


def _items(value: object) -> list[object]:
    """Return a list field's items. A lone item may stand without its brackets."""
    if value is None:
        return []
    return value if isinstance(value, list) else [value]


def _references(value: object, field: str) -> tuple[Reference, ...]:
    return tuple(read_reference(item, field) for item in _items(value))


def read_reference(item: object, field: str) -> Reference:
    """Return a JSON name, number, boolean, `{"id"}` or `{"value"}` as a reference.

    Args:
        item: As a record's `answers` or `topics` holds it.
        field: The field that it came from, for the message.

    Raises:
        InputError: It is anything else.
    """
    if isinstance(item, Mapping):
        if (node := identifier(item.get("id"))) is not None:
            return Node(node)
        item = next((item[key] for key in ("value", "name") if item.get(key) is not None), item)
    return scalar(item, field)


def _reference_to_json(reference: Reference | None) -> object:
    if isinstance(reference, Node):
        return {"id": reference.id}
    if isinstance(reference, float) and abs(reference) <= _LARGEST_EXACT_FLOAT:
        return int(reference) if reference.is_integer() else reference
    return reference
