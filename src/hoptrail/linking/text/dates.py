"""Find the dates and times in a question."""

from __future__ import annotations

import re
from calendar import monthrange, timegm
from collections.abc import Callable, Iterator, Sequence
from itertools import product

from hoptrail.english.numbers import (
    BEFORE_MONTH,
    HOURS,
    MONTH_IN_TEXT,
    MONTH_NAMES,
    MONTH_NUMBERS,
    ORDINAL_SUFFIX,
)
from hoptrail.graph.terms import Quantity
from hoptrail.linking.text.sentence import Sentence
from hoptrail.plans.mentions import Span

_DAY_SECONDS = 86_400
_PIVOT = 69  # two-digit years run from 1969 to 2068, as in POSIX

_MONTH = rf"(?P<month>{MONTH_IN_TEXT})\b"
_DAY = rf"(?P<day>\d\d?){ORDINAL_SUFFIX}?\b"
_YEAR = r"(?P<year>[12]\d{3})"
_BEFORE, _AFTER = r"(?<![\w/:])(?<!\d[-.,])", r"(?![^\W_]|[-/.,:]\d)"


def _pattern(body: str, after: str = _AFTER) -> re.Pattern[str]:
    return re.compile(_BEFORE + body + after, re.IGNORECASE | re.ASCII)


# The more specific come first, and take their words from the rest. With `either`, the day and the
# month may be the other way round.
_CALENDAR = (
    _pattern(rf"{_YEAR}([-/.])(?P<month>\d\d?)\2(?P<day>\d\d?)", rf"(?:(?=T\d)|{_AFTER})"),
    _pattern(rf"{_YEAR}[年년] ?(?P<month>\d\d?)[月월] ?(?P<day>\d\d?)[日일]", ""),
    _pattern(rf"{_YEAR}[年년] ?(?P<month>\d\d?)[月월]", ""),
    _pattern(r"(?P<month>\d\d?)(?P<either>[-/.])(?P<day>\d\d?)\2(?P<year>[12]\d{3}|(?<=/)\d\d)"),
    _pattern(rf"{_DAY}[ -](?:of )?{_MONTH}\.?,?[ -](?:of )?{_YEAR}"),
    _pattern(rf"{_MONTH}\.? (?:the )?{_DAY}(?:, ?| | of ){_YEAR}"),
    _pattern(rf"{_MONTH}\.?,? (?:of )?{_YEAR}"),
    _pattern(rf"{_YEAR}-(?P<month>0[1-9]|1[0-2])"),
    _pattern(rf"(?P<month>0?[1-9]|1[0-2])/{_YEAR}"),
    _pattern(rf"{_DAY} (?:of )?{_MONTH}"),
    _pattern(rf"{_MONTH}\.? (?:the )?{_DAY}"),
)
_DECADE = _pattern(r"(?P<start>[12]\d\d0|[1-9]0)['’]?s")
_CENTURY = _pattern(rf"(?P<number>[2-9]|[12]\d){ORDINAL_SUFFIX}[ -]century")
_TIME = re.compile(
    r"(?:(?<=\dT)|(?<![\w:.]))(?:(?P<hour>\d\d?)(?::(?P<minute>[0-5]\d)(?::(?P<second>[0-5]\d))?)?"
    rf"(?: ?(?P<half>[ap])(?:m|\.m\.?)|(?P<clock> o['’]clock)|Z)?|(?P<word>{'|'.join(HOURS)}))"
    r"(?!\w|:\d)",
    re.IGNORECASE | re.ASCII,
)
_JOINS_TIME = re.compile(r"T|,? (?:at )?")
_BEFORE_MONTH = re.compile(rf"\b(?:{BEFORE_MONTH}) $", re.IGNORECASE)


def year_period(first: int, count: int, text: str) -> Quantity:
    """Return the period of `count` whole years, which a question wrote as `text`."""
    return Quantity("date", _seconds(first), _seconds(first + count), text)


