import sys
from subprocess import PIPE, Popen

import duckdb
import pytest
from ingest.sources.databases.staged import entry, make_duckdb, stage

from hoptrail.errors import InputError

SHOP = """CREATE TABLE a(x INT, y TEXT, photo BLOB, PRIMARY KEY (y, x));
    CREATE TABLE b(p INT, q TEXT, FOREIGN KEY (q, p) REFERENCES a(y, x));
    INSERT INTO a SELECT range, 'y' || range, 'z' FROM range(50000); CREATE VIEW v AS FROM b;
    CREATE SCHEMA sales; CREATE TABLE sales.c(id BLOB PRIMARY KEY);
    INSERT INTO sales.c VALUES ('\\xff');"""


@pytest.mark.parametrize("name", ["shop.csv", "it's.sqlite", "memory"])
def test_a_file_is_read_whatever_its_name_and_is_not_changed(tmp_path, name):
    path = make_duckdb(tmp_path / "shop.duckdb", SHOP).rename(tmp_path / name)
    before = path.read_bytes()
    got = stage(path)
    assert got.cells["a.x"] == list(map(str, range(50_000)))
    assert (got.keys, got.links) == ({"a": "y, x", "b": ""}, ["b(q, p) -> a(y, x)"])
    assert all(note in got.warnings for note in ("a.photo", "1 view", "tables in sales (1)"))
    assert (list(tmp_path.iterdir()), path.read_bytes()) == ([path], before)


def test_a_schema_is_chosen(tmp_path):
    path = make_duckdb(tmp_path / "shop.duckdb", SHOP)
    got = stage(path, schema="sales")
    assert (got.cells, got.warnings) == ({"c.id": ["ff"]}, "")
    with pytest.raises(InputError, match=r"(?s)schema 'sale'.*main \(3\), sales \(1\)"):
        stage(path, schema="sale")


def test_a_named_view_is_read_but_reaches_no_other_file(tmp_path):
    (tmp_path / "other.csv").write_text("a\n1\n")
    script = f"{SHOP} CREATE VIEW outside AS FROM read_csv('{tmp_path}/other.csv')"
    path = make_duckdb(tmp_path / "shop.duckdb", script)
    assert stage(path, {"v": entry()}).rows["v"] == 0
    with pytest.raises(InputError, match="may read no other file"):
        stage(path, {"outside": entry()})


def test_nested_values(tmp_path):
    script = """CREATE TABLE t AS SELECT {'b': 1, 'a': 'x'} AS s, MAP {'k': 2} AS m,
        [[1.50, NULL], [2]] AS l, [1, 2]::INT[2] AS f, [{'a': 1}] AS ls"""
    assert list(stage(make_duckdb(tmp_path / "t.duckdb", script)).cells.values()) == [
        ['{"a": "x", "b": 1}'],
        ['{"k": 2}'],
        [["1.5", "2"]],
        [["1", "2"]],
        [['{"a": 1}']],
    ]


def test_a_file_that_is_open_for_writing_is_locked(tmp_path):
    path = make_duckdb(tmp_path / "shop.duckdb", SHOP)
    hold = "import duckdb, sys; c = duckdb.connect(sys.argv[1]); print(flush=True); input()"
    with Popen([sys.executable, "-c", hold, path], stdin=PIPE, stdout=PIPE) as writer:
        writer.stdout.readline()
        with pytest.raises(InputError, match="locked by a program"):
            stage(path)
        writer.communicate(b"\n")


@pytest.mark.parametrize(
    "damage", [lambda data: data[:20_000], lambda data: data[:13_000] + bytes(len(data) - 13_000)]
)
def test_a_damaged_file_says_so(tmp_path, damage):
    path = make_duckdb(tmp_path / "shop.duckdb", SHOP)
    path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(InputError, match="the database is damaged"):
        stage(path)


def test_an_encrypted_file_says_so(tmp_path):
    with duckdb.connect(config={"autoinstall_known_extensions": False}) as connection:
        connection.execute("SET force_mbedtls_unsafe = 'true'")  # needs no extension
        connection.execute(
            f"ATTACH '{tmp_path}/e.db' (ENCRYPTION_KEY 'k'); CREATE TABLE e.t(a INT)"
        )
    with pytest.raises(InputError, match="the database is encrypted"):
        stage(tmp_path / "e.db")
