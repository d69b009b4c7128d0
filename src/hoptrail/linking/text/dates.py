"""Dates and times in a question. Patterns find them, and dateutil reads the calendar."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from datetime import date, datetime

from hoptrail.graph.terms import Quantity
from hoptrail.linking.text.sentence import Span

Reading = tuple[Span, Quantity]

DAY = 86_400
_EPOCH = date(1970, 1, 1).toordinal()
_PIVOT = 69  # two-digit years run from 1969 to 2068, as in POSIX

_MONTH = (
    r"(?P<month>jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)\b"
)
_DAY = r"(?P<day>\d{1,2})(?:st|nd|rd|th)?\b"
_YEAR = r"(?P<year>[12]\d{3})"
_BEFORE, _AFTER = r"(?<![\w/:])(?<!\d[-.,])", r"(?![^\W_]|[-/.,:]\d)"


def _pattern(body: str, after: str = _AFTER) -> re.Pattern[str]:
    return re.compile(_BEFORE + body + after, re.IGNORECASE | re.ASCII)


# The more specific come first, and take their words from the rest.
_CALENDAR = (
    _pattern(rf"{_YEAR}([-/.])(?P<month>\d\d?)\2(?P<day>\d\d?)", rf"(?:(?=T\d)|{_AFTER})"),
    _pattern(rf"{_YEAR}[年년] ?(?P<month>\d\d?)[月월] ?(?P<day>\d\d?)[日일]", ""),
    _pattern(rf"{_YEAR}[年년] ?(?P<month>\d\d?)[月월]", ""),
    _pattern(r"(?P<a>\d\d?)([-/.])(?P<b>\d\d?)\2(?P<year>[12]\d{3}|(?<=/)\d\d)"),
    _pattern(rf"{_DAY}[ -](?:of )?{_MONTH}\.?,?[ -](?:of )?{_YEAR}"),
    _pattern(rf"{_MONTH}\.? (?:the )?{_DAY}(?:, ?| | of ){_YEAR}"),
    _pattern(rf"{_MONTH}\.?,? (?:of )?{_YEAR}"),
    _pattern(rf"{_YEAR}-(?P<month>0[1-9]|1[0-2])"),
    _pattern(rf"(?P<month>0?[1-9]|1[0-2])/{_YEAR}"),
    _pattern(rf"{_DAY} (?:of )?{_MONTH}"),
    _pattern(rf"{_MONTH}\.? (?:the )?{_DAY}"),
)
_DECADE = _pattern(r"(?P<start>[12]\d\d0|[1-9]0)['’]?s")
_CENTURY = _pattern(r"(?P<number>[12]?\d)(?:st|nd|rd|th)[ -]century")
_TIME = re.compile(
    r"(?:(?<=\dT)|(?<![\w:.]))(?:(?P<hour>\d\d?)(?::(?P<minute>[0-5]\d)(?::(?P<second>[0-5]\d))?)?"
    r"(?: ?(?P<half>[ap])(?:m|\.m\.?)|(?P<clock> o['’]clock)|Z)?|(?P<word>noon|midday|midnight))"
    r"(?!\w|:\d)",
    re.IGNORECASE | re.ASCII,
)
_JOINS_TIME = re.compile(r"T|,? (?:at )?")


def years(first: int, count: int, text: str) -> Quantity:
    """The period of some whole years."""
    return Quantity("date", _seconds(date(first, 1, 1)), _seconds(date(first + count, 1, 1)), text)


def find_dates(
    text: str, day_first: bool | None, usual_years: Callable[[], Sequence[int]]
) -> list[Reading]:
    """Days, months, decades and centuries as periods, and times as points.

    Args:
        day_first: How to read 03/04/2009. None gives both readings.
        usual_years: The years to try for a day that is given without one.
    """
    found: list[Reading] = []
    rest = text
    for pattern in _CALENDAR:
        for match in pattern.finditer(rest):
            periods = dict.fromkeys(_periods(match, day_first, usual_years))
            found += [(match.span(), period) for period in periods]
            if periods:
                rest = blank(rest, match.span())
    days = [(span, day) for span, day in found if day.high - day.low == DAY]
    for span, time in _times(text):
        found.append((span, time))
        for (start, end), day in days:
            if _JOINS_TIME.fullmatch(text, end, span[0]):
                instant, words = day.low + time.low, text[start : span[1]]
                found.append(((start, span[1]), Quantity("date", instant, instant, words)))
    return found + list(_eras(rest))


def blank(text: str, span: Span) -> str:
    """The text with a span hidden from later patterns."""
    return text[: span[0]] + "\0" * (span[1] - span[0]) + text[span[1] :]


def _periods(
    match: re.Match[str], day_first: bool | None, usual_years: Callable[[], Sequence[int]]
) -> Iterator[Quantity]:
    from dateutil import parser, relativedelta

    parts = match.groupdict()
    if "a" in parts:
        a, b = parts["a"], parts["b"]
        orders = [(b, a)] if day_first else [(a, b)]
        if day_first is None or max(int(a), int(b)) > 12:
            orders = [(b, a), (a, b)]
    else:
        orders = [(parts["month"], parts.get("day", "1"))]
    length = relativedelta.relativedelta(days=1)
    if "a" not in parts and "day" not in parts:
        length = relativedelta.relativedelta(months=1)
    for year in [_full_year(parts["year"])] if "year" in parts else usual_years():
        for month, day in orders:
            if int(day) == 0 or (month.isdigit() and not 1 <= int(month) <= 12):
                continue
            try:
                start = parser.parse(f"{year:04}-{month}-{day}", default=datetime.min).date()
                end = start + length
            except (ValueError, OverflowError):
                continue  # no such day, so the digits are something else
            yield Quantity("date", _seconds(start), _seconds(end), match.group())


def _times(text: str) -> Iterator[Reading]:
    for match in _TIME.finditer(text):
        if match["word"]:
            hour = 0 if match["word"].lower() == "midnight" else 12
        else:
            hour = int(match["hour"])
            if match["half"] and 1 <= hour <= 12:
                hour = hour % 12 + 12 * (match["half"].lower() == "p")
            elif hour > 23 or not (match["minute"] or match["clock"]):
                continue
        seconds = 3600.0 * hour + 60 * int(match["minute"] or 0) + int(match["second"] or 0)
        yield match.span(), Quantity("time", seconds, seconds, match.group())


def _eras(text: str) -> Iterator[Reading]:
    """Decades and centuries, as dates and also as numbers, since graphs store years both ways."""
    eras = []
    for match in _DECADE.finditer(text):
        start = int(match["start"])
        if start < 100:  # "in their 40s" is an age, and "the 40s" a decade
            yield match.span(), Quantity("number", float(start), start + 10.0, match.group())
            start += 1900
        eras.append((match, start, 10))
        if start % 100 == 0 and start < 2000:
            eras.append((match, start, 100))
    for match in _CENTURY.finditer(text):
        if int(match["number"]) > 1:
            eras.append((match, 100 * (int(match["number"]) - 1), 100))
    for match, start, count in eras:
        yield match.span(), years(start, count, match.group())
        yield match.span(), Quantity("number", float(start), float(start + count), match.group())


def _full_year(digits: str) -> int:
    year = int(digits)
    return year if len(digits) == 4 else year + (1900 if year >= _PIVOT else 2000)


def _seconds(day: date) -> float:
    return float((day.toordinal() - _EPOCH) * DAY)
