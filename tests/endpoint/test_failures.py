"""Servers that refuse, stall, or cut their results short."""

import base64
import multiprocessing
import os
import time

import pytest
from endpoint.harbour import NS, hop, node
from endpoint.mock import Mock

import hoptrail
from hoptrail import transport
from hoptrail.answering.trail import answers_of
from hoptrail.endpoint.client import patterns
from hoptrail.endpoint.client.connection import EndpointError
from hoptrail.endpoint.client.keys import UnreadableError, read_csv
from hoptrail.endpoint.queries import sets, traversal
from hoptrail.errors import HoptrailError, InputError
from hoptrail.graph.protocol import Order
from hoptrail.graph.terms import Quantity
from hoptrail.plans.execution import execute
from hoptrail.plans.legal.states import State
from hoptrail.plans.steps import (
    Column,
    Follow,
    Group,
    KeepIf,
    Match,
    Reduce,
    Sort,
    Start,
    Stop,
    TopBy,
)
from hoptrail.plans.tables.expressions import Aggregate, Ends, PlanValue
from hoptrail.plans.tables.rows import rows_of
from hoptrail.storage import cache_folder

TURTLE = f"@prefix : <{NS}> . :Ann :voyage [ :to :Port ], [ :to :Isle ] .\n" + "\n".join(
    f':s{n} :home :Port ; :tons {n} ; :name "Ship {n}" .' for n in range(30)
)
SECRET = "open-sesame"


@pytest.fixture
def mock(monkeypatch, tmp_path):
    monkeypatch.setattr(transport, "_FIRST_WAIT", 0.001)
    monkeypatch.setenv("HOPTRAIL_CACHE", str(tmp_path))
    with Mock(TURTLE) as server:
        yield server


def connect(mock, **options):
    return hoptrail.open_graph(mock.url, {"endpoint": options})


def fleet(graph):
    return graph.follow(graph.select([node("Port")]), hop("home", "backward"))


def tons(graph):
    return graph.follow(graph.select([node("s7")]), hop("tons"))


def answering(status, body=b"", **headers):
    return lambda handler, _: handler.reply(body, status, **headers)


def hang_up(handler, body):
    handler.reply(body[:-9], Content_Length=len(body))


def end_early(handler, body):
    handler.reply(body[:-9])


def test_only_select_queries_go_out_under_our_name_to_the_named_graph(mock):
    graph = hoptrail.open_graph(f"{mock.url}?default-graph-uri=urn:mine")
    assert graph.select([node('x> } ; DROP ALL ; " #')]).size == 0
    for headers, form in mock.requests:
        assert headers["User-Agent"].startswith("hoptrail/") and "Authorization" not in headers
        assert form.keys() == {"query", "default-graph-uri"}
        assert form["query"][0].startswith("SELECT") and form["default-graph-uri"] == ["urn:mine"]


@pytest.mark.parametrize(
    ("variables", "header"),
    [
        ({"TOKEN": SECRET}, f"Bearer {SECRET}"),
        (
            {"USER": "ann", "PASSWORD": SECRET},
            "Basic " + base64.b64encode(f"ann:{SECRET}".encode()).decode(),
        ),
    ],
)
def test_credentials_are_sent_but_never_shown_or_saved(
    mock, monkeypatch, caplog, variables, header
):
    caplog.set_level("DEBUG")
    for name, value in variables.items():
        monkeypatch.setenv(f"HOPTRAIL_ENDPOINT_{name}", value)
    graph = connect(mock)
    assert {headers["Authorization"] for headers, _ in mock.requests} == {header}
    mock.faults = [answering(400, f"bad header {header}".encode())]
    with pytest.raises(EndpointError, match="bad header") as failure:
        tons(graph)
    saved = b"".join(p.read_bytes() for p in cache_folder().rglob("*") if p.is_file())
    for secret in (SECRET, header.split()[1]):
        assert secret not in str(failure.value) + caplog.text and secret.encode() not in saved


def test_a_contact_joins_the_user_agent_and_needs_no_new_survey(mock):
    connect(mock)
    mock.requests.clear()
    connect(mock, contact="ann@example.org")
    agents = [headers["User-Agent"] for headers, _ in mock.requests]
    assert agents == [f"{transport.USER_AGENT} (ann@example.org)"] * 2


