"""SQL becomes plans of the expected form, which mean the same on any data."""

import random
import sqlite3
from contextlib import closing
from dataclasses import replace

import pytest
from plans.shop import (
    AGE,
    BY_COUNTRY,
    COUNT,
    COUNTRY,
    CUSTOMERS,
    DAY,
    FRENCH,
    INVOICES,
    ITSELF,
    LIKES,
    MEAN_AGE,
    PRICE,
    PRODUCTS,
    REVENUE,
    SCRIPT,
    STOCK,
    TOTAL,
    number,
    path,
)

from hoptrail.graph.protocol import Order
from hoptrail.graph.terms import Literal, Node
from hoptrail.ingest.importing import import_graph
from hoptrail.plans.queries.sparql.errors import NotConvertible
from hoptrail.plans.queries.sql.reading.reader import plans_from_sql
from hoptrail.plans.queries.sql.running import Database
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
    Stop,
    Top,
    TopBy,
    ValueOf,
)
from hoptrail.plans.tables.expressions import Aggregate, Arithmetic, Ends
from hoptrail.questions.queries import plan_rows
from hoptrail.questions.record import Question
from hoptrail.questions.rows import same_rows

BUYER, BOUGHT = path("Invoice.customer"), path("<Invoice.customer")
JOINED = "Customer c JOIN Invoice i ON i.customer = c.id"
LIKED = "Customer c JOIN Likes l ON l.customer = c.id JOIN Product p ON p.id = l.product"
OLD, DEAR = Keep(AGE.path, ">", number(40)), Keep(TOTAL.path, ">", number(9))
ANN = (Node("Customer/1"),)

