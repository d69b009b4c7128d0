"""Give each typed value one spelling, whichever engine it came from. docs/databases.md has them."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Sequence
from datetime import timedelta
from decimal import Decimal
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from hoptrail.graph.sources import Storage
from hoptrail.ingest.sources.databases.catalog import BLOB, Column, Kind
from hoptrail.ingest.staging.tables import ColumnType

_TYPES: dict[Kind, ColumnType] = {
    "text": "text",
    "integer": "number",
    "decimal": "number",
    "float32": "number",
    "boolean": "boolean",
    "flag": "boolean",
    "date": "date",
    "time": "time",
    "json": "text",
    "binary": "text",
}
_STORAGES: dict[Kind, Storage] = {
    "text": "text",
    "integer": "integer",
    "decimal": "decimal",
    "float32": "float32",
    "boolean": "boolean",
    "flag": "integer",
    "date": "date",
    "time": "time",
}
_CLOCK = r"\d\d:\d\d(?::\d\d(?:\.\d+)?)?(?:Z|[+-]\d\d(?::?\d\d)?)?"
_ISO = {"date": rf"^\d{{4}}-\d\d-\d\d(?:[ T]{_CLOCK})?$", "time": rf"^{_CLOCK}$"}
_NOT_FINITE = {"nan": "NaN", "inf": "INF", "infinity": "INF", "-inf": "-INF", "-infinity": "-INF"}
# The powers of ten that are written out in full.
_PLAIN_EXPONENTS = range(-15, 21)
_BEFORE_CHRIST = re.compile(r"(\d+)(.*?) \(?BC\)?(.*)")


class CellSpeller:
    """Turns one column's batches into text, and records what they held.

    Attributes:
        blobs: How many cells were blobs, and became NULL.
        filled: Whether any other cell had a value.
        not_utf8: The first text that was not UTF-8, as it was decoded.
    """

    def __init__(self, column: Column, encoding: str, loose: bool) -> None:
        """Prepare for a column.

        Args:
            column: As declared.
            encoding: Of text that is not UTF-8.
            loose: Its engine lets a column hold values of any type, as SQLite does.
        """
        self._column, self._encoding = column, encoding
        self._loose = loose
        self._numbers = self._texts = self._misfits = False
        self.blobs, self.filled, self.not_utf8 = 0, False, ""

    def spell(self, cells: Any) -> pa.Array:
        """Return a batch of cells, given as an Arrow array or a sequence, as Arrow text."""
        kind = self._column.kind
        if self._column.is_list:
            lists = cells if isinstance(cells, pa.Array) else pa.array(cells, pa.list_(pa.string()))
            items = _respell(lists.values, kind)
            return pa.ListArray.from_arrays(lists.offsets, items, mask=lists.is_null())
        texts = cells if isinstance(cells, pa.Array) else self._as_text(cells)
        self.filled |= texts.null_count < len(texts)
        if not self._loose:
            return _respell(texts, kind)
        if kind in _ISO:
            fits = pc.match_substring_regex(texts, _ISO[kind])
            self._misfits |= pc.all(fits).as_py() is False
            return pc.if_else(fits, _respell(texts, kind), texts)
        return _respell(texts, kind) if kind == "json" else texts

    def column_type(self) -> ColumnType | None:
        """Return the column's type, once all of it is read. Cells count before a declaration."""
        kind = self._column.kind
        if kind == "flag" and self.filled and not self._loose:
            return "number"  # until it is seen to hold only 0 and 1
        if not self._loose or not self.filled or kind == "interval":
            return _TYPES.get(kind)
        if self._numbers:
            # A numeric column has turned each text that looks like a number into one.
            return "number" if not self._texts or _TYPES.get(kind) == "number" else None
        return _TYPES[kind] if kind in _ISO and not self._misfits else "text"

    def storage(self) -> Storage | None:
        """Return what the engine holds the cells as, or None if some of them were not read."""
        column, kind = self._column, self._column.kind
        if self.blobs:
            return None
        if not self._loose or not self.filled:
            return column.storage or _STORAGES.get(kind, "opaque")
        if self.not_utf8 or kind == "json" or (column.hex_bytes and column.declared_blob):
            return "opaque"
        if not self._texts:
            return "integer" if kind == "integer" else "decimal"
        if self._numbers:  # only a numeric column cannot hold both 5 and "5"
            return "mixed" if kind in ("integer", "decimal") else "opaque"
        return _STORAGES[kind] if kind in _ISO else "text"

    def _as_text(self, cells: Sequence[Any]) -> pa.Array:
        """Convert a batch in Arrow if its cells are of one plain type, and otherwise one by one."""
        types = set(map(type, cells)) - {type(None)}
        try:
            if types <= {str} or types == {bytes}:
                texts = pa.array(cells, pa.string())
                self._texts |= bool(types)
                return texts
            if types <= {int, float}:
                numbers = pa.array(cells, pa.float64() if float in types else pa.int64())
                self._numbers = True
                return _plain_numbers(numbers.cast(pa.string()))
        except (pa.ArrowException, OverflowError):  # not UTF-8, or an integer that would be rounded
            pass
        return pa.array(map(self._cell_text, cells), pa.string(), size=len(cells))

    def _cell_text(self, cell: Any) -> str | None:
        if cell is None:
            return None
        if cell == BLOB:
            self.blobs += 1
            return None
        if isinstance(cell, int | float | Decimal) and not isinstance(cell, bool):
            self._numbers = True
            return _plain_number(str(cell))
        self._texts = True
        if isinstance(cell, timedelta):
            return _duration(f"0 {cell.days} {cell.seconds}.{cell.microseconds:06}")
        if isinstance(cell, dict | list):
            return json.dumps(cell, default=str)
        if not isinstance(cell, bytes):
            return str(cell)
        try:
            return cell.decode()
        except UnicodeDecodeError:
            text = cell.decode(self._encoding, errors="backslashreplace")
            self.not_utf8 = self.not_utf8 or text
            return text


