"""Answers as CSV that a spreadsheet opens without running anything. The page's csv.js agrees."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from hoptrail.answering.display import cut_text, node_name, reading_text, value_text

if TYPE_CHECKING:
    from hoptrail.answering.answer import Answer, Json

_ITEM = ("id", "name", "value")
BATCH_HEADER = ",".join(("question_id", "question", "status", "complete", "row", "column", *_ITEM))

_NUMBER = re.compile(r"[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)(e[+-]?[0-9]+)?", re.IGNORECASE)
_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]|[\t\r\n]")


def csv_lines(answer: Answer) -> Iterator[str]:
    """Yield a table under its headings, or a plain set as id, name and value.

    A declined question yields nothing, so that it cannot be taken for an answer of none.
    """
    if answer.columns is not None:
        yield _line(answer.columns)
        for row in _rows(answer):
            yield _line(node_name(cell) if "id" in cell else cell.get("value") for cell in row)
    elif answer.status != "no_answer":
        yield ",".join(_ITEM)
        yield from (_line(map(item.get, _ITEM)) for item in answer.answers)


def batch_lines(answer: Answer) -> Iterator[str]:
    """Yield an answer under `BATCH_HEADER`: a line for each cell, or one line if it has none."""
    about = _line((answer.id, answer.question, answer.status, answer.complete))
    if not (rows := _rows(answer)):
        yield about + "," * (2 + len(_ITEM))
    for number, row in enumerate(rows, 1):
        for column, cell in zip(answer.columns or [None], row, strict=True):
            yield f"{about},{_line((number, column, *map(cell.get, _ITEM)))}"


def csv_warnings(answer: Answer) -> Iterator[str]:
    """Yield what a reader of the CSV must know, and it has no place for."""
    if answer.reason:
        yield f"{answer.status.replace('_', ' ')}: {answer.reason}"
    if not answer.complete:
        yield cut_text(answer.to_json())
    yield from map(reading_text, answer.readings)
    yield from answer.notes


def _rows(answer: Answer) -> list[list[Json]]:
    """Return the rows, with `{}` for an empty cell. A number like "-1,200" is made plain."""
    if answer.rows is None:
        return [[item] for item in answer.answers]
    rows = [[cell or {} for cell in row] for row in answer.rows]
    columns = zip(answer.column_kinds or (), answer.numeric or (), strict=True)
    for at, (kind, numbers) in enumerate(columns):
        for row, number in zip(rows, numbers if kind == "number" and numbers else (), strict=False):
            if number is not None and _is_formula(str(row[at].get("value"))):
                row[at] = {"value": number}
    return rows


def _is_formula(text: str) -> bool:
    return bool(_FORMULA.match(text)) and not _NUMBER.fullmatch(text)


def _line(values: Iterable[object]) -> str:
    return ",".join(map(_field, values)) or '""'  # readers skip a blank line


def _field(value: object) -> str:
    """Quote all text: a spreadsheet that splits at semicolons could find a formula after one."""
    if value is None:
        return ""
    text = f"{value:z.15g}" if isinstance(value, float) else value_text(value)
    if _NUMBER.fullmatch(text):
        return text
    return '"' + ("'" if _is_formula(text) else "") + text.replace('"', '""') + '"'
