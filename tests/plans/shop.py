"""A small shop as an SQLite database, and plans of every kind of table with their rows."""

import sqlite3
from contextlib import closing

from hoptrail.graph.protocol import Order
from hoptrail.graph.terms import Hop, Literal, Node, Quantity
from hoptrail.plans.steps import (
    Column,
    Combine,
    Either,
    Everything,
    Follow,
    Group,
    Keep,
    KeepIf,
    Match,
    Reduce,
    Sort,
    Start,
    Top,
    TopBy,
)
from hoptrail.plans.tables.expressions import Aggregate, Arithmetic, DatePart, Ends, PlanValue

SCRIPT = """
CREATE TABLE Customer (id INTEGER PRIMARY KEY, name TEXT, country TEXT, age INTEGER);
INSERT INTO Customer VALUES (1, 'Ann Lee', 'France', 30), (2, 'Bo Berg', 'France', 50),
    (3, 'Cy Lund', 'Peru', 30), (4, 'di Marco', 'Chile', NULL), (5, 'Eve Berg', NULL, 70);
CREATE TABLE Product (id INTEGER PRIMARY KEY, name TEXT, price REAL, stock INTEGER);
INSERT INTO Product VALUES (1, 'Tea', 2.5, 10), (2, 'Jam', 4, 0), (3, 'Oil', 11.5, 5);
CREATE TABLE Invoice (
    id INTEGER PRIMARY KEY, customer INTEGER REFERENCES Customer, day DATE, total REAL);
INSERT INTO Invoice VALUES (1, 1, '2023-03-01', 10), (2, 1, '2024-03-09', 10),
    (3, 2, '2024-03-20', 5.5), (4, 3, '2024-11-02', 40), (5, 5, NULL, 1);
CREATE TABLE Likes (
    customer INTEGER REFERENCES Customer, product INTEGER REFERENCES Product,
    PRIMARY KEY (customer, product));
INSERT INTO Likes VALUES (1, 1), (1, 2), (2, 1), (3, 3);
"""


def write_shop(folder):
    with closing(sqlite3.connect(path := folder / "shop.sqlite")) as database:
        database.executescript(SCRIPT)
    return path


def every(table):
    return Start((Node(table),), instances=True)


def path(*relations):
    """Hops by their relations' ids. One that begins with < goes backwards."""
    return tuple(Hop(r.lstrip("<"), "backward" if r[0] == "<" else "forward") for r in relations)


def number(value):
    return Quantity("number", value, value, str(value))


CUSTOMERS, PRODUCTS, INVOICES = map(every, ("Customer", "Product", "Invoice"))
COUNTRY, DAY, LIKES = path("Customer.country"), path("Invoice.day"), path("Likes")
AGE, PRICE = Ends(path("Customer.age"), "number"), Ends(path("Product.price"), "number")
STOCK, TOTAL = Ends(path("Product.stock"), "number"), Ends(path("Invoice.total"), "number")
ITSELF, COUNT = Column(Ends()), Aggregate("count", over="group")
REVENUE = Aggregate("sum", TOTAL, "group")
BY_COUNTRY = Group(path("Invoice.customer", "Customer.country"))
FRENCH = Keep(COUNTRY, "=", (Literal("France"),))
MEAN_AGE = PlanValue((CUSTOMERS, Reduce("average", AGE.path)))