def _respell(texts: pa.Array, kind: Kind) -> pa.Array:
    """Turn an engine's own text for values of one kind into ours."""
    if kind == "float32":
        return _plain_numbers(texts.cast(pa.float64()).cast(pa.float32()).cast(pa.string()))
    if kind == "decimal":
        texts = _plain_numbers(texts)
        for start in (".", "-."):  # as DuckDB writes a decimal with no digits before the point
            texts = _map_where(texts, pc.starts_with(texts, start), _plain_number)
        trimmed = pc.ascii_rtrim(pc.ascii_rtrim(texts, "0"), ".")
        is_fraction = pc.and_not(pc.match_substring(texts, "."), pc.match_substring(texts, "e"))
        return pc.if_else(is_fraction, trimmed, texts)
    if kind == "boolean":
        return texts.cast(pa.bool_()).cast(pa.string())
    if kind in _ISO:
        texts = _replace(texts, r"^(\d+-\d\d-\d\d)T", r"\1 ", only_with="T")
        texts = _replace(texts, r"(?:\.0+|(\.\d*[1-9])0+)($|\D)", r"\1\2", only_with=".")
        texts = _replace(texts, r"(:\d\d(?:\.\d+)?[+-]\d\d)($| )", r"\1:00\2", only_with=":")
        return _map_where(texts, pc.match_substring(texts, "BC"), _signed_year)
    if kind in ("interval", "json"):
        return _map_where(texts, texts.is_valid(), _duration if kind == "interval" else _json)
    return texts


def _replace(texts: pa.Array, pattern: str, replacement: str, only_with: str) -> pa.Array:
    """Replace a pattern, unless a far quicker search shows that no text can hold it."""
    if not pc.any(pc.match_substring(texts, only_with)).as_py():
        return texts
    return pc.replace_substring_regex(texts, pattern, replacement, max_replacements=-1)


def _map_where(texts: pa.Array, mask: pa.Array, spell: Callable[[str], str]) -> pa.Array:
    """Apply a Python function to the texts that a mask selects, once for each distinct one."""
    if not pc.any(mask).as_py():
        return texts
    mask = mask.fill_null(False)
    chosen = texts.filter(mask).dictionary_encode()
    spelled = pa.array([spell(text) for text in chosen.dictionary.to_pylist()], pa.string())
    return pc.replace_with_mask(texts, mask, spelled.take(chosen.indices))


def _plain_numbers(texts: pa.Array) -> pa.Array:
    """Respell the numbers that have an exponent or are not finite."""
    digits = pc.ascii_trim(texts, "0123456789.-")
    return _map_where(texts, pc.not_equal(digits, ""), _plain_number)


def _plain_number(text: str) -> str:
    if name := _NOT_FINITE.get(text.lower()):
        return name
    number = Decimal(text)
    has_exponent = "e" in text.lower() and number.adjusted() not in _PLAIN_EXPONENTS and number
    digits, mark, exponent = format(number, "e" if has_exponent else "f").partition("e")
    return (digits.rstrip("0").rstrip(".") if "." in digits else digits) + mark + exponent


def _signed_year(text: str) -> str:
    """Return "0044-03-15 BC" as ISO 8601 counts it, with a year zero: "-0043-03-15"."""
    if not (parts := _BEFORE_CHRIST.fullmatch(text)):
        return text
    year = int(parts[1]) - 1
    return f"{'-' * bool(year)}{year:04}{parts[2]}{parts[3]}"


def _duration(text: str) -> str:
    """Return "MONTHS DAYS SECONDS" as an ISO 8601 duration, with 24 hours to a day."""
    parts = text.split()
    if len(parts) != 3:
        return text
    months, days, seconds = map(Decimal, parts)
    seconds += days * 86_400
    negative = max(months, seconds) <= 0 and min(months, seconds) < 0
    years, months = divmod(-months if negative else months, 12)
    minutes, seconds = divmod(-seconds if negative else seconds, 60)
    hours, minutes = divmod(minutes, 60)
    days, hours = divmod(hours, 24)
    date, clock = (
        "".join(f"{_plain_number(str(count))}{unit}" for count, unit in fields if count)
        for fields in (
            ((years, "Y"), (months, "M"), (days, "D")),
            ((hours, "H"), (minutes, "M"), (seconds, "S")),
        )
    )
    return f"{'-' * negative}P{date}{'T' * bool(clock)}{clock}" if date or clock else "PT0S"


class _JsonNumber(str):
    """A number of a JSON text, kept as written so that no digit is lost."""

    __slots__ = ()


def _json(text: str) -> str:
    """Return JSON with sorted keys and even spacing. Any other text is returned as it is."""
    try:
        return _dump(json.loads(text, parse_float=_JsonNumber, parse_int=_JsonNumber))
    except (ValueError, RecursionError):
        return text


def _dump(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_dump(key)}: {_dump(value[key])}" for key in sorted(value)) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(_dump, value)) + "]"
    if isinstance(value, _JsonNumber):
        return value
    # Encoding refuses half of a surrogate pair, which JSON can spell and Arrow cannot hold.
    return json.dumps(value, ensure_ascii=False).encode().decode()
