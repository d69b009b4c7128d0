"""Rewrite Cypher's dates, times and durations as XSD writes them.

Cypher takes all of ISO 8601's forms, basic and extended, and also quarters and named zones.
"""

from __future__ import annotations

import re
from datetime import UTC, date, datetime, time, timedelta, tzinfo
from decimal import Decimal
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from hoptrail.graph.iris import CYCLE_YEARS

_DATE = re.compile(
    r"(?P<year>\d{4}|[+-]\d{1,9}(?=[-WQ]|$))(?:-?(?:"
    r"W(?P<week>\d\d)(?:-?(?P<weekday>\d))?|Q(?P<quarter>[1-4])(?:-?(?P<quarter_day>\d\d))?"
    r"|(?P<ordinal>\d{3})|(?P<month>\d\d|(?<=-)\d)(?:-?(?P<day>\d\d|(?<=-)\d))?))?",
    re.ASCII,
)
_TIME = re.compile(
    r"(?P<hour>\d\d|\d(?=:))(?::?(?P<minute>\d\d)(?::?(?P<second>\d\d)(?:[.,](?P<part>\d{1,9}))?)?)?"
    r"(?P<offset>Z|[+-]\d\d(?::?\d\d)?)?",
    re.ASCII,
)
_NAMED_ZONE = re.compile(r"(.*?)(?:\[([\w/+ -]+)\])?", re.ASCII | re.DOTALL)
_OFFSET = re.compile(r"Z|[+-]\d\d(:?\d\d)?", re.ASCII)
_AMOUNT = r"([+-]?\d{1,18}(?:[.,]\d{1,9})?)"
_UNITS = re.compile(
    rf"([+-]?)P(?=.)(?:{_AMOUNT}Y)?(?:{_AMOUNT}M)?(?:{_AMOUNT}W)?(?:{_AMOUNT}D)?"
    rf"(?:T(?=.)(?:{_AMOUNT}H)?(?:{_AMOUNT}M)?(?:{_AMOUNT}S)?)?",
    re.ASCII,
)
_AS_DATE = re.compile(
    r"([+-]?)P(?=.)(?:(\d{4})-?(\d\d)()-?(\d\d))?(?:T(\d\d):?(\d\d)(?::?(\d\d(?:[.,]\d{1,9})?))?)?",
    re.ASCII,
)
_XSD_DURATION = re.compile(r"-?P(\d+Y)?(\d+M)?(\d+D)?(T(\d+H)?(\d+M)?(\d+(\.\d+)?S)?)?", re.ASCII)
_MONTH_SECONDS = 2_629_746  # of the mean month, by which Cypher converts a part of one
_DAY_SECONDS = 86_400
_LATER_CYCLE = 2400  # years beyond `date`'s range are worked out in the cycle that starts here


def find_zone(name: str) -> tzinfo | None:
    """Return the zone with a name such as `Europe/Berlin` or `+02:00`, or None if none has it."""
    try:
        if _OFFSET.fullmatch(name):
            return time.fromisoformat(f"00:00{name}").tzinfo
        return ZoneInfo(name.replace(" ", "_"))
    except (ZoneInfoNotFoundError, ValueError, OSError):
        return None


def iso_instant(text: str, zone: tzinfo | None) -> str | None:
    """Return a date, with its time and offset if it has them, or None if the text is not one.

    Args:
        text: Such as `2015-W30-2T214032[Europe/London]`.
        zone: The zone of a text that names none.
    """
    rest, zone, is_known = _without_zone(text, zone)
    written, _, clock = rest.replace(" ", "T", 1).partition("T")
    if not (is_known and (match := _DATE.fullmatch(written))):
        return None
    year = int(match["year"])
    shift = 0 if 1 < year < date.max.year else year - year % CYCLE_YEARS - _LATER_CYCLE
    if (day := _day(year - shift, match)) is None:
        return None
    year = day.year + shift
    spelled = f"{'-' * (year < 0)}{abs(year):04d}-{day:%m-%d}"
    if not (clock or zone):
        return spelled
    time_of_day = _clock(clock or "00", zone, day)
    return time_of_day and f"{spelled}T{time_of_day}"


