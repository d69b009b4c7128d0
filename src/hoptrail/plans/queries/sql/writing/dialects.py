"""What each engine spells in its own way. `Dialect` is standard SQL, as DuckDB speaks it."""

from __future__ import annotations

from datetime import datetime

from hoptrail.graph.sources import Engine, Form
from hoptrail.plans.queries.translating import DECIMALS, UntranslatableError

# SQLite's parser takes only so many calls within calls.
_MAX_REPLACED_CAPITALS = 16


class Dialect:
    """Each method takes and returns SQL. A date is as `date` returned it.

    Attributes:
        row_id: The hidden column that tells a table's rows apart, if there is one.
        one: A factor that turns an integer into a number with a fraction.
        tick: The smallest step between two dates that it tells apart, in seconds.
    """

    row_id: str | None = "rowid"
    one = "1.0"
    tick = 1e-6
    text_type, integer_type, real_type = "TEXT", "BIGINT", "DOUBLE PRECISION"
    instant_type = "TIMESTAMP"

    def name(self, name: str) -> str:
        """Return an identifier, quoted."""
        return '"' + _checked(name).replace('"', '""') + '"'

    def string(self, text: str) -> str:
        """Return a constant for some text."""
        return "'" + _checked(text).replace("'", "''") + "'"

    def concat(self, *texts: str) -> str:
        """Return some texts run together, or NULL if any is."""
        return " || ".join(texts)

    def as_text(self, value: str) -> str:
        """Return the engine's own text for a value."""
        return f"CAST({value} AS {self.text_type})"

    def exact(self, text: str) -> str:
        """Return a text that equals only those with the same code points."""
        return text

    def lower(self, text: str, capitals: str) -> str:
        """Return a text in lower case, which sorts by its code points.

        Args:
            text: SQL for it.
            capitals: Those of its capital letters outside ASCII that matter.
        """
        return f"LOWER({text})"

    def matchable(self, text: str, capitals: str) -> str:
        """Return a text for LIKE to test against a pattern in lower case."""
        return self.lower(text, capitals)

    def rounded(self, number: str) -> str:
        """Return a computed number without its last bits."""
        return f"ROUND({number}, {DECIMALS})"

    def average(self, number: str) -> str:
        """Return the aggregate that is a number's mean, to a double's precision."""
        return f"AVG({number})"

    def tuple(self, parts: list[str]) -> str:
        """Return one argument for COUNT(DISTINCT), which is NULL where the first part is."""
        return f"CASE WHEN {parts[0]} IS NOT NULL THEN ({', '.join(parts)}) END"

    def order(self, key: str, descending: bool) -> str:
        """Return an item of ORDER BY that puts NULL last."""
        return f"{key} DESC" if descending else key

    def date(self, cell: str, form: Form, is_text: bool) -> str:
        """Return a cell as a date that compares rightly, in UTC."""
        if is_text and form == "zoned":
            raise UntranslatableError("a text holds a date with a zone")
        if is_text:
            return f"CAST({cell} AS {'DATE' if form == 'day' else self.instant_type})"
        return self._in_utc(cell) if form == "zoned" else cell

    def time(self, cell: str, is_text: bool) -> str:
        """Return a cell as a time of day."""
        return f"CAST({cell} AS TIME)" if is_text else cell

    def date_constant(self, date: datetime, form: Form) -> str:
        """Return a constant to compare with dates of a form."""
        if form == "day":
            return f"DATE '{date.date().isoformat()}'"
        return f"TIMESTAMP '{date.isoformat(' ')}'"

    def date_text(self, date: str, form: Form) -> str:
        """Return a day, or an instant with whole seconds, as the graph spells it."""
        return self.as_text(date) if form == "day" else f"SUBSTR({self.as_text(date)}, 1, 19)"

    def seconds(self, date: str, form: Form) -> str:
        """Return a date's seconds since 1970."""
        return f"EXTRACT(EPOCH FROM {date})"

    def part(self, date: str, unit: str) -> str:
        """Return a date's "year" or "month" as a number."""
        return f"EXTRACT({unit.upper()} FROM {date})"

    def year_and_month(self, date: str) -> str:
        """Return a text such as 2024-03."""
        return f"strftime({date}, '%Y-%m')"

    def _in_utc(self, cell: str) -> str:
        return f"({cell} AT TIME ZONE 'UTC')"


