import signal
import socket
import sys
import traceback

import pytest
from ingest.sources.databases.servers import PASSWORD
from ingest.sources.databases.staged import entry, make_sqlite, stage

from hoptrail.description.read_options import ReadOptions
from hoptrail.errors import HoptrailError, InputError
from hoptrail.ingest.files.messages import Origin, ReadLog
from hoptrail.ingest.sources.databases import copying
from hoptrail.ingest.sources.databases.reader import copy_url
from hoptrail.ingest.sources.databases.servers import mysql
from hoptrail.ingest.sources.databases.servers import postgres as postgres_reader
from hoptrail.ingest.sources.databases.urls import DatabaseUrl
from hoptrail.ingest.staging.database import open_staging

TWO_TABLES = (
    "CREATE TABLE a(x int)",
    "CREATE TABLE b(x int)",
    "INSERT INTO a VALUES (1)",
    "INSERT INTO b VALUES (1)",
)


def before_each_table(monkeypatch, action):
    stage_table = copying._stage

    def after_the_action(*arguments):
        action()
        return stage_table(*arguments)

    monkeypatch.setattr(copying, "_stage", after_the_action)


def failure(source, match, error=HoptrailError):
    with pytest.raises(error, match=match) as caught:
        stage(source)
    shown = "".join(traceback.format_exception(caught.value))
    assert "s3cr" not in shown
    return str(caught.value)


def test_keys_views_blobs_and_odd_names(server):
    binary, cell = ("bytea", r"'\x00ff'") if server.scheme != "mysql" else ("binary(2)", "0x00ff")
    statements = (
        f'CREATE TABLE "Odd :a %s"(x int, "y :b%" {binary}, photo {binary}, '
        'PRIMARY KEY ("y :b%", x))',
        f'CREATE TABLE b(p int, q {binary}, FOREIGN KEY (q, p) REFERENCES "Odd :a %s"("y :b%", x))',
        f'INSERT INTO "Odd :a %s" VALUES (1, {cell}, {cell})',
        f"INSERT INTO b VALUES (1, {cell})",
        "CREATE VIEW v AS SELECT p FROM b",
        "CREATE VIEW w AS SELECT p FROM b",
    )
    quotes = ["SET sql_mode = 'ANSI_QUOTES'"] if server.scheme == "mysql" else []
    got = stage(server.url(server.create(*quotes, *statements)), {"w": entry()})
    assert got.cells == {
        "Odd :a %s.x": ["1"],
        "Odd :a %s.y :b%": ["00ff"],
        "b.p": ["1"],
        "b.q": ["00ff"],
        "w.p": ["1"],
    }
    assert got.keys["Odd :a %s"] == "y :b%, x"
    assert got.links == ["b(q, p) -> Odd :a %s(y :b%, x)"]
    assert "1 view is left out: v." in got.warnings
    assert "photo is left out" in got.warnings


def test_all_tables_come_from_one_snapshot(server, monkeypatch):
    name = server.create(*TWO_TABLES)
    before_each_table(monkeypatch, lambda: server.run(name, *TWO_TABLES[2:]))
    assert stage(server.url(name)).rows == {"a": 1, "b": 1}


def test_a_view_that_writes_is_refused(postgres):
    name = postgres.create(
        "CREATE TABLE log(x int)",
        "CREATE FUNCTION f() RETURNS int LANGUAGE sql AS 'INSERT INTO log VALUES (1) RETURNING x'",
        "CREATE VIEW v AS SELECT f()",
    )
    with pytest.raises(HoptrailError, match="read-only transaction"):
        stage(postgres.owner_url(name), {"v": entry()})


def test_other_schemas_are_named_and_can_be_chosen(postgres):
    url = postgres.url(
        postgres.create(
            "CREATE TABLE a(id int PRIMARY KEY)",
            'CREATE SCHEMA "Sales"',
            'CREATE TABLE "Sales".a(id int PRIMARY KEY)',
            'CREATE TABLE "Sales".b(own int REFERENCES "Sales".a, other int REFERENCES public.a)',
        )
    )
    assert (
        "only the schema public is read. There are also tables in Sales (2)" in stage(url).warnings
    )
    got = stage(url, schema="sales")
    assert stage(f"{url}?schema=Sales").links == got.links == ["b(own) -> a(id)"]
    assert "refers to public.a, which is not among the tables" in got.warnings


def test_mysql_takes_a_schema_for_a_database(mariadb):
    name = mariadb.create(*TWO_TABLES)
    assert stage(mariadb.url(""), schema=name).rows == {"a": 1, "b": 1}
    assert f"{name} (2)" in failure(mariadb.url(""), "names no database", InputError)


def test_partitions_and_inherited_rows_are_read_once(postgres):
    name = postgres.create(
        "CREATE TABLE a(id int PRIMARY KEY) PARTITION BY RANGE (id)",
        "CREATE TABLE low PARTITION OF a FOR VALUES FROM (0) TO (9)",
        "CREATE TABLE b(a int REFERENCES a)",
        "CREATE TABLE c() INHERITS (b)",
        "INSERT INTO a VALUES (1); INSERT INTO b VALUES (1); INSERT INTO c VALUES (1)",
    )
    got = stage(postgres.url(name))
    assert (got.rows, got.links, got.warnings) == ({"a": 1, "b": 1, "c": 1}, ["b(a) -> a(id)"], "")


