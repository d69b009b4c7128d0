"""The HTTP routes, the metrics and the MCP tools keep their names, schemas and replies."""

import json

import httpx
import pytest
from released import surface
from released.stored import differences, recorded, serving

OLD = recorded("servers")


@pytest.fixture(scope="module")
def served(company):
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(company)
        patch.setenv("HOPTRAIL_WORKERS", "3")
        with serving(company, *surface.SERVE_FLAGS.split(), token=surface.TOKEN) as server:
            yield server


@pytest.fixture(scope="module")
def replies(served):
    return surface.replies(served.client)


@pytest.fixture(scope="module")
def tools(company):
    return surface.tools(company)


def broken_terms(old, new):
    """List what a schema no longer allows or promises, and what it newly demands of a request."""

    def is_demand(term):
        return term.startswith("request") and term.endswith("is required")

    fields = {term.split()[0] for term in old}
    lost = [term for term in old if term not in new and not is_demand(term)]
    demands = [term for term in new if term not in old and is_demand(term)]
    # A demand within a new, optional part breaks no old request.
    return lost + [x for x in demands if x.split()[0].rpartition(".")[0] in {"", *fields}]


def steady(reply):
    """Return a reply without the numbers and lesser readings that 8-bit arithmetic moves."""
    if isinstance(reply, dict):
        varying = ("confidence", "alternatives", "examples")
        return {key: steady(item) for key, item in reply.items() if key not in varying}
    return [steady(item) for item in reply] if isinstance(reply, list) else reply


def test_every_route_keeps_its_schemas(served):
    routes = surface.routes(served.client)
    broken = {name: broken_terms(old, routes.get(name, ())) for name, old in OLD["routes"].items()}
    assert {name: terms for name, terms in broken.items() if terms} == {}


@pytest.mark.parametrize("name", surface.REQUESTS)
def test_a_request_gets_the_same_reply(replies, name):
    assert surface.shape(OLD["replies"][name]) - surface.shape(replies[name]) == set()
    assert differences(steady(OLD["replies"][name]), replies[name]) == []


def test_the_correction_is_saved_and_the_metrics_count(company, served, replies):
    assert json.loads((company / "new.jsonl").read_bytes())["answers"] == ["Team Heron"]
    assert set(OLD["metrics"]) <= set(surface.metric_names(served.client))
    assert served.metric("hoptrail_corrections_total") == 1
    assert served.metric('hoptrail_requests_total{code="200",route="/v1/ask"}') == 2
    assert served.metric('hoptrail_request_seconds_count{route="/v1/ask"}') == 3
    assert served.metric('hoptrail_answers_total{status="no_answer"}') == 1


def test_the_variables_set_the_token_and_the_workers(served):
    assert httpx.get(f"{served.url}/v1/graph", trust_env=False).status_code == 401
    assert served.metric("hoptrail_workers") == 3


def test_the_page_is_served(served):
    assert served.get("/").headers["content-type"].startswith("text/html")
    assert served.client.head("/healthz").status_code == 200


@pytest.mark.parametrize("name", surface.TOOL_CALLS)
def test_a_tool_keeps_its_arguments_and_its_reply(tools, name):
    old, new = OLD["tools"][name], tools[name]
    assert broken_terms(old["terms"], new["terms"]) == []
    assert surface.shape(old["reply"]) - surface.shape(new["reply"]) == set()
    assert differences(steady(old["reply"]), new["reply"]) == []
