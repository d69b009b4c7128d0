"""Read a question file. Its content tells its format, and its name does not matter."""

from __future__ import annotations

import csv
import io
import json
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import NamedTuple

from hoptrail.errors import InputError
from hoptrail.questions.fields import (
    MAX_CHARACTERS,
    check_text,
    identifier,
    question_from_json,
    question_to_json,
)
from hoptrail.questions.lines import numbered_lines, parse_json_line, read_text
from hoptrail.questions.record import Question
from hoptrail.questions.releases import cell, from_metaqa, from_release

__all__ = [
    "BadRecord",
    "check_text",
    "question_from_json",
    "question_to_json",
    "read_questions",
    "scan_questions",
]

# A MetaQA line may begin with a bracket too, as in `[Heat], when was it released`.
_JSON_LIST = re.compile(r'\s*\[\s*(\{|\]\s*\Z|"(\\.|[^"\\\n])*"\s*(,\s*"|\]\s*\Z))')
_JSON_OBJECT = re.compile(r'\s*\{([ \t]*\n\s*"|[^{\n]*"Questions"\s*:)')
_JSON_LINE = re.compile(r'\A\s*\{|^[ \t]*\{[ \t]*"', re.MULTILINE)
_LINES_ABOVE_HEADER = 10
_LIST_COLUMNS = ("answers", "answer", "topics", "tags")


@dataclass(frozen=True, slots=True)
class BadRecord:
    """A record that cannot be used.

    Attributes:
        id: Its own id where that could be read, or else its line number.
        text: Its question where that could be read, cut to the length limit.
        message: Its file and line, the cause and the remedy.
    """

    id: str
    text: str
    message: str


class _Entry(NamedTuple):
    """A record's place, and a call that gives its fields or raises `InputError`."""

    number: int
    parse: Callable[[], object]
    unit: str = "line"


def read_questions(path: Path | str, *, need_text: bool = True) -> list[Question]:
    """A file's questions. Raises `InputError` at the first bad record."""
    questions = []
    for record in scan_questions(path, need_text=need_text):
        if isinstance(record, BadRecord):
            raise InputError(record.message)
        questions.append(record)
    return questions


def scan_questions(path: Path | str, *, need_text: bool = True) -> list[Question | BadRecord]:
    """A file's records in order, good and bad. Raises `InputError` only for the file as a whole.

    With `need_text=False`, a record may hold answers without their question.
    """
    path = Path(path)
    records = [_record(entry, path, need_text) for entry in _entries(read_text(path), path)]
    if not records:
        raise InputError(f"{path}: the file holds no questions.\nWrite one question a line.")
    return records


def _record(entry: _Entry, path: Path, need_text: bool) -> Question | BadRecord:
    origin = f"{path}, {entry.unit} {entry.number}"
    fields: object = None
    try:
        fields = entry.parse()
        fields = from_release(fields)
        return question_from_json(fields, str(entry.number), origin, need_text=need_text)
    except InputError as error:
        known = fields if isinstance(fields, Mapping) else {}
        record_id, text = None, known.get("question")
        with suppress(InputError):
            record_id = identifier(known.get("id"))
        printable = text.encode(errors="replace").decode() if isinstance(text, str) else ""
        return BadRecord(
            record_id or str(entry.number), printable[:MAX_CHARACTERS], f"{origin}: {error}"
        )


def _entries(text: str, path: Path) -> Iterator[_Entry]:
    lines = numbered_lines(text)
    if _JSON_LIST.match(text) or _JSON_OBJECT.match(text):
        return _document_entries(text, path)
    if _JSON_LINE.search(text):
        return (_Entry(number, partial(parse_json_line, line)) for number, line in lines)
    if delimiter := _header_delimiter(lines[0][1]):
        return _table_entries(text, delimiter, path)
    for number, line in lines[1:_LINES_ABOVE_HEADER]:
        if (delimiter := _header_delimiter(line)) and delimiter in line:
            raise InputError(
                f"{path}, line {number}: a table's header must be its first line.\n"
                "Remove the lines above it."
            )
    return (_Entry(number, partial(from_metaqa, line)) for number, line in lines)


def _document_entries(text: str, path: Path) -> Iterator[_Entry]:
    """The records of one JSON document: a list, a list under "Questions", or a single record."""
    try:
        document = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(
            f"{path}: not valid JSON ({error}).\n"
            "Give one JSON list of records, or one whole JSON object a line."
        ) from None
    if isinstance(document, dict):
        document = document.get("Questions", document)
    for number, item in enumerate(document if isinstance(document, list) else [document], 1):
        yield _Entry(number, partial(_listed_record, item), "record")


def _listed_record(item: object) -> object:
    return {"question": item} if isinstance(item, str) else item


def _header_delimiter(line: str) -> str | None:
    """The delimiter under which a line is a table's header, if there is one."""
    for delimiter in ",\t;":
        names = {name.strip(' "').lower() for name in line.split(delimiter)}
        if not names.isdisjoint(("question", "answers")) and "[" not in line:
            return delimiter
    return None


def _table_entries(text: str, delimiter: str, path: Path) -> Iterator[_Entry]:
    rows = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=True)
    header: list[str] = []
    number = 1
    try:
        for row in rows:
            if any(value.strip() for value in row):
                if header:
                    yield _Entry(number, partial(_table_record, header, row))
                else:
                    header = [name.strip().lower() for name in row]
            number = rows.line_num + 1
    except csv.Error as error:
        raise InputError(
            f"{path}, line {number}: the row cannot be read ({error}).\n"
            'Close every quote, and double a quote inside a cell: "who wrote ""Emma""?".'
        ) from None


def _table_record(header: list[str], row: list[str]) -> dict[str, object]:
    if any(value.strip() for value in row[len(header) :]):
        raise InputError(
            f"expected {len(header)} columns ({', '.join(header)}), found {len(row)}.\n"
            'A cell that contains the delimiter needs quotes: "Paris, Texas".'
        )
    return {
        name: (cell(value) or None) if name in _LIST_COLUMNS else value.strip()
        for name, value in zip(header, row, strict=False)
    }