@pytest.mark.parametrize("contact", ["", "Zoë", "ann@example.org\n", "a\r\nX-Other: b"])
def test_a_contact_that_a_header_cannot_hold_is_refused(mock, contact):
    with pytest.raises(InputError, match="contact"):
        connect(mock, contact=contact)
    assert not mock.requests


def test_credentials_in_the_url_are_refused_unseen(mock):
    with pytest.raises(InputError, match="HOPTRAIL_ENDPOINT_USER") as failure:
        hoptrail.open_graph(mock.url.replace("//", f"//ann:{SECRET}@"))
    assert SECRET not in str(failure.value) and not mock.requests


def test_a_redirect_is_named_and_not_followed(mock, monkeypatch):
    monkeypatch.setenv("HOPTRAIL_ENDPOINT_TOKEN", SECRET)
    with Mock(TURTLE) as other:
        mock.faults = [answering(307, Location=other.url)]
        with pytest.raises(InputError, match=f"points to {other.url}"):
            connect(mock)
    assert not other.requests


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        (answering(401), "HOPTRAIL_ENDPOINT_TOKEN"),
        (answering(404), "ends in /sparql"),
        (answering(200, b"<html>Welcome</html>", Content_Type="text/html"), "ends in /sparql"),
    ],
)
def test_a_wrong_url_or_login_is_bad_input(mock, fault, message):
    mock.faults = [fault] * 2
    with pytest.raises(InputError, match=message):
        connect(mock)


def test_an_empty_graph_suggests_naming_one(mock):
    mock.store.clear()
    with pytest.raises(InputError, match=r"no triples\.\n.*default-graph-uri"):
        connect(mock)
    mock.store.update("INSERT DATA { GRAPH <urn:mine> { <urn:a> <urn:b> 1 } }")
    with pytest.raises(InputError, match="named graphs, such as 'urn:mine'"):
        connect(mock)


def test_a_url_copied_from_a_servers_own_page_sends_only_its_graph(mock):
    copied = "default-graph-uri=&default-graph-uri=<urn:mine>&query=ASK+{}&format=text/html"
    paths = []
    mock.faults = [lambda handler, body: (paths.append(handler.path), handler.reply(body))]
    hoptrail.open_graph(f"{mock.url}?{copied}")
    assert paths == ["/sparql"] and mock.requests[0][1]["default-graph-uri"] == ["urn:mine"]


def test_a_files_url_and_one_without_a_scheme_say_what_to_change(mock):
    with pytest.raises(InputError, match="put http://"):
        hoptrail.open_graph(mock.url.removeprefix("http://"))
    mock.faults = [answering(405)]
    with pytest.raises(InputError, match="download it first"):
        hoptrail.open_graph(mock.url.replace("sparql", "dump.ttl.gz"))


def test_passing_failures_are_retried(mock):
    graph = connect(mock)
    mock.faults = [answering(429, Retry_After=0), answering(503), hang_up, end_early]
    assert tons(graph).size == 1


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        (answering(503, b"out of memory"), r"503 .* in 2 attempts \(out of memory\)"),
        (hang_up, "broke off"),
        (end_early, "break off"),
        (lambda handler, body: handler.reply(body, X_SQL_State="S1TAT"), "time limit"),
        (lambda handler, body: handler.reply(body, 206), "part of the results"),
        (lambda handler, body: handler.reply(body, 206, X_SPARQL_MaxRows=99), "not because"),
        (
            lambda handler, body: handler.reply(body, 206, X_SPARQL_MaxRows=1, X_SQL_State="S1TAT"),
            "cut a query short at its time limit",
        ),
        (answering(401), "401"),
    ],
)
def test_a_lasting_failure_blames_no_question_and_leaves_nothing_behind(mock, fault, message):
    graph = connect(mock, retries=1)
    mock.faults = [fault] * 2
    with pytest.raises(HoptrailError, match=message) as failure:
        tons(graph)
    assert not isinstance(failure.value, InputError)
    mock.faults = []
    assert tons(graph).size == 1


@pytest.mark.parametrize(
    "content", [b"", b'"x"\n"urn:a', b'"x"\n"urn:a"', b"<html>\n", b'"x"\n1,2\n']
)
def test_virtuoso_s_table_is_read_only_if_whole(content):
    with pytest.raises(UnreadableError):
        read_csv(content, ["x"])


