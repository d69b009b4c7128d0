"""The headers of neo4j-admin's CSV files, and the data files that each one describes.

The exports of APOC and Amazon Neptune are rewritten under such headers.
"""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from hoptrail.graph.terms import ValueKind
from hoptrail.ingest.files.messages import Origin, quote
from hoptrail.ingest.sources.delimited import TextGrid, text_grid
from hoptrail.ingest.tables.grid import Grid, Row, cell_text, used_width
from hoptrail.ingest.tables.layout.detection import MAX_TITLE_ROWS
from hoptrail.ingest.tables.layout.table import Table

ARRAY_DELIMITER = ";"
VALUE_KINDS: dict[str, ValueKind] = {
    **dict.fromkeys(("INT", "INTEGER", "LONG", "SHORT", "BYTE", "FLOAT", "DOUBLE"), "number"),
    **dict.fromkeys(("DATE", "DATETIME", "LOCALDATETIME"), "date"),
}
ROLES = {"ID", "START_ID", "END_ID", "LABEL", "TYPE", "IGNORE"}
_TEXT_TYPES = {"STRING", "CHAR", "BOOLEAN", "TIME", "LOCALTIME", "POINT", "DURATION", "VECTOR"}
_TYPES = {*ROLES, *VALUE_KINDS, *_TEXT_TYPES}
_MAX_FIELD_LENGTH = 500
_FIELD = re.compile(
    r"(?P<name>.*?):(?P<type>\w+)(?P<array>\[\])?(\((?P<space>[^)]*)\))?(?P<options>\{.*\})?"
)
# In lower case, `x:id` alone could as well be a relation in a file of triples.
_KEY_FIELD = re.compile(
    r"(:ID|(?i:(?<![^\W_]):(?:id|label)|:start_id|:end_id|:id(?=\()))(\([^)]*\))?(\{[^}]*\})?"
    r"$"
)
_APOC_NODE, _APOC_EDGE = ["_id", "_labels"], ["_start", "_end", "_type"]
_GREMLIN_NODE = {"~id": ":ID", "~label": ":LABEL"}
_GREMLIN_EDGE = {"~id": ":IGNORE", "~label": ":TYPE", "~from": ":START_ID", "~to": ":END_ID"}
_CARDINALITY = re.compile(r"\((single|set)\)", re.IGNORECASE)
_BOOL = re.compile(r":bool\b", re.IGNORECASE)


@dataclass(frozen=True)
class Field:
    """One field of a header, such as `born:int`, `tags:string[]` or `:START_ID(Person)`.

    Attributes:
        type: A value type or one of `ROLES`, in upper case.
        separator: What separates an array's items, or None for a single value.
        space: The ID space, such as "Person".
        label: A label that the field's options give to every node.
    """

    name: str
    type: str = "STRING"
    separator: str | None = None
    space: str = ""
    label: str = ""


@dataclass
class Header:
    """A header, with its own table and those without a header that continue it."""

    fields: list[Field]
    tables: list[Table]

    @property
    def grid(self) -> Grid:
        """The grid that holds the header row."""
        return self.tables[0].grid

    def find(self, role: str) -> list[int]:
        """Return the positions of the fields with a role, such as `LABEL`."""
        return [col for col, field in enumerate(self.fields) if field.type == role]

    def add_data(self, grid: Grid) -> None:
        """Add a grid that has no header of its own, and is read under this one."""
        if isinstance(grid, TextGrid):
            grid = text_grid(grid.file, self.grid.delimiter or None, quoted=True)
        self.tables.append(Table(grid, self.tables[0].header, 0))


def find_headers(grids: Sequence[Grid]) -> tuple[list[Header], list[Grid]]:
    """Sort grids into those of a property graph and the rest.

    A header file is continued by the files that share the start of its name (`people_header.csv`,
    `people-part1.csv`), or failing those by the files that directly follow it.
    """
    headers = {grid: header for grid in grids if (header := _read_header(grid))}
    header_only = {
        grid: header
        for grid, header in headers.items()
        if grid.sample[-1][0] < header.tables[0].start
    }
    rest = []
    for grid in grids:
        if grid not in headers:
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
    return list(headers.values()), rest


def _header_row(grid: Grid) -> Row | None:
    for line, cells in grid.sample[:MAX_TITLE_ROWS]:
        if any(_KEY_FIELD.search(cell[:_MAX_FIELD_LENGTH].strip('"')) for cell in cells):
            return line, cells
        if len(cells) - cells.count("") > 2:  # no title is that wide
            break
    return None


