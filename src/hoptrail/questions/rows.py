"""Compare a table with a question's gold rows: execution accuracy, and row-wise F1.

Only distinct rows count, and columns may come in any order. Text is compared without case or outer
spaces, and numbers to four decimal places. A node counts as its name, unless the gold has its id.
"""

from __future__ import annotations

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Hashable, Iterable, Mapping, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from hoptrail.english.words import TRUTH_WORDS
from hoptrail.graph.terms import Node
from hoptrail.questions.record import Question, Reference

DECIMAL_PLACES = 4

# An answer's `{"id", "name"}` or `{"value"}`, a bare value, a node by its id, or an empty cell.
Cell = Mapping[str, Any] | Reference | None
Rows = Sequence[Sequence[Cell]]

_Column = tuple[Hashable, ...]
_WRONG_ORDER = 0.9  # the factor on precision and recall
_STARTS = 4  # how many first pairs of columns a partial match is grown from

# A leading zero marks a code, such as a postcode, which equals only its own spelling.
_INTEGER = re.compile(r"[+-]?(0|[1-9][0-9]{0,99})")
_DECIMAL = re.compile(r"[+-]?((0|[1-9][0-9]*)(\.[0-9]+)?|\.[0-9]+)(e[+-]?[0-9]{1,3})?")


class RowScore(NamedTuple):
    """How a table compares with a gold one, under the best matching of their columns.

    Attributes:
        precision: The share of its distinct rows that are right in the matched columns, times the
            share of its columns that are matched.
        recall: Likewise of the gold table.
        first_right: Its first row is a whole gold row.
        any_right: One of its rows is.
    """

    precision: float = 0.0
    recall: float = 0.0
    first_right: bool = False
    any_right: bool = False

    @property
    def f1(self) -> float:
        total = self.precision + self.recall
        return 2 * self.precision * self.recall / total if total else 0.0


_RIGHT = RowScore(1.0, 1.0, True, True)


class GoldRows:
    """A question's accepted tables, prepared once to be compared with many.

    Args:
        question: Its `rows` and `alt_rows`; or else its answer sets, as tables of one column.

    Attributes:
        width: How many columns the gold has; 0 where it has no rows.

    Raises:
        ValueError: The question has neither rows nor answers.
    """

    def __init__(self, question: Question) -> None:
        if question.rows is not None:
            tables: list[Rows] = [question.rows, *question.alt_rows]
        elif question.answers is not None:
            accepted = (question.answers, *question.alt_answers)
            tables = [[(answer,) for answer in answers] for answers in accepted]
        else:
            raise ValueError(f"question {question.id} has no answers to score against")
        self._ordered = question.ordered
        self._tables = [_columns([tuple(map(_key, row)) for row in rows]) for rows in tables]
        self._keys = {key for table in self._tables for column in table for key in column}
        self._texts = {cell for rows in tables for row in rows for cell in row if type(cell) is str}
        self.width = len(self._tables[0])

    def same(self, rows: Rows) -> bool:
        """Return whether a table equals an accepted one: its execution accuracy.

        Args:
            rows: All of one length.
        """
        return self._is_accepted(self._read(rows))

    def score(self, rows: Rows) -> RowScore:
        """Return a table's scores against the accepted one that suits it best.

        Its F1 is 1 exactly where `same` holds. Missing and extra columns lower it, and so does a
        wrong order of rows where the question is `ordered`.

        Args:
            rows: All of one length.
        """
        given = self._read(rows)
        if self._is_accepted(given):
            return _RIGHT
        scores = (_partial_score(given, gold, self._ordered) for gold in self._tables)
        return max(scores, key=lambda score: score.f1)

    def _is_accepted(self, given: list[_Column]) -> bool:
        return any(_same(given, gold, self._ordered) for gold in self._tables)

    def _read(self, rows: Rows) -> list[_Column]:
        return _columns([tuple(map(self._predicted_key, row)) for row in rows])

    def _predicted_key(self, cell: Cell) -> Hashable:
        """Return the key of a cell: that of another spelling, where only that is in the gold."""
        if isinstance(cell, Node):
            cell = {"id": cell.id}
        if isinstance(cell, dict | Mapping):
            if (id := cell.get("id")) is not None:
                if (node := Node(id)) in self._keys:
                    return node
                name = _text_key(cell.get("name") or id)
                return _text_key(id) if name not in self._keys and id in self._texts else name
            cell = cell.get("name") if cell.get("value") is None else cell["value"]
        key = _key(cell)
        if key in self._keys:
            return key
        others: Iterable[Hashable] = ()
        if isinstance(cell, bool):
            others = (word for word, truth in TRUTH_WORDS.items() if truth is cell)
        elif isinstance(cell, str):
            others = (_key(TRUTH_WORDS[key]),) if key in TRUTH_WORDS else (Node(cell),)
        return next((other for other in others if other in self._keys), key)


def same_rows(rows: Rows, question: Question) -> bool:
    """Return whether a table is right by execution accuracy, as `GoldRows.same` does.

    Args:
        rows: The predicted table. A plain set of answers is a table of one column.
        question: It must have `rows` or `answers`.
    """
    return GoldRows(question).same(rows)


def table_f1(rows: Rows, question: Question) -> float:
    """Return a table's row-wise F1, as `GoldRows.score` does.

    Args:
        rows: The predicted table. A plain set of answers is a table of one column.
        question: It must have `rows` or `answers`.
    """
    return GoldRows(question).score(rows).f1


