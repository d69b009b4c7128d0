import os

import pytest
from released import surface
from released.stored import NAMED_GRAPH, Oxigraph, unpack


@pytest.fixture(scope="module", autouse=True)
def _own_cache(tmp_path_factory):
    """Start each file with an empty cache, as a user who has just upgraded may have."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HOPTRAIL_CACHE", str(tmp_path_factory.mktemp("cache")))
        for name in ("RUNTIME", "ENDPOINT_USER", "ENDPOINT_PASSWORD", "ENDPOINT_TOKEN"):
            patch.delenv(f"HOPTRAIL_{name}", raising=False)
        yield


@pytest.fixture(scope="module")
def company(tmp_path_factory):
    """A folder with a copy of the company's graph, model, questions and corrections."""
    folder = unpack(tmp_path_factory.mktemp("company"), "graph", "model")
    surface.write_questions(folder)
    return folder


@pytest.fixture(params=["onnx", "torch"])
def runtime(request, monkeypatch):
    if request.param == "torch":
        monkeypatch.setenv("HOPTRAIL_RUNTIME", "torch")
    return request.param


@pytest.fixture(scope="module")
def oxigraph(company, tmp_path_factory):
    """A server that holds the company in a named graph."""
    if not Oxigraph.installed():
        stop = pytest.fail if os.environ.get("HOPTRAIL_REQUIRE_SERVERS") else pytest.skip
        stop("oxigraph is not on PATH. docs/endpoints.md says how to install it.")
    with Oxigraph(tmp_path_factory.mktemp("oxigraph")) as server:
        server.load(company / "company.ttl", NAMED_GRAPH)
        yield server
