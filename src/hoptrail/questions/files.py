"""Read a question file. Its content tells its format, and its name does not matter."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from hoptrail.description.read_options import ReadOptions
from hoptrail.description.tables import check_description
from hoptrail.errors import InputError
from hoptrail.ingest.files.messages import Origin, quote
from hoptrail.ingest.files.unpacking import File, is_zip, open_zip
from hoptrail.ingest.source_files import log_skipped
from hoptrail.ingest.sources.delimited import text_grid
from hoptrail.ingest.sources.workbook.reader import read_sheets
from hoptrail.ingest.tables.layout.detection import MAX_TITLE_ROWS
from hoptrail.plans.steps import Plan
from hoptrail.questions.benchmarks import from_benchmark, from_metaqa
from hoptrail.questions.fields import (
    MAX_CHARACTERS,
    identifier,
    question_from_json,
)
from hoptrail.questions.lines import numbered_lines, open_records, parse_json_line, whole_text
from hoptrail.questions.record import BadRecord, Question
from hoptrail.questions.tables import choose_sheet, is_header, table_records

# A MetaQA line may begin with a bracket too, as in `[Heat], when was it released`.
_JSON_LIST = re.compile(r'\s*\[\s*(\{|\]\s*\Z|"(\\.|[^"\\\n])*"\s*(,\s*"|\]\s*\Z))')
_JSON_OBJECT = re.compile(r'\s*\{([ \t]*\n\s*"|[^{\n]*"Questions"\s*:)')
_JSON_LINE = re.compile(r'\A\s*\{|^[ \t]*\{[ \t]*"', re.MULTILINE)
_NOT_QUESTIONS = ("# ", "```")
_OTHER_DELIMITER = re.compile(r'\?"? ?[,;]|\D[,;]\S')
_TOPIC = re.compile(r"\[[^\]\[]+\]")


class QuestionFile(os.PathLike[str]):
    """A question file with how to read it, to pass in place of its path.

    Args:
        path: The file, in any of the question formats.
        read: `skip_broken`, `encoding`, `delimiter`, `quoted`, `decimal`, `dates` or `sheet`.

    Raises:
        InputError: An option is unknown, or has a wrong value.
    """

    def __init__(self, path: str | os.PathLike[str], **read: Any) -> None:
        self._path = os.fspath(path)
        self.options = check_description({"read": read}, "the options").read

    def __fspath__(self) -> str:
        return self._path


class _Entries(NamedTuple):
    """A file's unparsed records by number, and the call that gives one's fields or raises."""

    origin: Origin
    items: Iterable[tuple[int, Any]]
    parse: Callable[[Any], object] = dict


def read_questions(
    path: str | os.PathLike[str], *, need_text: bool = True, options: ReadOptions | None = None
) -> list[Question]:
    """Read a file's questions, in order.

    Args:
        path: A path, or a `QuestionFile`, whose own options then apply.
        need_text: False lets a record hold answers without their question.
        options: As for `scan_questions`. With `skip_broken`, bad records are left out and logged.

    Raises:
        InputError: The file is unusable, or a record is bad and is not skipped.
    """
    records = scan_questions(path, need_text=need_text, options=options)
    return valid_questions(records, skip_broken=bool(options and options.skip_broken))


def valid_questions(
    records: Sequence[Question | BadRecord], *, skip_broken: bool = False
) -> list[Question]:
    """Return the good ones among some records.

    Args:
        records: From `scan_questions`.
        skip_broken: Log the bad records and leave them out.

    Raises:
        InputError: A record is bad and `skip_broken` is off, or all are bad.
    """
    bad = [record.message for record in records if isinstance(record, BadRecord)]
    if bad and (not skip_broken or len(bad) == len(records)):
        raise InputError(bad[0])
    log_skipped([message.partition("\n")[0] for message in bad])
    return [record for record in records if isinstance(record, Question)]


def scan_questions(
    path: str | os.PathLike[str], *, need_text: bool = True, options: ReadOptions | None = None
) -> list[Question | BadRecord]:
    """Read a file's records in order, good and bad.

    Args:
        path: A path, or a `QuestionFile`, whose own options then apply.
        need_text: False lets a record hold answers without their question.
        options: Its `encoding`, `delimiter`, `quoted`, `decimal`, `dates` and `sheet` apply.

    Raises:
        InputError: The file as a whole is missing, empty or in no known format.
    """
    if isinstance(path, QuestionFile):
        found = scan_questions(Path(path), need_text=need_text, options=path.options)
        return [*valid_questions(found, skip_broken=True)] if path.options.skip_broken else found
    with open_records(Path(path), options) as file:
        entries = _entries(file)
        records = {line: _record(entries, line, item, need_text) for line, item in entries.items}
    for (origin, line), why in file.origin.log.skipped.items():
        records[line] = BadRecord(str(line), "", str(origin.error(*why, line)))
    if not records:
        raise InputError(f"{path}: the file holds no questions.\nWrite one question a line.")
    return with_previous_plans([records[line] for line in sorted(records)])


def with_previous_plans(records: Iterable[Question | BadRecord]) -> list[Question | BadRecord]:
    """Return some records, each with the `steps` of its conversation's latest earlier turn.

    Args:
        records: In order. One that has a `previous` of its own keeps it.
    """
    plans: dict[str, Plan] = {}
    found = []
    for record in records:
        if isinstance(record, Question) and (name := record.conversation) is not None:
            record = replace(record, previous=record.previous or plans.get(name, ()))
            plans[name] = record.steps or record.previous
        found.append(record)
    return found


def _record(entries: _Entries, number: int, item: object, need_text: bool) -> Question | BadRecord:
    location = entries.origin.at(number)
    fields: object = None
    try:
        fields = entries.parse(item)
        fields = from_benchmark(fields)
        return question_from_json(fields, str(number), location, need_text=need_text)
    except InputError as error:
        known = fields if isinstance(fields, Mapping) else {}
        record_id, text = None, known.get("question")
        with suppress(InputError):
            record_id = identifier(known.get("id"))
        printable = text.encode(errors="replace").decode() if isinstance(text, str) else ""
        return BadRecord(
            record_id or str(number), printable[:MAX_CHARACTERS], f"{location}: {error}"
        )


def _entries(file: File) -> _Entries:
    """Tell a file's format from its content, and split it into records."""
    origin = file.origin
    if is_zip(file):
        with ExitStack() as stack:
            sheet = choose_sheet(read_sheets(file, open_zip(file, stack)))
        return _Entries(sheet.origin, table_records(sheet))
    text = whole_text(file)
    if _JSON_LIST.match(text) or _JSON_OBJECT.match(text):
        items = enumerate(_document_records(text, origin), 1)
        return _Entries(replace(origin, unit="record"), items, _listed_record)
    lines = numbered_lines(text)
    if _JSON_LINE.search(text) and not _header_delimiter(lines[0][1], file):
        return _Entries(origin, lines, parse_json_line)
    for _, line in lines[:MAX_TITLE_ROWS]:
        if delimiter := _header_delimiter(line, file):
            return _Entries(origin, table_records(text_grid(file, delimiter)))
    return _Entries(origin, _plain_lines(lines, origin), from_metaqa)


