import functools
import os

import pytest
from endpoint import harbour
from endpoint.servers import Oxigraph, Virtuoso

ROW_LIMIT = 150  # far below the sets and the names of the tests' graphs


def _running(server):
    if not server.installed():
        # `.ci/run` installs both, and a test that skipped there would hold nothing.
        stop = pytest.fail if os.environ.get("HOPTRAIL_REQUIRE_SERVERS") else pytest.skip
        stop(f"{server.program} is not on PATH. docs/endpoints.md says how to install it.")
    with server:
        yield server


@pytest.fixture(scope="session")
def virtuoso(tmp_path_factory):
    yield from _running(Virtuoso(tmp_path_factory.mktemp("virtuoso"), rows=ROW_LIMIT))


@pytest.fixture(scope="session")
def oxigraph(tmp_path_factory):
    yield from _running(Oxigraph(tmp_path_factory.mktemp("oxigraph")))


@pytest.fixture(scope="session", params=["virtuoso", "oxigraph"])
def server(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(autouse=True)
def _no_credentials(monkeypatch):
    for part in ("USER", "PASSWORD", "TOKEN"):
        monkeypatch.delenv(f"HOPTRAIL_ENDPOINT_{part}", raising=False)


@pytest.fixture(scope="session")
def harbour_file(tmp_path_factory):
    return harbour.write_graph(tmp_path_factory.mktemp("harbour") / "harbour.ttl")


@pytest.fixture(scope="session")
def harbour_url(harbour_file):
    """The URL of the harbour on a server, into which it is loaded once."""

    @functools.cache
    def url(server):
        server.load(harbour_file, "urn:test:harbour")
        return server.url_of("urn:test:harbour")

    return url
