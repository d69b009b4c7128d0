"""Read and write ISO 8601 durations, such as PT2H30M, as seconds."""

from __future__ import annotations

import re
from decimal import Decimal

# A year and a month have their mean lengths in the Gregorian calendar, so that all durations are
# in one order, and P1Y equals P12M.
UNIT_SECONDS = {
    "year": 31_556_952,
    "month": 2_629_746,
    "week": 604_800,
    "day": 86_400,
    "hour": 3_600,
    "minute": 60,
    "second": 1,
}
DURATION_TYPES = ("duration", "dayTimeDuration", "yearMonthDuration")  # their names in XSD

# PostgreSQL and Neo4j give each part its own sign: P1Y-2M.
_PART = r"(?:(-?(?:\d+(?:\.\d*)?|\.\d+)){})?"
_DATE, _TIME = ("".join(map(_PART.format, letters)) for letters in ("YMWD", "HMS"))
ISO_DURATION = re.compile(rf"(-)?P(?=T?[-.\d]){_DATE}(?:T(?=[-.\d]){_TIME})?(?<=[A-SU-Z])", re.A)


def parse_duration(text: str) -> float | None:
    """Return a duration's seconds, or None if a text is not one.

    Args:
        text: Such as "P1DT2H" or "-PT0.5S".
    """
    if (match := ISO_DURATION.fullmatch(text)) is None or not any(match.groups()[1:]):
        return None
    sign, *parts = match.groups()
    lengths = zip(parts, UNIT_SECONDS.values(), strict=True)
    seconds = sum(Decimal(part) * length for part, length in lengths if part)
    return float(-seconds if sign else seconds)


def iso_duration(seconds: float) -> str:
    """Return seconds as an `xsd:dayTimeDuration`, such as "PT90.5S"."""
    return f"{'-' * (seconds < 0)}PT{Decimal(repr(abs(seconds))).normalize():f}S"


def duration_words(seconds: float) -> str:
    """Return seconds in the largest unit that divides them, such as "90 minutes"."""
    units = (unit for unit, length in UNIT_SECONDS.items() if seconds % length == 0)
    unit = next(units, "second")
    count = Decimal(repr(seconds / UNIT_SECONDS[unit])).normalize()
    return f"{count:f} {unit}{'s' * (count != 1)}"
