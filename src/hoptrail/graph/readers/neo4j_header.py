"""The headers of neo4j-admin's CSV files, and the data files that each one describes."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

from hoptrail.errors import InputError
from hoptrail.graph.readers.text import bad_line, bare_name, read_lines, read_rows

NUMBER_TYPES = {"INT", "INTEGER", "LONG", "SHORT", "BYTE", "FLOAT", "DOUBLE"}
DATE_TYPES = {"DATE", "DATETIME", "LOCALDATETIME"}
ROLES = {"ID", "START_ID", "END_ID", "LABEL", "TYPE", "IGNORE"}
_TYPES = {
    *ROLES,
    *NUMBER_TYPES,
    *DATE_TYPES,
    *("STRING", "CHAR", "BOOLEAN", "TIME", "LOCALTIME", "POINT", "DURATION", "VECTOR"),
}
_COLUMN = re.compile(
    r"(?P<name>.*?):(?P<type>\w+)(?P<array>\[\])?(\((?P<space>[^)]*)\))?(?P<options>\{.*\})?"
)
# In lower case, `x:id` alone could as well be a relation in a file of triples.
_KEY_COLUMN = re.compile(
    r"(:ID|(?i:(?<![^\W_]):(?:id|label)|:start_id|:end_id|:id(?=\()))(\([^)]*\))?(\{[^}]*\})?"
    r'"? *([,;|\t]|$)'
)


@dataclass(frozen=True)
class Column:
    """One field of a header, such as `born:int`, `tags:string[]` or `:START_ID(Person)`."""

    name: str
    type: str = "STRING"
    array: bool = False
    space: str = ""
    label: str = ""


@dataclass
class Table:
    """A header, from the first row of `path`, and the files without one that continue it."""

    path: Path
    delimiter: str
    columns: list[Column]
    parts: list[Path] = field(default_factory=list)

    def find(self, role: str) -> list[int]:
        """The positions of the columns with a role, such as `LABEL`."""
        return [at for at, column in enumerate(self.columns) if column.type == role]

    def rows(self) -> Iterator[tuple[Path, int, list[str]]]:
        """Each data row, with its file and line."""
        width = len(self.columns)
        rows = read_rows(self.path, self.delimiter, quoted=True)
        _, header = next(rows)
        for path in (self.path, *self.parts):
            if path != self.path:
                rows = read_rows(path, self.delimiter, quoted=True)
            for line, cells in rows:
                if len(cells) < width or any(cells[width:]):
                    raise bad_line(
                        path,
                        line,
                        f"expected {width} columns, as in the header, found {len(cells)}",
                        f"Give every column a cell, and quote a value that contains "
                        f"{self.delimiter!r}.",
                    )
                if cells != header:
                    yield path, line, cells


def find_tables(paths: Sequence[Path]) -> tuple[list[Table], list[Path]]:
    """Sort delimited files into property-graph tables and the rest.

    A header file is continued by the files that share the start of its name (`people_header.csv`,
    `people-part1.csv`), or failing those by the files that directly follow it.
    """
    tables = {path: table for path in paths if (table := _read_header(path))}
    headers = [table for table in tables.values() if _is_header_file(table)]
    rest = []
    for path in paths:
        if path not in tables:
            owners = [table for table in headers if _continues(path, table.path)]
            if owners:
                max(owners, key=lambda table: _closeness(path, table.path)).parts.append(path)
            else:
                rest.append(path)
    for table in headers:
        if table.parts or "header" not in table.path.name.lower():
            continue
        for path in paths[paths.index(table.path) + 1 :]:
            if path not in rest:
                break
            rest.remove(path)
            table.parts.append(path)
        if not table.parts:
            raise InputError(
                f"{table.path} is a header with no data file.\n"
                "Give its data too, named alike: people_header.csv and people.csv."
            )
    return list(tables.values()), rest


def _read_header(path: Path) -> Table | None:
    first = next((line.strip("\r\n") for line in read_lines(path) if line.strip()), "")
    if not _KEY_COLUMN.search(first):
        return None
    delimiter = max(",\t|;", key=first.count)
    line, cells = next(read_rows(path, delimiter, quoted=True))
    while not cells[-1]:
        cells.pop()
    table = Table(path, delimiter, [_column(path, line, cell) for cell in cells])
    keys = tuple(len(table.find(role)) for role in ("ID", "START_ID", "END_ID"))
    if keys not in ((1, 0, 0), (0, 1, 1)):
        raise bad_line(
            path,
            line,
            "expected one :ID column, or else one :START_ID and one :END_ID",
            "Give a file of nodes the first, and a file of relationships the other two.",
        )
    return table


def _column(path: Path, line: int, cell: str) -> Column:
    match = _COLUMN.fullmatch(cell)
    if match is None:
        return Column(cell, "STRING" if cell else "IGNORE")
    name, kind = match["name"].strip(), match["type"].upper()
    if kind not in _TYPES or not (name or kind in ROLES):
        raise bad_line(
            path,
            line,
            f"the column {cell!r} is not a name with a known type",
            "Write it as in name, born:int, height:double or tags:string[].",
        )
    label = re.search(r"label\s*:\s*['\"]?(\w+)", match["options"] or "")
    return Column(name, kind, bool(match["array"]), match["space"] or "", label[1] if label else "")


def _is_header_file(table: Table) -> bool:
    return len(list(islice(read_rows(table.path, table.delimiter, quoted=True), 2))) == 1


def _family(header: Path) -> str:
    return re.sub(r"[\W_]*headers?", "", bare_name(header).lower()).strip("_-. ")


def _continues(path: Path, header: Path) -> bool:
    family = _family(header)
    return bare_name(path).lower().startswith(family) if family else path.parent == header.parent


def _closeness(path: Path, header: Path) -> tuple[int, bool]:
    return len(_family(header)), path.parent == header.parent
