"""A question's gold query gives its plans and its rows, and is only ever allowed to read."""

import subprocess
import sys
import time
from dataclasses import replace

import duckdb
import pytest
from plans.shop import CUSTOMERS, FRENCH, SCRIPT, write_shop

from hoptrail.errors import InputError
from hoptrail.graph.iris import relation_iri
from hoptrail.ingest.importing import import_graph
from hoptrail.linking.linker import Linker
from hoptrail.plans.queries.sparql.errors import RefusedQuery
from hoptrail.plans.queries.sql.running import Database
from hoptrail.plans.steps import Stop
from hoptrail.questions.queries import read_query
from hoptrail.questions.record import Question

FRENCH_SQL = "SELECT name FROM Customer WHERE country = 'France' ORDER BY age DESC"
ENDLESS = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT {} FROM n"


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    folder = tmp_path_factory.mktemp("shop")
    return import_graph([write_shop(folder)], folder / "graph")


@pytest.fixture(scope="module")
def duck(tmp_path_factory):
    folder = tmp_path_factory.mktemp("duck")
    with duckdb.connect(folder / "shop.duckdb") as database:
        database.execute(SCRIPT)
    return import_graph([folder / "shop.duckdb"], folder / "graph")


@pytest.fixture(params=["shop", "duck"])
def either(request):
    return request.getfixturevalue(request.param)


def read(graph, **fields):
    return read_query(graph, Linker(graph), Question("7", "?", **fields))


def test_sql_gives_rows_answers_and_plans(either):
    question, plan, reason, plans = read(either, sql=FRENCH_SQL)
    assert question.rows == (("Bo Berg",), ("Ann Lee",))
    assert question.answers == ("Bo Berg", "Ann Lee")
    assert question.ordered
    assert (reason, plan[:2], plans[0]) == (None, (CUSTOMERS, FRENCH), plan)
    assert len(set(plans)) > 1


def test_a_limit_that_cuts_a_tie_accepts_the_tied_rows(either):
    sql = "SELECT name FROM Customer WHERE age > 0 ORDER BY age LIMIT 1"
    question, plan, _, _ = read(either, sql=sql)
    assert len(question.rows) == 1
    assert [set(rows) for rows in question.alt_rows] == [{("Ann Lee",), ("Cy Lund",)}]
    assert plan is not None
    assert not read(either, sql=sql.removesuffix("LIMIT 1")).question.ordered


def test_a_plan_with_other_rows_is_not_kept(shop):
    question, plan, reason, plans = read(shop, sql=FRENCH_SQL, rows=(("Cy Lund",),))
    assert (plan, plans, reason) == (None, (), "its plan gives other rows")
    assert question.answers == ("Cy Lund",)


def test_a_query_with_no_plan_keeps_its_rows(shop):
    question, plan, reason, _ = read(shop, sql="SELECT upper(name), 1.5 FROM Product WHERE id = 1")
    assert (question.rows, plan) == ((("TEA", 1.5),), None)
    assert "UPPER" in reason


@pytest.mark.parametrize(
    "sql",
    [
        "DELETE FROM Likes",
        "SELECT 1; DELETE FROM Likes",
        "WITH x AS (SELECT 1) DELETE FROM Likes",
        "WITH x AS (DELETE FROM Likes RETURNING 1) SELECT * FROM x",
        "SELECT * INTO Copy FROM Likes",
        "PRAGMA user_version = 3",
        "ATTACH 'other.db' AS other",
        " ",
    ],
)
def test_only_one_select_is_run(either, sql):
    database = Database.of(either)
    before = database.place.read_bytes()
    with pytest.raises(RefusedQuery, match="Give one SELECT"):
        database.run(sql)
    assert database.place.read_bytes() == before


def test_a_select_reaches_nothing_but_the_tables(shop, duck, tmp_path):
    (other := tmp_path / "other.csv").write_text("a\n1\n")
    with pytest.raises(InputError, match="disabled"):
        Database.of(duck).run(f"SELECT * FROM read_csv('{other}')")
    with pytest.raises(InputError, match="the SQL fails"):
        Database.of(shop).run("SELECT * FROM pragma_database_list")


def test_time_and_rows_are_limited(either):
    database, started = Database.of(either), time.monotonic()
    with pytest.raises(InputError, match=r"more than 0\.1 seconds"):
        database.run(ENDLESS.format("count(*)"), seconds=0.1)
    with pytest.raises(InputError, match="more than 4 rows"):
        database.run("SELECT * FROM Customer", limit=4)
    assert time.monotonic() - started < 10


def test_a_failing_query_names_its_question(either):
    with pytest.raises(InputError, match=r"question 7: the SQL fails .*height"):
        read(either, sql="SELECT height FROM Customer")


def test_without_its_database_a_query_needs_rows_or_answers(tmp_path):
    graph = import_graph([source := write_shop(tmp_path)], tmp_path / "graph")
    source.unlink()
    with pytest.raises(InputError, match=r"shop\.sqlite, which .* is no longer there"):
        read(graph, sql=FRENCH_SQL)
    sql = "SELECT name FROM Customer WHERE country = 'France'"
    for known in ({"rows": (("Ann Lee",), ("Bo Berg",))}, {"answers": ("Ann Lee", "Bo Berg")}):
        assert read(graph, sql=sql, **known).plan == (CUSTOMERS, FRENCH, Stop())


def test_sql_beside_answers_is_no_error_on_any_graph(tmp_path):
    (source := tmp_path / "graph.tsv").write_text("Ann\tknows\tBo\n")
    graph, question = import_graph([source], tmp_path / "graph"), Question("7", "?", ("Bo",))
    for sql in (FRENCH_SQL, "DROP TABLE x", "SELECT FROM ("):
        labelled = read(graph, sql=sql, answers=("Bo",))
        assert (labelled.question, labelled.plan) == (replace(question, sql=sql), None)
    with pytest.raises(InputError, match="not a readable, unpacked SQLite or DuckDB file"):
        read(graph, sql=FRENCH_SQL)


@pytest.mark.parametrize("second", ["?stock", "(STRLEN(STR(?stock)) + 8 AS ?n)"])
def test_sparql_of_several_columns_gives_rows(shop, second):
    name, stock = (relation_iri(shop.schema, f"Product.{c}") for c in ("name", "stock"))
    pattern = f'?p <{name}> ?name, "Tea"; <{stock}> ?stock'
    question = read(shop, sparql=f"SELECT ?name {second} {{ {pattern} }}").question
    assert [tuple(map(str, row)) for row in question.rows] == [("Tea", "10")]
    assert question.answers == ("Tea",)


def test_reading_questions_does_not_load_the_sql_parser():
    code = "import sys, hoptrail.questions.queries; sys.exit('sqlglot' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
