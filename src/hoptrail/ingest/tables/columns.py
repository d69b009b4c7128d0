"""The cells that tables give each relation, held until their notation is known."""

from __future__ import annotations

from array import array
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import compress
from operator import itemgetter

from hoptrail.errors import InputError
from hoptrail.graph.terms import ValueKind
from hoptrail.ingest.facts import Facts
from hoptrail.ingest.tables.grid import Grid, Row, cell_items


@dataclass(eq=False)
class Column:
    """One relation's cells in one table. `subjects`, `texts` and `lines` run in parallel.

    Attributes:
        declared: The kind of value that a header promises.
        naming: Its cells are names, even those that look like values.
        subjects: The id of the node that each cell describes.
        datatypes: By text, for those that would be misread as plain literals.
    """

    grid: Grid
    relation: str
    declared: ValueKind | None = None
    naming: bool = False
    subjects: list[str] = field(default_factory=list)
    texts: list[str] = field(default_factory=list)
    lines: array[int] = field(default_factory=lambda: array("q"))
    datatypes: dict[str, str] = field(default_factory=dict)

    def add(self, subject: str, text: str, line: int) -> None:
        """Add a cell."""
        self.subjects.append(subject)
        self.texts.append(text)
        self.lines.append(line)

    def extend(self, other: Column) -> None:
        """Add another column's cells."""
        self.subjects += other.subjects
        self.texts += other.texts
        self.lines += other.lines

    def add_rows(
        self, subjects: Sequence[str], rows: Sequence[Row], col: int, separator: str | None = None
    ) -> Column:
        """Add the values at one position of some rows, which have a subject each."""
        cells = [row[col] for _, row in rows]
        if separator or not self.grid.delimiter:  # a text file has no lists
            for subject, (line, _), cell in zip(subjects, rows, cells, strict=True):
                for text in cell_items(cell, separator):
                    self.add(subject, text, line)
        else:
            self.subjects += compress(subjects, cells)
            self.texts += filter(None, cells)
            self.lines.extend(compress(map(itemgetter(0), rows), cells))
        return self

    def warn(self, text: str, message: str) -> None:
        """Record a warning at the line where a cell's text first occurs."""
        self.grid.origin.warn(message, self.lines[self.texts.index(text)])

    def error(self, text: str, cause: str, remedy: str) -> InputError:
        """Return the error to raise at the line where a cell's text first occurs."""
        return self.grid.origin.error(cause, remedy, self.lines[self.texts.index(text)])


class Columns(dict[tuple[Grid, str], Column]):
    """Columns by their grid and relation, each made when it is first asked for."""

    def __missing__(self, key: tuple[Grid, str]) -> Column:
        column = self[key] = Column(*key)
        return column


def add_mediator(facts: Facts, start: str, relation: str, end: str) -> str:
    """Add the unnamed node that holds an edge's own properties. The caller adds its `target`.

    An edge of relation `R` with properties is stored twice: directly, and as `start -R.details->
    mediator -R.target-> end`, with each property `p` on the mediator as `R.p`.
    """
    mediator = stem = f"_:{start}.{relation}.{end}"
    if mediator in facts.nodes:  # a parallel edge
        mediator = f"{stem}.{len(facts.nodes)}"
    facts.add_edge(start, f"{relation}.details", mediator)
    return mediator


def detail_relation(relation: str, name: str) -> str:
    """Return the relation from a mediator to one of its edge's properties."""
    return f"{relation}.{name}{' value' if name in ('details', 'target') else ''}"