def iso_time(text: str, zone: tzinfo | None) -> str | None:
    """Return a time of day, with its offset if it has one, or None if the text is not one.

    Args:
        text: Such as `T2140-02`.
        zone: The zone of a text that names none. With no date to go by, its standard time counts.
    """
    rest, zone, is_known = _without_zone(text, zone)
    return _clock(rest.removeprefix("T"), zone, None) if is_known else None


def iso_duration(text: str) -> str | None:
    """Return a duration without weeks, mixed signs or parts of any unit but seconds, or None.

    Args:
        text: Such as `P2.5W` or `P2012-02-02T14:37:21`.
    """
    match = _UNITS.fullmatch(text) or _AS_DATE.fullmatch(text)
    if match is None:
        return None
    if _XSD_DURATION.fullmatch(text):
        return text
    sign = -1 if match[1] == "-" else 1
    years, months, weeks, days, hours, minutes, seconds = (
        sign * Decimal((amount or "0").replace(",", ".")) for amount in match.groups()[1:]
    )
    months, part = divmod(12 * years + months, 1)
    seconds += (
        part * _MONTH_SECONDS + (7 * weeks + days) * _DAY_SECONDS + 3600 * hours + 60 * minutes
    )
    if months * seconds < 0:
        months, seconds = Decimal(0), seconds + months * _MONTH_SECONDS
    start = "-P" if min(months, seconds) < 0 else "P"
    years, months = divmod(abs(months), 12)
    days, seconds = divmod(abs(seconds), _DAY_SECONDS)
    hours, seconds = divmod(seconds, 3600)
    minutes, seconds = divmod(seconds, 60)
    long, short = _amounts(Y=years, M=months, D=days), _amounts(H=hours, M=minutes, S=seconds)
    return start + long + (f"T{short}" if short else "" if long else "T0S")


def _amounts(**amounts: Decimal) -> str:
    return "".join(f"{amount.normalize():f}{unit}" for unit, amount in amounts.items() if amount)


def _without_zone(text: str, default: tzinfo | None) -> tuple[str, tzinfo | None, bool]:
    """Return a text up to its zone's name, the zone, and False if that name is unknown."""
    match = _NAMED_ZONE.fullmatch(text)
    assert match is not None
    zone = find_zone(match[2]) if match[2] else default
    return match[1], zone, zone is not None or not match[2]


def _day(year: int, match: re.Match[str]) -> date | None:
    try:
        if match["week"]:
            return date.fromisocalendar(year, int(match["week"]), int(match["weekday"] or 1))
        if not (match["quarter"] or match["ordinal"]):
            return date(year, int(match["month"] or 1), int(match["day"] or 1))
    except ValueError:
        return None
    first = date(year, 3 * int(match["quarter"] or 1) - 2, 1)
    day = first + timedelta(int(match["quarter_day"] or match["ordinal"] or 1) - 1)
    months = 3 if match["quarter"] else 12
    return day if day.year == year and 0 <= day.month - first.month < months else None


def _clock(text: str, zone: tzinfo | None, day: date | None) -> str | None:
    if (match := _TIME.fullmatch(text)) is None:
        return None
    if match["offset"] and (zone := find_zone(match["offset"])) is None:
        return None
    hour, minute, second = (int(match[part] or 0) for part in ("hour", "minute", "second"))
    try:
        clock = time(hour, minute, second)
    except ValueError:
        return None
    spelled = f"{clock}.{match['part']}" if match["part"] else str(clock)
    if zone is None:
        return spelled
    moment = datetime.combine(day or date(_LATER_CYCLE, 1, 1), clock, zone)
    offset = (moment.utcoffset() or timedelta()) - (
        timedelta() if day else moment.dst() or timedelta()
    )
    minutes = round(offset.total_seconds() / 60)
    hours, rest = divmod(abs(minutes), 60)
    return spelled + (
        "Z" if zone is UTC else f"{'-' if minutes < 0 else '+'}{hours:02d}:{rest:02d}"
    )
