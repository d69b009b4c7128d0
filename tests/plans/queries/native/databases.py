"""A small random database on any engine, with all that makes SQL differ from a plan."""

import sqlite3
from contextlib import closing, contextmanager

import duckdb

from hoptrail.ingest.importing import import_graph

TEXTS = [
    "red",
    "Red",
    "it's",
    "50% off",
    "a_b",
    "back\\slash",
    "Éclair",
    "éclair",
    "",
    "red ",
    'x"!y',
]
NAMES = ["Ann", "ann", "Bo", "Ödön", "Cy", "D'Arcy", "Zoë"]
DAYS = ["2009-01-01", "2009-12-31", "2010-06-15", "2010-06-30", "1999-03-02", "2011-01-20"]
CLOCKS = ["00:00:00", "08:30:00", "12:00:00", "23:59:59"]

SCHEMA = """
CREATE TABLE country (code VARCHAR(9) PRIMARY KEY, name VARCHAR(30), founded VARCHAR(10));
CREATE TABLE person (
    id INTEGER PRIMARY KEY, first_name VARCHAR(30), last_name VARCHAR(30), age INTEGER, born DATE,
    died DATE, salary VARCHAR(9), "odd ""note`" VARCHAR(30), active BOOLEAN, boss_id INTEGER,
    country_code VARCHAR(9), FOREIGN KEY (boss_id) REFERENCES person (id),
    FOREIGN KEY (country_code) REFERENCES country (code));
CREATE TABLE product (
    id INTEGER PRIMARY KEY, name VARCHAR(30), price DECIMAL(8, 2), colour VARCHAR(30), zip INTEGER);
CREATE TABLE "order" (
    id INTEGER PRIMARY KEY, person_id INTEGER, placed {instant}, opens TIME, colour VARCHAR(30),
    total DOUBLE PRECISION, FOREIGN KEY (person_id) REFERENCES person (id));
CREATE TABLE line (
    order_id INTEGER, product_id INTEGER, quantity INTEGER, PRIMARY KEY (order_id, product_id),
    FOREIGN KEY (order_id) REFERENCES "order" (id),
    FOREIGN KEY (product_id) REFERENCES product (id));
CREATE TABLE shipment (
    id INTEGER PRIMARY KEY, order_id INTEGER, product_id INTEGER, weight INTEGER,
    FOREIGN KEY (order_id, product_id) REFERENCES line (order_id, product_id));
CREATE TABLE likes (
    person_id INTEGER, product_id INTEGER, FOREIGN KEY (person_id) REFERENCES person (id),
    FOREIGN KEY (product_id) REFERENCES product (id));
CREATE TABLE knows (
    person_id INTEGER, friend_id INTEGER, FOREIGN KEY (person_id) REFERENCES person (id),
    FOREIGN KEY (friend_id) REFERENCES person (id));
CREATE TABLE visit (
    person_id INTEGER, place VARCHAR(30), minutes INTEGER,
    FOREIGN KEY (person_id) REFERENCES person (id))
"""


def random_rows(rng, engine):
    """By table. Only SQLite's keys may dangle, and only its columns may mix types."""

    def some(*values):
        return rng.choice([*values, *values, *values, None])

    def pairs(first, second, count):
        return rng.sample([(a, b) for a in first for b in second], count)

    is_loose = engine == "sqlite"
    people, products, orders = range(1, 9), range(1, 6), range(1, 9)
    codes = ["fr", "de", "it"]
    lost = ["xx"] * (is_loose and rng.random() < 0.5)
    blank = [""] * (is_loose and rng.random() < 0.5)
    mark = rng.choice(" T") if is_loose else " "
    lines = pairs(orders, products, 12)
    visits = [(some(*people[:4]), some(*TEXTS[:4]), some(5, 30)) for _ in range(6)]
    return {
        "country": [(code, code.title() + "land", some(*DAYS)) for code in codes],
        "person": [
            (
                *(id, some(*NAMES), some(*NAMES, " Oz "), some(0, 2, 30, 30, 41, *blank)),
                *(some(*DAYS), some(*DAYS), some("2", "10", "-3", "2.5", "2.50", "n/a")),
                *(some(*TEXTS), some(True, False), some(*people[:id]), some(*codes, *lost)),
            )
            for id in people
        ],
        "product": [
            (id, rng.choice(TEXTS[:8]), some(0, 2, 2.5, 10.25), some(*TEXTS), some(10115, 75001))
            for id in products
        ],
        '"order"': [
            (
                *(id, some(*people), some(*(f"{d}{mark}{c}" for d in DAYS for c in CLOCKS[:2]))),
                *(some(*CLOCKS), some(*TEXTS), some(0.0, 2.0, 2.5, -7.125, 30.0)),
            )
            for id in orders
        ],
        "line": [(*line, some(0, 1, 2, 2, 5)) for line in lines],
        "shipment": [(id, *rng.choice(lines), some(1, 2, 9)) for id in range(1, 6)],
        "likes": pairs(people, products, 10),
        "knows": pairs(people, people, 8),
        "visit": visits + visits[:2],
    }


def statements(rng, engine):
    """Those that make a random database."""
    is_mysql = engine == "mariadb"

    def constant(cell):
        if isinstance(cell, str):
            return "'" + cell.replace("'", "''").replace("\\", "\\" * (1 + is_mysql)) + "'"
        return "NULL" if cell is None else str(cell)

    instant = "DATETIME" if is_mysql else "TIMESTAMP"
    schema = SCHEMA.format(instant=instant)
    found = ["SET sql_mode = 'ANSI_QUOTES'"] * is_mysql + schema.split(";")
    for table, rows in random_rows(rng, engine).items():
        if table == "person" and engine == "duckdb":  # which checks a key before its own row is in
            rows = [(*row[:-2], None if row[-2] == row[0] else row[-2], row[-1]) for row in rows]
        found += [f"INSERT INTO {table} VALUES ({', '.join(map(constant, row))})" for row in rows]
    return found


@contextmanager
def in_file(engine, made_by, folder):
    """Yield the graph of a new SQLite or DuckDB file, and a function that runs a query on it."""
    path, connect = folder / f"data.{engine}", (sqlite3 if engine == "sqlite" else duckdb).connect
    with closing(connect(str(path))) as connection:
        for statement in made_by:
            connection.execute(statement)
        connection.commit()
    graph = import_graph([path], folder / "graph")
    with closing(connect(str(path))) as connection:
        yield graph, lambda query: connection.execute(query).fetchall()


@contextmanager
def on_server(server, made_by, folder, description=None):
    """Likewise for a new database on a server."""
    name = server.create(*made_by)
    graph = import_graph([server.url(name)], folder / "graph", description)
    with server.engine(name).connect() as connection:
        connection.execution_options(isolation_level="AUTOCOMMIT", no_parameters=True)
        if server.scheme == "postgresql":  # its usual settings, without which a driver is lost
            connection.exec_driver_sql("SET DateStyle = ISO; SET extra_float_digits = 1")
        yield graph, lambda query: connection.exec_driver_sql(query).all()
