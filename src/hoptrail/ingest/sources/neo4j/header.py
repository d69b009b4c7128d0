"""Find the headers of a property graph's CSV files, and the data files that each one describes."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial

from hoptrail.ingest.sources.delimited import TextGrid
from hoptrail.ingest.sources.neo4j.fields import (
    CHANGE_ROLES,
    MAX_FIELD_LENGTH,
    Field,
    join_options,
    parse_field,
)
from hoptrail.ingest.sources.neo4j.marks import header_delimiter, reopen
from hoptrail.ingest.tables.grid import Grid, Row, used_width
from hoptrail.ingest.tables.layout.derived import derived_grid
from hoptrail.ingest.tables.layout.detection import MAX_TITLE_ROWS
from hoptrail.ingest.tables.layout.table import Table

# In lower case, `x:id` alone could as well be a relation in a file of triples.
_KEY_FIELD = re.compile(
    r"(:ID|(?i:(?<![^\W_]):(?:id|label)|:id(?=\()))(\([^)]*\))?(\{[^}]*\}?)?$"
    r"|(?i::(?:start|end)_id)(\([^)]*\))?(\{[^}]*\}?|:\w+)?$"
)
_APOC_NODE, _APOC_EDGE = ["_id", "_labels"], ["_start", "_end", "_type"]
_GREMLIN_NODE = {"~id": ":ID", "~label": ":LABEL"}
_GREMLIN_EDGE = {"~id": ":IGNORE", "~label": ":TYPE", "~from": ":START_ID", "~to": ":END_ID"}
_CARDINALITY = re.compile(r"\((single|set)\)", re.IGNORECASE)
_BOOL = re.compile(r":bool\b", re.IGNORECASE)


@dataclass
class Header:
    """A header, with its own table and those without a header that continue it.

    Attributes:
        fields: One for each column.
        apoc_split: In APOC's one table, the first column of the relationships. That table has two
            headers, each of which ignores the other's columns.
    """

    fields: list[Field]
    tables: list[Table]
    apoc_split: int | None = None

    @property
    def grid(self) -> Grid:
        """The grid that holds the header row."""
        return self.tables[0].grid

    @property
    def has_changes(self) -> bool:
        """Whether its rows may update or delete what other rows made."""
        return any(own.type in CHANGE_ROLES for own in self.fields)

    def find(self, *roles: str) -> list[int]:
        """Return the positions of the fields with some roles, such as `LABEL`."""
        return [col for col, own in enumerate(self.fields) if own.type in roles]

    def add_data(self, grid: Grid) -> None:
        """Add a grid that has no header of its own, and is read under this one."""
        if isinstance(grid, TextGrid):
            grid = reopen(grid, self.grid.delimiter)
        self.tables.append(self.table(grid, self.tables[0].header, 0))

    def table(self, grid: Grid, headings: list[str], start: int) -> Table:
        """Return a grid's rows from a line on. One that deletes needs no cells after its ids."""
        if self.has_changes and grid.delimiter:
            grid = derived_grid(grid, partial(_padded, grid, len(headings)))
        return Table(grid, headings, start)


def _padded(grid: Grid, width: int) -> Iterator[Row]:
    return ((line, cells + [""] * (width - len(cells))) for line, cells in grid.rows())


def find_headers(grids: Sequence[Grid]) -> tuple[list[Header], list[Grid]]:
    """Sort grids into those of a property graph and the rest.

    A header file is continued by the files that share the start of its name (`people_header.csv`,
    `people-part1.csv`), or failing those by the files that directly follow it.

    Args:
        grids: All of an import, in the order given.

    Returns:
        The headers of neo4j-admin, APOC and Neptune, and the grids that belong to none.

    Raises:
        InputError: A header is not valid, or has no data.
    """
    # Without their vertices, Gremlin's edges are a plain edge list.
    vertices = any("~id" in row and "~from" not in row for row in map(_first_row, grids))
    exports = {grid: found for grid in grids if (found := _export_headers(grid, vertices))}
    headers = {g: header for g in grids if g not in exports and (header := _read_header(g))}
    header_only = {
        grid: header
        for grid, header in headers.items()
        if header.grid.sample[-1][0] < header.tables[0].start
    }
    rest = []
    for grid in grids:
        if grid not in headers and grid not in exports:
            if owners := [owner for owner in header_only if _continues(grid, owner)]:
                ranks = {o: (len(_name_stem(o)), o.path.parent == grid.path.parent) for o in owners}
                header_only[max(ranks, key=ranks.__getitem__)].add_data(grid)
            else:
                rest.append(grid)
    for owner, header in header_only.items():
        if len(header.tables) > 1 or "header" not in owner.name.lower():
            continue
        for grid in grids[grids.index(owner) + 1 :]:
            if grid not in rest:
                break
            rest.remove(grid)
            header.add_data(grid)
        if len(header.tables) == 1:
            raise owner.origin.error(
                "this is a header with no data file",
                "Give its data too, named alike: people_header.csv and people.csv.",
            )
    by_grid = exports | {grid: [header] for grid, header in headers.items()}
    return [header for grid in grids for header in by_grid.get(grid, ())], rest


