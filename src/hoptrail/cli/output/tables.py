"""An answer's table as lines for the terminal."""

from __future__ import annotations

import math
import shutil
import sys
from collections.abc import Callable, Iterator, Sequence

from rich.cells import cell_len

from hoptrail.answering.answer import Json
from hoptrail.answering.display import is_amount, shortened, table_texts
from hoptrail.cli.output.layout import table_lines
from hoptrail.cli.terminal import printable

_ROWS, _RECORDS = 50, 10
_CELL_LIMITS = (80, 60, 40, 30, 20)  # characters: the first under which the table fits is taken


def result_lines(answer: Json, node_text: Callable[..., str]) -> Iterator[str]:
    """Yield a table's first rows. One too wide for the terminal is listed row by row.

    Args:
        answer: The JSON of an answer that has rows.
        node_text: Gives the text for a cell that is a node.
    """
    width = shutil.get_terminal_size().columns if sys.stdout.isatty() else math.inf
    headings, rows = answer["columns"], table_texts(answer["rows"][:_ROWS], node_text)
    right = {at for at in range(len(headings)) if is_amount(answer, at)}
    for limit in _CELL_LIMITS:
        lines = _grid(headings, rows, right, limit)
        if max(map(cell_len, lines)) <= width:
            break
    else:
        rows = rows[:_RECORDS]
        lines = _records(headings, rows)
    yield from lines
    if more := len(answer["rows"]) - len(rows):
        yield f"  and {more:,} more, which --csv and --json list"


def _grid(headings: Sequence[str], rows: list[list[str]], right: set[int], limit: int) -> list[str]:
    cells = [[shortened(printable(text), limit) for text in row] for row in (headings, *rows)]
    rule = ["─" * max(map(cell_len, column)) for column in zip(*cells, strict=True)]
    return list(table_lines([cells[0], rule, *cells[1:]], right))


def _records(headings: Sequence[str], rows: list[list[str]]) -> list[str]:
    pairs = [pair for row in rows for pair in (("", ""), *zip(headings, row, strict=True))]
    cut = [[shortened(text, _CELL_LIMITS[0]) for text in pair] for pair in pairs[1:]]
    return [line.rstrip() for line in table_lines(cut, ())]