def _read_header(grid: Grid) -> Header | None:
    if grid.row_type or (row := _header_row(grid)) is None:
        return None
    line, cells = row
    if isinstance(grid, TextGrid) and not grid.quoted:
        grid = text_grid(grid.file, grid.delimiter, quoted=True)
        cells = dict(grid.sample).get(line, cells)
    cells = cells[: used_width(cells)]
    fields = [_field(grid.origin, line, cell) for cell in cells]
    header = Header(fields, [Table(grid, cells, line + 1)])
    keys = tuple(len(header.find(role)) for role in ("ID", "START_ID", "END_ID"))
    if keys not in ((1, 0, 0), (0, 1, 1)):
        raise grid.origin.error(
            "expected one :ID column, or else one :START_ID and one :END_ID",
            "Give a file of nodes the first, and a file of relationships the other two.",
            line,
        )
    return header


def _field(origin: Origin, line: int, cell: str) -> Field:
    match = _FIELD.fullmatch(cell[:_MAX_FIELD_LENGTH])
    if match is None:
        return Field(cell, "STRING" if cell else "IGNORE")
    name, kind = match["name"].strip(), match["type"].upper()
    if kind not in _TYPES or not (name or kind in ROLES):
        raise origin.error(
            f"the column {quote(cell)} is not a name with a known type",
            "Write it as in name, born:int, height:double or tags:string[].",
            line,
        )
    label = re.search(r"label\s*:\s*['\"]?(\w+)", match["options"] or "")
    separator = ARRAY_DELIMITER if match["array"] else None
    return Field(name, kind, separator, match["space"] or "", label[1] if label else "")


def _name_stem(header: Grid) -> str:
    """Return a header file's name without the word "header": how its data files' names begin."""
    return re.sub(r"[\W_]*headers?", "", header.name.lower()).strip("_-. ")


def _continues(grid: Grid, header: Grid) -> bool:
    stem = _name_stem(header)
    return grid.name.lower().startswith(stem) if stem else grid.path.parent == header.path.parent


def as_neo4j(grids: Sequence[Grid]) -> list[Grid]:
    """Return the grids, with each of APOC's or Neptune's replaced by neo4j-admin's equivalent."""
    headers = {
        grid: grid.sample[0][1] if grid.sample and not grid.row_type else [] for grid in grids
    }
    # Without their vertices, Gremlin's edges are a plain edge list.
    vertices = any("~id" in header and "~from" not in header for header in headers.values())
    found = []
    for grid, header in headers.items():
        names = [heading.partition(":")[0] for heading in header]
        start = names.index("_start") if "_start" in names else 0
        if names[:2] == _APOC_NODE and names[start : start + 3] == _APOC_EDGE:
            found += _from_apoc(grid, header, start)
        elif vertices and not _GREMLIN_EDGE.keys().isdisjoint(header):
            found += _from_gremlin(grid, header)
        else:
            found.append(grid)
    return found


def _from_apoc(grid: Grid, header: list[str], start: int) -> list[Grid]:
    """Split APOC's one table: nodes to the left of `start`, and relationships from there on."""
    nodes, edges = list[Row](), list[Row]()
    for line, cells in _rows(grid, header):
        if any(cells[:start]):
            labels = cells[1].lstrip(":").replace(":", ARRAY_DELIMITER)
            nodes.append((line, [cells[0], labels, *map(_property, cells[2:start])]))
        if any(ends := cells[start : start + 3]) or not any(cells[:start]):
            edges.append((line, [*ends, *map(_property, cells[start + 3 :])]))
    # With `useTypes` every heading has a type. Otherwise a colon is part of a property's name.
    typed = header if ":" in header[0] else [h and f"{h}:string" for h in header]
    return [
        *_rewritten(grid, [":ID", ":LABEL", *typed[2:start]], nodes),
        *_rewritten(grid, [":START_ID", ":END_ID", ":TYPE", *typed[start + 3 :]], edges),
    ]


def _property(cell: str) -> str:
    """Return a cell, or the list in it, which APOC writes as JSON."""
    if not (cell.startswith("[") and cell.endswith("]")):
        return cell
    try:
        return cell_text(json.loads(cell))
    except (ValueError, RecursionError):
        return cell


def _from_gremlin(grid: Grid, header: list[str]) -> list[Grid]:
    roles = _GREMLIN_EDGE if "~from" in header else _GREMLIN_NODE
    fields = [
        roles.get(heading) or _BOOL.sub(":boolean", _CARDINALITY.sub("", heading))
        for heading in header
    ]
    return _rewritten(grid, [field.replace("\\:", ":") for field in fields], _rows(grid, header))


def _rows(grid: Grid, header: list[str]) -> Iterable[Row]:
    return Table(grid, header, grid.sample[0][0] + 1).rows()


def _rewritten(grid: Grid, header: list[str], rows: Iterable[Row]) -> list[Grid]:
    stored = [(grid.sample[0][0], header), *rows]
    if len(stored) == 1:
        return []
    return [Grid(grid.origin, grid.path, grid.name, stored, grid.discovered, None, grid.delimiter)]