def test_a_server_that_only_rounds_as_virtuoso_does_gets_standard_queries(mock):
    def like_older_qlever(handler, body):
        assert b'"1234567.5"' in body
        handler.reply(body.replace(b'"1234567.5"', b'"1.23457e+06"'))

    mock.faults = [like_older_qlever]
    assert tons(connect(mock, retries=0)).size == 1
    assert all(form["query"][0].startswith("SELECT") for _, form in mock.requests)


def test_a_silent_server_runs_into_the_time_limit(mock):
    connect(mock)
    mock.faults = [lambda *_: time.sleep(1)]
    with pytest.raises(EndpointError, match=r"within 0\.1 s"):
        connect(mock, seconds=0.1, retries=0)


@pytest.mark.parametrize("shuffles", [False, True])
def test_a_row_limit_that_the_server_hides_is_paged_through(mock, shuffles):
    mock.rows, mock.shuffles = 7, shuffles
    graph = connect(mock)
    assert all(graph.names.exact(f"ship {n}") for n in range(30))
    assert graph.total(fleet(graph), (hop("tons"),)) == (sum(range(30)), 30)


@pytest.mark.parametrize("status", [200, 206])
@pytest.mark.parametrize("lowered_later", [False, True])
def test_a_row_limit_that_the_server_reports_is_paged_through(mock, status, lowered_later):
    mock.rows, mock.cut_status = None if lowered_later else 7, status
    graph = connect(mock)
    mock.rows = 7
    assert all(graph.names.exact(f"ship {n}") for n in range(30))
    assert graph.total(fleet(graph), (hop("tons"),)) == (sum(range(30)), 30)


def test_a_set_beyond_the_cap_is_counted_whole_but_ranked_as_cut(mock):
    graph = connect(mock, most_members=10)
    ships = fleet(graph)
    assert (ships.size, ships.complete) == (30, True)
    assert graph.total(ships, (hop("tons"),)) == (sum(range(30)), 30)
    assert not graph.members(ships, 100).complete
    heaviest = graph.top(ships, Order((hop("tons"),)), 1, 1)
    light = graph.compare(graph.follow(ships, hop("tons")), "<", Quantity("number", 99, 99, ""))
    made = (heaviest, graph.follow(heaviest, hop("home")), graph.having(ships, hop("tons"), light))
    for cut in (*made, graph.subtract(ships, heaviest)):
        assert not cut.complete and not graph.members(cut, 100).complete


def test_a_count_of_a_cut_set_is_an_incomplete_answer(mock):
    graph = connect(mock, most_members=10)
    ships = fleet(graph)
    heaviest = graph.top(ships, Order((hop("tons"),)), 1, 1)
    counts = (Reduce("count").finish(graph, sets, ()) for sets in ((ships,), (ships, heaviest)))
    assert [answers_of(graph, State(result=count)).complete for count in counts] == [True, False]


PORT, TONS = Start((node("Port"),)), Ends((hop("tons"),), "number")
FLEET, SHIP = (PORT, Follow(hop("home", "backward"))), Start((node("s29"),))


def table(graph, *steps):
    return rows_of(graph, (*steps, Stop()), execute(graph, (*steps, Stop())), 100)


@pytest.mark.parametrize(
    "steps",
    [
        (*FLEET, Column(Aggregate("sum", TONS, "all"))),
        (*FLEET, Group((hop("home"),)), Column(Aggregate("count", over="group"))),
        (*FLEET, Group((hop("home"),)), TopBy(Aggregate("sum", TONS, "group"))),
        (*FLEET, KeepIf(TONS, ">", Aggregate("average", TONS, "all"))),
        (*FLEET, Match((), "contains", "2", negated=True)),
        (*FLEET, Sort(TONS)),
        (PORT, Column(Aggregate("count", Ends((hop("home", "backward"),))))),
        (PORT, Column(Aggregate("count", Ends((hop("home", "backward", repeat=True),))))),
        (PORT, Column(Ends((hop("home", "backward"),)))),
        (SHIP, KeepIf(TONS, ">=", PlanValue((*FLEET, Reduce("maximum", TONS.path))))),
    ],
)
def test_a_table_that_reads_beyond_the_cap_is_incomplete(mock, steps):
    assert not table(connect(mock, most_members=10), *steps).complete
    assert table(connect(mock), *steps).complete