def find_dates(
    text: str, day_first: bool | None, usual_years: Callable[[], Sequence[int]]
) -> list[tuple[Span, Quantity]]:
    """Return days, months, decades and centuries as periods, and times as points.

    See `find_quantities` for the arguments.
    """
    found: list[tuple[Span, Quantity]] = []
    rest = text
    for pattern in _CALENDAR:
        for match in pattern.finditer(rest):
            if periods := dict.fromkeys(_periods(match, day_first, usual_years)):
                found += [(match.span(), period) for period in periods]
                rest = blank(rest, match.span())
    days = [(span, day) for span, day in found if day.high - day.low == _DAY_SECONDS]
    for span, time in _times(text):
        found.append((span, time))
        for (start, end), day in days:
            if _JOINS_TIME.fullmatch(text, end, span[0]):
                instant, words = day.low + time.low, text[start : span[1]]
                found.append(((start, span[1]), Quantity("date", instant, instant, words)))
    return found + list(_eras(rest))


def find_months(sentence: Sentence) -> Iterator[tuple[Span, Quantity, bool]]:
    """Yield each month's name, its number, and whether a word such as "in" comes before it.

    Without such a word, a month needs its full name and a capital.
    """
    for index, word in enumerate(sentence.words):
        if word in MONTH_NUMBERS and re.fullmatch(MONTH_IN_TEXT, word):
            span, number = sentence.spans[index], MONTH_NUMBERS[word]
            cued = bool(_BEFORE_MONTH.search(sentence.text, 0, span[0]))
            if cued or (sentence.capitals[index] and word in MONTH_NAMES):
                name = MONTH_NAMES[number - 1].title()
                yield span, Quantity("number", float(number), float(number), name), cued


def blank(text: str, span: Span) -> str:
    """Return the text with a span hidden from later patterns."""
    return text[: span[0]] + "\0" * (span[1] - span[0]) + text[span[1] :]


def _periods(
    match: re.Match[str], day_first: bool | None, usual_years: Callable[[], Sequence[int]]
) -> Iterator[Quantity]:
    """Yield the days or months that a match may mean. With none, its digits are something else."""
    parts = match.groupdict()
    month = MONTH_NUMBERS.get(parts["month"].lower()) or int(parts["month"])
    day = int(parts.get("day", 1))
    orders = [(month, day)]
    if "either" in parts:
        orders.insert(0, (day, month))
        if day_first is not None and max(month, day) <= 12:
            del orders[day_first]
    years = [_full_year(parts["year"])] if "year" in parts else usual_years()
    for year, (month, day) in product(years, orders):
        if 1 <= month <= 12 and 1 <= day <= (days := monthrange(year, month)[1]):
            start, length = _seconds(year, month, day), 1 if "day" in parts else days
            yield Quantity("date", start, start + length * _DAY_SECONDS, match.group())


def _times(text: str) -> Iterator[tuple[Span, Quantity]]:
    for match in _TIME.finditer(text):
        hour = HOURS[match["word"].lower()] if match["word"] else int(match["hour"])
        if match["half"] and 1 <= hour <= 12:
            hour = hour % 12 + 12 * (match["half"].lower() == "p")
        elif hour > 23 or not (match["word"] or match["minute"] or match["clock"]):
            continue
        seconds = 3600.0 * hour + 60 * int(match["minute"] or 0) + int(match["second"] or 0)
        yield match.span(), Quantity("time", seconds, seconds, match.group())


def _eras(text: str) -> Iterator[tuple[Span, Quantity]]:
    """Yield decades and centuries as dates and as numbers, since graphs store years both ways."""
    eras = []
    for match in _DECADE.finditer(text):
        start = int(match["start"])
        if start < 100:  # "in their 40s" is an age, and "the 40s" a decade
            yield match.span(), Quantity("number", float(start), start + 10.0, match.group())
            start += 1900
        eras.append((match, start, 10))
        if start % 100 == 0 and start < 2000:
            eras.append((match, start, 100))
    eras += [(match, 100 * (int(match["number"]) - 1), 100) for match in _CENTURY.finditer(text)]
    for match, start, count in eras:
        yield match.span(), year_period(start, count, match.group())
        yield match.span(), Quantity("number", float(start), float(start + count), match.group())


def _full_year(digits: str) -> int:
    year = int(digits)
    return year if len(digits) == 4 else year + (1900 if year >= _PIVOT else 2000)


def _seconds(year: int, month: int = 1, day: int = 1) -> float:
    return float(timegm((year, month, day, 0, 0, 0)))
