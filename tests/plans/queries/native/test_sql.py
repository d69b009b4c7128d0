import random

import pytest
from graph.imported import import_files
from plans.queries.native.comparing import Tally, difference
from plans.queries.native.databases import in_file, on_server, statements

from hoptrail.description.tables import check_description
from hoptrail.graph.protocol import Order
from hoptrail.graph.terms import Hop, Literal, Node, Quantity
from hoptrail.ingest.importing import import_graph, open_graph
from hoptrail.plans.queries.native import to_cypher, to_sql
from hoptrail.plans.steps import Column, Follow, Group, Keep, Match, Reduce, Sort, Start, Stop, Top
from hoptrail.plans.tables.expressions import Aggregate, Ends

FILMS = [
    "CREATE TABLE director (id INTEGER PRIMARY KEY, name TEXT)",
    "CREATE TABLE film (id INTEGER PRIMARY KEY, title TEXT, genre TEXT COLLATE NOCASE, "
    "minutes INTEGER, shown TEXT, director_id INTEGER REFERENCES director (id))",
    "INSERT INTO director VALUES (1, 'Mann'), (2, 'Varda')",
    "INSERT INTO film VALUES (1, 'Heat', 'crime', 170, '15 December 1995', 1), "
    "(2, '100% Thief', 'Crime', 123, '27 March 1981', 1), "
    "(3, 'Cléo 1000', 'drama', 90, '11 April 1962', 2)",
]
EVERY_FILM = Start((Node("film"),), instances=True)
MINUTES = (Hop("film.minutes"),)


@pytest.fixture(scope="module")
def films(tmp_path_factory):
    folder = tmp_path_factory.mktemp("films")
    with in_file("sqlite", FILMS, folder) as (graph, run):
        yield graph, run, folder


def check_random_plans(source, rng, count):
    tally = Tally()
    with source as (graph, run):
        tally.check(rng, graph, to_sql, run, count)
    assert not tally.differences, tally.differences[0]
    assert tally.untranslated["any"] < 0.2 * count


@pytest.mark.parametrize(("engine", "count"), [("sqlite", 200), ("duckdb", 30)])
def test_random_plans_give_the_same_rows_on_a_file(engine, count, tmp_path):
    rng = random.Random(0)
    check_random_plans(in_file(engine, statements(rng, engine), tmp_path), rng, count)


def test_random_plans_give_the_same_rows_on_a_server(server, tmp_path):
    rng, engine = random.Random(1), "mariadb" if server.scheme == "mysql" else "postgresql"
    check_random_plans(on_server(server, statements(rng, engine), tmp_path), rng, 80)


def test_a_chosen_schema_and_postgres_types_are_queried_rightly(postgres, tmp_path):
    made_by = [
        'CREATE SCHEMA "my shop"',
        'CREATE TABLE "my shop".sale (id int PRIMARY KEY, name char(9), at timestamptz, rate real)',
        """INSERT INTO "my shop".sale VALUES (1, 'one', '2020-12-31 20:00+00', 0.1), """
        "(2, 'two', '2021-01-01 02:00+00', 0.2)",
    ]
    description = check_description({"read": {"schema": "my shop"}}, "the test")
    every = Start((Node("sale"),), instances=True)
    plans = [
        (every, Group((Hop("sale.at"),), "year"), Stop()),
        (every, Keep((Hop("sale.rate"),), "=", Quantity("number", 0.1, 0.1, "0.1")), Stop()),
    ]
    with on_server(postgres, made_by, tmp_path, description) as (graph, run):
        assert [difference(graph, plan, run(to_sql(graph, plan))) for plan in plans] == [None] * 2


def test_simple_plans_read_as_a_person_would_write_them(films):
    graph, *_ = films
    directed = Start((Node("director/1"),)), Follow(Hop("film.director_id", "backward")), Stop()
    assert to_sql(graph, directed) == (
        'SELECT f."title"\nFROM "director" AS d\nJOIN "film" AS f ON d."id" = f."director_id"\n'
        "WHERE d.\"name\" = 'Mann'"
    )
    total = Aggregate("sum", Ends(MINUTES, "number"), "group")
    grouped = (
        EVERY_FILM,
        Group((Hop("film.director_id"),)),
        Sort(total, True),
        Column(total),
        Stop(),
    )
    assert to_sql(graph, grouped) == (
        'SELECT d."name" AS "director", SUM(f."minutes") AS "sum of minutes"\nFROM "film" AS f\n'
        'JOIN "director" AS d ON d."id" = f."director_id"\nGROUP BY d."id", d."name"\n'
        'ORDER BY SUM(f."minutes") DESC'
    )


@pytest.mark.parametrize(
    ("step", "titles"),
    [
        (Match((), "contains", "100%"), ["100% Thief"]),
        (Match((), "starts with", "CLÉO"), ["Cléo 1000"]),
        (Match((), "contains", "' OR ''='"), []),
        (Keep((Hop("film.genre"),), "=", (Literal("crime"),)), ["Heat"]),
        (Top(Order(MINUTES), 2, 3), ["100% Thief", "Cléo 1000"]),
    ],
)
def test_text_stays_text_whatever_the_collation(films, step, titles):
    graph, run, _ = films
    assert [title for (title,) in run(to_sql(graph, (EVERY_FILM, step, Stop())))] == titles


def test_dates_that_the_engine_cannot_parse_have_no_translation(films):
    graph, *_ = films
    assert to_sql(graph, (EVERY_FILM, Reduce("maximum", (Hop("film.shown"),)))) is None
    assert to_sql(graph, (EVERY_FILM, Follow(Hop("film.shown")), Stop())) is not None


def test_a_column_that_is_followed_both_ways_has_no_translation(films):
    longest = Aggregate("maximum", Ends((Hop("film.minutes", "both"),), "number"))
    assert to_sql(films[0], (EVERY_FILM, Column(longest), Stop())) is None


def test_only_a_graph_that_knows_its_database_has_sql(films, tmp_path):
    graph, _, folder = films
    plan = EVERY_FILM, Reduce("count")
    assert open_graph(folder / "graph").schema.source == graph.schema.source
    assert to_cypher(graph, plan) is None
    assert to_sql(import_files(tmp_path, {"film.csv": "id,title\n1,Heat\n"}), plan) is None
    renamed = check_description({"names": {"labels": ["film.genre"]}}, "the test")
    assert (
        to_sql(import_graph([folder / "data.sqlite"], tmp_path / "renamed", renamed), plan) is None
    )