# Each plan without its Stop, and its rows by name. A list is in order, and a set in any.
TABLES = {
    "side paths, with empty cells": (
        (CUSTOMERS, ITSELF, Column(Ends(COUNTRY)), Column(Ends(AGE.path))),
        {
            ("Ann Lee", "France", "30"),
            ("Bo Berg", "France", "50"),
            ("Cy Lund", "Peru", "30"),
            ("di Marco", "Chile", None),
            ("Eve Berg", None, "70"),
        },
    ),
    "paths that begin alike share a row": (
        (CUSTOMERS, FRENCH, ITSELF, Column(Ends(LIKES)), Column(Ends(LIKES + STOCK.path))),
        {("Ann Lee", "Tea", "10"), ("Ann Lee", "Jam", "0"), ("Bo Berg", "Tea", "10")},
    ),
    "an aggregate of each": (
        (PRODUCTS, ITSELF, Column(Aggregate("count", Ends(path("<Likes"))))),
        {("Tea", 2), ("Jam", 1), ("Oil", 1)},
    ),
    "several aggregates": (
        (CUSTOMERS, *(Column(Aggregate(how, AGE, "all")) for how in ("average", "maximum"))),
        [(45, "70")],
    ),
    "aggregates of nothing": (
        (
            CUSTOMERS,
            Keep(AGE.path, ">", number(99)),
            Column(Aggregate("count", over="all")),
            Column(Aggregate("sum", AGE, "all")),
        ),
        [(0, None)],
    ),
    "distinct values and all values": (
        (
            CUSTOMERS,
            *(Column(Aggregate(how, Ends(COUNTRY), "all")) for how in ("count", "occurrences")),
        ),
        [(3, 4)],
    ),
    "equal values each count in a group": (
        (INVOICES, BY_COUNTRY, Sort(REVENUE, descending=True), Column(REVENUE)),
        [("Peru", 40), ("France", 25.5)],
    ),
    "a group takes only the members that were kept": (
        (INVOICES, Keep(TOTAL.path, "<", number(10)), BY_COUNTRY, Column(COUNT)),
        [("France", 1)],
    ),
    "a condition on groups": (
        (CUSTOMERS, Group(COUNTRY), KeepIf(COUNT, ">", number(1))),
        [("France",)],
    ),
    "the top groups, with ties": (
        (CUSTOMERS, Group(COUNTRY), TopBy(COUNT, descending=False)),
        {("Peru",), ("Chile",)},
    ),
    "groups by year": ((INVOICES, Group(DAY, "year"), Column(REVENUE)), [(2023, 10), (2024, 55.5)]),
    "groups by month": (
        (INVOICES, Group(DAY, "year and month"), Column(COUNT)),
        [("2023-03", 1), ("2024-03", 2), ("2024-11", 1)],
    ),
    "the busiest month": ((INVOICES, Group(DAY, "month"), TopBy(COUNT)), [(3,)]),
    "a month of any year": (
        (INVOICES, KeepIf(DatePart(DAY, "month"), "=", number(11)), Column(Ends(DAY))),
        [("2024-11-02",)],
    ),
    "two keys, and no value last": (
        (CUSTOMERS, Sort(AGE), Sort(Ends(), descending=True)),
        [("Cy Lund",), ("Ann Lee",), ("Bo Berg",), ("Eve Berg",), ("di Marco",)],
    ),
    "text sorts without case": (
        (CUSTOMERS, TopBy(Ends(), descending=True, last=3)),
        [("Eve Berg",), ("di Marco",), ("Cy Lund",)],
    ),
    "a table keeps a Top's order": (
        (PRODUCTS, Top(Order(PRICE.path), 1, 2), Column(Ends(STOCK.path))),
        [("5",), ("0",)],
    ),
    "either": (
        (CUSTOMERS, Keep(AGE.path, ">", number(60)), Either(FRENCH)),
        {("Ann Lee",), ("Bo Berg",), ("Eve Berg",)},
    ),
    "both, through different neighbours": (
        (
            CUSTOMERS,
            Keep(AGE.path, "<", number(40)),
            Follow(*COUNTRY),
            Combine("and", (CUSTOMERS, Keep(AGE.path, ">", number(40)), Follow(*COUNTRY))),
        ),
        {("France",)},
    ),
    "all but": (
        (CUSTOMERS, FRENCH, Follow(*LIKES), Combine("all but", (PRODUCTS,))),
        {("Oil",)},
    ),
    "text": ((CUSTOMERS, Match((), "ends with", "BERG")), {("Bo Berg",), ("Eve Berg",)}),
    "not text": (
        (PRODUCTS, Match(path("<Likes", "Customer.country"), "contains", "ran", negated=True)),
        {("Oil",)},
    ),
    "above the average": (
        (PRODUCTS, KeepIf(PRICE, ">", Aggregate("average", PRICE, "all"))),
        {("Oil",)},
    ),
    "above another plan's value": ((CUSTOMERS, FRENCH, KeepIf(AGE, ">", MEAN_AGE)), {("Bo Berg",)}),
    "division by zero": (
        (PRODUCTS, ITSELF, Column(Arithmetic("ratio", PRICE, STOCK))),
        {("Tea", 0.25), ("Jam", None), ("Oil", 2.3)},
    ),
    "a sum of products": (
        (PRODUCTS, Column(Aggregate("sum", Arithmetic("product", PRICE, STOCK), "all"))),
        [(82.5,)],
    ),
    "a percentage": (
        (
            CUSTOMERS,
            FRENCH,
            Column(
                Arithmetic(
                    "percentage",
                    Aggregate("count", over="all"),
                    PlanValue((CUSTOMERS, Reduce("count"))),
                )
            ),
        ),
        [(40,)],
    ),
    "everything, wide": (
        (PRODUCTS, TopBy(PRICE), Everything(PRICE.path + STOCK.path)),
        [("Oil", "11.5", "5")],
    ),
    "everything, fact by fact": (
        (CUSTOMERS, FRENCH, Sort(AGE, descending=True), Everything(AGE.path + LIKES, wide=False)),
        [
            ("Bo Berg", "age", "50"),
            ("Bo Berg", "likes", "Tea"),
            ("Ann Lee", "age", "30"),
            ("Ann Lee", "likes", "Tea"),
            ("Ann Lee", "likes", "Jam"),
        ],
    ),
}