def test_a_table_s_cells_and_names_are_fetched_in_bulk(mock):
    graph = connect(mock, most_names=5)
    before = len(mock.requests)
    rows = table(graph, *FLEET, Sort(Ends()), Column(Ends()), Column(Ends(TONS.path))).rows
    assert [graph.name(ship) for ship, _ in rows] == sorted(f"Ship {n}" for n in range(30))
    assert len(mock.requests) - before <= 5


def test_blank_nodes_that_change_their_labels_make_a_set_incomplete(mock):
    mock.relabels = True
    graph = connect(mock)
    voyages = graph.follow(graph.select([node("Ann")]), hop("voyage"))
    assert not graph.follow(voyages, hop("to")).complete
    assert fleet(graph).complete and "blank nodes" in graph.warnings[0]


def test_nodes_beyond_the_name_cap_still_have_names(mock):
    graph = connect(mock, most_names=5)
    assert graph.names.size() == 5 and "most_names" in graph.warnings[0]
    ships = graph.members(fleet(graph), 30).items
    assert {*map(graph.name, ships)} == {f"Ship {n}" for n in range(30)}


@pytest.mark.parametrize("quick", [True, False])
def test_a_survey_is_kept_and_only_a_quick_one_is_repeated(mock, monkeypatch, caplog, quick):
    monkeypatch.setattr("hoptrail.endpoint.graph.QUICK_SURVEY", 1e9 * quick)
    connect(mock)
    assert connect(mock).connection.queries == 2
    mock.store.update(f'PREFIX : <{NS}> INSERT DATA {{ :s30 :home :Port ; :name "Newcomer" }}')
    graph = connect(mock)
    assert (fleet(graph).size, graph.name(node("s30"))) == (31, "Newcomer")
    assert bool(graph.names.exact("newcomer")) == quick != ("has changed" in caplog.text)


def test_a_hint_fetches_a_whole_level_with_one_query(mock):
    graph = connect(mock)
    ships, before = [graph.select([node(f"s{n}")]) for n in range(9)], len(mock.requests)
    graph.prefetch(ships)
    assert all(graph.hops(s) and graph.follow(s, hop("tons")).size for s in ships)
    assert len(mock.requests) == before + 1


@pytest.mark.parametrize("most", [1000, 29])
def test_ever_new_sets_of_the_same_terms_soon_need_no_query_if_their_triples_can_be_kept(
    mock, monkeypatch, most
):
    connect(mock)
    monkeypatch.setattr(patterns, "CHUNK", 5)
    monkeypatch.setattr(traversal, "LIGHT", 12)
    graph, asked = connect(mock, most_members=most), []
    for n in range(10):
        ships = graph.subtract(fleet(graph), graph.select([node(f"s{n}"), node("s29")]))
        before = len(mock.requests)
        assert graph.hops(ships)[hop("tons")] == graph.follow(ships, hop("tons")).size == 28
        asked.append(len(mock.requests) - before)
    assert asked[0] and any(asked[-3:]) == (most < 30)


def test_what_is_known_of_terms_outlasts_what_is_known_of_sets(mock):
    graph, heaviest = connect(mock), Order((hop("tons"),))
    ships = graph.select(node(f"s{n}") for n in range(9))
    assert graph.top(ships, heaviest, 1, 1) == graph.select([node("s8")])
    graph._sets.batch().cache.weight, before = sets._CACHE_SIZE + 1, len(mock.requests)
    assert graph.follow(ships, hop("tons")).size == 9
    assert graph.top(ships, heaviest, 2, 2) == graph.select([node("s7")])
    assert len(mock.requests) == before and graph._sets.batch().cache.weight < 100


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_graph_survives_a_fork(mock):
    graph = connect(mock)
    child = multiprocessing.get_context("fork").Process(
        target=lambda: os._exit(graph.members(tons(graph), 1).items[0].text != "7")
    )
    child.start()
    assert tons(graph).size == 1
    child.join(30)
    assert child.exitcode == 0
