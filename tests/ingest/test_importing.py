import os
import subprocess
import sys
from pathlib import Path

import pytest
from graph.imported import triples

from hoptrail.errors import InputError
from hoptrail.ingest.importing import import_graph, open_graph


@pytest.fixture
def source(tmp_path, monkeypatch):
    monkeypatch.setenv("HOPTRAIL_CACHE", str(tmp_path / "cache"))
    (tmp_path / "data").mkdir()
    (tmp_path / "data" / "a.txt").write_text("a|r|b\n")
    return tmp_path / "data" / "a.txt"


def cached(tmp_path):
    (folder,) = (tmp_path / "cache" / "graphs").iterdir()
    return folder


def test_a_file_is_imported_once_and_again_when_it_changes(tmp_path, source):
    open_graph(source)
    written = (cached(tmp_path) / "hoptrail.json").stat().st_mtime_ns
    os.utime(source, (1, 1))
    assert triples(open_graph(str(source))) == {("a", "r", "b")}
    assert (cached(tmp_path) / "hoptrail.json").stat().st_mtime_ns == written
    source.write_text("a|r|c\n")
    assert triples(open_graph(source)) == {("a", "r", "c")}


def test_a_folder_stands_for_its_graph_files(source, caplog):
    (source.parent / "README.txt").write_text("Some notes.")
    (source.parent / "more.rdf").write_text("<rdf/>")
    assert open_graph(source.parent).schema.triples == 1
    assert "more.rdf is left out" in caplog.text
    import_graph([source], source.parent / "imported")
    (source.parent / "b.csv").write_text("b,r,c\n")
    assert triples(open_graph(source.parent)) == {("a", "r", "b"), ("b", "r", "c")}


@pytest.mark.parametrize("name", ["hoptrail.json", "targets.npy", "schema.json"])
def test_damage_is_repaired_in_the_cache_and_reported_elsewhere(tmp_path, source, name):
    open_graph(source)
    import_graph([source], tmp_path / "out")
    for path in (cached(tmp_path) / name, tmp_path / "out" / name):
        path.write_bytes(b"?" * path.stat().st_size)
    assert triples(open_graph(source)) == {("a", "r", "b")}
    with pytest.raises(InputError, match="is damaged"):
        open_graph(tmp_path / "out")


def test_an_import_warns_of_a_changed_source_and_outlives_it(tmp_path, source, caplog):
    schema = import_graph([source], tmp_path / "out").schema
    source.write_text("a|r|longer\n")
    assert open_graph(tmp_path / "out").schema == schema
    assert "has changed since" in caplog.text
    caplog.clear()
    source.unlink()
    assert triples(open_graph(tmp_path / "out")) == {("a", "r", "b")}
    assert not caplog.text


def test_a_failed_import_leaves_the_earlier_graph(tmp_path, source):
    import_graph([source], tmp_path / "out")
    source.write_text("a|r|c\nbroken\n")
    with pytest.raises(InputError, match="line 2"):
        import_graph([source], tmp_path / "out")
    assert triples(open_graph(tmp_path / "out")) == {("a", "r", "b")}


def test_what_is_no_graph_is_refused(tmp_path, source):
    (tmp_path / "empty").mkdir()
    for path, message in [
        (tmp_path / "missing.txt", "does not exist"),
        (tmp_path / "empty", "holds no graph files"),
        ("", "path is empty"),
        ("s3://bucket/graph.nt", "downloads no files"),
        (Path("s3://bucket/graph.nt"), "downloads no files"),
    ]:
        with pytest.raises(InputError, match=message):
            open_graph(path)


def test_of_two_processes_one_imports_and_the_other_parses_nothing(source):
    program = (
        "import sys; from hoptrail.ingest.importing import open_graph;"
        f"print(open_graph({str(source)!r}).schema.triples,"
        "any(name in sys.modules for name in ('scipy', 'pyarrow', 'pyoxigraph')))"
    )
    command = [sys.executable, "-c", program]
    processes = [subprocess.Popen(command, stdout=subprocess.PIPE, text=True) for _ in range(2)]
    assert sorted(process.communicate()[0] for process in processes) == ["1 False\n", "1 True\n"]
