"""Find the numbers, ordinals, dates and times that a question states."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Iterator, Sequence
from decimal import Decimal
from typing import NamedTuple

from hoptrail.english import numbers
from hoptrail.graph.literals.long_numbers import long_digits
from hoptrail.graph.terms import Literal, Quantity
from hoptrail.linking.text import dates
from hoptrail.linking.text.sentence import HANGUL, UNSPACED
from hoptrail.plans.mentions import Span

_SCALES = numbers.SCALES | numbers.SCALE_ABBREVIATIONS
# Quick tests, since most questions hold no quantity.
_MAY_HOLD_DATE = re.compile("|".join([r"\d", *numbers.HOURS]), re.IGNORECASE)
_MAY_HOLD_WORDS = re.compile(rf"\b(?:{numbers.NUMBER_WORD_START})", re.IGNORECASE)
_CODE = re.compile(r"(?<![\d(])\(?\d+(?:(?:[-/()]{1,2}|\) )\d+){2,}|(?<!\d)\d+(?:\.\d+){2,}")
_NUMBER = re.compile(
    r"(?<![\w.@])(?<![A-Z]-)(?P<sign>(?<![\w)%-])[-−]|minus |negative )?[$€£¥₹]?"
    r"(?P<digits>(?:\d{1,3}(?:,\d{3})+(?!\d)|\d{1,3}(?:[\u00a0\u202f]\d{3})+(?!\d)|\d{1,30})"
    r"(?:\.\d{1,30})?(?:[eE][-+]?\d{1,2}\b)?|\.\d{1,30})"
    rf"(?:(?P<ordinal>(?i:{numbers.ORDINAL_SUFFIX}))\b"
    rf"|(?P<scale>(?i:(?: ?(?:{'|'.join(numbers.SCALES)}|bn))+|mn|[kmb]))\b"
    r"|(?P<percent> ?%| per ?cent\b)"
    r"|(?=[a-z]{1,3}[23]?\b(?!@))|(?![\w@]|\.\d))"
)
_UNSPACED = re.compile(f"[{UNSPACED}{HANGUL}]")
# A hyphen between letters is passed over, since it joins number words as a space does.
_PIECE = re.compile(r"[A-Za-z]+|(?!(?<=[A-Za-z])-[A-Za-z])\S")
_ROUND = re.compile(r"(?ai)\b(?:(?P<half>half )a |a (?=dozen))(?P<scale>dozen|[mb]illion)\b")
_COUNT = re.compile(rf"\b(?:{'|'.join(numbers.COUNT_WORDS)})\b", re.IGNORECASE | re.ASCII)
_BEFORE_ONCE = re.compile(rf"\b(?:{numbers.BEFORE_COUNT_ONCE}) $", re.IGNORECASE)
_NEGATED = re.compile(r"\b(?:minus|negative) $", re.IGNORECASE)
_PERCENT = re.compile(r" per ?cent\b", re.IGNORECASE)
_BEFORE_UNIT = re.compile(r"(?:\d|\bper)[- ]$", re.IGNORECASE)
_BEFORE_PRONOUN = re.compile(rf"\b(?:{numbers.BEFORE_PRONOUN_ONE}) $", re.IGNORECASE)


class StatedQuantity(NamedTuple):
    """One reading of a quantity's words.

    Attributes:
        span: Their characters in the question.
        quantity: Their value. An ordinal's is its place, counted from 1.
        ordinal: They are such as "third" or "3rd".
    """

    span: Span
    quantity: Quantity
    ordinal: bool = False


def find_quantities(
    text: str, day_first: bool | None = None, usual_years: Callable[[], Sequence[int]] = tuple
) -> list[StatedQuantity]:
    """Return every reading of every quantity in a text.

    Args:
        text: A question, or a value alone.
        day_first: Whether 03/04/2009 is in April. None gives both readings.
        usual_years: Gives the years to try for a day that is written without one.

    Returns:
        The readings in the order of the text. Some words have several: "2009" is a number and a
        year.
    """
    found: list[StatedQuantity] = []
    rest = text
    if _MAY_HOLD_DATE.search(text):
        found += [StatedQuantity(*date) for date in dates.find_dates(text, day_first, usual_years)]
        for span in [stated.span for stated in found] + [m.span() for m in _CODE.finditer(text)]:
            rest = dates.blank(rest, span)
        rest = _UNSPACED.sub("\0", rest)  # such letters stand right next to a number
        for match in _NUMBER.finditer(rest):
            found += _in_digits(match)
            rest = dates.blank(rest, match.span())
    for match in _ROUND.finditer(rest):
        size = _SCALES[match["scale"].lower()] / (2 if match["half"] else 1)
        found.append(_number(text, match.span(), size))
        rest = dates.blank(rest, match.span())
    for match in _COUNT.finditer(rest):
        if (said := match[0].lower()) != "once" or _BEFORE_ONCE.search(text, 0, match.start()):
            found.append(_number(text, match.span(), float(numbers.COUNT_WORDS[said])))
    if _MAY_HOLD_WORDS.search(rest):
        found += _in_words(text, rest)
    return sorted(dict.fromkeys(found), key=lambda stated: stated.span)


def whole_readings(text: str, found: Sequence[StatedQuantity]) -> list[Quantity]:
    """Return the readings of a text that is nothing but a number, a date or a time.

    Args:
        text: Without spaces around it.
        found: What `find_quantities` found in it.

    Returns:
        The quantities that cover all of it, ordinals aside.
    """
    return [quantity for span, quantity, ordinal in found if span == (0, len(text)) and not ordinal]


def _number(text: str, span: Span, value: float, ordinal: bool = False) -> StatedQuantity:
    return StatedQuantity(span, Quantity("number", value, value, text[span[0] : span[1]]), ordinal)


def _in_digits(match: re.Match[str]) -> Iterator[StatedQuantity]:
    text, span = match.string, match.span()
    numeral = re.sub(r"[,\s]", "", match["digits"])
    written = Decimal(numeral) * (-1 if match["sign"] else 1)
    if match["ordinal"]:
        if written >= 1 and written == int(written):
            yield _number(text, span, float(written), ordinal=True)
        return
    scales = (match["scale"] or "").lower().split()
    value = float(written * math.prod(_SCALES.get(s, 1) for s in scales[:3]))
    digits = "" if scales else long_digits(Literal(f"{'-' * bool(match['sign'])}{numeral}"))
    yield StatedQuantity(span, Quantity("number", value, value, match.group(), digits))
    if match["scale"] == "m":  # millions, or metres
        yield _number(text, span, float(written))
    if match["percent"]:  # a graph may store 40% as 40 or as 0.4
        yield _number(text, span, float(written / 100))
    if len(match.group()) == 4 and match.group().isdecimal() and 1000 <= written < 2200:
        yield StatedQuantity(span, dates.year_period(int(written), 1, match.group()))


class _Word:
    """A token as text2num takes them."""

    def __init__(self, word: str) -> None:
        self._word = word.lower()

    def text(self) -> str:
        return self._word

    def nt_separated(self, previous: _Word) -> bool:
        return False

    def not_a_number_part(self) -> bool:
        return self._word in ("o", "oh") or not self._word[0].isalpha()


def _in_words(text: str, rest: str) -> Iterator[StatedQuantity]:
    from text_to_num import find_numbers  # type: ignore[import-untyped]

    spans = [piece.span() for piece in _PIECE.finditer(rest)]
    words = [_Word(rest[start:end] if rest[start:end].isascii() else "?") for start, end in spans]
    previous_end = -2
    for found in find_numbers(words, "en", 0):
        start, end = spans[found.start][0], spans[found.end - 1][1]
        said, before = text[start:end].lower(), text[max(0, start - 10) : start]
        unit = start == previous_end + 1 or _BEFORE_UNIT.search(before)
        previous_end = -2 if found.is_ordinal else end
        if said.endswith("s") or (said == "second" and unit):
            continue  # "two fifths", "a 30-second call"
        if said == "one" and _BEFORE_PRONOUN.search(before):
            continue
        value = float(found.value)
        if not found.is_ordinal and (sign := _NEGATED.search(before)):
            start, value = start - len(sign.group()), -value
        percent = _PERCENT.match(text, end)
        span = (start, percent.end() if percent else end)
        yield _number(text, span, value, found.is_ordinal)
        if percent and not found.is_ordinal:
            yield _number(text, span, value / 100)
