"""An answer's JSON as a pandas data frame. pandas is an extra, so it is imported late."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from importlib import import_module
from typing import Any

from hoptrail.answering.display import node_name
from hoptrail.errors import HoptrailError

_Json = Mapping[str, Any]

_ABOUT = ("question", "status", "reason", "confidence", "complete")
_INTEGER = re.compile(r"[+-]?[0-9]{1,100}")
_LARGEST_EXACT_FLOAT, _LARGEST_INT64 = 2**53, 2**63 - 1
_TIME_TYPES = {"date": "datetime64[us]", "duration": "timedelta64[us]"}


def answer_frame(answer: _Json, table: bool) -> Any:
    """Return the frame that `Answer.to_frame` describes."""
    try:
        pandas = import_module("pandas")
    except ImportError as error:
        raise HoptrailError(
            "a data frame needs pandas.\n"
            "Install the extra, with pip install '.[frames]' in hoptrail's folder."
        ) from error
    if not table:
        frame = pandas.DataFrame(answer["answers"], columns=["id", "name", "value"])
    elif answer["rows"] is None:
        frame = pandas.DataFrame({"answer": list(map(_plain, answer["answers"]))})
    else:
        places = range(len(answer["columns"]))  # two columns may share a heading
        frame = pandas.DataFrame({at: _series(pandas, answer, at) for at in places})
        frame.columns = answer["columns"]
    frame.attrs = {field: answer.get(field) for field in _ABOUT}
    frame.attrs |= {field: answer[field] for field in ("notes", "readings") if table}
    return frame


def _series(pandas: Any, answer: _Json, at: int) -> Any:
    """Return a column with the type of its kind. One with stray text keeps it, as objects."""
    cells = [_plain(row[at]) for row in answer["rows"]]
    if (numeric := answer["numeric"] and answer["numeric"][at]) is None:
        return pandas.Series(cells)
    pairs, kind = list(zip(cells, numeric, strict=True)), answer["column_kinds"][at]
    has_text = any(cell is not None and number is None for cell, number in pairs)
    if kind == "number":
        numbers = [cell if number is None else _exact(cell, number) for cell, number in pairs]
        return pandas.Series(numbers, dtype=object if has_text else _number_type(numbers))
    microseconds = [None if seconds is None else round(seconds * 1e6) for seconds in numeric]
    if kind == "time" or has_text or _number_type(microseconds) != "Int64":
        return pandas.Series(cells)
    return pandas.Series(import_module("numpy").array(microseconds, dtype=_TIME_TYPES[kind]))


def _plain(cell: _Json | None) -> Any:
    if cell is None:
        return None
    return node_name(cell) if "id" in cell else cell["value"]


def _exact(cell: object, number: float) -> float:
    """Return a whole number as an integer, with the digits that a float would lose."""
    if isinstance(cell, str) and _INTEGER.fullmatch(cell):
        return int(cell)
    return int(number) if abs(number) <= _LARGEST_EXACT_FLOAT and number % 1 == 0 else number


def _number_type(numbers: Sequence[float | None]) -> str:
    if any(isinstance(number, float) for number in numbers):
        return "float64"
    return "Int64" if all(abs(number or 0) <= _LARGEST_INT64 for number in numbers) else "object"
