"""Find the lengths of time that a question states, such as "2 hours and 30 minutes"."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from decimal import Decimal

from hoptrail.english import numbers
from hoptrail.graph.literals.durations import ISO_DURATION, UNIT_SECONDS, parse_duration
from hoptrail.graph.terms import Quantity
from hoptrail.linking.text.quantities import StatedQuantity

_UNITS = {unit: unit for unit in UNIT_SECONDS} | numbers.TIME_UNIT_ABBREVIATIONS
_UNIT = rf"(?P<unit>{'|'.join(_UNITS)})s?\b(?P<half_more> and a half\b)?"
_AFTER_NUMBER = re.compile(rf"(?P<half> and a half)?[ -]?{_UNIT}", re.IGNORECASE | re.ASCII)
_ONE = re.compile(rf"\b(?P<half>half )?an? {_UNIT}", re.IGNORECASE | re.ASCII)
_JOINED = re.compile(r",? ?(?:and )?", re.IGNORECASE)
_ISO = re.compile(rf"(?<![\w-]){ISO_DURATION.pattern}(?!\w)", re.ASCII)


def find_durations(text: str, stated: Sequence[StatedQuantity]) -> list[StatedQuantity]:
    """Return the durations in a text.

    Args:
        text: A question, or a value alone.
        stated: What `find_quantities` found in it.

    Returns:
        One reading for each. That of "2 hours" has the span of "2", as the number has, so that
        neither counts as a mere part of the other.
    """
    found: list[StatedQuantity] = []
    last_end, last_unit = -1, 0
    for start, number_end, end, count, unit in sorted(_parts(text, stated)):
        seconds = float(Decimal(repr(count)) * unit)
        if start < last_end:
            continue  # another reading of the same number
        if unit < last_unit and _JOINED.fullmatch(text, last_end, start):
            (start, _), earlier, _ = found.pop()
            seconds += earlier.low
        found.append(_duration((start, number_end), seconds, text[start:end]))
        last_end, last_unit = end, unit
    for match in _ISO.finditer(text):
        if (length := parse_duration(match[0])) is not None:
            found.append(_duration(match.span(), length, match[0]))
    return found


def _parts(
    text: str, stated: Sequence[StatedQuantity]
) -> Iterator[tuple[int, int, int, float, int]]:
    """Yield for each count of a unit: its start, the ends of both, the count, and the unit."""
    for (start, end), quantity, ordinal in stated:
        if quantity.kind == "number" and not ordinal and (unit := _AFTER_NUMBER.match(text, end)):
            count = quantity.low + 0.5 * bool(unit["half"] or unit["half_more"])
            yield start, end, unit.end(), count, _seconds(unit)
    for unit in _ONE.finditer(text):
        count = 0.5 if unit["half"] else 1.5 if unit["half_more"] else 1.0
        yield unit.start(), unit.end(), unit.end(), count, _seconds(unit)


def _seconds(unit: re.Match[str]) -> int:
    return UNIT_SECONDS[_UNITS[unit["unit"].lower()]]


def _duration(span: tuple[int, int], seconds: float, words: str) -> StatedQuantity:
    return StatedQuantity(span, Quantity("duration", seconds, seconds, words))
