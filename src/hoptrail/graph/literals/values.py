"""Read literals as numbers, dates, times and durations. Every date in a graph is parsed here."""

from __future__ import annotations

import logging
import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from datetime import date, time
from functools import partial
from typing import NamedTuple

from hoptrail.english.numbers import MONTH_NUMBERS, ORDINAL_SUFFIX, WEEKDAY
from hoptrail.graph.iris import CYCLE_SECONDS, CYCLE_YEARS, XSD
from hoptrail.graph.literals.durations import DURATION_TYPES, UNIT_SECONDS, parse_duration
from hoptrail.graph.literals.long_numbers import EXACT_DIGITS
from hoptrail.graph.literals.notations import (
    DAY_FIRST,
    MONTH_FIRST,
    NOTATION,
    TO_ASCII,
    usual_spelling,
)
from hoptrail.graph.terms import Literal, ValueKind

Value = tuple[ValueKind, float]

logger = logging.getLogger("hoptrail")

_INTEGERS = {
    XSD + name
    for name in (
        *("integer", "long", "int", "short", "byte"),
        *("unsignedLong", "unsignedInt", "unsignedShort", "unsignedByte"),
        *("positiveInteger", "negativeInteger", "nonPositiveInteger", "nonNegativeInteger"),
    )
}
_DECIMAL = r"[+-]?(\d+\.?\d*|\.\d+)"
_NUMERALS = {
    **dict.fromkeys(_INTEGERS, re.compile(r"[+-]?\d+", re.ASCII)),
    XSD + "decimal": re.compile(_DECIMAL, re.ASCII),
    **dict.fromkeys(
        (XSD + "double", XSD + "float"), re.compile(_DECIMAL + r"([eE][+-]?\d+)?", re.ASCII)
    ),
}
_DATES = {XSD + name for name in ("date", "dateTime", "dateTimeStamp", "gYear", "gYearMonth")}
_NEVER_PARSED = {XSD + name for name in ("boolean", "hexBinary", "base64Binary", "anyURI")}
_DURATIONS = {XSD + name for name in DURATION_TYPES}

BOOLEAN = XSD + "boolean"
# XSD has two spellings of each truth value. A graph keeps the word.
TRUTH_DIGITS = {"true": "1", "false": "0"}
_TRUTH_WORDS = {text: word for word, digit in TRUTH_DIGITS.items() for text in (word, digit)}

_DAY = 86_400
_EPOCH = date(1970, 1, 1)


_pattern = partial(re.compile, flags=re.ASCII | re.IGNORECASE)

_DIGIT = _pattern(r"\d")
# With no datatype, a run of more than 15 digits is an id.
_NUMBER = _pattern(
    r"(?!\+\d{5,}$)"  # a phone number
    r"[+-]?((0|[1-9]\d{0,14}|[1-9]\d{0,2}(,\d{3})+)(\.\d+)?|\.\d+)(e[+-]?\d{1,3})?"
)
# Databases write a zone as +01, after the seconds. Sooner than that it is a range: 12:30-14.
_HOURS_ONLY = r"(?:(?<=:\d\d:\d\d)|(?<=\.\d{3})|(?<=\.\d{6}))[+-]\d\d"
_ZONE = rf"(?: ?(?P<zone>Z|UTC|GMT|[+-]\d\d:?\d\d|{_HOURS_ONLY})(?:\[[\w/+-]+\])?)?"
_CLOCK = r"(?P<clock>\d\d?:\d\d(?::\d\d(?:\.\d+)?)?)(?: ?(?P<half>[ap])\.?m\.?)?"
_THEN = rf"(?:(?:T|,? ){_CLOCK})?{_ZONE}"
_NAMED_DAY = rf"(?P<day>\d\d?){ORDINAL_SUFFIX}?"
_NAMED_MONTH = r"(?P<month>[a-z]{3,9})\.?"
_WEEKDAY = rf"(?:{WEEKDAY},? )?"

