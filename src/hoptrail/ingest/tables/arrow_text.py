"""Spell Arrow arrays of any type as text, as `cell_text` spells Python's values."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from hoptrail.ingest.staging.tables import ColumnType, StagedColumn
from hoptrail.ingest.tables.grid import ListCell, TypedNumber, cell_items, cell_text

_IN_DOUBT = re.compile(r"-?\d{1,3}\.\d{3}%?")
_NO_TEXT = pa.scalar(None, pa.string())


def is_list(kind: pa.DataType) -> bool:
    """Return whether an Arrow type is any kind of list. A map is none."""
    return hasattr(kind, "value_field") and not pa.types.is_map(kind)


def item_type(kind: pa.DataType) -> pa.DataType:
    """Return the type of the single values in a type's lists and dictionaries, at any depth."""
    return item_type(kind.value_type) if is_list(kind) or pa.types.is_dictionary(kind) else kind


def items(array: pa.Array) -> pa.Array:
    """Return the single values in an array's lists, at any depth, or in its dictionary."""
    if pa.types.is_dictionary(array.type):
        return array.dictionary
    return items(array.flatten()) if is_list(array.type) else array


def is_binary(kind: pa.DataType) -> bool:
    """Return whether an Arrow type holds bytes that are not declared to be text."""
    plain = kind in (pa.binary(), pa.large_binary(), pa.binary_view())
    return plain or pa.types.is_fixed_size_binary(kind)


def column_type(kind: pa.DataType) -> ColumnType | None:
    """Return what a column of an Arrow type is stored as, or None if it is text."""
    kind = item_type(kind)
    if pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_decimal(kind):
        return "number"
    if pa.types.is_date(kind) or pa.types.is_timestamp(kind):
        return "date"
    return "time" if pa.types.is_time(kind) else "boolean" if pa.types.is_boolean(kind) else None


def spell(array: pa.Array, as_hex: bool = False) -> pa.Array:
    """Return an array's cells as stripped text, with null for empty ones. Lists stay lists.

    Args:
        array: Of any type.
        as_hex: Its bytes are ids, and not UTF-8.
    """
    kind = array.type
    if pa.types.is_dictionary(kind):
        if len(array.dictionary) > len(array):
            return spell(array.dictionary_decode(), as_hex)
        return spell(array.dictionary, as_hex).take(array.indices)
    if is_list(kind):
        return _spell_lists(array, as_hex)
    if is_binary(kind) and as_hex:
        return _without_empty(_map_distinct(array.cast(pa.binary()), bytes.hex))
    if is_binary(kind) or kind in (pa.string(), pa.large_string(), pa.string_view()):
        return _spell_texts(array.cast(pa.binary()).cast(pa.string()))
    if pa.types.is_floating(kind):
        return _spell_floats(array)
    if pa.types.is_timestamp(kind):
        return _spell_timestamps(array)
    if pa.types.is_date(kind) or column_type(kind) in ("number", "boolean"):
        return array.cast(pa.string())
    if pa.types.is_time(kind):
        clock = array.cast(pa.time64("us"), safe=False).cast(pa.string())
        return pc.replace_substring(clock, ".000000", "")
    if pa.types.is_duration(kind):
        return _map_distinct(array.cast(pa.duration("us"), safe=False), cell_text)
    return pa.array([cell_text(value) or None for value in array.to_pylist()], pa.string())


def as_lists(texts: pa.Array) -> pa.Array:
    """Return a result of `spell` as lists: of one item each, unless they are lists already."""
    if is_list(texts.type):
        return texts
    offsets = pa.array(np.arange(len(texts) + 1, dtype=np.int32))
    return pa.ListArray.from_arrays(offsets, texts, mask=texts.is_null())


