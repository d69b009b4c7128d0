"""Find the ranges that a question states, such as "between 10 and 20"."""

from __future__ import annotations

import math
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import combinations

from hoptrail.english import numbers
from hoptrail.graph.terms import Quantity, ValueKind
from hoptrail.linking.text.quantities import StatedQuantity
from hoptrail.plans.mentions import Span

_MAX_ENDS = 32
_UNIT = r"(?: ?[^\W\d]+)?"  # as in "between 10 km and 20 km"
_AND = re.compile(rf"{_UNIT} and (?:the )?", re.IGNORECASE)
_TO = re.compile(rf" ?[-–—~] ?|{_UNIT} (?:up )?(?:{numbers.RANGE_JOINER}) (?:the )?", re.IGNORECASE)
_OPENING = re.compile(rf"\b(?:{numbers.RANGE_OPENING})(?: the)?(?: [a-z]+(?: of)?)? $", re.I)
_CODE = re.compile(r"0\d+-\d+|\d+-0\d+|\d{2,3}-\d{7,}")  # such as a badge's number
_SCALE = re.compile(rf"(?ai)(?<![a-z])({'|'.join(numbers.SCALES)}|k|bn)$")
_SCALES = numbers.SCALES | numbers.SCALE_ABBREVIATIONS


def find_ranges(text: str, stated: Sequence[StatedQuantity]) -> Iterator[StatedQuantity]:
    """Yield a period for each range in a text. It includes both of its ends.

    Args:
        text: A question.
        stated: Its quantities. Ends that are both numbers and years give a range of each kind.
    """
    readings: dict[tuple[Span, ValueKind], list[Quantity]] = defaultdict(list)
    for span, quantity, ordinal in stated[:_MAX_ENDS]:
        if not ordinal and not quantity.digits:
            readings[span, quantity.kind].append(quantity)
    for (left, kind), (right, other) in combinations(sorted(readings), 2):
        if kind != other or left[1] > right[0] or _CODE.fullmatch(text, left[0], right[1]):
            continue
        between = _AND.fullmatch(text, left[1], right[0]) and _OPENING.search(text, 0, left[0])
        if between or _TO.fullmatch(text, left[1], right[0]):
            for first, last in zip(readings[left, kind], readings[right, kind], strict=False):
                if period := _period(_scaled(first, last), last, any_order=bool(between)):
                    yield StatedQuantity((left[0], right[1]), period)


def _scaled(first: Quantity, last: Quantity) -> Quantity:
    """Return the first end with the scale of the last, as in "2 to 3 million"."""
    if first.kind == "number" and (scale := _SCALE.search(last.text)):
        value = first.low * _SCALES[scale[0].lower()]
        if 0 < value < last.low:
            return Quantity("number", value, value, f"{first.text} {scale[0]}")
    return first


def _period(first: Quantity, last: Quantity, any_order: bool) -> Quantity | None:
    if any_order and first.low > last.low and first.kind != "time":  # times may span midnight
        first, last = last, first
    if first.low >= last.low:
        return None
    high = last.high if last.high > last.low else math.nextafter(last.low, math.inf)
    return Quantity(first.kind, first.low, high, f"{first.text} to {last.text}")