_TIME = _pattern(_CLOCK + _ZONE)
_XSD_DATE = _pattern(rf"(?P<year>-?\d{{1,9}})(?:-(?P<month>\d\d)(?:-(?P<day>\d\d))?)?{_THEN}")
_YEAR_LAST = _pattern(
    rf"(?P<day>\d\d?)(?P<mark>[/.-])(?P<month>\d\d?)(?P=mark)(?P<year>\d{{4}}){_THEN}"
)
_CLEAR_DATES = [
    _pattern(rf"(?P<year>-?\d{{4}})(?P<mark>[/.-])(?P<month>\d\d?)(?P=mark)(?P<day>\d\d?){_THEN}"),
    _pattern(r"(?P<year>[12]\d{3})-(?P<month>\d\d)"),
    _pattern(rf"{_WEEKDAY}{_NAMED_DAY}(?: of |[ -]){_NAMED_MONTH},?[ -](?P<year>\d{{3,4}}){_THEN}"),
    _pattern(rf"{_WEEKDAY}{_NAMED_MONTH} {_NAMED_DAY},? (?P<year>\d{{3,4}}){_THEN}"),
    _pattern(rf"{_NAMED_MONTH}(?:,? |-)(?P<year>\d{{4}})"),
    _pattern(rf"(?P<year>\d{{4}})[ -]{_NAMED_MONTH}[ -]{_NAMED_DAY}{_THEN}"),
    _pattern(r"(?P<year>\d{4})[年년] ?(?P<month>\d\d?)[月월](?: ?(?P<day>\d\d?)[日일])?"),
]


class DateOrders(NamedTuple):
    """Dates that end in their year, by what they show of the order of day and month.

    Attributes:
        day_first: Such as 24/08/2017.
        month_first: Such as 08/24/2017.
        doubtful: Such as 03/04/2017.
        found: There was any such date, if only one like 04/04/2017, which is in none of the lists.
    """

    day_first: list[str]
    month_first: list[str]
    doubtful: list[str]
    found: bool


def parse_value(literal: Literal, day_first: bool | None = None) -> Value | None:
    """Read a literal as a number, a date, a time or a duration.

    Args:
        literal: Its datatype may be XSD's or one of `notations`. With none, its spelling decides.
        day_first: 03/04/2020 is in March if this is False, and otherwise in April.

    Returns:
        The kind, and the value in the units of `Quantity`; None for text, codes and impossible
        dates.
    """
    text = literal.text.strip()
    if len(text) > 64 or literal.datatype in _NEVER_PARSED:
        return None
    if not text.isascii():
        text = text.translate(TO_ASCII)
    if not _DIGIT.search(text):
        return None
    if literal.datatype.startswith(NOTATION):
        text = usual_spelling(text, literal.datatype)
        day_first = {DAY_FIRST: True, MONTH_FIRST: False}.get(literal.datatype, day_first)
    numeral = _NUMERALS.get(literal.datatype)
    if literal.datatype in _DATES and (match := _XSD_DATE.fullmatch(text)):
        return _date(match.groupdict())
    if (numeral and numeral.fullmatch(text)) or _NUMBER.fullmatch(text):
        number = float(text.replace(",", ""))
        if literal.datatype in _DURATIONS and math.isfinite(number):
            # Virtuoso gives a duration as its bare count of seconds or months.
            in_months = literal.datatype.endswith("yearMonthDuration")
            return "duration", number * UNIT_SECONDS["month" if in_months else "second"]
        return ("number", number) if math.isfinite(number) else None
    if match := _TIME.fullmatch(text):
        seconds = _seconds(match.groupdict())
        return None if seconds is None else ("time", seconds % _DAY)
    if match := _YEAR_LAST.fullmatch(text):
        parts = match.groupdict()
        if int(parts["month"]) > 12 or (day_first is False and int(parts["day"]) <= 12):
            parts["day"], parts["month"] = parts["month"], parts["day"]
        return _date(parts)
    for pattern in _CLEAR_DATES:
        if match := pattern.fullmatch(text):
            return _date(match.groupdict())
    if text.startswith(("P", "-P")) and (length := parse_duration(text)) is not None:
        return "duration", length
    return None


def canonical_boolean(text: str) -> str:
    """Return "true" or "false" for any spelling of an `xsd:boolean`, and other text as it is.

    Args:
        text: Of a literal whose datatype is `BOOLEAN`.
    """
    return _TRUTH_WORDS.get(text.strip().lower(), text)


