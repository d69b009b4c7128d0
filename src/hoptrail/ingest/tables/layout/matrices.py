"""Recognise an adjacency matrix, and read it as an edge list."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from hoptrail.ingest.files.messages import how_to_set, quote
from hoptrail.ingest.tables.cells import TOTALS, is_missing, looks_like_value
from hoptrail.ingest.tables.grid import Grid, Row, used_width
from hoptrail.ingest.tables.layout.derived import derived_grid
from hoptrail.ingest.tables.layout.headings import UNNAMED_RELATION, table_noun
from hoptrail.ingest.tables.layout.table import EdgeColumns, Table

_NO_EDGE = re.compile(r"([+-]?0+([.,]0*)?(e[+-]?\d+)?|false|no)?", re.IGNORECASE)
_EDGE = re.compile(r"1([.,]0*)?(e[+-]?0+)?|true|yes|x", re.IGNORECASE)
_NUMBER = re.compile(r"[+-]?(\d[\d.,]*|\.\d+)(e[+-]?\d+)?", re.IGNORECASE)
_GENERIC_WORDS = {"adj", "adjacency", "matrix", "mat"}
_MAX_TITLE_ROWS = 3
_FEWEST_UNLABELLED = 4  # three columns of numbers are an edge list


class _Shape(NamedTuple):
    """Where a matrix's nodes and cells are.

    Attributes:
        nodes: By column. The last may be the heading of a column of totals.
        start: The first line of cells.
        labelled_rows: Each row begins with its node.
    """

    nodes: list[str]
    start: int
    labelled_rows: bool


def matrix_edges(grid: Grid) -> Table | None:
    """Return an edge from row to column for each cell that is not 0, if a grid is such a matrix.

    Args:
        grid: An option that chooses its columns keeps it from being one.

    Raises:
        InputError: A later row is too long or holds a word, and `skip_broken` is off.
    """
    options = grid.origin.options
    if grid.row_type or options.id or options.name or options.subject or options.object:
        return None
    if (shape := _find_shape(grid)) is None:
        return None
    words = (word for word in table_noun(grid.name).split() if word not in _GENERIC_WORDS)
    relation = options.relation if isinstance(options.relation, str) else ""
    if not relation:
        relation = " ".join(words) or UNNAMED_RELATION
        grid.origin.warn(
            f"it is read as an adjacency matrix, whose edges are called {quote(relation)}. "
            f"""To rename them, {how_to_set('relation = "NAME"')}."""
        )
    is_weighted = not all(_EDGE.fullmatch(cell) for _, (*_, cell) in _edges(grid, shape, relation))
    header = ["source", "relation", "target", "weight"][: 4 if is_weighted else 3]
    edges = derived_grid(
        grid, lambda: ((line, row[: len(header)]) for line, row in _edges(grid, shape, relation))
    )
    edges.row_type = "edges"
    return Table(edges, header, 0, headed=False, ends=EdgeColumns(0, 1, 2))


def _find_shape(grid: Grid) -> _Shape | None:
    sample = grid.sample
    for top, (line, header) in enumerate(sample[:_MAX_TITLE_ROWS]):
        rows = [cells for _, cells in sample[top + 1 :]]
        if len(header) - header.count("") < 2:
            continue
        header = header[: used_width(header)]
        # R leaves out the corner, so that its header is one cell short.
        for headings, corner in ((header[1:], header[0]), (header, "")):
            nodes = _spelled_as_rows(headings, rows)
            if _labels_agree(nodes, rows, corner):
                return _Shape(nodes, line + 1, labelled_rows=True)
        if not any(map(looks_like_value, header)) and all(header) and _is_square(rows, len(header)):
            return _Shape(header, line + 1, labelled_rows=False)
        if _is_square([header, *rows], len(header)):
            return _Shape([str(n + 1) for n in range(len(header))], line, labelled_rows=False)
        if not rows or used_width(rows[0]) <= len(header) + 1:  # else these head groups of columns
            break
    return None


def _spelled_as_rows(headings: Sequence[str], rows: Sequence[list[str]]) -> list[str]:
    """Return the headings, each replaced by a row's label that differs only in case or encoding."""

    def key(text: str) -> str:
        return unicodedata.normalize("NFKC", text).casefold()

    labels = {cells[0] for cells in rows}
    by_key = {key(cells[0]): cells[0] for cells in rows}
    return [text if text in labels else by_key.get(key(text), text) for text in headings]


def _labels_agree(nodes: Sequence[str], rows: Sequence[list[str]], corner: str) -> bool:
    """Return whether the rows start with the columns' headings, and go on with numbers."""
    labels = [cells[0] for cells in rows]
    if labels and labels[-1] in TOTALS and labels[-1] not in nodes:
        labels.pop()
    across, down = set(nodes), set(labels)
    if min(len(across), len(down)) < 2 or len(across) < len(nodes) or len(down) < len(labels):
        return False
    if "" in across or looks_like_value(corner) or max(map(used_width, rows)) > len(nodes) + 1:
        return False
    if any(map(looks_like_value, nodes)):  # numbers may agree by chance
        is_sorted_alike = len(rows) > len(nodes) // 2 or not corner
        agree = is_sorted_alike and labels == nodes[: len(labels)]
        agree = agree and max(map(len, rows)) > len(nodes)
    else:
        agree = down <= across or (across <= down and 2 * len(across) > len(down))
    return agree and all(_is_entry(cell) for cells in rows for cell in cells[1:])


def _is_square(rows: Sequence[list[str]], size: int) -> bool:
    """Return whether some rows are a square of numbers in which no node has an edge to itself."""
    return (
        len(rows) == size >= _FEWEST_UNLABELLED
        and all(len(row) == size and _NO_EDGE.fullmatch(row[at]) for at, row in enumerate(rows))
        and all(_NUMBER.fullmatch(cell) for cells in rows for cell in cells)
    )


def _is_entry(cell: str) -> bool:
    return _is_gap(cell) or bool(_NUMBER.fullmatch(cell) or _EDGE.fullmatch(cell))


def _is_gap(cell: str) -> bool:
    return cell == "0" or _NO_EDGE.fullmatch(cell) is not None or is_missing(cell)


def _edges(grid: Grid, shape: _Shape, relation: str) -> Iterator[Row]:
    """Yield each edge's source, relation, target and cell."""
    rows = (row for row in grid.rows() if row[0] >= shape.start)
    totals = TOTALS if grid.origin.options.totals is not False else frozenset()
    has_warned = False
    for number, (line, cells) in enumerate(rows):
        source, *entries = cells if shape.labelled_rows else [shape.nodes[number], *cells]
        filled = [(col, cell) for col, cell in enumerate(entries) if not _is_gap(cell)]
        if any(col >= len(shape.nodes) or not _is_entry(cell) for col, cell in filled):
            cause = f"expected a node and at most {len(shape.nodes):,} numbers, as in a matrix"
            grid.origin.reject_line(line, cause, "Write 0 where there is no edge.")
            continue
        for col, cell in filled:
            if source not in totals and shape.nodes[col] not in totals:
                yield line, [source, relation, shape.nodes[col], cell]
            elif not has_warned:
                has_warned, keep = True, how_to_set("totals = false")
                grid.origin.warn(f"the matrix's totals are left out. To keep them, {keep}.")
