import os
import pickle

import family
import pytest
from filelock import FileLock
from learning import SEED, f1

import hoptrail

SMOL = "HuggingFaceTB/SmolLM2-135M-Instruct"
PARALLEL = "PYTEST_XDIST_WORKER" in os.environ
if PARALLEL:  # the workers already fill the cores
    os.environ["OMP_NUM_THREADS"] = "1"
# A test of learning must show what training adds. The tests of the base unset this.
os.environ["HOPTRAIL_BASE"] = "none"


def pytest_collection_modifyitems(items):
    """The longest files go first, so that no worker is left alone with one at the end."""
    items.sort(key=lambda item: item.path.parent.name != "training")
    items.sort(key=lambda item: item.path.name != "test_every_step.py")


def pytest_make_parametrize_id(val, argname):
    """The workers must agree on every id, and packed bytes hold the time of their packing."""
    return argname if isinstance(val, bytes) else None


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
def untrained_f1(family_graph, unseen_questions):
    """What the unseen questions score with no model, which every trained one must beat."""
    return f1(hoptrail.Engine(family_graph), unseen_questions)


@pytest.fixture(scope="session")
def family_report(family_graph, tmp_path_factory):
    """A real run on the real MiniLM, which most tests of answering share."""
    impossible = {"id": "odd", "question": "Who is Alavex's dentist?", "answers": ["Dr Nobody"]}
    base = tmp_path_factory.getbasetemp()
    shared = base.parent if PARALLEL else base
    kept = shared / "family-report.pickle"
    with FileLock(shared / "family.lock"):
        if not kept.exists():
            report = hoptrail.train(
                family_graph,
                [*family.questions(family.SEEN, 220), impossible],
                shared / "family-model",
                dev=family.questions(family.SEEN, 50, seed=2),
                config={"rounds": 3, "fewest_updates": 40, "synthetic": 0},
                seed=SEED,
            )
            kept.write_bytes(pickle.dumps(report))
    return pickle.loads(kept.read_bytes())


@pytest.fixture(scope="session")
def family_model(family_report):
    return family_report.model


@pytest.fixture(scope="session")
def engine(family_graph, family_model):
    return hoptrail.Engine(family_graph, family_model)


@pytest.fixture(scope="session")
def small_lm(tmp_path_factory):
    """SmolLM2's tokenizer, and its weights cut to two layers."""
    from transformers import AutoModelForCausalLM, AutoTokenizer

    folder = tmp_path_factory.mktemp("small-lm")
    model = AutoModelForCausalLM.from_pretrained(SMOL, num_hidden_layers=2)
    model.get_decoder().norm.weight.data *= 0.25  # the cut leaves its logits far too sharp
    model.save_pretrained(folder)
    AutoTokenizer.from_pretrained(SMOL).save_pretrained(folder)
    return str(folder)
