"""Aligned tables and labelled fields for the terminal."""

from __future__ import annotations

from collections.abc import Container, Iterable, Iterator, Sequence

from rich.cells import cell_len

from hoptrail.cli.terminal import printable


def field_lines(label: str, lines: Iterable[str]) -> Iterator[str]:
    """Yield indented lines, with the label before the first."""
    for number, line in enumerate(lines):
        yield f"  {'' if number else label:<12}{printable(line)}"


def table_lines(rows: Sequence[Sequence[str]], right: Container[int]) -> Iterator[str]:
    """Yield a table's rows, aligned by their width on a terminal (two for a Chinese character).

    Args:
        rows: Rows of equal length, the header first if there is one.
        right: The positions of the columns to align to the right.
    """
    cells = [list(map(printable, row)) for row in rows]
    widths = [max(map(cell_len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        gaps = (" " * (width - cell_len(cell)) for cell, width in zip(row, widths, strict=True))
        padded = (gap + row[i] if i in right else row[i] + gap for i, gap in enumerate(gaps))
        yield "  " + "  ".join(padded).rstrip()
