"""Settle each column's decimal mark, by the options, its own numbers, or its table's."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping

from hoptrail.graph.literals.notations import read_amount
from hoptrail.ingest.files.messages import quote
from hoptrail.ingest.literals.columns import Cell, ValueColumn
from hoptrail.ingest.literals.survey import Survey
from hoptrail.ingest.staging.tables import StagedTable

_FLAGS = "--decimal point or --decimal comma"


def settle_decimals(surveys: Mapping[ValueColumn, Survey]) -> None:
    """Set the decimal mark and the unit of each column that has a cell which needs them.

    Raises:
        InputError: Nothing shows which of two numbers a file's cell is.
    """
    proven = {column: _proven_marks(survey) for column, survey in surveys.items()}
    in_table = defaultdict[StagedTable, set[str]](set)
    for column, marks in proven.items():
        in_table[column.table] |= marks
    for column, survey in surveys.items():
        mark = _mark(column, survey, proven[column] or in_table[column.table])
        if survey.has_text or (mark == "comma" and survey.amount("doubtful")):
            column.notation.decimal, column.notation.unit = mark, survey.unit


def _proven_marks(survey: Survey) -> set[str]:
    marks = {mark for mark in ("point", "comma") if survey.amount(mark)}
    return marks | {"point"} if survey.has_point else marks


def _mark(column: ValueColumn, survey: Survey, proven: set[str]) -> str:
    if (option := column.table.origin.options.decimal) or len(proven) == 1:
        return option or min(proven)
    doubtful, grouped = survey.amount("doubtful"), survey.amount("grouped")
    if not doubtful or (column.declared and not proven):
        return "point"
    if proven or column.table.delimiter == ";":
        cause = f"{quote(doubtful.text)} may be {' or '.join(_readings(doubtful))}"
        remedy = f"Say which mark comes before the decimals: {_FLAGS}."
        column.stop_or_assume(doubtful, cause, "with a decimal point", remedy)
    elif grouped and column.table.delimiter != ",":
        reading = f"{quote(grouped.text)} is read as {_readings(grouped)[0]}"
        column.warn(grouped, f"{reading}. Settle it with {_FLAGS}.", needs_decision=True)
    return "point"


def _readings(cell: Cell) -> list[str]:
    """Return a doubtful number as read with a decimal point, and with a decimal comma."""
    amount = read_amount(cell.text)
    assert amount is not None
    return [str(amount.with_point), str(amount.with_comma)]
