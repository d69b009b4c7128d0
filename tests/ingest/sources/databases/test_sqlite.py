import gzip
import math
import random
import sqlite3
import struct
import subprocess
import sys
from contextlib import closing

import pytest
from ingest.sources.databases.staged import entry, make_sqlite, stage

from hoptrail.errors import InputError
from hoptrail.ingest.sources.databases import catalog, sqlite

MANY_ROWS = """CREATE TABLE t(id INTEGER PRIMARY KEY, word TEXT);
WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 3000)
INSERT INTO t SELECT i, 'word ' || i FROM n;"""


@pytest.fixture
def staged(tmp_path):
    return lambda script, *given, **options: stage(
        make_sqlite(tmp_path / "shop.db", script), *given, **options
    )


def files_in(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_any_value_in_any_column_is_kept_as_stored(staged):
    got = staged("""CREATE TABLE t(n INTEGER, loose, word TEXT, day DATE, at DATETIME);
        INSERT INTO t VALUES (9007199254740993, '007', '', '2020-01-02', 1600000000),
            (0.5, 7, ' a ', 'soon', NULL), ('n/a', 2.0, 'a' || char(0) || 'b', NULL, NULL);""")
    assert got.cells == {
        "t.n": ["9007199254740993", "0.5", "n/a"],
        "t.loose": ["007", "7", "2"],
        "t.word": ["", " a ", "a\0b"],
        "t.day": ["2020-01-02", "soon", None],
        "t.at": ["1600000000", None, None],
    }
    assert list(got.types.values()) == ["number", None, "text", "text", "number"]


def test_a_large_integer_among_floats_is_not_rounded(staged):
    got = staged("CREATE TABLE t(n); INSERT INTO t VALUES (9007199254740993), (0.5), (9e999)")
    assert got.cells["t.n"] == ["9007199254740993", "0.5", "INF"]


def test_floats_read_back_exactly_and_alike_beside_text(tmp_path):
    rng = random.Random(0)
    floats = [*struct.unpack("2000d", rng.randbytes(16_000)), 0.1 + 0.2, 1e10, 1e15, 1e-7, 1e21]
    floats = [x for x in floats if math.isfinite(x)] + [rng.random() * 10**e for e in range(-9, 24)]
    with closing(sqlite3.connect(tmp_path / "f")) as connection, connection:
        connection.execute("CREATE TABLE t(x, mixed)")
        rows = [row for x in floats for row in ((x, x), (None, "text"))]
        connection.executemany("INSERT INTO t VALUES (?, ?)", rows)
    cells = stage(tmp_path / "f").cells
    assert list(map(float, cells["t.x"][::2])) == floats
    assert cells["t.x"][::2] == cells["t.mixed"][::2]


def test_text_that_is_not_utf8_is_decoded_with_a_warning(staged, tmp_path):
    got = staged("CREATE TABLE t(a TEXT); INSERT INTO t VALUES (CAST(x'4ae9' AS TEXT)), ('é')")
    assert got.cells["t.a"] == ["Jé", "é"]
    assert "a has text that is not UTF-8" in got.warnings
    assert stage(tmp_path / "shop.db", encoding="cp1251").cells["t.a"] == ["Jй", "é"]


def test_a_utf16_database_is_read(staged):
    got = staged("PRAGMA encoding = 'UTF-16'; CREATE TABLE é(a); INSERT INTO é VALUES ('東京')")
    assert got.cells == {"é.a": ["東京"]}


def test_a_boolean_column_that_holds_more_than_truth_values_is_left_alone(staged):
    got = staged("""CREATE TABLE t(a BOOLEAN, b BOOL, c BOOL);
        INSERT INTO t VALUES (1, 1, 'T'), (0, 2, 'F')""")
    assert list(got.cells.values()) == [["true", "false"], ["1", "2"], ["T", "F"]]
    assert list(got.types.values()) == ["boolean", "number", "text"]


def test_blobs_are_left_out_but_binary_keys_become_hex(staged):
    got = staged("""CREATE TABLE a(code BLOB PRIMARY KEY, photo BLOB, note, words BLOB, none BLOB);
        CREATE TABLE b(owner REFERENCES a, other_id BLOB);
        INSERT INTO a VALUES (x'00ff', x'6162', x'6162', 'text', NULL),
            (x'01', NULL, 'ab', 1, NULL);
        INSERT INTO b VALUES (x'00ff', x'01');""")
    assert got.cells == {
        "a.code": ["00ff", "01"],
        "a.note": [None, "ab"],
        "a.words": ["text", "1"],
        "b.owner": ["00ff"],
        "b.other_id": ["01"],
    }
    assert "each of a.photo, a.none is left out, as it holds blobs" in got.warnings
    assert "table a: 1 cell that is a blob is left out of note" in got.warnings


def test_foreign_keys_are_resolved_as_sqlite_resolves_them(staged):
    got = staged("""CREATE TABLE Parent(a, b, PRIMARY KEY (b, a)) WITHOUT ROWID;
        CREATE TABLE keyless(x);
        CREATE TABLE child(p, q, r REFERENCES gone(id), s REFERENCES keyless, t REFERENCES
            keyless(y), u REFERENCES KEYLESS(X), v REFERENCES Parent,
            FOREIGN KEY (P, q) REFERENCES PARENT, FOREIGN KEY (p, q) REFERENCES Parent(b, a));""")
    assert got.keys == {"Parent": "b, a", "child": "", "keyless": ""}
    assert got.links == ["child(p, q) -> Parent(b, a)", "child(u) -> keyless(x)"]
    assert all(f"foreign key on {column} is ignored" in got.warnings for column in "rstv")


def test_a_key_that_ignores_letter_case_is_matched_so(staged):
    got = staged("""CREATE TABLE a(code TEXT COLLATE NOCASE PRIMARY KEY);
        CREATE TABLE b(code TEXT PRIMARY KEY); CREATE TABLE c(x REFERENCES a, y REFERENCES b);
        INSERT INTO a VALUES ('US'); INSERT INTO b VALUES ('US');
        INSERT INTO c VALUES ('us', 'us')""")
    assert (got.cells["c.x"], got.cells["c.y"]) == (["US"], ["us"])


def test_odd_names_and_generated_columns(staged):
    got = staged("""CREATE TABLE "a ""b"" 'c'; --"("x""y" INT, "" TEXT, twice AS ("x""y" * 2));
        INSERT INTO "a ""b"" 'c'; --" VALUES (4, 'z');""")
    name = """a "b" 'c'; --"""
    assert got.cells == {f'{name}.x"y': ["4"], f"{name}.": ["z"], f"{name}.twice": ["8"]}


VIEWS = """CREATE TABLE t(id INTEGER PRIMARY KEY AUTOINCREMENT, secret); CREATE TABLE log(a);
    INSERT INTO t VALUES (1, 'x'); CREATE VIEW v AS SELECT id + 1 AS next FROM t;
    CREATE VIEW broken AS SELECT * FROM gone;
    CREATE VIRTUAL TABLE search USING fts5(body); INSERT INTO search VALUES ('hello');
    CREATE TABLE search_terms(a);"""


def test_views_and_virtual_tables_are_left_out_with_a_note(staged):
    got = staged(VIEWS)
    assert list(got.rows) == ["log", "search_terms", "t"]
    assert "2 views are left out: broken, v." in got.warnings
    assert "1 virtual table is left out: search." in got.warnings


def test_a_description_chooses_tables_and_columns(staged):
    entries = {"V": entry(), "search": entry(), "log": entry(True), "t": entry(SECRET=entry(True))}
    got = staged(VIEWS, entries | {"search_terms": entry(a=entry(True))})
    assert got.cells == {"search.body": ["hello"], "t.id": ["1"], "v.next": ["2"]}


def test_a_named_view_that_is_broken_is_an_error(staged):
    with pytest.raises(InputError, match=r"no such table: main\.gone"):
        staged(VIEWS, {"broken": entry()})


def test_a_database_without_tables_is_refused(staged):
    with pytest.raises(InputError, match="it has no tables"):
        staged("PRAGMA user_version = 1")


def test_a_packed_database_is_read(tmp_path):
    plain = make_sqlite(tmp_path / "shop #1?.db", MANY_ROWS)
    (tmp_path / "shop.gz").write_bytes(gzip.compress(plain.read_bytes()))
    assert stage(tmp_path / "shop.gz").cells == stage(plain).cells


def test_a_closed_wal_database_gains_no_files(tmp_path):
    path = make_sqlite(tmp_path / "shop.db", f"PRAGMA journal_mode = WAL; {MANY_ROWS}")
    before = files_in(tmp_path)
    assert stage(path).rows == {"t": 3000}
    assert files_in(tmp_path) == before


@pytest.mark.parametrize("keep_index", [True, False])
def test_rows_that_a_crash_left_in_the_wal_are_read(tmp_path, keep_index):
    path = tmp_path / "shop.db"
    crash = "import os, sqlite3, sys; c = sqlite3.connect(sys.argv[1]); "
    crash += "c.executescript(sys.argv[2]); os._exit(0)"
    subprocess.run([sys.executable, "-c", crash, path, f"PRAGMA journal_mode = WAL; {MANY_ROWS}"])
    if not keep_index:
        (tmp_path / "shop.db-shm").unlink()
    before = files_in(tmp_path)
    assert stage(path).rows == {"t": 3000}
    assert files_in(tmp_path) == before


def write_between_tables(monkeypatch, write):
    batches = sqlite.SqliteDatabase.batches

    def after_a_write(self, table, size):
        write()
        return batches(self, table, size)

    monkeypatch.setattr(sqlite.SqliteDatabase, "batches", after_a_write)


def test_all_tables_come_from_one_snapshot(tmp_path, monkeypatch):
    with closing(sqlite3.connect(tmp_path / "live.db")) as writer:
        writer.executescript("PRAGMA journal_mode = WAL; CREATE TABLE a(x); CREATE TABLE b(x);")
        add = "INSERT INTO a VALUES (1); INSERT INTO b VALUES (1);"
        writer.executescript(add)
        write_between_tables(monkeypatch, lambda: writer.executescript(add))
        assert stage(tmp_path / "live.db").rows == {"a": 1, "b": 1}


def test_a_write_during_a_read_without_locks_is_noticed(tmp_path, monkeypatch):
    path = make_sqlite(tmp_path / "shop.db", "PRAGMA journal_mode = WAL; CREATE TABLE a(x);")
    write_between_tables(monkeypatch, lambda: make_sqlite(path, MANY_ROWS))
    with pytest.raises(InputError, match="another program wrote to it"):
        stage(path)


def test_a_locked_database_says_so(tmp_path, monkeypatch):
    monkeypatch.setattr(sqlite, "LOCK_SECONDS", 0.05)
    path = make_sqlite(tmp_path / "shop.db", MANY_ROWS)
    with closing(sqlite3.connect(path, isolation_level=None)) as writer:
        writer.execute("BEGIN EXCLUSIVE")
        with pytest.raises(InputError, match="locked by another program"):
            stage(path)


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: data[: len(data) // 2],
        lambda data: data[:-100],
        lambda data: data[:8192] + bytes(4096) + data[12288:],
        lambda data: data[:16] + random.Random(0).randbytes(len(data) - 16),
    ],
)
def test_a_damaged_database_says_so(tmp_path, damage):
    path = make_sqlite(tmp_path / "shop.db", MANY_ROWS)
    path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(InputError, match="the database is damaged"):
        stage(path)


def test_batches_shrink_for_large_cells():
    size = catalog.BatchSize(columns=4)
    for _ in range(9):
        size.adapt(size.rows, size.rows * 40)
    assert size.rows == 65_536
    size.adapt(100, 100 << 20)
    assert size.rows == 8
