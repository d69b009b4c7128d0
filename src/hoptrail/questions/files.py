"""Read a question file. Its content tells its format, and its name does not matter."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from hoptrail.description.read_options import ReadOptions
from hoptrail.description.tables import check_description
from hoptrail.errors import InputError
from hoptrail.ingest.files.unpacking import File, is_zip, open_zip
from hoptrail.ingest.source_files import log_skipped
from hoptrail.ingest.sources.delimited import text_grid
from hoptrail.ingest.sources.workbook import read_sheets
from hoptrail.ingest.tables.grid import Grid
from hoptrail.ingest.tables.layout.detection import MAX_TITLE_ROWS
from hoptrail.questions.benchmarks import from_benchmark, from_metaqa
from hoptrail.questions.fields import (
    MAX_CHARACTERS,
    check_text,
    identifier,
    question_from_json,
    question_to_json,
)
from hoptrail.questions.lines import numbered_lines, open_records, parse_json_line, whole_text
from hoptrail.questions.plain import plain_lines
from hoptrail.questions.record import Question
from hoptrail.questions.tables import QuestionTable, choose_sheet, is_header

__all__ = [
    "BadRecord",
    "QuestionFile",
    "check_text",
    "question_from_json",
    "question_to_json",
    "read_questions",
    "scan_questions",
    "valid_questions",
]

# A MetaQA line may begin with a bracket too, as in `[Heat], when was it released`.
_JSON_LIST = re.compile(r'\s*\[\s*(\{|\]\s*\Z|"(\\.|[^"\\\n])*"\s*(,\s*"|\]\s*\Z))')
_JSON_OBJECT = re.compile(r'\s*\{([ \t]*\n\s*"|[^{\n]*"Questions"\s*:)')
_JSON_LINE = re.compile(r'\A\s*\{|^[ \t]*\{[ \t]*"', re.MULTILINE)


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


class QuestionFile(os.PathLike[str]):
    """A question file with how to read it, to pass in place of its path.

    Args:
        read: `skip_broken`, `encoding`, `delimiter`, `quoted`, `decimal`, `dates` or `sheet`.
    """

    def __init__(self, path: str | os.PathLike[str], **read: Any) -> None:
        self._path = os.fspath(path)
        self.options = check_description({"read": read}, "the options").read

    def __fspath__(self) -> str:
        return self._path


class _Entry(NamedTuple):
    """A record's place, and a call that gives its fields or raises `InputError`."""

    number: int
    parse: Callable[[], object]
    unit: str = "line"


def read_questions(
    path: str | os.PathLike[str], *, need_text: bool = True, options: ReadOptions | None = None
) -> list[Question]:
    """A file's questions. Raises `InputError` at the first bad record, unless `skip_broken`."""
    records = scan_questions(path, need_text=need_text, options=options)
    return valid_questions(records, skip_broken=bool(options and options.skip_broken))


def valid_questions(
    records: Sequence[Question | BadRecord], *, skip_broken: bool = False
) -> list[Question]:
    """The good records. A bad one raises `InputError`, or is skipped, counted and shown."""
    bad = [record.message for record in records if isinstance(record, BadRecord)]
    if bad and (not skip_broken or len(bad) == len(records)):
        raise InputError(bad[0])
    log_skipped([message.partition("\n")[0] for message in bad])
    return [record for record in records if isinstance(record, Question)]


def scan_questions(
    path: str | os.PathLike[str], *, need_text: bool = True, options: ReadOptions | None = None
) -> list[Question | BadRecord]:
    """A file's records in order, good and bad. Raises `InputError` only for the file as a whole.

    Args:
        need_text: False lets a record hold answers without their question.
        options: Its `encoding`, `delimiter`, `quoted`, `decimal`, `dates` and `sheet` apply.
    """
    if isinstance(path, QuestionFile):
        found = scan_questions(Path(path), need_text=need_text, options=path.options)
        return [*valid_questions(found, skip_broken=True)] if path.options.skip_broken else found
    with open_records(Path(path), options) as file:
        records = [_record(entry, file.origin.label, need_text) for entry in _entries(file)]
    if not records:
        raise InputError(f"{path}: the file holds no questions.\nWrite one question a line.")
    return records


def _record(entry: _Entry, label: str, need_text: bool) -> Question | BadRecord:
    location = f"{label}, {entry.unit} {entry.number}"
    fields: object = None
    try:
        fields = entry.parse()
        fields = from_benchmark(fields)
        return question_from_json(fields, str(entry.number), location, need_text=need_text)
    except InputError as error:
        known = fields if isinstance(fields, Mapping) else {}
        record_id, text = None, known.get("question")
        with suppress(InputError):
            record_id = identifier(known.get("id"))
        printable = text.encode(errors="replace").decode() if isinstance(text, str) else ""
        return BadRecord(
            record_id or str(entry.number), printable[:MAX_CHARACTERS], f"{location}: {error}"
        )


def _entries(file: File) -> Iterable[_Entry]:
    if is_zip(file):
        with ExitStack() as stack:
            return _table_entries(choose_sheet(read_sheets(file, open_zip(file, stack))))
    text = whole_text(file)
    if _JSON_LIST.match(text) or _JSON_OBJECT.match(text):
        return _document_entries(text, file.origin.label)
    lines = numbered_lines(text)
    if _JSON_LINE.search(text) and not _header_delimiter(lines[0][1], file):
        return (_Entry(number, partial(parse_json_line, line)) for number, line in lines)
    for _, line in lines[:MAX_TITLE_ROWS]:
        if delimiter := _header_delimiter(line, file):
            return _table_entries(text_grid(file, delimiter))
    return (
        _Entry(number, partial(from_metaqa, line))
        for number, line in plain_lines(lines, file.origin)
    )


def _document_entries(text: str, path: str) -> Iterator[_Entry]:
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


def _header_delimiter(line: str, file: File) -> str | None:
    """The delimiter under which a line is a table's header, if there is one."""
    if "[" in line or line.lstrip().startswith("{"):
        return None
    for delimiter in file.origin.options.delimiter or ",\t;|":
        if delimiter in line and is_header(line[:MAX_CHARACTERS].split(delimiter)):
            return delimiter
    return None


def _table_entries(grid: Grid) -> list[_Entry]:
    table, origin = QuestionTable(grid), grid.origin
    entries = [
        _Entry(line, partial(table.record, cells), origin.unit) for line, cells in table.rows
    ]
    entries += [
        _Entry(line, partial(_refuse, *why)) for (_, line), why in origin.log.skipped.items()
    ]
    return sorted(entries, key=lambda entry: entry.number)


def _refuse(cause: str, remedy: str) -> object:
    raise InputError(f"{cause}.\n{remedy}")
