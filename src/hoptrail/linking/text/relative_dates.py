"""Find the dates that a question counts from today, such as "last month"."""

from __future__ import annotations

import re
from calendar import monthrange, timegm
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import date, timedelta

from hoptrail.english.numbers import (
    BEFORE_STRETCH,
    NAMED_DAYS,
    UNIT_DAYS,
    UNIT_MONTHS,
    UNIT_OFFSETS,
)
from hoptrail.graph.terms import Quantity
from hoptrail.linking.text.quantities import StatedQuantity
from hoptrail.plans.mentions import Span

_Days = tuple[date, date]  # the first day, and the day after the last

_DAY = timedelta(days=1)
_UNITS = "|".join([*UNIT_DAYS, *UNIT_MONTHS])
_COUNT = r"(?P<count>\w+(?:-\w+)?)"
_MAY_HOLD = re.compile(f"{_UNITS}|tomorrow|tonight")  # a quick test, since few questions do
_RELATIVE = re.compile(
    rf"\b(?:(?P<day>{'|'.join(NAMED_DAYS)})"
    rf"|(?P<the>the )?(?P<way>{'|'.join(UNIT_OFFSETS)}) (?:{_COUNT} )??(?P<unit>{_UNITS})(?P<s>s)?"
    rf"|{_COUNT.replace('count', 'ago')} (?P<units>{_UNITS})s? ago)\b",
    re.IGNORECASE | re.ASCII,
)
_BEFORE_STRETCH = re.compile(rf"\b(?:{BEFORE_STRETCH}) $", re.IGNORECASE)


def find_relative_dates(
    text: str, stated: Sequence[StatedQuantity], today: date | None
) -> Iterator[StatedQuantity]:
    """Yield a period for each such date. One of whole years is also yielded as a number.

    Args:
        text: A question.
        stated: Its quantities, which give the count in "the last 30 days".
        today: None is the real date.
    """
    if not _MAY_HOLD.search(text.lower()):
        return
    counts = {span: q.low for span, q, ordinal in stated if q.kind == "number" and not ordinal}
    now = date.fromordinal((today or date.today()).toordinal())
    for match in _RELATIVE.finditer(text):
        with suppress(OverflowError, ValueError):  # it lies outside the calendar
            for first, end in dict.fromkeys(_periods(match, counts, now)):
                for quantity in _quantities(match[0], first, end):
                    yield StatedQuantity(match.span(), quantity)


def _periods(match: re.Match[str], counts: dict[Span, float], today: date) -> Iterator[_Days]:
    if match["day"]:
        yield _calendar_unit(today, "day", NAMED_DAYS[match["day"].lower()])
    elif match["ago"]:
        unit = match["units"].lower()
        if count := _count(match, "ago", counts):
            yield _calendar_unit(today, unit, -count)
            yield _calendar_unit(_shifted(today, unit, -count), "day", 0)  # "over a year ago"
    else:
        way, unit = match["way"].lower(), match["unit"].lower()
        offset = UNIT_OFFSETS[way]
        if match["count"]:
            if offset and (count := _count(match, "count", counts)):
                yield _stretch(today, unit, offset * count)
        elif match["s"] or match.string.startswith(" of ", match.end()):
            return  # "the last days", "last year of school"
        elif not offset or not (match["the"] or way == "past"):
            if unit != "day" or not offset:
                yield _calendar_unit(today, unit, offset)
        elif way == "past" or _BEFORE_STRETCH.search(match.string, 0, match.start()):
            yield _stretch(today, unit, offset)  # but "the last year that they won" is no date
            yield _calendar_unit(today, unit, offset)


def _count(match: re.Match[str], group: str, counts: dict[Span, float]) -> int:
    """Return the whole number that a group holds, or 0."""
    count = 1.0 if match[group].lower() == "a" else counts.get(match.span(group), 0.0)
    return int(count) if count.is_integer() else 0


def _shifted(day: date, unit: str, count: int) -> date:
    if unit in UNIT_DAYS:
        return day + count * UNIT_DAYS[unit] * _DAY
    year, month = divmod(12 * day.year + day.month - 1 + count * UNIT_MONTHS[unit], 12)
    return date(year, month + 1, min(day.day, monthrange(year, month + 1)[1]))


def _calendar_unit(today: date, unit: str, offset: int) -> _Days:
    """Return the day, week, month or the like that is so many on from today's. Monday is first."""
    if unit in UNIT_DAYS:
        start = today - today.weekday() % UNIT_DAYS[unit] * _DAY
    else:
        months = (12 * today.year + today.month - 1) % UNIT_MONTHS[unit]
        start = _shifted(today.replace(day=1), "month", -months)
    return _shifted(start, unit, offset), _shifted(start, unit, offset + 1)


def _stretch(today: date, unit: str, count: int) -> _Days:
    """Return so many units that begin with today or, for a negative count, end with it."""
    other = _shifted(today, unit, count)
    return (today, other) if count > 0 else (other + _DAY, today + _DAY)


def _quantities(words: str, first: date, end: date) -> Iterator[Quantity]:
    last = end - _DAY
    shown = f"{first}" if first == last else f"{first} to {last}"
    low, high = (float(timegm(day.timetuple())) for day in (first, end))
    yield Quantity("date", low, high, f"{words} ({shown})")
    if re.search("year|decade", words, re.IGNORECASE) and first != last:
        # Of a stretch, a column of bare years can only hold those that begin within it.
        year = first.year + (first > date(first.year, 1, 1))
        if year == last.year:
            yield Quantity("number", float(year), float(year), f"{words} ({year})")
        else:
            yield Quantity(
                "number", year + 0.0, last.year + 1.0, f"{words} ({year} to {last.year})"
            )
