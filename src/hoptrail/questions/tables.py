"""Questions in a table: CSV, TSV or a workbook."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from hoptrail.errors import InputError
from hoptrail.graph.iris import typed_literal
from hoptrail.graph.notations import SERIAL_DATE, read_amount, usual_spelling
from hoptrail.graph.terms import Literal
from hoptrail.graph.values import date_orders, parse_value
from hoptrail.ingest.files.messages import Origin, quote
from hoptrail.ingest.tables.cells import TOTALS
from hoptrail.ingest.tables.dates import LIKELY_SERIAL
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
    """Whether a row holds the headings of a table of questions."""
    fields = {_FIELDS.get(heading_key(heading)) for heading in cells}
    asked = any("[" in heading or heading.endswith("?") for heading in cells[:1])
    return "question" in fields or ("answers" in fields and not asked)


def choose_sheet(sheets: Sequence[Grid]) -> Grid:
    """The first sheet that has a header of questions."""
    headed = [sheet for sheet in sheets if _header(sheet)]
    for other in headed[1:]:
        other.origin.leave_out("only the first sheet of questions is read")
    return (headed or sheets)[0]


class QuestionTable:
    """A table's rows as records."""

    def __init__(self, grid: Grid) -> None:
        header = _header(grid)
        if header is None:
            raise grid.origin.error(
                'no row has the heading "question"',
                'Add a first row that names the columns, such as "question" and "answers".',
            )
        start, self._header = header
        self._fields = [_FIELDS.get(heading_key(name), name.lower()) for name in self._header]
        self.rows = [row for row in grid.rows() if row[0] > start and row[1] != self._header]
        if self.rows and self._field(self.rows[-1][1], "question") in TOTALS:
            grid.origin.warn("this row is left out as totals.", self.rows.pop()[0])
        self._warn_of_serials(grid.origin)
        self._usual = _usual_spellings(grid, dict(self._answers()))

    def record(self, cells: list[str]) -> dict[str, object]:
        """A row's fields. Answers that a spreadsheet has respelled are accepted either way."""
        if any(cells[len(self._header) :]):
            raise InputError(
                f"expected {len(self._header)} columns ({', '.join(self._header)}), "
                f"found {len(cells)}.\n"
                'A cell that contains the delimiter needs quotes: "Paris, Texas".'
            )
        texts = {name: str(text) for name, text in zip(self._fields, cells, strict=False)}
        record: dict[str, object] = {
            name: (split_items(text) or None) if name in _LISTS else text
            for name, text in texts.items()
        }
        answers = split_items(texts.get("answers", ""))
        if not self._usual.keys().isdisjoint(answers):
            record["alt_answers"] = [[self._usual.get(answer, answer) for answer in answers]]
        return record

    def _warn_of_serials(self, origin: Origin) -> None:
        for line, cells in self.rows:
            answer = self._field(cells, "answers")
            if LIKELY_SERIAL.fullmatch(answer) and _ASKS_DATE.search(
                self._field(cells, "question")
            ):
                day = usual_spelling(answer, SERIAL_DATE)[:10]
                _warn(origin, line, answer, f"a spreadsheet's number for {day}")
                return

    def _field(self, cells: list[str], name: str) -> str:
        return dict(zip(self._fields, cells, strict=False)).get(name, "")

    def _answers(self) -> Iterator[tuple[str, int]]:
        for line, cells in reversed(self.rows):
            text = self._field(cells, "answers")
            if not isinstance(text, TypedNumber):
                yield from ((answer, line) for answer in split_items(text))


def _header(grid: Grid) -> Row | None:
    found = [row for row in grid.sample[:MAX_TITLE_ROWS] if is_header(row[1])]
    # "Questions" may be the title too.
    return max(found[:2], key=lambda row: len(list(filter(None, row[1]))), default=None)


def _usual_spellings(grid: Grid, answers: dict[str, int]) -> dict[str, str]:
    """`12.5` for the answer `12,5`, and `2017-08-24` for `24/08/2017`."""
    return _usual_numbers(grid, answers) | _usual_dates(grid.origin, answers)


def _usual_numbers(grid: Grid, answers: dict[str, int]) -> dict[str, str]:
    amounts = {
        text: amount for text in answers if (amount := read_amount(text)) and not amount.unit
    }
    shown = {
        not comma
        for text, (point, comma, _) in amounts.items()
        if not comma or (not point and "," in text)
    }
    if grid.origin.options.decimal:
        shown = {grid.origin.options.decimal == "point"}
    elif not shown and grid.delimiter != ";":
        shown = {True}
    usual = {}
    for text, (point, comma, _) in amounts.items():
        if not (point and comma) or point == comma:
            usual[text] = point or comma or text
        elif len(shown) == 1:
            usual[text] = point if True in shown else comma
        else:
            _warn(grid.origin, answers[text], text, f"{point} or {comma}")
    return {text: number for text, number in usual.items() if number != text}


def _usual_dates(origin: Origin, answers: dict[str, int]) -> dict[str, str]:
    orders = date_orders(answers)
    settled = origin.options.dates or bool(orders.day_first) != bool(orders.month_first)
    day_first = (
        origin.options.dates == "day-first" if origin.options.dates else bool(orders.day_first)
    )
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
