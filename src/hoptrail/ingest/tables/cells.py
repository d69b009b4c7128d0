"""Classify the text of cells: values, missing values, or the names of relations."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Collection, Iterable

from hoptrail.graph.literals.notations import Amount, read_amount
from hoptrail.graph.literals.values import parse_value
from hoptrail.graph.terms import Literal

SHORT_YEAR = re.compile(r"(\d\d?([/-])\d\d?\2|\d\d\.\d\d\.|\d\d?-[A-Za-z]{3}-)\d\d( \d\d?:\d\d.*)?")
TOTALS = frozenset(
    case(word) + colon
    for word in (
        *("total", "totals", "grand total", "subtotal", "sub-total", "sum", "summe", "suma"),
        *("gesamt", "gesamtsumme", "totale", "totaal", "итого", "合計", "合计", "总计"),
    )
    for case in (str.lower, str.upper, str.title, str.capitalize)
    for colon in ("", ":")
)
LIKELY_SERIAL = re.compile(r"[1-6][0-9]{4}(?:[.,][0-9]+)?")  # a day from 1927 to 2091
# In any letter case, and in the syntax that Python's regular expressions and DuckDB's share.
MISSING_VALUE = r"n/?a|nan|-?inf(inity)?|null|none|unknown|[-–—?]+|\\N|#[A-Z/0]+[!?]?"

_GAP = re.compile(MISSING_VALUE, re.I)
_DIGIT = re.compile(r"\d")
_RELATION = re.compile(r"[a-z][\w ./:#-]*|[A-Z]+(_[A-Z0-9]+)+|/[\w/.]+|_\w+", re.ASCII)


def looks_like_value(text: str) -> bool:
    """Return whether a text is a number, date or time in some notation."""
    if len(text) > 64 or not _DIGIT.search(text):
        return False
    if parse_value(Literal(text)) or SHORT_YEAR.fullmatch(text):
        return True
    amount = read_amount(text)
    return bool(amount and parse_value(Literal(amount.with_point or amount.with_comma or "")))


def proven_decimal_mark(text: str, amount: Amount) -> str | None:
    """Return the decimal mark that a number proves to be in use: "point", "comma" or None.

    Args:
        text: `12,5` proves a comma, and `1,234` proves nothing.
        amount: The same, from `read_amount`.
    """
    if amount.with_point:
        return None if amount.with_comma else "point"
    return "comma" if "," in text else None


def is_missing(text: str) -> bool:
    """Return whether a text is a usual way to write a missing value, such as `n/a`."""
    return _GAP.fullmatch(text) is not None


def mostly_values(texts: Collection[str], share: float) -> bool:
    """Return whether at least `share` of some texts, missing values aside, look like values."""
    values = others = 0
    for text in texts:
        if looks_like_value(text):
            values += 1
        elif not is_missing(text):
            others += 1
            if others > (1 - share) * len(texts) + 1:
                return False
    return values > 0 and values / (values + others) >= share


def relation_share(texts: Iterable[str]) -> float:
    """Return the share of distinct texts that are spelled like `directed_by` or `ACTED_IN`."""
    distinct = set(texts)
    return sum(_RELATION.fullmatch(text) is not None for text in distinct) / max(len(distinct), 1)


def folded(text: str) -> str:
    """Return a text in NFKC form and without letter case, for loose comparison."""
    return (text if text.isascii() else unicodedata.normalize("NFKC", text)).casefold()