def _header_row(grid: Grid) -> Row | None:
    for line, cells in grid.sample[:MAX_TITLE_ROWS]:
        if any(_KEY_FIELD.search(cell[:MAX_FIELD_LENGTH].strip("\"'")) for cell in cells):
            return line, cells
        if len(cells) - cells.count("") > 2:  # no title is that wide
            break
    return None


def _read_header(grid: Grid) -> Header | None:
    if grid.row_type:
        return None
    if isinstance(grid, TextGrid):
        delimiter = header_delimiter(grid)
        if delimiter or _header_row(grid):
            grid = reopen(grid, delimiter or grid.delimiter)
    if (row := _header_row(grid)) is None:
        return None
    line, cells = row
    cells = join_options(cells[: used_width(cells)])
    header = Header([parse_field(grid.origin, line, cell) for cell in cells], [])
    header.tables.append(header.table(grid, cells, line + 1))
    return _checked(header, line)


def _checked(header: Header, line: int) -> Header:
    ids, starts, ends = (bool(header.find(role)) for role in ("ID", "START_ID", "END_ID"))
    if starts != ends or (ids and starts):
        raise header.grid.origin.error(
            "expected one :ID column, or else one :START_ID and one :END_ID",
            "Give a file of nodes the first, and a file of relationships the other two.",
            line,
        )
    return header


def _name_stem(header: Grid) -> str:
    """Return a header file's name without the word "header": how its data files' names begin."""
    return re.sub(r"[\W_]*headers?", "", header.name.lower()).strip("_-. ")


def _continues(grid: Grid, header: Grid) -> bool:
    stem = _name_stem(header)
    return grid.name.lower().startswith(stem) if stem else grid.path.parent == header.path.parent


def _first_row(grid: Grid) -> list[str]:
    return grid.sample[0][1] if grid.sample and not grid.row_type else []


def _export_headers(grid: Grid, vertices: bool) -> list[Header]:
    """Return neo4j-admin's equivalent of APOC's or Neptune's header, if the grid has one."""
    row = _first_row(grid)
    names = [heading.partition(":")[0] for heading in row]
    split = names.index("_start") if "_start" in names else None
    if split and names[:2] == _APOC_NODE and names[split : split + 3] == _APOC_EDGE:
        # With `useTypes` every heading has a type. Otherwise a colon is part of a property's name.
        typed = row if ":" in row[0] else [heading and f"{heading}:string" for heading in row]
        equivalents = [
            [":ID", ":LABEL", *typed[2:split], *[""] * (len(row) - split)],
            [*[""] * split, ":START_ID", ":END_ID", ":TYPE", *typed[split + 3 :]],
        ]
    elif vertices and not _GREMLIN_EDGE.keys().isdisjoint(row):
        roles, split = _GREMLIN_EDGE if "~from" in row else _GREMLIN_NODE, None
        plain = (
            roles.get(cell) or _BOOL.sub(":boolean", _CARDINALITY.sub("", cell)) for cell in row
        )
        equivalents = [[cell.replace("\\:", ":") for cell in plain]]
    else:
        return []
    line = grid.sample[0][0]
    table = Table(grid, row, line + 1)
    fields = ([parse_field(grid.origin, line, cell) for cell in own] for own in equivalents)
    return [_checked(Header(own, [table], split), line) for own in fields]
