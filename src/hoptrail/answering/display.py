"""Short texts for the items of an answer, shared by the terminal, notebooks and reports."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from hoptrail.graph.terms import AMOUNTS

_Rows = Sequence[Sequence[Mapping[str, Any] | None]]
_NodeText = Callable[[Mapping[str, Any]], str]

_PLACES = 4


def value_text(value: object) -> str:
    """Return a literal or a computed value as it is shown.

    Args:
        value: Text, a number (rounded to four places) or a boolean (shown as yes or no).
    """
    if isinstance(value, bool):
        return "yes" if value else "no"
    return str(round(value, _PLACES) if isinstance(value, float) else value)


def items_text(items: Sequence[Mapping[str, Any]], count: int, node_text: _NodeText) -> str:
    """Return answers on one line, such as "Peru; Chile; and 3 more", or "none".

    Args:
        items: The answers to show, each `{"id", "name"}` or `{"value"}`.
        count: How many answers there are in all.
        node_text: Gives the text for an item that is a node.
    """
    texts = [node_text(item) if "id" in item else value_text(item["value"]) for item in items]
    return list_text(texts, count) if texts else "none"


def list_text(texts: Sequence[str], count: int) -> str:
    """Return the first texts of a list on one line, saying how many more there are.

    Args:
        texts: The entries to show.
        count: The length of the whole list.
    """
    more = f"; and {count - len(texts):,} more" if count > len(texts) else ""
    return "; ".join(texts) + more


def shortened(text: str, limit: int) -> str:
    """Return a text, cut with an ellipsis if it is too long.

    Args:
        text: Any text.
        limit: The most characters in the result.
    """
    return text if len(text) <= limit else text[: limit - 1] + "…"


def node_name(node: Mapping[str, Any]) -> str:
    """Return a node's name, or its id where it has none.

    Args:
        node: As an answer lists it.
    """
    return str(node["name"] or node["id"])


def table_texts(rows: _Rows, node_text: _NodeText = node_name) -> list[list[str]]:
    """Return a table's cells as they are shown. An empty cell is "".

    The computed numbers of a column get equally many decimal places, so that they line up.

    Args:
        rows: Cells as an answer lists them.
        node_text: Gives the text for a cell that is a node.
    """
    columns = [_column_texts(cells, node_text) for cells in zip(*rows, strict=True)]
    return list(map(list, zip(*columns, strict=True)))


def rows_text(rows: _Rows, count: int, node_text: _NodeText = node_name) -> str:
    """Return a table's first rows on one line, such as "Peru | 3; Chile | 2; and 4 more".

    Args:
        rows: The rows to show.
        count: How many rows there are in all.
        node_text: Gives the text for a cell that is a node.
    """
    texts = [" | ".join(row) for row in table_texts(rows, node_text)]
    return list_text(texts, count) if texts else "none"


def is_amount(answer: Mapping[str, Any], column: int) -> bool:
    """Return whether a table's column holds numbers or durations, which align to the right.

    Args:
        answer: Its JSON.
        column: The column's position.
    """
    return bool(answer["column_kinds"]) and answer["column_kinds"][column] in AMOUNTS


def cut_text(answer: Mapping[str, Any]) -> str:
    """Return the words which say that an answer is incomplete.

    Args:
        answer: Its JSON.
    """
    if answer["rows"] is None:
        return "the list of answers is cut short"
    count = len(answer["rows"])
    return f"the table is cut at {count:,} row{'s' * (count != 1)}"


def reading_text(reading: Mapping[str, Any]) -> str:
    """Return how a name was read, such as `"Pery" was read as Peru (respelled)`.

    Args:
        reading: One of an answer's `readings`.
    """
    return f'"{reading["mention"]}" was read as {reading["read_as"]} ({reading["how"]})'


def _column_texts(cells: Sequence[Mapping[str, Any] | None], node_text: _NodeText) -> list[str]:
    values = (cell.get("value") for cell in cells if cell)
    places = max((_places(value) for value in values if isinstance(value, float)), default=0)

    def text(cell: Mapping[str, Any] | None) -> str:
        if cell is None or "id" in cell:
            return node_text(cell) if cell else ""
        if isinstance(value := cell["value"], str | bool):
            return value_text(value)
        return f"{value:.4g}" if 0 < abs(value) < 10**-_PLACES else f"{value:z.{places}f}"

    return list(map(text, cells))


def _places(number: float) -> int:
    return len(f"{number:.{_PLACES}f}".rstrip("0").partition(".")[2])