def spelled_number(text: str) -> float | None:
    """Return the number that a text spells, rounded to `DECIMAL_PLACES`, or None.

    Args:
        text: In lower case, without padding. An integer stays exact.
    """
    if _INTEGER.fullmatch(text):
        return int(text)
    if _DECIMAL.fullmatch(text) and math.isfinite(number := float(text)):
        return rounded(number)
    return None


def rounded(number: float) -> float:
    """Return a number at `DECIMAL_PLACES`.

    Args:
        number: Its last bits, which depend on the order of a sum, do not decide a tie.
    """
    return round(round(number, DECIMAL_PLACES + 6), DECIMAL_PLACES)


def _key(cell: Cell) -> Hashable:
    if isinstance(cell, str):
        return _text_key(cell)
    if isinstance(cell, bool):
        return ("truth", cell)  # True alone would equal 1
    if cell is None or isinstance(cell, Node):
        return cell
    assert not isinstance(cell, Mapping)
    return rounded(cell)


@lru_cache(maxsize=1 << 16)
def _text_key(text: str) -> Hashable:
    text = unicodedata.normalize("NFC", text).strip().casefold()
    return text if (number := spelled_number(text)) is None else number


def _columns(rows: Iterable[_Column]) -> list[_Column]:
    """Return the columns of the distinct rows, in order of first appearance."""
    return list(zip(*dict.fromkeys(rows), strict=True))


def _same(given: list[_Column], gold: list[_Column], ordered: bool) -> bool:
    if len(given) != len(gold) or not gold:
        return len(given) == len(gold)
    if ordered:
        return Counter(given) == Counter(gold)
    if len(given[0]) != len(gold[0]):
        return False
    return _can_match(_row_classes(given), Counter(given), _row_classes(gold), gold)


def _row_classes(columns: list[_Column]) -> list[Hashable]:
    """Return a class for each row that does not depend on the order of the columns."""
    return [frozenset(Counter(row).items()) for row in zip(*columns, strict=True)]


def _can_match(
    classes: Sequence[Hashable],
    given: Counter[_Column],
    gold_classes: Sequence[Hashable],
    gold: list[_Column],
) -> bool:
    """Return whether the columns can be paired so that the rows are the same.

    This is colour refinement with backtracking. Two rows are in one class while the columns paired
    so far cannot tell them apart, and two columns can pair only if they split the classes alike.
    """
    if not gold:
        return True

    def split(row_classes: Sequence[Hashable], column: _Column) -> Hashable:
        return frozenset(Counter(zip(row_classes, column, strict=True)).items())

    alike: dict[Hashable, list[_Column]] = {}
    for column in given:
        alike.setdefault(split(classes, column), []).append(column)
    options = [alike.get(split(gold_classes, column), []) for column in gold]
    at = min(range(len(gold)), key=lambda i: len(options[i]))
    numbers: dict[Hashable, int] = {}

    def refined(row_classes: Sequence[Hashable], column: _Column) -> list[int]:
        pairs = zip(row_classes, column, strict=True)
        return [numbers.setdefault(pair, len(numbers)) for pair in pairs]

    gold_classes, rest = refined(gold_classes, gold[at]), gold[:at] + gold[at + 1 :]
    return any(
        _can_match(refined(classes, column), given - Counter([column]), gold_classes, rest)
        for column in options[at]
    )


def _partial_score(given: list[_Column], gold: list[_Column], ordered: bool) -> RowScore:
    """Return the best score found by pairing columns greedily, from each of a few first pairs."""
    mine, theirs = list(map(set, given)), list(map(set, gold))
    overlaps = {
        (i, j): shared / (len(a) + len(b))
        for i, a in enumerate(mine)
        for j, b in enumerate(theirs)
        if (shared := len(a & b))
    }
    pairs = sorted(overlaps, key=overlaps.__getitem__, reverse=True)
    scores: dict[frozenset[tuple[int, int]], RowScore] = {}

    def f1(matching: frozenset[tuple[int, int]]) -> float:
        if matching not in scores:
            scores[matching] = _matched_score(given, gold, list(matching), ordered)
        return scores[matching].f1

    for first in pairs[:_STARTS]:
        matching, free = frozenset[tuple[int, int]](), [first]
        while free:
            matching = max((matching | {pair} for pair in free[:_STARTS]), key=f1)
            free = [p for p in pairs if all(p[0] != i and p[1] != j for i, j in matching)]
    return max(scores.values(), key=lambda score: score.f1, default=RowScore())


def _matched_score(
    given: list[_Column], gold: list[_Column], pairs: list[tuple[int, int]], ordered: bool
) -> RowScore:
    mine = dict.fromkeys(zip(*(given[i] for i, _ in pairs), strict=True))
    theirs = dict.fromkeys(zip(*(gold[j] for _, j in pairs), strict=True))
    right = [row for row in mine if row in theirs]
    credit = float(len(right) * len(pairs))
    if ordered and right != [row for row in theirs if row in mine]:
        credit *= _WRONG_ORDER
    whole = len(pairs) == len(given) == len(gold)
    return RowScore(
        precision=credit / (len(mine) * len(given)),
        recall=credit / (len(theirs) * len(gold)),
        first_right=whole and next(iter(mine)) in theirs,
        any_right=whole and bool(right),
    )