def infer_day_first(texts: Iterable[str], known: bool | None = None) -> bool | None:
    """Return whether dates such as 03/04/2020 put the day first, judged by the unambiguous ones.

    A warning is logged where the data does not settle it.

    Args:
        texts: A graph's values. They are streamed, and those that are no such dates are ignored.
        known: An order that is already settled, which is returned without reading the texts.

    Returns:
        None where there is no date of that form.
    """
    if known is not None:
        return known
    # Only one example of each order is kept, as a graph's dates need not fit in memory.
    counts, examples = Counter[str](), dict[str, str]()
    for order, text in _orders(texts):
        counts[order] += 1
        examples.setdefault(order, text)
    day_first = counts["day"] >= counts["month"]
    if counts["doubtful"] and bool(counts["day"]) == bool(counts["month"]):
        logger.warning(
            "The date %s is read with the %s first, which may be wrong: %s. "
            "Settle it with --dates day-first or --dates month-first.",
            examples["doubtful"],
            "day" if day_first else "month",
            f"the graph has both {examples['day']} and {examples['month']}"
            if counts["day"]
            else "no date in the graph shows the order",
        )
    return day_first if examples else None


def date_orders(texts: Iterable[str]) -> DateOrders:
    """Sort the dates that end in their year by what they show of the order of day and month.

    Args:
        texts: A column's values. Those that are no such dates are ignored.
    """
    dates = defaultdict[str, list[str]](list)
    for order, text in _orders(texts):
        dates[order].append(text)
    found = bool(dates)
    return DateOrders(dates["day"], dates["month"], dates["doubtful"], found)


def _orders(texts: Iterable[str]) -> Iterator[tuple[str, str]]:
    """Yield each year-last date with what comes first: "day", "month", "doubtful" or "either"."""
    for text in texts:
        match = _YEAR_LAST.fullmatch((text if text.isascii() else text.translate(TO_ASCII)).strip())
        if match and parse_value(Literal(text)) is not None:
            first, second = int(match["day"]), int(match["month"])
            unproven = "either" if first == second else "doubtful"
            yield "day" if first > 12 else "month" if second > 12 else unproven, text


def is_native(literal: Literal, value: Value | None) -> bool:
    """Return whether SPARQL, comparing a literal with typed constants, agrees with `parse_value`.

    Args:
        literal: As it is stored.
        value: What `parse_value` made of it.
    """
    numeral = _NUMERALS.get(literal.datatype)
    if value is None:
        timed = literal.datatype in _DATES or literal.datatype in _DURATIONS
        return not (numeral or timed or literal.datatype == XSD + "time")
    if numeral is None or not numeral.fullmatch(literal.text) or literal.datatype == XSD + "float":
        return False
    return literal.datatype == XSD + "double" or len(literal.text) <= EXACT_DIGITS


def _date(parts: dict[str, str]) -> Value | None:
    month = parts.get("month") or "1"
    number = int(month) if month.isdigit() else MONTH_NUMBERS.get(month.lower(), 0)
    cycles, year = divmod(int(parts["year"]) - _EPOCH.year, CYCLE_YEARS)
    try:
        day = date(_EPOCH.year + year, number, int(parts.get("day") or 1))
    except ValueError:
        return None
    # A day is the same day in every zone: only a time of day is moved to UTC.
    seconds = _seconds(parts) if parts.get("clock") else 0.0
    if seconds is None:
        return None
    return "date", cycles * CYCLE_SECONDS + (day - _EPOCH).days * _DAY + seconds


def _seconds(parts: dict[str, str]) -> float | None:
    """Return the seconds from midnight UTC, which a zone may take below 0 or past a day."""
    hours, rest = parts["clock"].split(":", 1)
    hour = int(hours)
    if parts["half"]:
        if not 1 <= hour <= 12:
            return None
        hour = hour % 12 + (12 if parts["half"].lower() == "p" else 0)
    zone = parts["zone"] if parts["zone"] and parts["zone"][0] in "+-" else ""
    end_of_day = parts["clock"] == "24:00:00"
    try:
        clock = time.fromisoformat(f"{0 if end_of_day else hour:02d}:{rest}{zone}")
    except ValueError:
        return None
    offset = clock.utcoffset()
    seconds = hour * 3600 + clock.minute * 60 + clock.second + clock.microsecond / 1e6
    return seconds - (offset.total_seconds() if offset else 0)
