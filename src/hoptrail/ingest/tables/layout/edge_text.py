"""Edge lists as network collections publish them: with comments, and often split by spaces."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import islice, takewhile

from hoptrail.ingest.files.text import read_lines
from hoptrail.ingest.sources.delimited import TextGrid, text_grid
from hoptrail.ingest.tables.grid import Grid, Row
from hoptrail.ingest.tables.layout import headings
from hoptrail.ingest.tables.layout.derived import derived_grid
from hoptrail.ingest.tables.layout.pairs import heads_pair

_COMMENT = re.compile(r"[#%](?![,;|\t])")
_WORD = r'[^\s,;|"]++'
_EDGE = re.compile(
    rf"({_WORD})(?P<mark>[\t,;|]| +)({_WORD})(?:(?P=mark)[+-]?[\d.]+(?:[eE][+-]?\d+)?){{0,2}}"
)
_SUFFIXES = {".edges", ".edgelist", ".el", ".ncol"}
_SAMPLE_LINES = 200
_LONGEST_LINE = 1000


def without_comments(grid: Grid) -> Grid:
    """Return a file of two ids a line without its comments, and split by spaces if it is so.

    Args:
        grid: Any other is returned as it is. The last comment may be the header.
    """
    if not isinstance(grid, TextGrid):
        return grid
    filled = (
        (n, line[:_LONGEST_LINE].strip()) for n, line in read_lines(grid.file) if line.strip()
    )
    lines = list(islice(filled, _SAMPLE_LINES))
    comments = list(takewhile(lambda entry: _COMMENT.match(entry[1]), lines))
    data = [line for _, line in lines if not _COMMENT.match(line)]
    matches = [match for line in data if (match := _EDGE.fullmatch(line))]
    marks = {match["mark"][0] for match in matches}
    if len(marks) != 1 or not all(map(_EDGE.fullmatch, data[1:])):
        return grid
    delimiter = grid.origin.options.delimiter or marks.pop()
    rows = [_split(line, delimiter) for line in data]
    if delimiter == " ":
        # Two words a line may as well be one column of names.
        is_coded = all(re.search(r"\d", cell) for cells in rows[1:] or rows for cell in cells[:2])
        is_named = not _SUFFIXES.isdisjoint(grid.path.suffixes) or _is_header(rows[0], rows[1:])
        if not (is_coded or is_named or (comments and _has_shared_ends(rows))):
            return grid
    elif all(_EDGE.fullmatch(line) for _, line in comments):  # none, or nodes such as `#tag`
        return grid
    source = text_grid(grid.file, delimiter)
    heading = _split(comments[-1][1].lstrip("#% "), delimiter) if comments else []
    is_headed = len(heading) == len(rows[-1]) and (delimiter != " " or _is_header(heading, rows))
    start = lines[len(comments)][0]

    def read() -> Iterator[Row]:
        if is_headed:
            yield comments[-1][0], heading
        # Further down, `#tag` may be a node.
        for line, cells in source.rows():
            is_comment = cells[0] in ("#", "%") or cells[0].startswith(("# ", "% "))
            if line >= start and not is_comment:
                yield line, cells

    return derived_grid(source, read)


def _split(line: str, delimiter: str) -> list[str]:
    return [cell.strip() for cell in line.split(None if delimiter == " " else delimiter)]


def _has_shared_ends(rows: list[list[str]]) -> bool:
    return not {cells[0] for cells in rows}.isdisjoint(
        cell for cells in rows for cell in cells[1:2]
    )


def _is_header(cells: list[str], below: list[list[str]]) -> bool:
    ends = (headings.end_column(cells, known) for known in (headings.SUBJECTS, headings.OBJECTS))
    return None not in ends or heads_pair(cells, below)
