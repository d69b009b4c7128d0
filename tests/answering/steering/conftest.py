from pathlib import Path

import pytest
from plans.shop import write_shop

import hoptrail

DEMO = Path(hoptrail.__file__).parent / "demo/graph.ttl"


def shipped(graph, **keywords):
    with pytest.MonkeyPatch.context() as patch:
        patch.delenv("HOPTRAIL_BASE")
        return hoptrail.Engine(graph, config={"search": {"follow_ups": True}}, **keywords)


@pytest.fixture(scope="session")
def corrections(tmp_path_factory):
    return tmp_path_factory.mktemp("steering") / "said.jsonl"


@pytest.fixture(scope="session")
def americas(corrections):
    """The base on the demo's graph. A test that saves a correction uses a question of its own."""
    return shipped(DEMO, corrections=corrections)


@pytest.fixture(scope="session")
def shop_graph(tmp_path_factory):
    return hoptrail.open_graph(write_shop(tmp_path_factory.mktemp("shop")))


@pytest.fixture(scope="session")
def shop(shop_graph):
    return shipped(shop_graph)
