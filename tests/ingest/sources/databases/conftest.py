import os

import pytest
from ingest.sources.databases.servers import MariaDb, Postgres


def _running(server):
    if not server.find(server.program):
        # `.ci/run` installs both, and a test that skipped there would hold nothing.
        stop = pytest.fail if os.environ.get("HOPTRAIL_REQUIRE_SERVERS") else pytest.skip
        stop(f"{server.program} is not installed. `.ci/install-servers` installs it.")
    with server:
        yield server


@pytest.fixture(scope="session")
def postgres():
    yield from _running(Postgres())


@pytest.fixture(scope="session")
def mariadb():
    yield from _running(MariaDb())


@pytest.fixture(params=["postgres", "mariadb"])
def server(request):
    return request.getfixturevalue(request.param)