# Each query, and its first plan without any Stop.
FORMS = {
    "SELECT name FROM Customer": (CUSTOMERS,),
    'select AGE from customer where Country = "France"': (CUSTOMERS, FRENCH, Follow(*AGE.path)),
    "SELECT age FROM Customer WHERE name = 'Ann Lee'": (
        CUSTOMERS,
        Keep((), "=", ANN),
        Follow(*AGE.path),
    ),
    "SELECT age, name FROM Customer WHERE 40 < age ORDER BY 1 DESC": (
        CUSTOMERS,
        OLD,
        Sort(AGE, descending=True),
        ITSELF,
        Column(Ends(AGE.path)),
    ),
    "SELECT name FROM Customer WHERE country IN ('France', 'Peru')": (
        CUSTOMERS,
        Keep(COUNTRY, "=", (Literal("France"), Literal("Peru"))),
    ),
    "SELECT name FROM Customer WHERE NOT (age <= 40 AND country <> 'France')": (
        CUSTOMERS,
        OLD,
        Either(FRENCH),
    ),
    "SELECT name FROM Customer WHERE name NOT LIKE '%berg'": (
        CUSTOMERS,
        Match((), "ends with", "berg", negated=True),
    ),
    "SELECT name FROM Customer WHERE age IS NULL": (CUSTOMERS, Keep(AGE.path, "has not")),
    "SELECT count(DISTINCT country) FROM Customer": (CUSTOMERS, Follow(*COUNTRY), Reduce("count")),
    f"SELECT sum(total) FROM {JOINED} WHERE country = 'France'": (
        INVOICES,
        Keep(BUYER + COUNTRY, "=", FRENCH.operand),
        Reduce("sum", TOTAL.path),
    ),
    "SELECT max(age), avg(age) FROM Customer": (
        CUSTOMERS,
        *(Column(Aggregate(how, AGE, "all")) for how in ("average", "maximum")),
    ),
    "SELECT name FROM Product ORDER BY price DESC LIMIT 2 OFFSET 1": (
        PRODUCTS,
        Top(Order(PRICE.path), 2, 3),
    ),
    "SELECT name FROM Product WHERE price = (SELECT max(price) FROM Product)": (
        PRODUCTS,
        Top(Order(PRICE.path)),
    ),
    "SELECT name FROM Product WHERE price > (SELECT avg(price) FROM Product)": (
        PRODUCTS,
        KeepIf(PRICE, ">", Aggregate("average", PRICE, "all")),
    ),
    f"SELECT total FROM {JOINED} WHERE age > (SELECT avg(age) FROM Customer)": (
        INVOICES,
        KeepIf(Ends(BUYER + AGE.path, "number"), ">", MEAN_AGE),
        Follow(*TOTAL.path),
    ),
    "SELECT name FROM Customer WHERE age > (SELECT age FROM Customer WHERE name = 'Ann Lee')": (
        CUSTOMERS,
        Keep(AGE.path, ">", ValueOf(ANN)),
    ),
    f"SELECT name FROM {JOINED}": (CUSTOMERS, Keep(BOUGHT, "has")),
    f"SELECT name FROM {JOINED} WHERE total > 9 AND total < 20": (
        INVOICES,
        DEAR,
        Keep(TOTAL.path, "<", number(20)),
        Follow(*BUYER),
    ),
    f"SELECT country, sum(total) FROM {JOINED} GROUP BY country": (
        INVOICES,
        BY_COUNTRY,
        Column(REVENUE),
    ),
    f"SELECT name FROM {JOINED} GROUP BY c.id ORDER BY count(*) DESC LIMIT 1": (
        INVOICES,
        Group(BUYER),
        TopBy(COUNT),
    ),
    "SELECT country, count(*) AS n FROM Customer GROUP BY 1 HAVING n > 1": (
        CUSTOMERS,
        Group(COUNTRY),
        KeepIf(COUNT, ">", number(1)),
        Column(COUNT),
    ),
    "SELECT strftime('%Y', day), sum(total) FROM Invoice WHERE day IS NOT NULL GROUP BY 1": (
        INVOICES,
        Keep(DAY, "has"),
        Group(DAY, "year"),
        Column(REVENUE),
    ),
    "SELECT count(*) FROM Likes": (
        CUSTOMERS,
        Column(Aggregate("occurrences", Ends(LIKES), "all")),
    ),
    f"SELECT p.name FROM {LIKED} WHERE c.name = 'Ann Lee'": (
        PRODUCTS,
        Keep(path("<Likes"), "=", ANN),
    ),
    **dict.fromkeys(
        (
            "SELECT name FROM Customer WHERE id NOT IN (SELECT customer FROM Invoice)",
            f"SELECT name FROM Customer EXCEPT SELECT name FROM {JOINED}",
            "SELECT name FROM Customer c "
            "WHERE NOT EXISTS (SELECT 1 FROM Invoice i WHERE i.customer = c.id)",
            "SELECT name FROM Customer c LEFT JOIN Invoice i ON i.customer = c.id "
            "WHERE i.id IS NULL",
        ),
        (CUSTOMERS, Keep(BOUGHT, "has not")),
    ),
    "SELECT name, count(i.id) FROM Customer c LEFT JOIN Invoice i ON i.customer = c.id "
    "GROUP BY c.id": (CUSTOMERS, ITSELF, Column(Aggregate("count", Ends(BOUGHT)))),
    f"SELECT name FROM Customer EXCEPT SELECT name FROM {JOINED} WHERE total > 9": (
        CUSTOMERS,
        Keep(BOUGHT + TOTAL.path, ">", number(9)),
        Combine("all but", (CUSTOMERS,)),
    ),
    "SELECT country FROM Customer WHERE age > 40 "
    "INTERSECT SELECT country FROM Customer WHERE age < 40": (
        CUSTOMERS,
        OLD,
        Follow(*COUNTRY),
        Combine("and", (CUSTOMERS, Keep(AGE.path, "<", number(40)), Follow(*COUNTRY))),
    ),
    "SELECT name FROM Customer WHERE age > 40 "
    "UNION SELECT name FROM Customer WHERE country = 'France'": (CUSTOMERS, OLD, Either(FRENCH)),
    "WITH old AS (SELECT name AS who, country FROM Customer WHERE age > 40) SELECT who FROM old": (
        CUSTOMERS,
        OLD,
    ),
    "SELECT count(*) FROM (SELECT customer FROM Likes INTERSECT SELECT id FROM Customer "
    "WHERE age > 40)": (CUSTOMERS, Keep(LIKES, "has"), OLD, Reduce("count")),
    "SELECT * FROM Product": (PRODUCTS, Everything(path("Product.id") + PRICE.path + STOCK.path)),
    "SELECT sum(price * stock) FROM Product": (
        PRODUCTS,
        Column(Aggregate("sum", Arithmetic("product", PRICE, STOCK), "all")),
    ),
    "SELECT name FROM Product JOIN Invoice ON total = stock WHERE day < '2024-01-01'": None,
    "SELECT name FROM Customer WHERE age BETWEEN 30 AND 50": None,
    "SELECT name, 100.0 * stock / price FROM Product": None,
    "SELECT age FROM Customer WHERE lower(name) = 'ann lee'": None,
    "SELECT name FROM Customer WHERE age IN (SELECT max(age) FROM Customer)": None,
    f"SELECT total FROM {JOINED} WHERE age < 50 OR age IS NULL ORDER BY c.id DESC LIMIT 1": None,
    f"SELECT c.name FROM {LIKED} WHERE price = (SELECT min(price) FROM Product)": None,
    "SELECT name, min(price) FROM Product": None,
    f"SELECT c.name, p.name FROM {LIKED}": None,
}


