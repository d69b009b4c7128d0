"""Short texts for the items of an answer, shared by the terminal, notebooks and reports."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any


def value_text(value: object) -> str:
    """Return a literal or a computed value as it is shown.

    Args:
        value: Text, a number (rounded to four places) or a boolean (shown as yes or no).
    """
    if isinstance(value, bool):
        return "yes" if value else "no"
    return str(round(value, 4) if isinstance(value, float) else value)


def items_text(
    items: Sequence[Mapping[str, Any]], count: int, node_text: Callable[[Mapping[str, Any]], str]
) -> str:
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
