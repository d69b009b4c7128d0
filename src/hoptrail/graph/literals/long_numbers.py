"""Integers and decimals with more digits than a double holds.

Every number is stored as its nearest double. That keeps the order, except that long numbers may
tie, so only ties are looked at again, by the digits of their literals.
"""

from __future__ import annotations

import re
from decimal import Decimal

from hoptrail.graph.iris import XSD
from hoptrail.graph.literals.notations import TO_ASCII, usual_spelling
from hoptrail.graph.terms import Literal, Quantity

EXACT_DIGITS = 15  # that a double always holds

_PRINTED_DIGITS = 17  # with which programs print doubles, as 32.380000000000003 for 32.38
_FLOATING = (XSD + "double", XSD + "float")
_PLAIN = re.compile(r"[+-]?(?P<whole>\d*)(?:\.(?P<fraction>\d*))?", re.ASCII)


def long_digits(literal: Literal) -> str:
    """Return a number's digits if a double may not hold them all, and otherwise "".

    Args:
        literal: One that `parse_value` reads as a number.
    """
    if len(literal.text) <= EXACT_DIGITS or literal.datatype in _FLOATING:
        return ""
    text = usual_spelling(literal.text.strip().translate(TO_ASCII), literal.datatype)
    if (match := _PLAIN.fullmatch(text.replace(",", ""))) is None:
        return ""
    fraction = (match["fraction"] or "").rstrip("0")
    digits = len((match["whole"] + fraction).lstrip("0"))
    may_be_double = fraction and literal.datatype != XSD + "decimal"
    return match[0] if digits > (_PRINTED_DIGITS if may_be_double else EXACT_DIGITS) else ""


def exact_value(quantity: Quantity) -> Decimal:
    """Return a number with all of its digits.

    Args:
        quantity: Of a period, its start is returned.
    """
    return Decimal(quantity.digits or repr(quantity.low))
