"""A database gives the same graph from every engine."""

import os
import re
import sqlite3
from contextlib import closing
from pathlib import Path

import duckdb
import pytest
import sqlalchemy as sa
from ingest.sources.databases.staged import make_sqlite

import hoptrail

LIBRARY = """
CREATE TABLE Authors(id INTEGER PRIMARY KEY, first_name TEXT, last_name TEXT, born DATE,
    living BOOLEAN, portrait BLOB, mentor INTEGER REFERENCES Authors(id));
CREATE TABLE Books(isbn TEXT PRIMARY KEY, title TEXT, price NUMERIC, weight REAL, added DATETIME);
CREATE TABLE "Written By"(isbn TEXT REFERENCES Books(isbn), author INTEGER REFERENCES Authors(id),
    PRIMARY KEY (isbn, author));
CREATE TABLE Copies(isbn TEXT REFERENCES Books(isbn), number INTEGER, shelf TEXT,
    PRIMARY KEY (isbn, number));
CREATE TABLE Loans(isbn TEXT, number INTEGER, reader TEXT,
    FOREIGN KEY (isbn, number) REFERENCES Copies(isbn, number));
INSERT INTO Authors VALUES (1, 'Åsa', 'Berg', '1950-02-03', 0, x'ff', NULL),
    (2, 'Bo', 'O''Neil', NULL, 1, NULL, 1);
INSERT INTO Books VALUES ('0012', 'Tides', 14, 0.1, '2020-01-02 00:00:00.000'),
    ('0013', ' 東京 ', 9.5, 2.0, '2021-03-04 05:06:07.500');
INSERT INTO "Written By" VALUES ('0012', 1), ('0012', 2), ('0013', 2);
INSERT INTO Copies VALUES ('0012', 1, 'A'), ('0012', 2, ''), ('0013', 1, NULL);
INSERT INTO Loans VALUES ('0012', 2, 'Cy'), ('0012', 2, 'Cy'), ('0013', 1, 'Di');
"""
# The types that differ from SQLite's.
TYPES = {
    "duckdb": {"NUMERIC": "DECIMAL(12,4)", "REAL": "DOUBLE"},
    "postgres": {"NUMERIC": "numeric(12,4)", "DATETIME": "timestamp", "BLOB": "bytea"},
    "mariadb": {"NUMERIC": "decimal(12,4)", "DATETIME": "datetime(3)", "BLOB": "longblob"},
}


def statements_for(path, engine):
    """Yield the SQL that makes the same tables and rows in another engine, targets first."""
    with closing(sqlite3.connect(f"{path.as_uri()}?immutable=1", uri=True)) as connection:
        source = sa.create_engine("sqlite://", creator=lambda: connection)
        metadata = sa.MetaData()
        metadata.reflect(source)
        for table in metadata.sorted_tables:
            yield _create_table(table, engine)
            rows = connection.execute(f'SELECT * FROM "{table.name}"').fetchall()
            values = [f"({', '.join(map(_literal, row, table.columns))})" for row in rows]
            if any(key.column.table is table for key in table.foreign_keys):
                (at,) = (list(table.columns).index(key.parent) for key in table.foreign_keys)
                for _, row in sorted(zip(rows, values, strict=True), key=lambda r: r[0][at] or 0):
                    yield f'INSERT INTO "{table.name}" VALUES {row}'
            elif rows:
                yield f'INSERT INTO "{table.name}" VALUES {", ".join(values)}'


def _create_table(table, engine):
    def names(columns):
        return ", ".join(f'"{column.name}"' for column in columns)

    parts = []
    for column in table.columns:
        type = TYPES[engine].get(str(column.type), column.type)
        is_key = column.primary_key or column.foreign_keys
        parts.append(f'"{column.name}" {"VARCHAR(40)" if is_key and str(type) == "TEXT" else type}')
    if table.primary_key.columns:
        parts.append(f"PRIMARY KEY ({names(table.primary_key.columns)})")
    for key in table.foreign_key_constraints:
        target = f'"{key.referred_table.name}"({names(part.column for part in key.elements)})'
        parts.append(f"FOREIGN KEY ({names(key.columns)}) REFERENCES {target}")
    return f'CREATE TABLE "{table.name}"({", ".join(parts)})'


def _literal(cell, column):
    if cell is None:
        return "NULL"
    if isinstance(column.type, sa.Boolean):
        return str(bool(cell))
    return "'" + ("blob" if isinstance(cell, bytes) else str(cell)).replace("'", "''") + "'"


def exported(source, folder):
    hoptrail.export_graph(source, folder / "graph.nt")
    return sorted((folder / "graph.nt").read_text("utf-8").split("\n"))


@pytest.fixture(scope="module", params=["library", "northwind"])
def original(request, tmp_path_factory):
    if request.param == "library":
        return make_sqlite(tmp_path_factory.mktemp("library") / "library.sqlite", LIBRARY)
    if "HOPTRAIL_DATA" not in os.environ:
        pytest.skip("needs the benchmark data")
    return Path(os.environ["HOPTRAIL_DATA"], "northwind", "northwind.sqlite").resolve()


@pytest.fixture(scope="module")
def triples(original, tmp_path_factory):
    return exported(original, tmp_path_factory.mktemp("exported"))


@pytest.mark.parametrize("engine", TYPES)
def test_every_engine_gives_sqlites_graph(original, triples, engine, tmp_path, request):
    statements = list(statements_for(original, engine))
    if engine == "duckdb":
        copy = tmp_path / "copy.duckdb"
        with duckdb.connect(copy) as connection:
            connection.execute(";".join(statements))
    else:
        server = request.getfixturevalue(engine)
        standard = ["SET sql_mode = 'ANSI_QUOTES,NO_BACKSLASH_ESCAPES'"] * (engine == "mariadb")
        copy = server.url(server.create(*standard, *statements))
    assert any(re.search("O'Neil|Alfreds Futterkiste", triple) for triple in triples)
    assert exported(copy, tmp_path) == triples
