import json
import signal
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor

import family
import httpx
import pytest
import schemathesis
from hypothesis import HealthCheck, Phase, given, settings, strategies
from schemathesis.specs.openapi.checks import positive_data_acceptance
from server.served import COMMAND, alive, serving, until

import hoptrail
from hoptrail.questions.files import read_questions

PERSON = family.UNSEEN[3]
QUESTION = f"Where was {PERSON} born?"
JSON = {"Content-Type": "application/json"}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("served")


@pytest.fixture(scope="module")
def server(folder, family_file, family_model):
    options = ["--corrections", folder / "said.jsonl", "--allow-host", "graph.example.org"]
    with serving(folder, family_file, "--model", family_model, "--workers", 2, *options) as served:
        yield served


def test_sixteen_clients_get_the_answers_of_the_command_and_the_api(
    server, engine, family_file, family_model, unseen_questions, tmp_path
):
    records = [
        {"id": record["id"], "question": record["question"], "topics": record["topics"][: n % 2]}
        for n, record in enumerate(unseen_questions[:47])
    ] + [{"id": "odd", "question": "<b>Qwzx</b> \u2028 ünknown?"}]
    file = family.write_questions(tmp_path / "q.jsonl", records)
    arguments = ["ask", family_file, "--questions", file, "--model", family_model, "--json"]
    printed = subprocess.run([*COMMAND, *arguments], capture_output=True, check=True).stdout
    expected = [json.loads(line) for line in printed.splitlines()]
    assert [answer.to_json() for answer in engine.ask_all(records)] == expected

    with ThreadPoolExecutor(16) as clients:
        replies = clients.map(lambda record: server.post("/v1/ask", json=record), records)
        assert [reply.json() for reply in replies] == expected
        shared = clients.map(lambda r: engine.ask(r["question"], topics=r["topics"]), records[:16])
        assert [a.to_json() for a in shared] == [a | {"id": "q1"} for a in expected[:16]]
    assert server.post("/v1/ask/batch", json={"questions": records}).json()["answers"] == expected
    assert server.ask(QUESTION).json() == engine.ask(QUESTION).to_json()


def test_the_description_names_every_field_of_an_answer(server):
    described = server.get("/openapi.json").json()["components"]["schemas"]["Answer"]
    assert {*server.ask(QUESTION).json(), "reason"} == set(described["properties"])


def test_a_bad_question_costs_a_batch_only_its_own_answer(server):
    asked = [
        {"question": " "},
        {"question": QUESTION, "topics": ["Nobody"]},
        {"question": QUESTION},
    ]
    answers = server.post("/v1/ask/batch", json={"questions": asked}).json()["answers"]
    assert [answer["id"] for answer in answers] == ["1", "2", "3"]
    assert "blank" in answers[0]["reason"] and "Nobody" in answers[1]["reason"]
    assert answers[2]["answers"][0]["id"] == family.facts()[PERSON, "born_in"]
    bare = server.post("/v1/ask/batch", json={"questions": [QUESTION]})
    assert bare.status_code == 422 and '{"question": "..."}' in bare.json()["detail"]


def test_the_graph_is_described_and_its_nodes_named(server, family_graph):
    summary = server.get("/v1/graph").json()
    assert hoptrail.info(family_graph).items() <= summary.items()
    assert summary["relation_words"]["works_for"] == "works for"
    assert summary["trained"] and summary["corrections"] and summary["examples"]
    assert server.get("/v1/names", params={"q": "ashm"}).json()["names"][0]["id"] == "Ashmere"
    nodes = server.post("/v1/nodes", json={"ids": [PERSON, "1995", ""]}).json()["nodes"]
    assert nodes == {PERSON: {"name": PERSON, "description": PERSON}}


def test_a_correction_is_saved_or_refused_with_its_cause(server, folder):
    def correct(**said):
        return server.post("/v1/corrections", json={"question": QUESTION, **said})

    answer = server.ask(QUESTION).json()
    rows = [[{"id": "Ashmere"}, 1], ["Ashmere", None], [None, {"value": 2.5}]]
    assert correct(rows=rows, ordered=True, today="2024-03-31").json()["count"] == 3
    assert correct(sparql=answer["sparql"]).json()["saved"]
    assert correct(answers=[{"id": "Ashmere"}, "Fernby"]).json()["count"] == 2
    for said, cause in [
        ({"sparql": "SELECT ?x WHERE { ?x ?p ?o }"}, "not one of"),
        ({"answers": ["Ashmeer"]}, "'Ashmere'"),
        ({"answers": [], "sparql": answer["sparql"]}, "exactly one"),
        ({"rows": [[1, 2], [3]]}, "null for an empty cell"),
        ({"answers": [], "today": "soon"}, "such as 2024"),
    ]:
        reply = correct(**said)
        assert reply.status_code == 422 and cause in reply.json()["detail"]
    table, picked, named = read_questions(folder / "said.jsonl")[-3:]
    assert (table.rows[2], table.ordered, str(table.today)) == ((None, 2.5), True, "2024-03-31")
    assert picked.sparql == answer["sparql"] and len(named.answers) == 2


