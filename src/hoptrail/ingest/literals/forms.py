"""Find the one form that a column's cells share, by which a query on the source can read them."""

from __future__ import annotations

from hoptrail.graph.iris import XSD
from hoptrail.graph.sources import Form
from hoptrail.ingest.literals.columns import Notation

_CLOCK = "(?:[01][0-9]|2[0-3]):[0-5][0-9]:[0-5][0-9]"
_DAY = "[1-9][0-9]{3}-[0-9]{2}-[0-9]{2}"
_FRACTION = r"\.[0-9]{1,6}"
_NUMBERS: dict[Form, str] = {
    "year": "[1-9][0-9]{3}",
    "integer": "-?(?:0|[1-9][0-9]{0,14})",
    "decimal": r"-?(?:0|[1-9][0-9]{0,14})\.[0-9]{1,40}",
}
_DATES: dict[Form, str] = {
    "day": _DAY,
    "instant": f"{_DAY}[ T]{_CLOCK}",
    "precise": f"{_DAY}[ T]{_CLOCK}{_FRACTION}",
    "zoned": f"{_DAY}[ T]{_CLOCK}(?:{_FRACTION})?(?:Z|[+-][01][0-9]:[0-5][0-9])",
}
_STORED_NUMBER = r"-?[0-9]+(?:\.[0-9]+)?(?:e[+-]?[0-9]+)?"
_FORMS: tuple[Form, ...] = (*_NUMBERS, *_DATES, "time")

# The bit of a cell that has no form.
FORMLESS = 1 << len(_FORMS)


def form_bit(cell: str, stored_number: bool = False) -> str:
    """Return SQL for the bit of a text's form. `bit_or` adds up those of a column.

    Args:
        cell: SQL for the text. NULL gives 0.
        stored_number: The source holds numbers as such, so that any numeral is one.
    """

    def cases(patterns: dict[Form, str]) -> str:
        return " ".join(
            f"WHEN regexp_full_match({cell}, '{pattern}') THEN {1 << _FORMS.index(form)}"
            for form, pattern in patterns.items()
        )

    numbers = dict(_NUMBERS)
    if stored_number:
        numbers["decimal"] = _STORED_NUMBER
    return (
        f"CASE WHEN {cell} IS NULL THEN 0 WHEN {cell} < '-' OR {cell} >= ':' THEN {FORMLESS} "
        f"{cases(numbers)} {cases({'time': _CLOCK})} "
        f"WHEN try_cast(left({cell}, 10) AS DATE) IS NULL THEN {FORMLESS} "
        f"{cases(_DATES)} ELSE {FORMLESS} END"
    )


def shared_form(bits: int, notation: Notation) -> Form | None:
    """Return the widest of a column's forms, or None if they are of different kinds.

    Args:
        bits: The `form_bit`s of its cells. Those with no form are ignored.
        notation: How its cells were read, which may not be as their form suggests.
    """
    forms = [form for place, form in enumerate(_FORMS) if bits >> place & 1]
    if notation.dates:
        are_years = forms == ["year"] and set(notation.dates.values()) == {XSD + "gYear"}
        return "year" if are_years else None
    if not forms or notation.decimal == "comma":
        return None
    if forms[-1] in _NUMBERS:
        return "decimal" if forms[-1] == "decimal" else "integer"
    return forms[-1] if forms == ["time"] or set(forms) <= set(_DATES) else None