def test_what_the_user_may_not_read_is_noted(postgres):
    rights = ("ALTER TABLE a ADD salary int", "CREATE USER clerk PASSWORD 'pw'")
    name = postgres.create(*TWO_TABLES, *rights, "GRANT SELECT (x) ON a TO clerk")
    got = stage(postgres.url(name, "pw").replace("reader", "clerk"))
    assert got.cells == {"a.x": ["1"]}
    assert "you may not read b" in got.warnings
    assert "a.salary is left out, as you may not read it" in got.warnings


def test_mysql_keys_ignore_letter_case_and_myisam_has_no_snapshot(mariadb):
    name = mariadb.create(
        "CREATE TABLE a(code varchar(5) PRIMARY KEY, place point)",
        "CREATE TABLE b(code varchar(5), FOREIGN KEY (code) REFERENCES a(code))",
        "CREATE TABLE old(x int) ENGINE = MyISAM",
        "INSERT INTO a VALUES ('US', point(1, 2))",
        "INSERT INTO b VALUES ('us ')",
    )
    got = stage(mariadb.url(name))
    assert got.cells == {"a.code": ["US"], "b.code": ["US"], "old.x": []}
    assert "the storage engine of old has no snapshots" in got.warnings


def test_every_way_to_give_the_scheme_and_the_password(server, monkeypatch):
    name = server.create(*TWO_TABLES)
    other = {"postgresql": "postgres", "mysql": "mariadb"}[server.scheme]
    place = f"127.0.0.1:{server.port}/{name}"
    assert stage(f"{other}://reader:{PASSWORD}@{place}").rows
    assert stage(f"{other}://{place}?user=reader&password={PASSWORD}").rows
    monkeypatch.setenv("PGPASSWORD" if other == "postgres" else "MYSQL_PWD", PASSWORD)
    assert stage(f"{other}://reader@{place}").rows


def test_mistakes_in_the_url_are_explained(server):
    failure(server.url(server.home, "s3cr-wrong"), "refused the user or the password", InputError)
    failure(server.url("absent"), "no such database", InputError)
    failure(server.url(server.home) + "?colour=red", "does not know an option", InputError)


@pytest.mark.parametrize("scheme", ["postgresql", "mysql"])
def test_an_unreachable_server_says_so(scheme):
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        url = f"{scheme}://me:s3cr@127.0.0.1:{unheard.getsockname()[1]}/shop"
        failure(url, "the server cannot be reached.*refused")


def test_a_missing_driver_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "pymysql", None)
    failure("mariadb://me:s3cr@127.0.0.1/shop", r"pip install '\.\[mysql\]' in", InputError)
    failure("nosuch://me:s3cr@127.0.0.1/shop", "install SQLAlchemy's dialect", InputError)


def test_a_locked_table_says_so(server, monkeypatch):
    monkeypatch.setitem(postgres_reader._SETTINGS, "lock_timeout", "50ms")
    monkeypatch.setattr(mysql, "_SETTINGS", (*mysql._SETTINGS, "SET lock_wait_timeout = 0"))
    name = server.create(*TWO_TABLES)
    with server.engine(name).connect() as holder:
        holder.exec_driver_sql("LOCK TABLE b" + (" WRITE" if server.scheme == "mysql" else ""))
        failure(server.url(name), "a table is locked", InputError)


def test_a_server_that_goes_silent_is_given_up(server, monkeypatch):
    url = server.url(server.create(*TWO_TABLES)) + "?read_timeout=2"
    before_each_table(monkeypatch, lambda: server.signal(signal.SIGSTOP))
    try:
        failure(url, "the server sent nothing for 2 seconds")
    finally:
        server.signal(signal.SIGCONT)


def test_any_other_dialect_is_read_by_reflection(tmp_path):
    path = make_sqlite(
        tmp_path / "other.db",
        """CREATE TABLE a(id BLOB PRIMARY KEY, price REAL, sold BOOLEAN, photo BLOB, note TEXT);
        CREATE TABLE b(a BLOB REFERENCES a(id)); CREATE VIEW v AS SELECT 1;
        INSERT INTO a VALUES (x'ff', 2.0, 1, x'00', x'00'), (x'01', 0.5, 0, NULL, 'new')""",
    )
    url, log = DatabaseUrl("sqlite", database=str(path)), ReadLog()
    with open_staging(None) as staging:
        a, b = copy_url(url, Origin("other", ReadOptions(), log), staging).tables
        rows = staging.run(f"SELECT * FROM {a.sql}")
    assert rows == [(1, "ff", "2", "true", None), (2, "01", "0.5", "false", "new")]
    assert b.foreign_keys[0].target_columns == a.primary_key == (a.columns[0],)
