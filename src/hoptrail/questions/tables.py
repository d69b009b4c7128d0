"""Questions in a table: CSV, TSV or a workbook."""

from __future__ import annotations

import json
import re
from collections.abc import Sequence
from contextlib import suppress

from hoptrail.english.words import TRUTH_WORDS
from hoptrail.graph.iris import typed_literal
from hoptrail.graph.literals.notations import SERIAL_DATE, read_amount, usual_spelling
from hoptrail.graph.literals.values import date_orders, parse_value
from hoptrail.graph.terms import Literal
from hoptrail.ingest.files.messages import Origin, quote
from hoptrail.ingest.tables.cells import LIKELY_SERIAL, TOTALS, proven_decimal_mark
from hoptrail.ingest.tables.grid import Grid, Row, TypedNumber
from hoptrail.ingest.tables.layout.detection import MAX_TITLE_ROWS
from hoptrail.ingest.tables.layout.headings import heading_key
from hoptrail.questions.benchmarks import split_items

_FIELDS = {
    **dict.fromkeys(("question", "questions", "questiontext"), "question"),
    **dict.fromkeys(("id", "questionid", "qid"), "id"),
    **dict.fromkeys(("topic", "topics"), "topics"),
    **dict.fromkeys(("tag", "tags"), "tags"),
    **dict.fromkeys(("sparql", "sparqlquery"), "sparql"),
    **dict.fromkeys(("sql", "sqlquery", "goldsql"), "sql"),
    **dict.fromkeys(("conversation", "conversationid"), "conversation"),
    "altrows": "alt_rows",
    **{
        kind + word: "answers"
        for kind in ("", "gold", "expected", "correct")
        for word in ("answer", "answers")
    },
    "groundtruth": "answers",
}
_LISTS = ("answers", "topics", "tags")
_ASKS_DATE = re.compile(r"^when\b|\bdate\b", re.IGNORECASE)
_ISO = re.compile(r"-?\d{4}-\d\d.*")


def is_header(cells: Sequence[str]) -> bool:
    """Return whether a row holds the headings of a table of questions."""
    fields = {_FIELDS.get(heading_key(heading)) for heading in cells}
    asked = any("[" in heading or heading.endswith("?") for heading in cells[:1])
    return "question" in fields or ("answers" in fields and not asked)


def choose_sheet(sheets: Sequence[Grid]) -> Grid:
    """Return the first sheet that has a header of questions, and warn of any others that do."""
    headed = [sheet for sheet in sheets if _header(sheet)]
    for other in headed[1:]:
        other.origin.leave_out("only the first sheet of questions is read")
    return (headed or sheets)[0]


def table_records(grid: Grid) -> list[tuple[int, dict[str, object]]]:
    """Read a table's rows as records in the fields of the JSON Lines format.

    Answers that a spreadsheet has respelled are accepted either way, through `alt_answers`.

    Args:
        grid: A row with too many cells is rejected through its origin, and left out.

    Returns:
        Each row's number and record.

    Raises:
        InputError: No row is a header.
    """
    rows = _named_cells(grid)
    _warn_of_serials(rows, grid.origin)
    # Each answer with the first line that has it. A stored number has no notation to doubt.
    lines = {
        answer: line
        for line, cells in reversed(rows)
        if not isinstance(text := cells.get("answers", ""), TypedNumber)
        for answer in split_items(text)
    }
    usual = _usual_numbers(grid, lines) | _usual_dates(grid.origin, lines)
    return [(line, _record(cells, usual)) for line, cells in rows]


def _named_cells(grid: Grid) -> list[tuple[int, dict[str, str]]]:
    """Return the number of each row of data, and its cells by the fields that they give."""
    if (found := _header(grid)) is None:
        remedy = 'Add a first row that names the columns, such as "question" and "answers".'
        raise grid.origin.error('no row has the heading "question"', remedy)
    start, header = found
    fields = [_FIELDS.get(heading_key(name), name.lower()) for name in header]
    rows = []
    for line, cells in grid.rows():
        if line > start and any(cells[len(header) :]):
            cause = f"expected {len(header)} columns ({', '.join(header)}), found {len(cells)}"
            remedy = 'A cell that contains the delimiter needs quotes: "Paris, Texas".'
            grid.origin.reject_line(line, cause, remedy)
        elif line > start and cells != header and not cells[0].startswith("```"):
            rows.append((line, dict(zip(fields, cells, strict=False))))
    if rows and rows[-1][1].get("question") in TOTALS:
        grid.origin.warn("this row is left out as totals.", rows.pop()[0])
    return rows


