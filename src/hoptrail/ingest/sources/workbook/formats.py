"""A workbook's cell as text, with those of its number formats that change what it means.

Percentages and codes are read as they are shown. A format that only rounds, scales, groups the
digits or adds a currency leaves the stored number as it is, so that sums stay exact.
"""

from __future__ import annotations

import operator
import re
from datetime import timedelta
from functools import lru_cache
from typing import NamedTuple

from hoptrail.ingest.tables.grid import TypedNumber, cell_text

_ESCAPE = re.compile("_x([0-9A-Fa-f]{4})_")
# Quoted or escaped text; a colour, locale or condition; a gap or a fill; any other character.
_TOKEN = re.compile(r'"([^"]*)"|\\(.)|\[([^\]]*)\]|[_*].|((?i:General)|.)', re.DOTALL)
_CONDITION = re.compile(r"(<=|>=|<>|<|>|=)\s*(-?\d+(?:\.\d+)?)")
_COMPARISONS = {
    **{"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge},
    **{"=": operator.eq, "<>": operator.ne},
}
_DIGITS = ("0", "#")
_SHOWN_AS_IS = " -+()$:"


class _Section(NamedTuple):
    """The part of a number format between two semicolons.

    Attributes:
        condition: A comparison and a bound, if it states which numbers it is for.
        codes: Its digit placeholders and other codes, such as "%" and ",".
        texts: The text that is shown before each code, and after the last.
    """

    condition: tuple[str, float] | None
    codes: list[str]
    texts: list[str]


def unescape(text: str) -> str:
    """Return a workbook's text with each `_xHHHH_` as the UTF-16 code unit that it escapes."""
    if "_x" not in text:
        return text
    units = _ESCAPE.sub(lambda escape: chr(int(escape[1], 16)), text)
    return units.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def shown_text(value: object, number_format: str | None) -> str:
    """Return a cell as text.

    Args:
        value: As openpyxl gives it, which has already made dates of numbers in a date format.
        number_format: Its format code, such as "0.0%" or "000-00-0000".
    """
    if isinstance(value, str):
        return cell_text(unescape(value))
    if isinstance(value, timedelta):
        minutes, seconds = divmod(abs(round(value.total_seconds())), 60)
        return f"{'-' * (value < timedelta())}{minutes // 60}:{minutes % 60:02d}:{seconds:02d}"
    if isinstance(value, bool) or not isinstance(value, int | float):
        return cell_text(value)
    sections = _sections(number_format or "General")
    section = _section_for(value, sections)
    if "%" in (section.codes or sections[0].codes):
        return TypedNumber(f"{_number_text(value * 100)}%")
    if not any(other.codes for other in sections) and any(map(str.isalpha, section.texts[0])):
        return section.texts[0].strip()  # as in "Yes";;"No"
    if value >= 0 and value % 1 == 0 and _is_code(section):
        return _fill(section, int(value))
    return _number_text(value)


def _number_text(value: float) -> str:
    # As a spreadsheet shows it: 0.1 + 0.2 is 0.3.
    return cell_text(float(f"{value:.15g}") if isinstance(value, float) else value)


@lru_cache(maxsize=1024)
def _sections(number_format: str) -> list[_Section]:
    """Return the sections for numbers. The one for text is left out."""
    sections = [_Section(None, [], [""])]
    for quoted, escaped, bracketed, code in _TOKEN.findall(number_format):
        section = sections[-1]
        if code == ";":
            sections.append(_Section(None, [], [""]))
        elif condition := _CONDITION.fullmatch(bracketed):
            sections[-1] = section._replace(condition=(condition[1], float(condition[2])))
        elif code and code not in _SHOWN_AS_IS:
            section.codes.append(code)
            section.texts.append("")
        else:
            section.texts[-1] += quoted or escaped or code
    return sections[:3]


def _section_for(value: float, sections: list[_Section]) -> _Section:
    if not any(section.condition for section in sections):
        at = 1 if value < 0 else 2 if value == 0 else 0
        return sections[at if at < len(sections) else 0]
    for section in sections:
        if not section.condition or _COMPARISONS[section.condition[0]](value, section.condition[1]):
            return section
    return sections[0]


def _is_code(section: _Section) -> bool:
    """Return whether a section pads a whole number with zeros, or puts marks among its digits."""
    if not all(code in _DIGITS for code in section.codes):
        return False
    # Spaces alone, with no padding, are a way to group thousands.
    return section.codes.count("0") > 1 or any(map(str.strip, section.texts[1:-1]))


def _fill(section: _Section, number: int) -> str:
    """Return a number's digits in a section's placeholders, from the right."""
    digits, shown = str(number), section.texts[-1]
    for at in reversed(range(len(section.codes))):
        taken = digits[-1:] if at else digits
        digits = digits.removesuffix(taken)
        shown = section.texts[at] + (taken or "0" * (section.codes[at] == "0")) + shown
    return shown.strip()
