"""Detect the `--delimiter` and `--quote` that a neo4j-admin file was written for."""

from __future__ import annotations

import re
from collections import defaultdict
from itertools import islice

from hoptrail.ingest.files.messages import how_to_set, quote
from hoptrail.ingest.files.text import read_lines
from hoptrail.ingest.sources.delimited import TextGrid, text_grid

_SAMPLE_LINES = 200
_SAMPLE_CHARACTERS = 10_000  # of each line
_MARK = r"""[^\w\r\n :"'()\[\]{}.+/#-]"""
_ROLE = r":(?:ID|START_ID|END_ID|LABEL|TYPE)\b"
_AFTER_ROLE = re.compile(rf"""{_ROLE}(?:\([^)]*\))?(?:\{{[^}}]*\}})?["']?({_MARK})""")
_BEFORE_ROLE = re.compile(rf"""({_MARK})["']?{_ROLE}""")


def header_delimiter(grid: TextGrid) -> str | None:
    """Return the mark beside a field such as `:ID` in a file's first line, if it has one.

    The rows cannot show it, since their arrays have a delimiter of their own.
    """
    first = _lines(grid, 1)
    match = first and (_AFTER_ROLE.search(first[0]) or _BEFORE_ROLE.search(first[0]))
    return match[1] if match else None


def reopen(grid: TextGrid, delimiter: str) -> TextGrid:
    """Return a file as neo4j-admin reads it, in which quotes always enclose cells.

    Args:
        grid: As it was opened. Its options override what is detected.
        delimiter: Its header's.
    """
    options = grid.origin.options
    single = not options.quote and options.quoted is not False and _single_quoted(grid, delimiter)
    return text_grid(grid.file, delimiter or None, quoted=True, quote="'" if single else None)


def _single_quoted(grid: TextGrid, delimiter: str) -> bool:
    """Return whether single quotes enclose a whole column, or a delimiter, and double ones nothing.

    Where they enclose only some cells, they may be text, and a warning says so.
    """
    mark = re.escape(delimiter or grid.delimiter)
    cell = re.compile(rf"(?:^|{mark}) *(?:('(?:[^']|'')*+') *(?={mark}|$)|([^{mark}]*))")
    columns: defaultdict[int, list[tuple[str, str]]] = defaultdict(list)
    lines = _lines(grid, _SAMPLE_LINES)
    is_headed = bool(lines) and re.search(_ROLE, lines[0]) is not None
    for line in lines[1:] if is_headed and not lines[0].startswith("'") else lines:
        for col, found in enumerate(cell.findall(line)):
            if any(found):
                columns[col].append(found)
    cells = [found for column in columns.values() for found in column]
    enclosed = [text for text, _ in cells if text]
    if not enclosed or any(bare.startswith('"') for _, bare in cells):
        return False
    whole = any(all(text for text, _ in column) for column in columns.values())
    if whole or any(re.search(mark, text) for text in enclosed):
        return True
    setting = how_to_set('quote = "\'"')
    grid.origin.warn(
        f"the single quotes round {quote(enclosed[0][1:-1])} are read as part of it. "
        f"If they enclose cells, {setting}.",
        needs_decision=True,
    )
    return False


def _lines(grid: TextGrid, count: int) -> list[str]:
    filled = (line for _, line in read_lines(grid.file) if line.strip())
    return [line[:_SAMPLE_CHARACTERS].rstrip("\r\n") for line in islice(filled, count)]
