"""A server with a token and one worker, which the tests hold still to keep a request running."""

import os
import signal
import socket
from concurrent.futures import ThreadPoolExecutor

import family
import httpx
import pytest
from server.served import alive, serving, until

import hoptrail
from hoptrail.server import running
from hoptrail.server.guard import Access, choose_access

QUESTION = f"Where was {family.UNSEEN[3]} born?"
IN_PROGRESS = "hoptrail_requests_in_progress"


@pytest.fixture(scope="module")
def server(tmp_path_factory, family_file, family_model):
    arguments = [family_file, "--model", family_model, "--workers", 1, "--queue", 2]
    with serving(tmp_path_factory.mktemp("served"), *arguments, token="sesame") as served:
        yield served


def held_worker(server):
    assert server.ask(QUESTION).status_code == 200
    (worker,) = server.workers()
    worker.suspend()
    return worker


def test_all_but_the_page_and_health_need_the_token(server):
    for header in ("", "Bearer", "Bearer sesam", "Basic sesame", "Bearer sésame".encode()):
        headers = {"Authorization": header}
        for path in ("/v1/graph", "/v1/names?q=a", "/metrics", "/page/%2e%2e/v1/graph"):
            reply = server.get(path, headers=headers)
            assert reply.status_code == (404 if "page" in path else 401)
        reply = server.post("/v1/ask", json={"question": QUESTION}, headers=headers)
        assert (reply.status_code, reply.headers["www-authenticate"]) == (401, "Bearer")
    for path in ("/", "/page/index.html", "/healthz", "/openapi.json"):
        assert server.get(path, headers={"Authorization": ""}).status_code == 200
    assert server.client.head("/healthz", headers={"Authorization": ""}).status_code == 200
    assert server.get("/openapi.json").json()["security"] == [{"token": []}]


def test_corrections_are_taken_only_where_a_file_was_named(server):
    assert server.get("/v1/graph").json()["corrections"] is False
    reply = server.post("/v1/corrections", json={"question": QUESTION, "answers": []})
    assert reply.status_code == 403 and "--corrections" in reply.json()["detail"]


def test_overload_is_refused_while_health_still_answers(server):
    worker = held_worker(server)
    with ThreadPoolExecutor(3) as clients:
        admitted = [clients.submit(server.ask, QUESTION) for _ in range(3)]
        until(lambda: server.metric(IN_PROGRESS) == 3)
        refused = [server.ask(QUESTION), server.post("/v1/ask/batch", json={"questions": []})]
        health = server.get("/healthz")
        worker.resume()
    assert [(r.status_code, r.headers["retry-after"]) for r in refused] == [(503, "1")] * 2
    assert [reply.status_code for reply in (health, *(f.result() for f in admitted))] == [200] * 4


def test_a_killed_worker_is_replaced(server):
    held_worker(server).kill()
    assert server.ask(QUESTION).status_code == 200
    assert server.metric('hoptrail_workers_lost_total{cause="died"}') == 1


def test_sigterm_lets_running_requests_finish(server):
    """It ends the server, so it follows the others that use one."""

    def closed():
        try:
            httpx.get(f"{server.url}/healthz", trust_env=False)
        except httpx.TransportError:
            return True

    worker, others = held_worker(server), server.descendants()
    with ThreadPoolExecutor(2) as clients:
        replies = [clients.submit(server.ask, QUESTION) for _ in range(2)]
        until(lambda: server.metric(IN_PROGRESS) == 2)
        os.killpg(server.process.pid, signal.SIGTERM)  # as a service manager does
        until(closed)
        worker.resume()
    assert all(reply.result().json()["answers"] for reply in replies)
    assert server.process.wait(120) == 0 and "Traceback" not in server.log.read_text()
    assert until(lambda: not any(map(alive, others)))


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"host": "0.0.0.0"}, "HOPTRAIL_TOKEN"),
        ({"port": 70_000}, "no port"),
        ({"seconds": 0}, "time limit"),
        ({"workers": 0}, "one worker"),
        ({"allow_hosts": ["https://graph.example.org/"]}, "bare name"),
        ({"corrections": "."}, "not a file"),
    ],
)
def test_bad_options_are_refused_before_anything_loads(options, cause, monkeypatch):
    monkeypatch.delenv("HOPTRAIL_TOKEN", raising=False)
    with pytest.raises(hoptrail.InputError, match=cause):
        hoptrail.serve("no such graph", **{"port": 0} | options)


def test_a_port_in_use_is_refused_before_anything_loads():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        with pytest.raises(hoptrail.HoptrailError, match="another --port"):
            hoptrail.serve("no such graph", port=port)


def test_another_address_is_served_with_a_token_or_the_flag(monkeypatch, caplog):
    monkeypatch.delenv("HOPTRAIL_TOKEN", raising=False)
    assert choose_access("0.0.0.0", True, ()).token is None
    assert "no token" in caplog.text
    monkeypatch.setenv("HOPTRAIL_TOKEN", "sesame")
    for flag in (False, True):
        assert choose_access("0.0.0.0", flag, ()).token == "sesame"


def test_a_proxys_name_does_not_shut_out_probes_that_use_an_address():
    names = frozenset(["graph.example.org"])
    hosts = ("graph.example.org", "192.0.2.7", "other.example")
    assert list(map(Access(None, False, names).answers_to, hosts)) == [True, True, False]
    assert list(map(Access(None, True, names).answers_to, hosts)) == [True, False, False]
    assert all(map(Access(None, False).answers_to, hosts))


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setattr(running, "find_spec", lambda name: None)
    with pytest.raises(hoptrail.HoptrailError, match=r"pip install '\.\[serve\]'"):
        hoptrail.serve("no such graph")
    with pytest.raises(hoptrail.HoptrailError, match=r"pip install '\.\[mcp\]'"):
        running.serve_mcp("no such graph")
