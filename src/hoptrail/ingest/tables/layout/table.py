"""A grid whose layout is known, and its rows of data."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from hoptrail.graph.literals.notations import read_amount
from hoptrail.ingest.files.messages import Origin, how_to_set, quote
from hoptrail.ingest.tables.cells import TOTALS, looks_like_value
from hoptrail.ingest.tables.grid import Grid, Row, used_width
from hoptrail.ingest.tables.layout.units import holds_units

_TOO_MANY = {
    ",": 'A value that contains a comma needs quotes: "Paris, Texas".',
    ";": 'A value that contains a semicolon needs quotes: "tea; coffee".',
    "|": 'A value that contains a bar needs quotes: "a|b".',
    "\t": "A value that contains a tab needs double quotes round it.",
}


class EdgeColumns(NamedTuple):
    """The positions of an edge list's columns. With no `relation`, every edge has the same one."""

    subject: int
    relation: int | None
    object: int


@dataclass(eq=False)
class Table:
    """A grid with its layout.

    Attributes:
        header: One heading for each column. They are made up where `headed` is False.
        start: The number of the first line that may hold data.
        ends: The columns of an edge list, or None for a table of nodes.
    """

    grid: Grid
    header: list[str]
    start: int
    headed: bool = True
    ends: EdgeColumns | None = None

    @property
    def origin(self) -> Origin:
        """Where the table is."""
        return self.grid.origin

    def rows(self) -> Iterator[Row]:
        """Yield the rows of data, without units, repeated headers, totals or a note at the foot.

        Raises:
            InputError: A row has too few or too many cells, and `skip_broken` is off.
        """
        header, width = self.header if self.headed else None, len(self.header)
        last: Row | None = None
        units = self._units_line
        for row in self.grid.rows():
            if row[0] < self.start or row[1] == header or row[0] == units:
                continue
            # One row behind, as the last has rules of its own.
            if last:
                cells = last[1]
                usual = len(cells) == width and ("" not in cells or TOTALS.isdisjoint(cells))
                if usual or self._is_data(*last):
                    yield last
            last = row
        if last and self.is_data(*last, is_last=True):
            yield last

    def is_data(self, line: int, cells: list[str], is_last: bool = False) -> bool:
        """Return whether a row from `start` on is data. One that is not gets a warning if need be.

        Args:
            line: Its number.
            cells: As the grid gives them.
            is_last: No row follows, so it may be a total with every cell filled, or a note.

        Raises:
            InputError: It has too few or too many cells, and `skip_broken` is off.
        """
        if line == self._units_line or (is_last and self._is_footer(line, cells)):
            return False
        return self._is_data(line, cells)

    @cached_property
    def _units_line(self) -> int | None:
        """The number of a row of units under the header, if there is one. It gets a warning."""
        rows = [row for row in self.grid.sample if row[0] >= self.start]
        if not (self.headed and rows[1:]) or self.grid.row_type:
            return None
        (line, first), below = rows[0], [cells for _, cells in rows[1:]]
        if self.origin.options.totals is False or not holds_units(first, below):
            return None
        self._leave_out(line, f"units, {quote(', '.join(filter(None, first)))}")
        return line

    def _is_data(self, line: int, cells: list[str]) -> bool:
        width = len(self.header)
        if self.headed and cells[:width] == self.header:
            return False
        if (len(cells) < width or "" in cells[:width]) and self._is_labelled_total(cells):
            self._leave_out(line, "totals")
            return False
        if cells[0].startswith(("#", "```")) and not any(cells[1:]) and len(cells) < width:
            return False
        if len(cells) < width or any(cells[width:]):
            found = len(cells) if len(cells) < width else used_width(cells)
            shown = ", ".join(heading for heading in self.header[:6] if heading)
            self.origin.reject_line(
                line,
                f"expected {width} columns ({shown}{', …' if width > 6 else ''}), found {found}",
                _TOO_MANY.get(self.grid.delimiter, "Give every column a heading.")
                if found > width
                else "Give every column a cell, and remove notes from among the rows.",
            )
            return False
        return True

    def _is_footer(self, line: int, cells: list[str]) -> bool:
        totals = self.origin.options.totals
        if totals or (self._is_labelled_total(cells) and self._adds_up(line, cells)):
            self._leave_out(line, "totals")
            return True
        first, *others = filter(None, cells)
        prose = ": " in first or len(first.split()) > 5
        if totals is None and self.ends is None and len(self.header) > 2 and prose and not others:
            self._leave_out(line, f"a note, {quote(first)}")
            return True
        return False

    def _is_labelled_total(self, cells: list[str]) -> bool:
        if self.origin.options.totals is False or TOTALS.isdisjoint(cells):
            return False
        filled = [cell for cell in cells if cell]
        labelled = len(filled) > 1 or filled[0].endswith(":")
        return labelled and sum(not looks_like_value(cell) for cell in filled) == 1

    def _adds_up(self, line: int, cells: list[str]) -> bool:
        """Return whether a row called "Total" sums those above it. A company may have that name."""
        if "" in cells[: len(self.header)]:
            return True
        totals = {
            (col, mark): _number(cell, mark) for col, cell in enumerate(cells) for mark in (0, 1)
        }
        sums = {key: 0.0 for key, total in totals.items() if total}
        for number, row in self.grid.rows():
            for col, mark in sums if self.start <= number < line else ():
                sums[col, mark] += _number(row[col], mark) if col < len(row) else 0.0
        if any(math.isclose(totals[key], parts, rel_tol=1e-3) for key, parts in sums.items()):
            return True
        self.origin.warn(
            "this row is read as data, since it is not the sum of the others. "
            f"To leave it out, {how_to_set('totals = true')}.",
            line,
        )
        return False

    def _leave_out(self, line: int, what: str) -> None:
        self.origin.warn(
            f"this row is left out as {what}. To keep it, {how_to_set('totals = false')}.", line
        )


def _number(cell: str, mark: int) -> float:
    amount = read_amount(cell)
    return float(amount[mark] or 0) if amount else 0.0
