"""Import databases with no description, and check that every cell can be read back.

    python benchmarks/databases.py DATA

DATA holds `spider` and `northwind`. Each table is read twice: by `sqlite3`, and from the graph's
N-Triples export, where a foreign key's cell is read through its link. Both must give the same
rows, as often, apart from blobs. The exit status is 1 if any differ.
"""

from __future__ import annotations

import argparse
import logging
import re
import sqlite3
import sys
import tempfile
import time
from collections import Counter, defaultdict
from collections.abc import Iterable
from contextlib import closing
from decimal import Decimal, InvalidOperation
from pathlib import Path

import pyoxigraph

import hoptrail
from hoptrail.graph import iris
from hoptrail.graph.table_mapping import MappedTable, TableMapping
from hoptrail.graph.terms import Literal, Node, Term

Row = tuple[object, ...]


class GraphRows:
    """Rebuilds the rows of tables from triples.

    Args:
        triples: Each a node's id, a relation's id and a term.
        mapping: Says which relation holds each column, and which column a link refers to.
    """

    def __init__(self, triples: Iterable[tuple[str, str, Term]], mapping: TableMapping) -> None:
        self.tables, self._links = {table.name: table for table in mapping.tables}, mapping.links
        self._ends: defaultdict[str, dict[str, list[Term]]] = defaultdict(dict)
        for subject, relation, term in triples:
            self._ends[relation].setdefault(subject, []).append(term)

    def rows(self, table: MappedTable, columns: list[str]) -> list[list[str | None]]:
        """Return some columns of every row of a table."""
        if table.form != "edges":
            typed = self._ends[iris.RDF_TYPE].items()
            nodes = [node for node, types in typed if Node(table.type or "") in types]
            return [[self._cell(table, node, column) for column in columns] for node in nodes]
        links, rows = [link for link in self._links if link.table == table.name], []
        for start, ends in self._ends[links[0].relation].items():
            for end in ends:
                assert isinstance(end, Node)
                cells = {
                    column: self._cell(self.tables[link.target], node, key)
                    for link, node in zip(links, (start, end.id), strict=True)
                    for column, key in zip(link.columns, link.target_columns, strict=True)
                }
                rows.append([cells[column] for column in columns])
        return rows

    def _cell(self, table: MappedTable, node: str, column: str) -> str | None:
        relation = table.relations[column]
        terms = self._ends[f"{relation} as written"].get(node) or self._ends[relation].get(node)
        if not terms:
            return None
        if isinstance(terms[0], Literal):
            return terms[0].text
        link = next(link for link in self._links if link.relation == relation)
        target = self.tables[link.target]
        cells = [self._cell(target, terms[0].id, key) for key in link.target_columns]
        return " ".join(cell for cell in cells if cell is not None)


def differences(database: Path, graph: GraphRows) -> tuple[int, list[str]]:
    """Return a database's number of cells, and a line for each table that the graph gets wrong."""
    cells, wrong = 0, []
    with closing(sqlite3.connect(f"{database.as_uri()}?immutable=1", uri=True)) as connection:
        connection.text_factory = _decode
        listed = "SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT GLOB 'sqlite_*'"
        for (name,) in connection.execute(listed).fetchall():
            cursor = connection.execute('SELECT * FROM "{}"'.format(name.replace('"', '""')))
            rows = [[None if isinstance(v, bytes) else v for v in row] for row in cursor]
            filled = [
                i for i in range(len(cursor.description)) if any(r[i] is not None for r in rows)
            ]
            cells += sum(value is not None for row in rows for value in row)
            expected = Counter(_comparable(row[i] for i in filled) for row in rows)
            columns = [cursor.description[i][0] for i in filled]
            found = Counter(map(_comparable, graph.rows(graph.tables[name], columns)))
            if found != expected:
                lost, made = (list(rest)[:1] for rest in (expected - found, found - expected))
                wrong.append(f"{database.name}, {name}: lacks {lost}, and has {made}")
    return cells, wrong


def _decode(text: bytes) -> str:
    try:
        return text.decode()
    except UnicodeDecodeError:
        return text.decode("cp1252", errors="replace")


def _comparable(row: Iterable[object]) -> Row:
    return tuple(map(_value, row))


def _value(cell: object) -> object:
    """Return a cell so that 1, 1.0, "1" and "true" agree. "01" and " 1" stay as they are.

    A timestamp has one spelling on every engine, with no zeros at the end of its fraction.
    """
    text = {"true": "1", "false": "0"}.get(str(cell), str(cell))
    text = re.sub(r"(?<=^\d{4}-\d\d-\d\d \d\d:\d\d:\d\d)(?:\.|(\.\d*[1-9]))0+$", r"\1", text)
    is_code = text != text.strip() or (text[:1] == "0" and text[1:2].isdigit())
    try:
        return text if is_code or not (number := Decimal(text)).is_finite() else number
    except InvalidOperation:
        return None if cell is None else text


def exported(database: Path, folder: Path) -> GraphRows:
    """Import a database into a folder, and read its export."""
    graph = hoptrail.import_graph([database], folder / "graph")
    hoptrail.export_graph(graph, folder / "graph.nt")
    schema, triples = graph.schema, []
    for quad in pyoxigraph.parse(path=folder / "graph.nt"):
        subject, end = iris.node_id(schema, str(quad.subject)[1:-1]), quad.object
        term: Term = (
            Literal(end.value)
            if isinstance(end, pyoxigraph.Literal)
            else Node(iris.node_id(schema, str(end)[1:-1]))
        )
        triples.append((subject, iris.relation_id(schema, quad.predicate.value), term))
    assert schema.mapping is not None
    return GraphRows(triples, schema.mapping)


def main() -> int:
    """Check every database, and print the tables that differ and the totals."""
    parser = argparse.ArgumentParser(description="Check that databases can be read back.")
    parser.add_argument("data", type=Path, help="The folder that holds spider and northwind.")
    data = parser.parse_args().data.resolve()
    logging.getLogger("hoptrail").setLevel(logging.ERROR)
    databases = sorted([*data.glob("spider/*/*/*.sqlite"), *data.glob("northwind/*.sqlite")])
    started, total, whole = time.perf_counter(), 0, 0
    forms: Counter[str] = Counter()
    for database in databases:
        with tempfile.TemporaryDirectory() as folder:
            try:
                graph = exported(database, Path(folder))
            except hoptrail.HoptrailError as error:
                print(f"{database.name} is not imported: {error}", flush=True)
                continue
        cells, wrong = differences(database, graph)
        forms.update(table.form for table in graph.tables.values())
        total, whole = total + cells, whole + (not wrong)
        for line in wrong:
            print(line, flush=True)
    print(f"{whole} of {len(databases)} databases are read back whole; {total:,} cells are checked")
    print(f"Tables, by what their rows became: {dict(forms)}")
    print(f"{time.perf_counter() - started:.0f} s")
    return int(whole < len(databases) or not databases)


if __name__ == "__main__":
    sys.exit(main())
