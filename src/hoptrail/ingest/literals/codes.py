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


def shortest_code(column: ValueColumn) -> int:
    """Return the fewest characters of the codes that a column's heading names, or 0 for none."""
    heading = " ".join(column.words)
    return next((n for pattern, n in _CODE_HEADINGS.items() if pattern.fullmatch(heading)), 0)


def holds_codes(staging: Staging, column: ValueColumn, warn: bool) -> bool:
    """Return whether a column's numbers are codes, by its heading or by their leading zeros.

    Args:
        staging: Holds the cells.
        column: One with a decimal in it holds no codes.
        warn: Ask for a decision if the numbers are not padded to one width, as codes mostly are.
    """
    least = shortest_code(column)
    if column.column.type in ("number", "date", "time") and not least:
        return False
    is_padded = "regexp_full_match(text, '0[0-9]+')"
    [(padded, line, width, shortest, has_decimals)] = staging.run(
        f"""SELECT arg_min(text, line) FILTER (padded), min(line) FILTER (padded),
            min(strlen(text)) FILTER (padded), min(strlen(text)) FILTER (digits AND text <> '0'),
            bool_or(NOT digits AND regexp_full_match(text, '-?[0-9]*[.,][0-9]*[1-9][0-9]*'))
        FROM (
            SELECT line, text, starts_with(text, '0') AND {is_padded} AS padded,
                regexp_full_match(text, '[0-9]+') AS digits
            FROM {column.query(staging)}
        )"""
    )
    if has_decimals:
        return False
    if least and (padded or (shortest or least) >= least):
        return True
    if (
        warn
        and padded
        and shortest < width
        and not {"code", "id", "no", "number"} & {*column.words}
    ):
        column.warn(
            Cell(padded, line),
            f"{quote(column.relation)} is read as text, since {quote(padded)} has a leading zero. "
            'If it holds numbers, give the column type = "number" in a description file.',
            needs_decision=True,
        )
    return padded is not None
