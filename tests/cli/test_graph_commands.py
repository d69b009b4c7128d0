import json
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs

import pyoxigraph
import pytest

from hoptrail.cli.main import main


@pytest.fixture
def hoptrail(tmp_path, monkeypatch, capsys):
    """Runs a command line in a folder with a small graph, and gives what it printed."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOPTRAIL_CACHE", str(tmp_path / "cache"))
    for name in ("a.txt", "b.txt"):
        (tmp_path / name).write_text("Aspirin|CtD|gout\nAspirin|since|1899\n")

    def run(line, status=0):
        monkeypatch.setattr(sys, "argv", ["hoptrail", *line.split()])
        with pytest.raises(SystemExit) as stopped:
            main()
        out, errors = capsys.readouterr()
        assert stopped.value.code == status, errors
        return errors if status else out

    return run


def test_a_draft_once_edited_ends_the_warning(hoptrail, tmp_path):
    assert "opaque name" in hoptrail("info a.txt")
    draft = hoptrail("info a.txt --describe")
    (tmp_path / "d.toml").write_text(draft.replace('"ct d"', '"treats"'))
    hoptrail("import a.txt --out g --description d.toml --dates month-first")
    shown = hoptrail("info g")
    assert "treats" in shown and "Aspirin → gout" in shown and "warning" not in shown
    assert 'dates = "month-first"' in hoptrail("info g --describe")


def test_a_flag_of_import_is_named_with_its_choices_and_its_key(hoptrail, tmp_path):
    (tmp_path / "a.txt").write_text("Ann|born|03/04/1990\n")
    assert "[read]" in hoptrail("info a.txt", 2)
    assert "day-first" in hoptrail("import a.txt --out g --dates british", 2)


def test_search_shows_what_words_link_to(hoptrail):
    assert "Aspirin (2 triples)" in hoptrail("search a.txt what does asprin treat")
    assert json.loads(hoptrail("search a.txt GOUT --json"))[0]["matches"][0]["id"] == "gout"
    assert "Nothing in the graph matches" in hoptrail("search a.txt zebra")


def test_cache_shows_and_clears_only_what_hoptrail_made(hoptrail, tmp_path):
    def states():
        return [entry["state"] for entry in json.loads(hoptrail("cache --json"))]

    assert states() == []
    hoptrail("info a.txt")
    hoptrail("info b.txt")
    (tmp_path / "b.txt").unlink()
    (mine := tmp_path / "cache" / "graphs" / "notes").mkdir()
    assert states() == ["current", "gone"]
    assert "a.txt" in hoptrail("cache a.txt --clear")
    assert states() == ["gone"]
    assert "holds nothing" in hoptrail("cache a.txt", 2)
    hoptrail("cache --clear")
    assert states() == [] and mine.exists() and (tmp_path / "a.txt").exists()


@pytest.fixture
def endpoint():
    store = pyoxigraph.Store()
    store.load("<a:Ann> a <a:Emp> ; <a:wf> <a:Acme> .", pyoxigraph.RdfFormat.TURTLE)

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            form = parse_qs(self.rfile.read(int(self.headers["Content-Length"])).decode())
            results = store.query(form["query"][0])
            body = results.serialize(format=pyoxigraph.QueryResultsFormat.JSON)
            self.send_response(200)
            self.send_header("Content-Type", "application/sparql-results+json")
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/sparql"
        server.shutdown()


def test_an_endpoint_is_described_searched_and_cached_as_a_file_is(hoptrail, endpoint, tmp_path):
    (tmp_path / "d.toml").write_text('relations.wf.words = "works for"\ntypes.Emp.words = "worker"')
    shown = hoptrail(f"info {endpoint} --description d.toml")
    assert "works for" in shown and "Ann → Acme" in shown and "warning" not in shown
    assert '"works for"' in hoptrail(f"info {endpoint} --description d.toml --describe")
    assert "a:Emp" in hoptrail(f"search {endpoint} workers --description d.toml")
    assert "needs no export" in hoptrail(f"export {endpoint} --out x.nt", 2)
    assert "surveyed" in hoptrail(f"cache {endpoint} --clear")
    assert "Nothing" in hoptrail("cache")
