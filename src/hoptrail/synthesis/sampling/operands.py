"""Draw what a condition compares with, as a question would state it and linking would read it."""

from __future__ import annotations

import random
import re
from datetime import UTC, date, datetime, timedelta

import numpy as np

from hoptrail.english.numbers import CARDINALS, MONTH_NAMES
from hoptrail.english.stock.patterns import RELATIVE_DATES
from hoptrail.english.words import STOP_WORDS
from hoptrail.graph.literals.durations import duration_words
from hoptrail.graph.protocol import Handle
from hoptrail.graph.terms import Path, Quantity, ValueKind
from hoptrail.linking.text.durations import find_durations
from hoptrail.linking.text.quantities import find_quantities, whole_readings
from hoptrail.linking.text.ranges import find_ranges
from hoptrail.linking.text.relative_dates import find_relative_dates
from hoptrail.plans.legal.states import State
from hoptrail.plans.parts.paths import walk
from hoptrail.plans.steps.match import TextTest
from hoptrail.plans.tables.expressions import Expression
from hoptrail.plans.tables.values import Calculation
from hoptrail.synthesis.sampling.walker import DeadEnd, Walker, pick

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_CALENDAR = 3e10  # seconds on either side of the epoch, within which a year has four digits
_YEARS = (1000, 2200)
_WORD = re.compile(r"[^\W\d_]+")


class OperandSampler:
    """Draws the operands of one question. A method raises `DeadEnd` where the members give none.

    Attributes:
        today: The day from which its relative date is counted, once it has one.
    """

    def __init__(self, walker: Walker, rng: random.Random) -> None:
        self._walker, self._graph, self._rng = walker, walker.graph, rng
        self.today: date | None = None

    def quantity(self, members: Handle, path: Path, kind: ValueKind) -> Quantity:
        """Return a member's value, often rounded, or the year or month that holds it."""
        rng, value = self._rng, self._value(members, path, kind)
        if kind == "duration":
            text = duration_words(value.low)
            return pick(rng, find_durations(text, find_quantities(text))[:1]).quantity
        text = value.text
        if kind == "date" and abs(value.low) < _CALENDAR:
            day = _day(value)
            text = rng.choice((f"{day.year}", f"{day.year}", f"{day:%B %Y}", f"{day:%Y-%m-%d}"))
        elif kind == "number" and not _YEARS[0] <= value.low <= _YEARS[1] and rng.random() < 0.6:
            text = _rounded(value.low)
        return self._read(text, kind)

    def range(self, members: Handle, path: Path, kind: ValueKind) -> Quantity:
        """Return the period between two members' values."""
        ends = sorted((self.quantity(members, path, kind) for _ in "ab"), key=lambda end: end.low)
        text = f"between {ends[0].text} and {ends[1].text}"
        found = find_ranges(text, find_quantities(text, self._graph.schema.day_first))
        return pick(self._rng, [x.quantity for x in found if x.quantity.kind == kind][:1])

    def month(self, members: Handle, path: Path) -> Quantity:
        """Return the month of a member's date, in no particular year."""
        number = _day(self._value(members, path, "date")).month
        return Quantity("number", float(number), float(number), MONTH_NAMES[number - 1].title())

    def relative_date(self, members: Handle, path: Path) -> Quantity:
        """Return a period such as "last month", and set `today` so that it holds a member's."""
        words, days = self._rng.choice(list(RELATIVE_DATES.items()))
        self.today = self.today or _day(self._value(members, path, "date")) + timedelta(days)
        text = f"in {words}"
        found = find_relative_dates(text, find_quantities(text), self.today)
        return pick(self._rng, list(found)[:1]).quantity

    def threshold(self, state: State, expression: Expression) -> Quantity:
        """Return a round number near the value that an expression has for some member."""
        values = Calculation.after(self._graph, state.sets, state.plan).cells(expression).values
        value = float(pick(self._rng, np.unique(values[values > 0]).tolist()))
        spelled = value in CARDINALS and self._rng.random() < 0.4
        return self._read(CARDINALS[int(value)] if spelled else _rounded(value), "number")

    def fragment(self, members: Handle, path: Path, test: TextTest) -> str:
        """Return a word or some letters from a member's text, from where the test looks."""
        rng, term = self._rng, self._walker.any_of(walk(self._graph, members, path), self._rng)
        text = (term and self._graph.name(term)) or ""
        words: list[str] = _WORD.findall(text)
        if test == "contains":
            word = pick(rng, [word for word in words if word.lower() not in STOP_WORDS])
            return word if len(words) > 1 or rng.random() < 0.3 else rng.choice(word)
        word = pick(rng, words[:1] if test == "starts with" else words[-1:])
        size = rng.choice((1, 1, 3, len(word) if len(words) > 1 else 1))
        return word[:size] if test == "starts with" else word[-size:]

    def _value(self, members: Handle, path: Path, kind: ValueKind) -> Quantity:
        term = self._walker.any_of(walk(self._graph, members, path), self._rng)
        value = self._graph.value(term) if term else None
        if value is None or value.kind != kind:
            raise DeadEnd
        return value

    def _read(self, text: str, kind: ValueKind) -> Quantity:
        readings = whole_readings(text, find_quantities(text, self._graph.schema.day_first))
        return pick(self._rng, [quantity for quantity in readings if quantity.kind == kind][:1])


def _day(value: Quantity) -> date:
    if abs(value.low) >= _CALENDAR:
        raise DeadEnd
    return (_EPOCH + timedelta(seconds=value.low)).date()


def _rounded(value: float) -> str:
    """Return a number with two significant digits, and no exponent."""
    return np.format_float_positional(float(f"{value:.2g}"), trim="-")