def is_right(graph, plan, sql):
    gold = replace(Question("", ""), **Database.of(graph).run(sql)._asdict())
    return same_rows(plan_rows(graph, plan), gold)


@pytest.mark.parametrize("sql", FORMS)
def test_a_query_has_its_best_form_first_and_a_form_with_its_rows(shop, sql):
    plans = list(plans_from_sql(shop, sql))
    assert FORMS[sql] in (None, plans[0][:-1] if plans[0][-1] == Stop() else plans[0])
    has_no_key = "GROUP BY" in sql and "country" in sql and "HAVING" not in sql
    assert any(is_right(shop, plan, sql) for plan in plans) != has_no_key  # SQL has a group of NULL


def test_a_guard_comes_after_the_plain_form_and_only_where_a_value_is_missing(shop):
    not_french = replace(FRENCH, test="!=")
    sql = "SELECT name FROM Customer WHERE country <> 'France'"
    plain, *others = plans_from_sql(shop, sql)
    assert plain == (CUSTOMERS, not_french, Stop())
    assert (CUSTOMERS, Keep(COUNTRY, "has"), not_french, Stop()) in others
    assert not is_right(shop, plain, sql)
    complete = plans_from_sql(shop, "SELECT name FROM Product WHERE stock <> 0")
    assert not any(getattr(step, "test", "") == "has" for plan in complete for step in plan)


@pytest.mark.parametrize(
    ("sql", "reason"),
    [
        ("SELECT name FROM Nowhere", "no table 'Nowhere'"),
        ("SELECT height FROM Customer", "the column 'height'"),
        ("SELECT name FROM Customer LIMIT 2", "arbitrary"),
        ("SELECT c.name FROM Customer c, Product", "no equal columns"),
        ("SELECT upper(name) FROM Customer", "uses UPPER"),
        ("SELECT rank() OVER (ORDER BY age) FROM Customer", "uses WINDOW"),
        ("SELECT name FROM Customer WHERE name LIKE 'A%e'", "wildcard inside"),
        ("SELECT name FROM Customer WHERE name > 'B'", "text by its order"),
        ("SELECT count(*) FROM Customer GROUP BY country, age", "several columns"),
        ("SELECT count(*) FROM Customer GROUP BY country", "without the groups' keys"),
        (f"SELECT sum(total * 2) FROM {LIKED} JOIN Invoice i ON i.customer = c.id", "repeat rows"),
        (f"SELECT c.name, p.name FROM {LIKED} WHERE age > 1 AND price > 3", "also shows"),
        ("SELECT name FROM Customer WHERE 1", "uses LITERAL"),
        ("SELECT name FROM Customer WHERE", "cannot be parsed"),
        ("SELECT " + "(" * 3000 + "1" + ")" * 3000, "cannot be parsed"),
        ("SELECT 1" + " " * 100_000, "more than 100,000 characters"),
        ("SELECT 1 FROM Customer WHERE " + " OR ".join(["id = 1 AND age = 2"] * 40), "conditions"),
    ],
    ids=lambda text: text[:50],
)
def test_a_query_with_no_plan_gets_its_reason(shop, sql, reason):
    with pytest.raises(NotConvertible, match=reason):
        next(plans_from_sql(shop, sql))


def test_columns_mean_what_their_database_holds(tmp_path):
    with closing(sqlite3.connect(tmp_path / "rooms.sqlite")) as database:
        database.executescript(
            "CREATE TABLE Room (name TEXT PRIMARY KEY, floor TEXT, free BOOLEAN);"
            "INSERT INTO Room VALUES ('Oak', '9', 1), ('Elm', '10', 0);"
        )
    graph = import_graph([tmp_path / "rooms.sqlite"], tmp_path / "graph")
    for rest in ("WHERE free = 1", "ORDER BY floor DESC LIMIT 1"):
        sql = f"SELECT name FROM Room {rest}"
        assert any(is_right(graph, plan, sql) for plan in plans_from_sql(graph, sql))


@pytest.fixture(scope="module")
def larger_shop(tmp_path_factory):
    """The shop's tables with seeded rows. No cell is empty, and no two rows share a name."""
    folder, rng = tmp_path_factory.mktemp("larger"), random.Random(0)
    pick = rng.randint
    rows = {
        "Customer": [(n, f"c{n}", f"land{pick(1, 5)}", pick(1, 9)) for n in range(1, 25)],
        "Product": [(n, f"p{n}", pick(1, 9), pick(1, 9)) for n in range(1, 13)],
        "Invoice": [(n, pick(1, 19), f"202{pick(1, 4)}-01-01", pick(1, 9)) for n in range(1, 45)],
        "Likes": sorted({(pick(6, 24), pick(1, 10)) for _ in range(40)}),
    }
    with closing(sqlite3.connect(folder / "shop.sqlite")) as database, database:
        database.executescript(SCRIPT)
        for table, own in rows.items():
            database.execute(f"DELETE FROM {table}")
            database.executemany(f"INSERT INTO {table} VALUES ({','.join('?' * len(own[0]))})", own)
    return import_graph([folder / "shop.sqlite"], folder / "graph")


