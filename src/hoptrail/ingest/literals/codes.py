"""Recognise columns of codes, which are spelled like numbers but are not to be summed."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from hoptrail.ingest.files.messages import quote
from hoptrail.ingest.literals.columns import Cell, ValueColumn

if TYPE_CHECKING:
    from hoptrail.ingest.staging.database import Staging

# A heading's last words, and the fewest characters of such a code. `mobile` may head a count too.
_CODE_HEADINGS = {
    re.compile(r"(.* )?(zip|plz|(zip|post|postal|pin|area) ?code)s?( \d)?"): 1,
    re.compile(
        r"(.* )?((tele|cell|home|work|mobile)?phone|tel|fax|mobile|ssn|isbn|ean|upc)"
        r"( ?(number|num|no|nr))?s?( ?\d+)?"
    ): 6,
}
_CODE_WORDS = {"code", "id", "no", "number"}
_LEAST_SHARE = 0.25  # of cells that are all digits, in a column of codes that looks like values


def shortest_code(column: ValueColumn) -> int:
    """Return the fewest characters of the codes that a column's heading names, or 0 for none."""
    heading = " ".join(column.words)
    return next((n for pattern, n in _CODE_HEADINGS.items() if pattern.fullmatch(heading)), 0)


def holds_codes(staging: Staging, column: ValueColumn, has_values: bool) -> bool:
    """Return whether a column's numbers are codes, by its heading or by their leading zeros.

    Args:
        staging: Holds the cells.
        column: One with a decimal in it holds no codes.
        has_values: Most of its cells look like values. It then gets a warning if they are not
            padded to one width, as codes mostly are.
    """
    least = shortest_code(column)
    if column.column.type in ("number", "date", "time") and not least:
        return False
    is_padded = "starts_with(text, '0') AND regexp_full_match(text, '0[0-9]+')"
    cells = column.query(staging)
    found = staging.run(f"SELECT text, line FROM {cells} WHERE {is_padded} ORDER BY line LIMIT 1")
    if not (found or least):
        return False
    [(shortest, share, has_decimals)] = staging.run(
        f"""SELECT min(strlen(text)) FILTER (digits AND text <> '0'), avg(digits::INT),
            bool_or(NOT digits AND regexp_full_match(text, '-?[0-9]*[.,][0-9]*[1-9][0-9]*'))
        FROM (SELECT text, regexp_full_match(text, '[0-9]+') AS digits FROM {cells})"""
    )
    if has_decimals:
        return False
    if least:
        return bool(found) or (shortest or least) >= least
    if has_values and share < _LEAST_SHARE:
        return False  # such as 0000 for a missing date
    padded = Cell(*found[0])
    if has_values and shortest < len(padded.text) and _CODE_WORDS.isdisjoint(column.words):
        column.warn(
            padded,
            f"{quote(column.relation)} is read as text, since {quote(padded.text)} has a leading "
            'zero. If it holds numbers, give the column type = "number" in a description file.',
            needs_decision=True,
        )
    return True