@pytest.mark.parametrize(
    ("body", "status", "cause"),
    [
        (b"{}", 422, '"question" is missing'),
        (b'{"question": " "}', 422, "blank"),
        (b'{"question": "%b"}' % (b"a" * 1001), 422, "at most 1000"),
        (b'{"question": "\\ud800"}', 422, '"question"'),
        (b'{"question": "Who?", "topics": [[]]}', 422, '"topics[0]"'),
        (b'{"question": "Who?", "topics": ["Ashmeer"]}', 422, "'Ashmere'"),
        (b"[" * 100_000, 422, "not a JSON object"),
        (b"\xff", 422, "not a JSON object"),
        (b" " * 3_000_000, 413, "2 MB"),
        ([b" " * 1_000_000] * 3, 413, "2 MB"),  # in chunks, with no length declared
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_request_is_refused_in_a_sentence(server, body, status, cause):
    reply = server.post("/v1/ask", content=body, headers=JSON)
    assert reply.status_code == status and cause in reply.json()["detail"]


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "localhost:9", "Origin": "http://localhost:9"}, 200),
        ({"Host": "[::1]:9"}, 200),
        ({"Host": "graph.example.org", "Origin": "https://graph.example.org"}, 200),
        ({"Origin": "https://graph.example.org"}, 200),
        ({"Host": "other.example", "Origin": "http://other.example"}, 403),
        ({"Host": "localhost.other.example"}, 403),
        ({"Host": "127.0.0.1@other.example"}, 403),
        ({"Origin": "http://other.example"}, 403),
        ({"Origin": "http://localhost:9"}, 403),
        ({"Origin": "null"}, 403),
    ],
)
def test_only_its_own_site_is_served(server, headers, status):
    assert server.get("/v1/graph", headers=headers).status_code == status
    before = server.metric("hoptrail_corrections_total")
    said = {"question": QUESTION, "answers": []}
    reply = server.post("/v1/corrections", json=said, headers=headers)
    assert reply.status_code == status and "access-control-allow-origin" not in reply.headers
    assert server.metric("hoptrail_corrections_total") - before == (status == 200)


def test_a_form_cannot_post_json(server):
    body = json.dumps({"question": QUESTION, "answers": []})
    reply = server.post("/v1/corrections", content=body, headers={"Content-Type": "text/plain"})
    assert reply.status_code == 422


def test_the_page_may_load_only_from_the_server(server):
    page = server.get("/")
    assert page.status_code == 200 and page.headers["content-type"].startswith("text/html")
    assert page.headers["content-security-policy"].startswith("default-src 'self';")
    assert page.headers["x-frame-options"] == "DENY"
    for path in ("/docs", "/redoc", "/page/%2e%2e/http.py"):
        assert server.get(path).status_code == 404


def test_metrics_count_requests_without_their_paths(server):
    asked = 'hoptrail_requests_total{code="200",route="/v1/ask"}'
    before = server.metric(asked)
    status = server.ask(QUESTION).json()["status"]
    server.get("/anything")
    assert server.metric(asked) == before + 1
    assert server.metric(f'hoptrail_answers_total{{status="{status}"}}') >= 1
    assert "anything" not in server.get("/metrics").text


def test_a_failure_shows_no_path(server, folder):
    file, kept = folder / "said.jsonl", folder / "kept"
    file.touch()
    file.rename(kept)
    file.write_text("question,answers\n")
    reply = server.post("/v1/corrections", json={"question": QUESTION, "answers": []})
    kept.replace(file)
    assert reply.status_code == 500 and "said.jsonl" not in reply.text
    assert "said.jsonl is not a question file" in server.log.read_text()


def test_replies_keep_to_the_description(server):
    @settings(
        max_examples=10,
        deadline=None,
        database=None,
        derandomize=True,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )
    @given(strategies.data())
    def probe(operation, mode, data):
        case = data.draw(operation.as_strategy(generation_mode=mode))
        # A well-formed request may still name something that the graph lacks.
        case.call_and_validate(excluded_checks=[positive_data_acceptance])

    schema = schemathesis.openapi.from_url(f"{server.url}/openapi.json")
    operations = [found.ok() for found in schema.get_all_operations()]
    assert len(operations) == 12
    for operation in operations:
        probe(operation, schemathesis.GenerationMode.POSITIVE)
        if operation.body or operation.query:
            probe(operation, schemathesis.GenerationMode.NEGATIVE)


def test_acknowledged_corrections_survive_a_kill(server, folder):
    """It ends the server, so it comes last."""
    acknowledged, enough = [], threading.Event()

    def correct(client):
        for number in range(10_000):
            question = f"Where was {PERSON} born, asks {client} for the time {number}?"
            said = {"question": question, "answers": family.PEOPLE}
            try:
                assert server.post("/v1/corrections", json=said).json()["saved"]
            except httpx.TransportError:
                return
            acknowledged.append(question)
            if len(acknowledged) >= 48:
                enough.set()

    with ThreadPoolExecutor(16) as clients:
        running = [clients.submit(correct, client) for client in range(16)]
        enough.wait(120)
        others = server.descendants()
        server.process.send_signal(signal.SIGKILL)
    assert [future.result() for future in running] == [None] * 16
    kept = [question.text for question in read_questions(folder / "said.jsonl")]
    assert len(acknowledged) >= 48 and all(kept.count(question) == 1 for question in acknowledged)
    assert until(lambda: not any(map(alive, others)))
