"""Each value has one spelling, whichever engine holds it."""

import pytest
from ingest.sources.databases.staged import make_duckdb, make_sqlite, stage

from hoptrail.graph.literals.values import parse_value
from hoptrail.graph.terms import Literal

ENGINES = ("sqlite", "duckdb", "postgres", "mariadb")
UUID = "123e4567-e89b-12d3-a456-426614174000"
STAMPS = ("DATETIME", "TIMESTAMP", "timestamp", "datetime(6)")
DOUBLES = ("REAL", "DOUBLE", "float8", "double")
INTERVALS = (None, "INTERVAL", "interval", None)
# The spelling, the column's type, the value in SQL, and its type in each engine that has one.
VALUES = [
    ("true", "boolean", "TRUE", ("BOOLEAN",) * 4),
    ("false", "boolean", "b'0'", (None, None, "bit(1)", "bit(1)")),
    ("2", "number", "2", ("BOOLEAN", None, None, "BOOLEAN")),
    ("0101", "text", "b'0101'", (None, None, "bit(4)", "bit(4)")),
    ("-9223372036854775807", "number", "-9223372036854775807", ("BIGINT",) * 4),
    ("100", "number", "100", ("DECIMAL(9,2)",) * 4),
    ("0", "number", "0", ("DECIMAL(9,2)",) * 4),
    ("0.5", "number", "0.5", ("DECIMAL(2,2)",) * 4),
    ("-32.38", "number", "-32.38", ("DECIMAL(19,4)",) * 4),
    ("1234567890123456789.01", "number", "1234567890123456789.01", (None, *["DECIMAL(30,5)"] * 3)),
    ("1234.5", "number", "1234.5", ("MONEY", None, "money", None)),
    ("0.30000000000000004", "number", "0.30000000000000004e0", DOUBLES),
    ("10000000000000000", "number", "1e16", DOUBLES),
    ("0.00001", "number", "1e-5", DOUBLES),
    ("1.5e+300", "number", "1.5e300", DOUBLES),
    ("0.0000000001", "number", "1e-10", DOUBLES),
    ("2e-30", "number", "2e-30", DOUBLES),
    ("-INF", "number", "'-infinity'", (None, "DOUBLE", "float8", None)),
    ("0.15", "number", "0.15", ("REAL", "FLOAT", "real", "float")),
    ("1234567", "number", "1234567", ("REAL", "FLOAT", "real", "float")),
    ("1996-07-04", "date", "'1996-07-04'", ("DATE",) * 4),
    ("1996-07-04 00:00:00", "date", "'1996-07-04 00:00:00.000'", STAMPS),
    ("1996-07-04 10:30:00.25", "date", "'1996-07-04T10:30:00.250'", STAMPS),
    ("-0043-03-15", "date", "'0044-03-15 BC'", (None, None, "date", None)),
    ("-0043-03-15", "date", "'0044-03-15 (BC)'", (None, "DATE", None, None)),
    (
        "2020-01-01 01:00:00+00:00",
        "date",
        "'2020-01-01 10:00:00+09'",
        (None, "TIMESTAMPTZ", "timestamptz", None),
    ),
    ("2020-01-01 01:00:00+00:00", "date", "'2020-01-01 10:00'", (None, None, None, "timestamp(3)")),
    ("0000-00-00", "date", "'0000-00-00'", (None, None, None, "date")),
    ("10:30:00", "time", "'10:30:00'", ("TIME", "TIME", "time", "time(3)")),
    ("10:30:00+02:00", "time", "'10:30:00+02'", ("TIME", "TIMETZ", "timetz", None)),
    ("P1Y2M3DT4H5M6.5S", None, "'1 year 2 months 3 days 04:05:06.5'", INTERVALS),
    ("-P1DT12H0.5S", None, "'-36:00:00.5'", (None, "INTERVAL", "interval", "time(1)")),
    ("PT0S", None, "'0 seconds'", INTERVALS),
    (UUID, "text", f"'{UUID}'", ("UUID",) * 4),
    ("sad", "text", "'sad'", (None, "ENUM('ok', 'sad')", "mood", "ENUM('ok', 'sad')")),
    ('{"a": [1.5, "é"], "bb": null}', "text", """'{"bb":null,"a":[1.5,"é"]}'""", ("JSON",) * 4),
    ('{"aa": 1, "b": 2}', "text", """'{"b":2,"aa":1}'""", (None, None, "jsonb", None)),
    (["1.5", "2"], "number", "ARRAY[1.50, NULL, 2]", (None, *["DECIMAL(5,2)[]"] * 2, None)),
    (["a", "b"], "text", "ARRAY[['a'], ['b']]", (None, "TEXT[][]", "text[]", None)),
    (["a", "b"], "text", "'a,b'", (None, None, None, "SET('a', 'b', 'c')")),
    ("7", "number", "7", (None, None, "positive", None)),
    ("00501", "text", "501", (None, None, None, "int(5) zerofill")),
    ("ab", "text", "'ab'", ("CHAR(5)",) * 4),
    (" 東京😀 ", "text", "' 東京😀 '", ("VARCHAR(9)",) * 4),
    ("", "text", "''", ("TEXT",) * 4),
]


@pytest.mark.parametrize("engine", ENGINES)
def test_typed_values_have_one_spelling(engine, tmp_path, request):
    place = ENGINES.index(engine)
    values = [(*value, types[place]) for *value, types in VALUES if types[place]]
    columns = ", ".join(f"c{at} {value[3]} NULL" for at, value in enumerate(values))
    statements = [
        f"CREATE TABLE t({columns})",
        f"INSERT INTO t VALUES ({', '.join(value[2] for value in values)})",
        "INSERT INTO t(c0) VALUES (NULL)",
    ]
    if engine == "postgres":
        statements[:0] = ["CREATE TYPE mood AS ENUM ('ok', 'sad')", "CREATE DOMAIN positive int"]
    if make := {"sqlite": make_sqlite, "duckdb": make_duckdb}.get(engine):
        got = stage(make(tmp_path / "values.db", ";".join(statements)))
    else:
        server = request.getfixturevalue(engine)
        got = stage(server.url(server.create(*statements)))
    found = list(zip(got.cells.values(), got.types.values(), strict=True))
    assert found == [([spelling, None], type) for spelling, type, *_ in values]


def test_the_spellings_of_dates_and_times_are_parsed():
    for spelling, type, *_ in VALUES:
        if type in ("date", "time") and spelling != "0000-00-00":
            assert parse_value(Literal(spelling))[0] == type, spelling