def _record(cells: dict[str, str], usual: dict[str, str]) -> dict[str, object]:
    record = {name: _field(name, str(text)) for name, text in cells.items()}
    answers = split_items(cells.get("answers", ""))
    if not usual.keys().isdisjoint(answers):
        record["alt_answers"] = [[usual.get(answer, answer) for answer in answers]]
    return record


def _field(name: str, text: str) -> object:
    """Return a cell as its JSON field. Under "rows" or "ordered", other text is the user's own."""
    if name in _LISTS:
        return split_items(text) or None
    if name == "ordered":
        return TRUTH_WORDS.get(text.lower(), text == "1")
    if name in ("rows", "alt_rows"):
        with suppress(ValueError, RecursionError):
            return json.loads(text) if text.startswith("[") else None
    return text


def _warn_of_serials(rows: list[tuple[int, dict[str, str]]], origin: Origin) -> None:
    for line, cells in rows:
        answer = cells.get("answers", "")
        if LIKELY_SERIAL.fullmatch(answer) and _ASKS_DATE.search(cells.get("question", "")):
            day = usual_spelling(answer, SERIAL_DATE)[:10]
            _warn(origin, line, answer, f"a spreadsheet's number for {day}")
            return


def _header(grid: Grid) -> Row | None:
    found = [row for row in grid.sample[:MAX_TITLE_ROWS] if is_header(row[1])]
    # "Questions" may be the title too.
    return max(found[:2], key=lambda row: len(list(filter(None, row[1]))), default=None)


def _usual_numbers(grid: Grid, answers: dict[str, int]) -> dict[str, str]:
    """Return `12.5` for an answer such as `12,5`. `answers` gives each one's line."""
    amounts = {
        text: amount for text in answers if (amount := read_amount(text)) and not amount.unit
    }
    option = grid.origin.options.decimal
    proven = filter(None, map(proven_decimal_mark, amounts, amounts.values()))
    marks = {option} if option else set(proven)
    if not marks and grid.delimiter != ";":
        marks = {"point"}
    usual = {}
    for text, (point, comma, _) in amounts.items():
        if not (point and comma) or point == comma:
            usual[text] = point or comma or text
        elif len(marks) == 1:
            usual[text] = point if "point" in marks else comma
        else:
            _warn(grid.origin, answers[text], text, f"{point} or {comma}")
    return {text: number for text, number in usual.items() if number != text}


def _usual_dates(origin: Origin, answers: dict[str, int]) -> dict[str, str]:
    """Return `2017-08-24` for an answer such as `24/08/2017`. `answers` gives each one's line."""
    orders, option = date_orders(answers), origin.options.dates
    day_first = option == "day-first" if option else bool(orders.day_first)
    settled = option or bool(orders.day_first) != bool(orders.month_first)
    doubtful = set() if settled else set(orders.doubtful)
    if doubtful:
        first = min(orders.doubtful, key=answers.__getitem__)
        _warn(origin, answers[first], first, "day first or month first")
    usual = {}
    for text in answers.keys() - doubtful:
        value = parse_value(Literal(text), day_first)
        one_day = len(re.findall(r"\d+", text)) > 1  # "March 1990" is not
        if value and value[0] == "date" and one_day and not _ISO.fullmatch(text):
            usual[text] = typed_literal(*value).value.removesuffix("T00:00:00Z")
    return usual


def _warn(origin: Origin, line: int, text: str, readings: str) -> None:
    origin.warn(
        f"the answer {quote(text)} may be {readings}, but matches only that spelling. "
        "Write it as the graph does.",
        line,
    )