class _Postgres(Dialect):
    row_id = "ctid"

    def exact(self, text: str) -> str:
        return self.as_text(text)

    def lower(self, text: str, capitals: str) -> str:
        return f'{self.matchable(text, capitals)} COLLATE "C"'

    def matchable(self, text: str, capitals: str) -> str:
        if capitals:  # which the C locale leaves as they are
            small = "".join(letter.lower()[0] for letter in capitals)
            text = f"TRANSLATE({text}, {self.string(capitals)}, {self.string(small)})"
        return f"LOWER({text})"

    def rounded(self, number: str) -> str:
        return super().rounded(f"CAST({number} AS NUMERIC)")

    def order(self, key: str, descending: bool) -> str:
        return f"{key} DESC NULLS LAST" if descending else key

    def date_text(self, date: str, form: Form) -> str:
        return f"TO_CHAR({date}, 'YYYY-MM-DD{'' if form == 'day' else ' HH24:MI:SS'}')"

    def year_and_month(self, date: str) -> str:
        return f"TO_CHAR({date}, 'YYYY-MM')"


class _Sqlite(Dialect):
    """Its dates are ISO 8601 text, in one spelling for each form."""

    tick = 1e-3
    integer_type, real_type = "INTEGER", "REAL"

    def exact(self, text: str) -> str:
        return f"{text} COLLATE BINARY"

    def lower(self, text: str, capitals: str) -> str:
        return f"LOWER({self.matchable(text, capitals)})"

    def matchable(self, text: str, capitals: str) -> str:
        if len(capitals) > _MAX_REPLACED_CAPITALS:
            raise UntranslatableError("SQLite cannot put this alphabet in lower case")
        for letter in capitals:
            text = f"REPLACE({text}, {self.string(letter)}, {self.string(letter.lower())})"
        return text

    def tuple(self, parts: list[str]) -> str:
        quoted = " || ',' || ".join(f"QUOTE({part})" for part in parts)
        return f"CASE WHEN {parts[0]} IS NOT NULL THEN {quoted} END"

    def order(self, key: str, descending: bool) -> str:
        return f"{key} DESC" if descending else f"{key} NULLS LAST"

    def date(self, cell: str, form: Form, is_text: bool) -> str:
        if form in ("precise", "zoned"):
            return f"strftime('%Y-%m-%d %H:%M:%f', {cell})"
        return cell if form == "day" else f"datetime({cell})"

    def time(self, cell: str, is_text: bool) -> str:
        return cell if is_text else f"time({cell})"

    def date_constant(self, date: datetime, form: Form) -> str:
        if form == "day":
            return f"'{date.date().isoformat()}'"
        return f"'{date.isoformat(' ', 'seconds' if form == 'instant' else 'milliseconds')}'"

    def date_text(self, date: str, form: Form) -> str:
        return date if form == "day" else f"REPLACE(SUBSTR({date}, 1, 19), 'T', ' ')"

    def seconds(self, date: str, form: Form) -> str:
        whole = f"CAST(strftime('%s', {date}) AS INTEGER)"
        return whole if form in ("day", "instant") else f"({whole} + SUBSTR({date}, 20))"

    def part(self, date: str, unit: str) -> str:
        return f"CAST(strftime('{'%Y' if unit == 'year' else '%m'}', {date}) AS INTEGER)"

    def year_and_month(self, date: str) -> str:
        return f"strftime('%Y-%m', {date})"


class _Mysql(Dialect):
    row_id = None
    one = "1e0"
    text_type, integer_type, real_type, instant_type = "CHAR", "SIGNED", "DOUBLE", "DATETIME(6)"

    def __init__(self, binary_collation: str) -> None:
        self._collation = binary_collation

    def name(self, name: str) -> str:
        return "`" + _checked(name).replace("`", "``") + "`"

    def string(self, text: str) -> str:
        return super().string(text.replace("\\", "\\\\"))

    def concat(self, *texts: str) -> str:
        return f"CONCAT({', '.join(texts)})"

    def exact(self, text: str) -> str:
        return f"CONVERT({text} USING utf8mb4) COLLATE {self._collation}"

    def lower(self, text: str, capitals: str) -> str:
        return self.exact(f"LOWER({text})")

    def average(self, number: str) -> str:
        return f"AVG({self.one} * {number})"

    def tuple(self, parts: list[str]) -> str:
        return ", ".join(parts)

    def order(self, key: str, descending: bool) -> str:
        return f"{key} DESC" if descending else f"{key} IS NULL, {key}"

    def seconds(self, date: str, form: Form) -> str:
        return f"(TIMESTAMPDIFF(MICROSECOND, '1970-01-01', {date}) / 1e6)"

    def year_and_month(self, date: str) -> str:
        return f"DATE_FORMAT({date}, '%Y-%m')"

    def _in_utc(self, cell: str) -> str:
        return f"CONVERT_TZ({cell}, @@session.time_zone, '+00:00')"


DIALECTS: dict[Engine, Dialect] = {
    "duckdb": Dialect(),
    "postgresql": _Postgres(),
    "sqlite": _Sqlite(),
    "mysql": _Mysql("utf8mb4_0900_bin"),
    "mariadb": _Mysql("utf8mb4_nopad_bin"),
}


def _checked(text: str) -> str:
    if "\0" in text:
        raise UntranslatableError("a text holds the character NUL")
    return text