def _document_records(text: str, origin: Origin) -> list[object]:
    """Return the records of a JSON document: a list, a list under "Questions", or one record."""
    try:
        document = json.loads(text)
    except (ValueError, RecursionError) as error:
        remedy = "Give one JSON list of records, or one whole JSON object a line."
        raise origin.error(f"not valid JSON ({error})", remedy) from None
    if isinstance(document, dict):
        document = document.get("Questions", document)
    return document if isinstance(document, list) else [document]


def _listed_record(item: object) -> object:
    return {"question": item} if isinstance(item, str) else item


def _header_delimiter(line: str, file: File) -> str | None:
    """Return the delimiter under which a line is a table's header, if there is one."""
    if "[" in line or line.lstrip().startswith("{"):
        return None
    for delimiter in file.origin.options.delimiter or ",\t;|":
        if delimiter in line and is_header(line[:MAX_CHARACTERS].split(delimiter)):
            return delimiter
    return None


def _plain_lines(lines: list[tuple[int, str]], origin: Origin) -> list[tuple[int, str]]:
    """Return the numbered lines that hold questions, without comments and a heading.

    Raises:
        InputError: The lines are a table of another shape, and would be misread.
    """
    lines = [(number, line) for number, line in lines if not line.startswith(_NOT_QUESTIONS)]
    if lines and is_header([lines[0][1]]):
        if "question" not in lines[0][1].lower():
            remedy = 'Add a column with the heading "question".'
            raise origin.error("the only column is of answers", remedy, lines[0][0])
        lines = lines[1:]
    if len(lines) < 2:
        return lines
    number, first = lines[0]
    if all("\t" not in line and _OTHER_DELIMITER.search(line) for _, line in lines):
        raise origin.error(
            "this looks like a table with no header",
            "Add a first line that names the columns, such as question,answers.",
            number,
        )
    columns = [line.strip().partition("\t") for _, line in lines]
    if all(_is_asked(right) and not _is_asked(left) for left, _, right in columns):
        raise origin.error(
            "the answers seem to come before the question",
            "Swap the columns, or add a first line that names them: answers, a tab, question.",
            number,
        )
    answered = sum(bool(right) for _, _, right in columns)
    if 2 * answered >= len(lines) and not columns[0][2] and not _is_asked(first):
        origin.warn(f"{quote(first)} is read as a question. If it is a title, remove it.", number)
    return lines


def _is_asked(text: str) -> bool:
    return text.rstrip().endswith("?") or _TOPIC.search(text) is not None
