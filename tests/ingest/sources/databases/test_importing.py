"""Databases as a user gives them: by path or URL, to the functions and the commands."""

import gc
import gzip
import json
import logging
import os
import random
import sqlite3
import subprocess
import sys
from contextlib import closing
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
from ingest.reading import zipped
from ingest.sources.databases.staged import make_duckdb, make_sqlite

import hoptrail
from hoptrail.cli import prompt
from hoptrail.cli.main import main
from hoptrail.errors import HoptrailError, InputError
from hoptrail.ingest.sources.databases import spelling

SHOP = (
    "CREATE TABLE shops(id int PRIMARY KEY, name text)",
    "INSERT INTO shops VALUES (1, 'Alder')",
)
MORE = "INSERT INTO shops VALUES (2, 'Birch')"


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("HOPTRAIL_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def run(monkeypatch, capsys):
    """Run a command in this process, and return its exit status and all that it printed."""
    log = logging.getLogger("hoptrail")
    monkeypatch.setattr(log, "handlers", [])
    level = log.level

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["hoptrail", *map(str, arguments)])
        with pytest.raises(SystemExit) as stopped:
            main()
        return stopped.value.code, "".join(capsys.readouterr())

    yield run
    log.setLevel(level)


def shops(source, **options):
    graph = hoptrail.open_graph(source, **options)
    return [name for name in ("Alder", "Birch") if graph.names.exact(name)]


@pytest.mark.parametrize("make", [make_sqlite, make_duckdb])
def test_a_file_is_known_by_its_content_wherever_it_lies(make, tmp_path):
    content = make(tmp_path / "shop.db", ";".join(SHOP)).read_bytes()
    files = {
        "shop.pdf": content,
        "shop.csv": content,
        "plain/data": content,
        "packed/data.bin.gz": gzip.compress(content),
        "shop.zip": zipped({"inner/data.bin": content, "logo.png": b"\x89PNG"}),
    }
    for name, data in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(data)
        assert shops(tmp_path / name.partition("/")[0]) == ["Alder"], name
    assert shops(f"sqlite:///{tmp_path}/shop.db") == ["Alder"]


def test_changes_in_the_wal_are_noticed_and_are_read_from_an_archive(tmp_path):
    path = tmp_path / "shop.db"
    with closing(sqlite3.connect(path)) as writer:
        writer.executescript(f"PRAGMA journal_mode = WAL; {';'.join(SHOP)}")
        assert shops(path) == ["Alder"]
        writer.executescript(MORE)
        assert [entry["state"] for entry in hoptrail.cache()] == ["changed"]
        assert shops(path) == ["Alder", "Birch"]
        archive = zipped({file.name: file.read_bytes() for file in tmp_path.glob("shop.db*")})
    (tmp_path / "backup.zip").write_bytes(archive)
    assert shops(tmp_path / "backup.zip") == ["Alder", "Birch"]


def test_an_encrypted_file_says_so_and_the_earlier_imports_are_kept(tmp_path):
    path = make_sqlite(tmp_path / "shop.db", ";".join(SHOP))
    hoptrail.import_graph(path, tmp_path / "graph")
    shops(path)
    path.write_bytes(random.Random(0).randbytes(8192))
    with pytest.raises(InputError, match="encrypted or damaged"):
        shops(path)
    with pytest.raises(InputError, match="encrypted or damaged"):
        hoptrail.import_graph(path, tmp_path / "graph")
    assert shops(tmp_path / "graph") == shops(hoptrail.cache()[0]["folder"]) == ["Alder"]


@pytest.mark.parametrize(
    ("name", "dump", "command"),
    [
        ("a.sql", "CREATE TABLE t(a); INSERT INTO t VALUES ('MySQL');", "| sqlite3 new.sqlite"),
        ("a.txt", "PRAGMA foreign_keys=OFF;\nBEGIN TRANSACTION;", "| sqlite3 new.sqlite"),
        ("a.sql.gz", "CREATE TABLE t(a SERIAL);", "gzip -dc"),
        ("backup", "--\n-- PostgreSQL database dump\n--\n", "| psql NEW"),
        ("a.dump", "PGDMP\x01\x0e", "pg_restore"),
        ("a.sql", "CREATE TABLE `t`(a int) ENGINE=InnoDB;", "| mysql NEW"),
    ],
)
def test_a_dump_is_answered_with_how_to_load_it(tmp_path, name, dump, command):
    pack = gzip.compress if name.endswith(".gz") else bytes
    (tmp_path / name).write_bytes(pack(dump.encode()))
    with pytest.raises(InputError, match="runs no dumps") as caught:
        hoptrail.open_graph(tmp_path / name)
    assert command in str(caught.value)


def test_a_dump_beside_a_database_is_left_out_with_a_note(tmp_path, caplog):
    (folder := tmp_path / "shop").mkdir()
    make_sqlite(folder / "shop.sqlite", ";".join(SHOP))
    (folder / "schema.sql").write_text(SHOP[0])
    assert shops(folder) == ["Alder"]
    assert "schema.sql is left out, as it is an SQL dump" in caplog.text


