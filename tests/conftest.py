import os

import family
import pytest

import hoptrail


@pytest.fixture(scope="session", autouse=True)
def _private_cache(tmp_path_factory):
    os.environ["HOPTRAIL_CACHE"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture(scope="session")
def family_file(tmp_path_factory):
    return family.write_graph(tmp_path_factory.mktemp("family") / "family.txt")


@pytest.fixture(scope="session")
def family_graph(family_file):
    return hoptrail.open_graph(family_file)


@pytest.fixture(scope="session")
def unseen_questions():
    return family.questions(family.UNSEEN, 70, seed=1)


@pytest.fixture(scope="session")
def family_report(family_graph, tmp_path_factory):
    """A real run on the real MiniLM, which most tests of answering share."""
    impossible = {"id": "odd", "question": "Who is Alavex's dentist?", "answers": ["Dr Nobody"]}
    return hoptrail.train(
        family_graph,
        [*family.questions(family.SEEN, 220), impossible],
        tmp_path_factory.mktemp("models") / "family",
        dev=family.questions(family.SEEN, 30, seed=2),
        config={"rounds": 3},
    )


@pytest.fixture(scope="session")
def family_model(family_report):
    return family_report.model


@pytest.fixture(scope="session")
def engine(family_graph, family_model):
    return hoptrail.Engine(family_graph, family_model)
