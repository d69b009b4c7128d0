"""Every environment variable takes effect. test_servers.py has those of the server."""

import base64
import contextlib
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import onnxruntime
import pytest
from released.stored import Mock
from released.surface import QUESTION

import hoptrail


@pytest.mark.parametrize(
    ("variable", "below"), [("HOPTRAIL_CACHE", "."), ("XDG_CACHE_HOME", "hoptrail")]
)
def test_a_variable_places_the_cache(company, tmp_path, monkeypatch, variable, below):
    monkeypatch.delenv("HOPTRAIL_CACHE")
    monkeypatch.setenv(variable, str(tmp_path))
    hoptrail.open_graph(company / "company.ttl")
    (entry,) = hoptrail.cache()
    assert Path(entry["folder"]).is_relative_to(tmp_path / below)


def test_a_variable_chooses_the_runtime(company, runtime, monkeypatch):
    runs, run = [], onnxruntime.InferenceSession.run

    def counted(*arguments, **options):
        runs.append(arguments)
        return run(*arguments, **options)

    monkeypatch.setattr(onnxruntime.InferenceSession, "run", counted)
    assert hoptrail.ask(company / "graph", QUESTION, company / "model").answers
    assert bool(runs) == (runtime == "onnx")


@pytest.mark.parametrize(
    ("variables", "header"),
    [
        ({"TOKEN": "made-up"}, "Bearer made-up"),
        (
            {"USER": "ann", "PASSWORD": "made-up"},
            f"Basic {base64.b64encode(b'ann:made-up').decode()}",
        ),
    ],
    ids=["token", "password"],
)
def test_an_endpoint_gets_its_credentials(monkeypatch, variables, header):
    for name, value in variables.items():
        monkeypatch.setenv(f"HOPTRAIL_ENDPOINT_{name}", value)
    with Mock("<urn:test:ann> <urn:test:knows> <urn:test:bo> .") as server:
        assert hoptrail.info(server.url)["triples"] == 1
    assert {headers["Authorization"] for headers, _ in server.requests} == {header}


def test_a_teacher_gets_its_key_and_its_time(company, monkeypatch):
    keys = []

    class Teacher(BaseHTTPRequestHandler):
        """Too slow for the first request, so that a second shows the time limit."""

        def do_POST(self):
            self.rfile.read(int(self.headers["Content-Length"]))
            keys.append(self.headers["Authorization"])
            if len(keys) == 1:
                time.sleep(1)
            with contextlib.suppress(OSError):
                self.send_error(401)

        def log_message(self, *_):
            pass

    monkeypatch.setenv("HOPTRAIL_TEACHER_KEY", "a-made-up-key")
    monkeypatch.setenv("HOPTRAIL_TEACHER_SECONDS", "0.3")
    with ThreadingHTTPServer(("127.0.0.1", 0), Teacher) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        teacher = f"http://127.0.0.1:{server.server_port}"
        questions, model = company / "mislabelled.jsonl", company / "model"
        found = hoptrail.diagnose(company / "graph", questions, model=model, teacher=teacher)
        server.shutdown()
    assert "401" in found["teacher_error"]
    assert len(keys) >= 2 and set(keys) == {"Bearer a-made-up-key"}