def test_what_older_readers_cached_is_imported_again(tmp_path, caplog):
    (tmp_path / "shops.csv").write_text("id,name\n1,Alder\n")
    shops(tmp_path / "shops.csv")
    folder = Path(hoptrail.cache()[0]["folder"])
    manifest = json.loads((folder / "hoptrail.json").read_text())
    del manifest["files"]["import.json"]
    (folder / "hoptrail.json").write_text(json.dumps(manifest))
    (folder / "import.json").unlink()
    assert shops(folder) == ["Alder"]
    with caplog.at_level(logging.INFO, "hoptrail"):
        shops(tmp_path / "shops.csv")
    assert "Importing" in caplog.text


def test_opening_a_cached_database_imports_no_database_library(tmp_path):
    path = make_sqlite(tmp_path / "shop.db", ";".join(SHOP))
    shops(path)
    code = "import sys, hoptrail; hoptrail.open_graph(sys.argv[1]); "
    code += "assert not {'duckdb', 'sqlalchemy', 'pyarrow'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code, path], check=True)


def test_a_server_is_copied_once_and_its_password_is_kept_nowhere(server, run, tmp_path, cache):
    name = server.create(*SHOP)
    url, shown = server.url(name), f"{server.scheme}://reader@127.0.0.1:{server.port}/{name}"
    said = [run("info", url, "--json"), run("import", url, "--out", tmp_path / "graph")]
    server.run(name, MORE)
    (record,) = cache.rglob("import.json")
    earlier = (datetime.now(UTC) - timedelta(days=3)).isoformat(timespec="seconds")
    record.write_text(json.dumps(json.loads(record.read_text()) | {"started": earlier}, indent=1))
    said += [run("info", url), run("info", tmp_path / "graph"), run("cache")]
    assert f"Using the copy of {shown} from 3 days ago" in said[2][1]
    assert "--refresh copies it again" in said[2][1]
    assert "less than a minute ago" in said[3][1]
    assert [(e["source"], e["state"]) for e in hoptrail.cache(url)] == [(shown, "copied")]
    said.append(run("info", server.url(name, "s3cr-wrong"), "--refresh"))
    assert "refused the user or the password" in said[-1][1]
    assert shops(shown) == ["Alder"]
    said.append(run("info", url, "--refresh"))
    assert shops(shown) == ["Alder", "Birch"]
    assert [status for status, _ in said] == [0, 0, 0, 0, 0, 2, 0]
    stored = [os.fsencode(p) + p.read_bytes() for p in tmp_path.rglob("*") if p.is_file()]
    assert not any(b"s3cr" in content for content in [*stored, str(said).encode()])


def test_the_schema_flag_has_a_copy_of_its_own(tmp_path, run):
    other = f"CREATE SCHEMA sales; USE sales; {SHOP[0]}; {MORE}"
    path = make_duckdb(tmp_path / "shop.duckdb", ";".join([*SHOP, other]))
    assert "Birch" not in run("search", path, "Birch", "--json")[1]
    assert "shops/2" in run("search", path, "Birch", "--schema", "sales", "--json")[1]
    assert "--schema sales" in prompt.training_command(str(path), Path("c.jsonl"), None)
    assert run("import", path, "--out", tmp_path / "graph")[0] == 0
    assert "not imported with this" in run("info", tmp_path / "graph", "--schema", "sales")[1]


@pytest.mark.filterwarnings("error::pytest.PytestUnraisableExceptionWarning")
def test_a_server_that_stops_during_a_refresh_leaves_the_earlier_copy(server, monkeypatch):
    url = server.url(name := server.create(*SHOP))
    shops(url)
    numbers = "generate_series(2, 3000) seq" if server.scheme != "mysql" else "seq_2_to_3000"
    server.run(name, f"INSERT INTO shops SELECT seq, repeat('x', 9000) FROM {numbers}")
    spell = spelling.CellSpeller.spell

    def stop_the_server(self, cells):
        server.kill()
        return spell(self, cells)

    monkeypatch.setattr(spelling.CellSpeller, "spell", stop_the_server)
    try:
        with pytest.raises(HoptrailError, match=r"(?s)the server stopped.*earlier copy is kept"):
            shops(url, refresh=True)
        gc.collect()  # a driver's finalizers must print nothing
        assert shops(url) == ["Alder"]
    finally:
        server.kill()
        server.start()


@pytest.mark.parametrize(
    "arguments",
    [
        ["{}"],
        ["info", "shop.db", "{}"],
        ["info", "shop.db", "--description={}"],
        ["score", "{}", "{}"],
        ["cache", "{}"],
        ["info", "{}:x"],
    ],
)
def test_a_url_in_the_wrong_place_shows_no_password(run, arguments):
    url = "postgresql://me:my s3cr@127.0.0.1/shop"
    status, said = run(*(argument.format(url) for argument in arguments))
    assert status == 2
    assert "s3cr" not in said


def test_the_prompt_names_no_password():
    url = "mysql://me:s3cr/x@y@127.0.0.1/shop?passwd=s3cr"
    assert prompt.default_corrections(url) == Path("shop-corrections.jsonl")
    assert "train mysql://me@127.0.0.1/shop c" in prompt.training_command(url, Path("c"), None)
