"""A grid whose rows are worked out from another's, as they are read."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field

from hoptrail.ingest.tables.grid import Grid, Row


@dataclass(eq=False, kw_only=True)
class _DerivedGrid(Grid):
    read: Callable[[], Iterable[Row]] = field(repr=False)

    def rows(self) -> Iterator[Row]:
        return iter(self.read())


def derived_grid(grid: Grid, read: Callable[[], Iterable[Row]]) -> Grid:
    """Return a grid with other rows, and with the same origin, name and delimiter.

    Args:
        grid: Where the rows come from.
        read: Gives them from the start, each time that it is called.
    """
    return _DerivedGrid(
        grid.origin, grid.path, grid.name, (), grid.discovered, None, grid.delimiter, read=read
    )