def text_array(cells: Sequence[str], column: StagedColumn) -> pa.Array:
    """Return results of `cell_text` as an Arrow array, and record which were stored as numbers.

    Args:
        cells: An empty one becomes null.
        column: Says whether to make lists. It must start with the type "number", which it keeps
            only while every cell is one.
    """
    texts = [text for cell in cells for text in cell_items(cell, None)]
    numbers = [text for text in texts if isinstance(text, TypedNumber)]
    if len(numbers) < len(texts):
        column.type = None
    # Only 1.234 can be read in two ways. One other decimal shows that its point proves nothing.
    decimals = [text for text in numbers if "." in text]
    column.stored_numbers.update(text for text in decimals if _IN_DOUBT.fullmatch(text))
    if not column.stored_numbers:
        column.stored_numbers.update(decimals[:1])
    if column.is_list:
        return pa.array([cell_items(cell, None) or None for cell in cells], pa.list_(pa.string()))
    return _without_empty(pa.array(cells, pa.string()))


def python_cells(texts: pa.Array, column: StagedColumn) -> list[str]:
    """Return a result of `spell` as a grid's cells, with "" for an empty one."""

    def typed(text: str) -> str:
        is_number = column.type == "number" or text in column.stored_numbers
        return TypedNumber(text) if is_number else text

    def listed(values: list[str]) -> str:
        cell = ListCell("|".join(values))
        cell.items = list(map(typed, values))
        return cell

    convert: Callable[[Any], str] = listed if column.is_list else typed
    return [convert(cell) if cell else "" for cell in texts.to_pylist()]


def _without_empty(texts: pa.Array) -> pa.Array:
    is_empty = pc.equal(texts, "")
    return pc.if_else(is_empty, _NO_TEXT, texts) if pc.any(is_empty).as_py() else texts


def _map_distinct(array: pa.Array, convert: Callable[[Any], str]) -> pa.Array:
    encoded = array.dictionary_encode()
    texts = pa.array(map(convert, encoded.dictionary.to_pylist()), pa.string())
    return texts.take(encoded.indices)


def _spell_texts(texts: pa.Array) -> pa.Array:
    if pc.any(pc.match_substring(texts, "\0")).as_py():
        texts = pc.replace_substring(texts, "\0", "")
    return _without_empty(pc.utf8_trim_whitespace(texts))


def _spell_floats(numbers: pa.Array) -> pa.Array:
    if numbers.type != pa.float64():  # 0.1, and not 0.10000000149
        numbers = numbers.cast(pa.float32()).cast(pa.string()).cast(pa.float64())
    # Arrow and Python choose an exponent at different sizes, and agree between these.
    size = pc.abs(numbers)
    is_usual = pc.and_(pc.greater_equal(size, 1e-4), pc.less(size, 1e10))
    is_other = pc.invert(is_usual).fill_null(False)
    others = _without_empty(_map_distinct(numbers.filter(is_other), cell_text))
    return pc.replace_with_mask(numbers.cast(pa.string()), is_other, others)


def _spell_timestamps(stamps: pa.Array) -> pa.Array:
    zone = stamps.type.tz
    texts = stamps.cast(pa.timestamp("us", zone), safe=False).cast(pa.string())
    texts = pc.replace_substring(pc.replace_substring(texts, ".000000", ""), " ", "T")
    if zone is None:
        is_midnight = pc.ends_with(texts, "T00:00:00")
        return pc.if_else(is_midnight, pc.replace_substring(texts, "T00:00:00", ""), texts)
    texts = pc.replace_substring(texts, "Z", "+0000")
    return pc.binary_replace_slice(texts, -2, -2, ":")


def _spell_lists(lists: pa.Array, as_hex: bool) -> pa.Array:
    """Return lists of texts, without empty items. Lists within lists are flattened."""
    values, rows = lists, np.arange(len(lists))
    while is_list(values.type):
        values = values.cast(pa.large_list(values.type.value_type))
        lengths = pc.list_value_length(values).fill_null(0).to_numpy()
        values, rows = values.flatten(), rows.repeat(lengths)
    texts = spell(values, as_hex)
    offsets = rows[np.asarray(texts.is_valid())].searchsorted(np.arange(len(lists) + 1))
    is_empty = pa.array(offsets[1:] == offsets[:-1])
    return pa.ListArray.from_arrays(pa.array(offsets, pa.int32()), texts.drop_null(), mask=is_empty)
