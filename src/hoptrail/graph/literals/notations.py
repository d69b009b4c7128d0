"""Ways of writing a value that only its column can tell apart.

Alone, "1.234" and "45292" are numbers in the usual notation. A reader that knows better keeps the
spelling and gives the literal one of these datatypes, so the value survives an export too.
"""

from __future__ import annotations

import re
from datetime import datetime, timedelta
from typing import NamedTuple

NOTATION = "urn:hoptrail:notation:"
DECIMAL_POINT = NOTATION + "decimal-point"
DECIMAL_COMMA = NOTATION + "decimal-comma"
DAY_FIRST = NOTATION + "day-first"
MONTH_FIRST = NOTATION + "month-first"
SERIAL_DATE = NOTATION + "serial-date"
TEXT = NOTATION + "text"  # a code that is spelled like a value, as the postal code 98052 is

# Full-width characters, typographic minus signs, no-break spaces and curly apostrophes.
TO_ASCII = {code + 0xFEE0: code for code in range(0x21, 0x7F)} | str.maketrans(
    "\u2212\u00a0\u202f\u2009\u3000\u2019", "-    '"
)

_CURRENCY = "[$€£¥₹₩₽₺]|USD|EUR|GBP|JPY|CNY|CHF|INR|CAD|AUD"
_UNIT = "%|°[CF]?|[km]?g|t|lbs?|[kcm]?m[²³]?|mi|ft|km/h|mph|m?[lL]|ms|s|min|h|[kM]?Wh?|V|Hz|[KMGT]B"
_AMOUNT = re.compile(
    rf"(?P<bracket>\()?(?P<sign>[+-])?(?:(?P<before>{_CURRENCY}) ?(?P<inner>-)?)?"
    r"(?P<digits>[\d.,][\d.,' ]{0,40}?)(?<=\d)(?P<power>[eE][+-]?\d{1,3})?(?P<trailing>-)?"
    rf"(?: ?(?P<after>{_CURRENCY}|{_UNIT}))?(?(bracket)\))",
    re.ASCII,
)
_DIGITS = re.compile(r"(0|[1-9]\d*|[1-9]\d{0,2}([,' ])\d{3}(\2\d{3})*)(\.\d+)?|\.\d+")
_YEAR = re.compile(r"\(?(1[5-9]|20)\d\d[-)s]")  # (1995), 1995- and 1990s
_OTHER_MARKS = str.maketrans(".,", ",.")
_SERIAL = re.compile(r"[1-9]\d{0,4}([.,]\d+)?", re.ASCII)
_DAY_ZERO = datetime(1899, 12, 30)


class Amount(NamedTuple):
    """A number rewritten in the usual notation, under each possible decimal mark.

    Attributes:
        with_point: If its decimal mark is a point; None where it cannot be.
        with_comma: If it is a comma; None where it cannot be.
        unit: The currency or unit beside it, or "".
    """

    with_point: str | None
    with_comma: str | None
    unit: str


def read_amount(text: str) -> Amount | None:
    """Read a number as people write one.

    Args:
        text: Such as "1 234,5", "$1,200", "(12)", "12 kg" or "5%".

    Returns:
        None for anything else, and for years such as "(1995)" and "1990s".
    """
    text = text if text.isascii() else text.translate(TO_ASCII)
    match = _AMOUNT.fullmatch(text)
    if match is None or _YEAR.fullmatch(text):
        return None
    negative = match["bracket"] or match["inner"] or match["trailing"]
    sign, power = "-" if negative else match["sign"] or "", match["power"] or ""
    point, comma = (
        sign + re.sub("[,' ]", "", digits) + power if _DIGITS.fullmatch(digits) else None
        for digits in (match["digits"], match["digits"].translate(_OTHER_MARKS))
    )
    return Amount(point, comma, match["before"] or match["after"] or "") if point or comma else None


def usual_spelling(text: str, datatype: str) -> str:
    """Rewrite a value so that `parse_value` reads it with no datatype.

    Args:
        text: As its source spells it.
        datatype: One of this module's notations. With any other the text is returned as it is.

    Returns:
        "" where the text does not fit the notation.
    """
    if datatype == TEXT:
        return ""
    if datatype == SERIAL_DATE:
        if not _SERIAL.fullmatch(text):
            return ""
        seconds = round(float(text.replace(",", ".")) * 86_400)
        return (_DAY_ZERO + timedelta(seconds=seconds)).isoformat()
    if datatype in (DECIMAL_POINT, DECIMAL_COMMA):
        amount = read_amount(text) or Amount(None, None, "")
        return (amount.with_point if datatype == DECIMAL_POINT else amount.with_comma) or ""
    return text