SOURCES = {
    "Customer c": (["c.age", "c.id"], ["c.name", "c.country"]),
    JOINED: (["c.age", "c.id", "i.total", "i.customer", "i.id"], ["c.name", "c.country"]),
    LIKED: (["c.age", "p.price", "l.product"], ["c.name", "c.country", "p.name"]),
    f"{LIKED} JOIN Invoice i ON i.customer = l.customer": (["i.total", "p.price"], ["c.name"]),
    "Invoice i JOIN Product p ON p.stock = i.total": (["i.id", "p.price", "i.total"], ["p.name"]),
}


def random_condition(rng, numbers, depth):
    column, roll = rng.choice(numbers), rng.random()
    if roll < 0.25 and depth:
        sides = (random_condition(rng, numbers, depth - 1) for _ in range(2))
        return "(" + rng.choice([" AND ", " OR "]).join(sides) + ")"
    if roll < 0.4 and depth:
        return f"{column} {rng.choice(['IN', 'NOT IN'])} ({random_select(rng, 'number', 0)})"
    test = rng.choice(["=", "<>", "<", ">="])
    if roll < 0.5:
        inner = f"SELECT {rng.choice(['min', 'max', 'avg'])}(age) FROM Customer"
        return f"{column} {test} ({inner})"
    return f"{column} {test} {rng.randint(2, 8)}"


def random_select(rng, shape, depth):
    source = rng.choice(list(SOURCES))
    numbers, texts = SOURCES[source]
    rest = f"FROM {source}"
    if conditions := [random_condition(rng, numbers, depth) for _ in range(rng.randint(0, 2))]:
        rest += " WHERE " + " AND ".join(conditions)
    column, key = rng.choice(numbers), rng.choice(numbers + texts)
    forms = ["count(*)", "count({})", "count(DISTINCT {})", "sum({})", "avg({})", "max({})"]
    aggregate, way = rng.choice(forms).format(column), rng.choice(["ASC", "DESC"])
    return {
        "number": f"SELECT {column} {rest}",
        "text": f"SELECT {rng.choice(texts)} {rest}",
        "columns": f"SELECT {texts[0]}, {column} {rest}",
        "top": f"SELECT {key} {rest} ORDER BY {column} {way} LIMIT {rng.choice([1, 3])}",
        "total": f"SELECT {aggregate} {rest}",
        "groups": f"SELECT {key}, {aggregate} {rest} GROUP BY {key}",
        "having": f"SELECT {key} {rest} GROUP BY {key} HAVING {aggregate} {rng.choice('<>')} 3",
        "top group": f"SELECT {key} {rest} GROUP BY {key} ORDER BY {aggregate} {way} LIMIT 1",
    }[shape]


def random_query(rng):
    shape = rng.choice(
        ["number", "text", "columns", "top", "total", "groups", "having", "top group"]
    )
    if shape in ("number", "text") and rng.random() < 0.7:
        operation = rng.choice([" UNION ", " INTERSECT ", " EXCEPT "])
        return operation.join(random_select(rng, shape, 1) for _ in range(2))
    return random_select(rng, shape, 1)


def wrong_queries(graph, seeds):
    """Return how many seeded queries convert, and those with a plan that errs in a filled row."""
    converted, wrong = 0, []
    for sql in (random_query(random.Random(seed)) for seed in seeds):
        try:
            plans = list(plans_from_sql(graph, sql))
        except NotConvertible:
            continue
        converted += 1
        gold = replace(Question("", ""), **Database.of(graph).run(sql)._asdict())
        filled = replace(gold, rows=tuple(row for row in gold.rows if None not in row))
        tables = [plan_rows(graph, plan) for plan in plans]
        if not any(same_rows(rows, gold) for rows in tables) or not all(
            same_rows([row for row in rows if None not in row], filled) or gold.rows == ((None,),)
            for rows in tables
        ):
            wrong.append(sql)
    return converted, wrong


def test_every_form_of_a_random_query_has_its_rows(larger_shop):
    converted, wrong = wrong_queries(larger_shop, range(100))
    assert wrong == []
    assert converted > 66
