"""Rewrite the CSV exports of APOC and Amazon Neptune under neo4j-admin's headers."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Sequence

from hoptrail.ingest.sources.neo4j.header import ARRAY_DELIMITER
from hoptrail.ingest.tables.grid import Grid, Row, cell_text
from hoptrail.ingest.tables.layout.table import Table

_APOC_NODE, _APOC_EDGE = ["_id", "_labels"], ["_start", "_end", "_type"]
_GREMLIN_NODE = {"~id": ":ID", "~label": ":LABEL"}
_GREMLIN_EDGE = {"~id": ":IGNORE", "~label": ":TYPE", "~from": ":START_ID", "~to": ":END_ID"}
_CARDINALITY = re.compile(r"\((single|set)\)", re.IGNORECASE)
_BOOL = re.compile(r":bool\b", re.IGNORECASE)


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
