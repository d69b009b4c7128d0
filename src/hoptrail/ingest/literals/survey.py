"""Count the kinds of cell in a column, with the first of each, in memory that does not grow."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from hoptrail.graph.literals.values import date_orders, parse_value
from hoptrail.graph.terms import Literal
from hoptrail.ingest.literals.columns import ISO_DATE, PLAIN_NUMBER, POINT_NUMBER, Cell, ValueColumn
from hoptrail.ingest.tables.cells import proven_decimal_mark

if TYPE_CHECKING:
    from hoptrail.ingest.staging.database import Staging

# SQL conditions on `text`. Most cells meet one of the first two, and Python never sees those.
IS_PLAIN_NUMBER = f"regexp_full_match(text, '{PLAIN_NUMBER}')"
IS_ISO_DATE = f"(regexp_full_match(text, '{ISO_DATE}') AND try_cast(text AS DATE) IS NOT NULL)"
IS_OTHER = f"NOT {IS_PLAIN_NUMBER} AND NOT {IS_ISO_DATE} AND text <> ''"

_SAMPLE = 200


@dataclass
class Survey:
    """What a column's cells show of its notation.

    Attributes:
        kinds: Of the values that cells are when read alone: "number", "date" and "time".
        has_point: A plain number was written with a decimal point.
        has_text: Some cell is no value when read alone.
        units: How many distinct numbers have each currency or unit.
        amounts: The first number of each unit, or of none, that shows each thing: "point" or
            "comma" as the decimal mark, or that it is "doubtful", or "grouped" (doubtful and
            with a comma), or "neutral".
        dates: The first date ending in its year that shows each thing: "day" or "month" first,
            or that it is "doubtful", or reads the same "either" way.
    """

    kinds: set[str] = field(default_factory=set)
    has_point: bool = False
    has_text: bool = False
    units: Counter[str] = field(default_factory=Counter)
    amounts: dict[tuple[str, str], Cell] = field(default_factory=dict)
    dates: dict[str, Cell] = field(default_factory=dict)

    @property
    def unit(self) -> str:
        """The commonest currency or unit, or ""."""
        return max(self.units, key=self.units.__getitem__, default="")

    def amount(self, shows: str) -> Cell | None:
        """Return the first number that shows something, among those in no unit or the usual one."""
        found = (self.amounts.get((unit, shows)) for unit in ("", self.unit))
        return min(filter(None, found), key=lambda cell: cell.line, default=None)


def sample_cells(staging: Staging, column: ValueColumn) -> list[str]:
    """Return the start of some of a column's distinct cells, whatever the order of its rows."""
    sample = staging.run(
        f"SELECT left(text, 65) AS start FROM {column.query(staging)} WHERE text <> '' "
        f"GROUP BY start ORDER BY hash(start) LIMIT {_SAMPLE}"
    )
    return [text for (text,) in sample]


def survey_column(staging: Staging, column: ValueColumn) -> Survey:
    """Return what a column's cells show. Each distinct one in an unusual form is parsed once."""
    is_usual = f"regexp_full_match(text, '{POINT_NUMBER}')"
    rows = staging.run(
        f"""SELECT CASE
            WHEN {is_usual} THEN CASE
                WHEN NOT contains(text, '.') THEN 'integer'
                WHEN {IS_PLAIN_NUMBER} THEN 'decimal' ELSE 'doubtful' END
            WHEN {IS_ISO_DATE} THEN 'date' ELSE 'other' END AS form, min(line)
        FROM {column.query(staging)} GROUP BY form"""
    )
    forms = dict(rows)
    stored = column.column.type == "number" or bool(column.column.stored_numbers)
    kinds = {"date" if form == "date" else "number" for form in forms.keys() - {"other"}}
    survey = Survey(kinds, has_point="decimal" in forms and not stored)
    unusual = [f"NOT {is_usual}"] if "other" in forms else []
    if "doubtful" in forms and column.column.type != "number":
        # The first number like 1.234 stands for all, unless it may be one that is stored.
        unusual.append("true" if stored else f"line = {forms['doubtful']}")
    if unusual:
        for cell in column.distinct(staging, f"({' OR '.join(unusual)}) AND {IS_OTHER}"):
            _add_cell(survey, column, cell)
    return survey


def _add_cell(survey: Survey, column: ValueColumn, cell: Cell) -> None:
    value = parse_value(Literal(cell.text))
    if value is None:
        survey.has_text = True
    else:
        survey.kinds.add(value[0])
    if value and value[0] == "date":
        orders = date_orders([cell.text])
        unproven = "doubtful" if orders.doubtful else "either"
        if orders.found:
            shows = "day" if orders.day_first else "month" if orders.month_first else unproven
            survey.dates.setdefault(shows, cell)
    elif amount := column.amount(cell.text):
        point, comma, unit = amount
        if unit:
            survey.units[unit] += 1
        if point and comma and point != comma:
            shown = ["doubtful", "grouped"] if "," in cell.text else ["doubtful"]
        else:
            shown = [proven_decimal_mark(cell.text, amount) or "neutral"]
        for shows in shown:
            survey.amounts.setdefault((unit, shows), cell)
