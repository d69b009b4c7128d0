"""What a question's words ask for beyond a plain set. It decides which table steps are listed."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from hoptrail.english.cues import cue_beside, cued_meanings
from hoptrail.english.requests import requests
from hoptrail.plans.mentions import Mention
from hoptrail.plans.tables.expressions import DateUnit, Function, Operator

_NAME = 0.5  # the least score of a mention whose words are no cue
_SMALL = 100  # a number below it may be a count of neighbours, with no word to say so
_FUNCTIONS: tuple[Function, ...] = ("sum", "average", "minimum", "maximum")
_OPERATORS: dict[str, Operator] = {
    "sum of two": "sum",
    "difference": "difference",
    "product": "product",
    "ratio": "ratio",
    "percentage": "percentage",
}
_COMPARISONS = frozenset(("<", "<=", ">", ">="))


class Requests(NamedTuple):
    """The cues of one question.

    Attributes:
        cues: Keys of `english.meanings.MEANINGS`, and the requests of `english.requests`.
        tables: Whether the requests of tables were sought.
        conjunctions: How many words and commas may part one column from the next.
        thresholds: The positions of the number mentions that a count or an aggregate may be
            compared with.
        beside: For each mention, the test that the words next to it ask for, or "".
        follows_up: It comes after another question, to whose answer it may add a column.
    """

    cues: frozenset[str]
    tables: bool = False
    conjunctions: int = 0
    thresholds: tuple[int, ...] = ()
    beside: tuple[str, ...] = ()
    follows_up: bool = False

    @staticmethod
    def of(text: str, mentions: Sequence[Mention], tables: bool) -> Requests:
        """Read a question's cues, outside its names.

        Args:
            text: The question.
            mentions: What linking found in it.
            tables: If false, only the cues of the steps that give plain sets are sought.
        """
        named = (m for m in mentions if m.quantity is None and m.match[0] >= _NAME)
        names = [(m.span, m.kind) for m in named if m.span]
        cues = cued_meanings(text, [span for span, _ in names])
        values = [m.span for m in mentions if m.span and m.kind != "type" and m.match[0] >= _NAME]
        tested = bool(cues & {*_COMPARISONS, "!="})
        beside = tuple(
            cue_beside(text, m.span, values) if tested and m.span else "" for m in mentions
        )
        if not tables:
            return Requests(cues, beside=beside)
        counts = requests(text, [span for span, kind in names if kind != "type"])
        thresholds = tuple(
            position
            for position, mention in enumerate(mentions)
            if mention.kind == "quantity" and (number := mention.quantity)
            if number.kind == "number" and (number.low < _SMALL or cues & _COMPARISONS)
        )
        cues |= {f"asks {name}" for name in counts}
        return Requests(cues, True, counts.get("list", 0), thresholds, beside)

    def asks(self, *names: str) -> bool:
        """Return whether the question has any of some requests of `english.requests`."""
        return any(f"asks {name}" in self.cues for name in names)

    @property
    def compares(self) -> bool:
        """Whether it has a word such as "more"."""
        return bool(self.cues & _COMPARISONS) or self.asks("than")

    @property
    def ranks(self) -> bool:
        """Whether it has a word such as "most"."""
        return (
            "largest" in self.cues
            or "smallest" in self.cues
            or self.asks("frequency", "superlative")
        )

    @property
    def functions(self) -> tuple[Function, ...]:
        """The aggregates of values that it names. Either extreme brings the other."""
        named = self.cues | ({"minimum", "maximum"} if self.ranks else set())
        named |= {"sum"} if "count" in self.cues else set()
        return tuple(function for function in _FUNCTIONS if function in named)

    @property
    def operators(self) -> tuple[Operator, ...]:
        """The arithmetic that it names."""
        return tuple(operator for name, operator in _OPERATORS.items() if self.asks(name))

    @property
    def date_units(self) -> tuple[DateUnit, ...]:
        """The parts of dates that it names."""
        years: tuple[DateUnit, ...] = ("year",) if self.asks("year") else ()
        return (*years, "month", "year and month") if self.asks("month") else years

    @property
    def wants_groups(self) -> bool:
        """Whether it may ask for groups, the top ones, or those that pass a threshold."""
        totals = "count" in self.cues or self.asks("count") or bool(self.functions)
        of_groups = totals and (self.compares or self.asks("list"))
        return self.ranks or bool(self.thresholds) or self.asks("each", "order") or of_groups
