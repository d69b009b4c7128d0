"""The base that ships: it answers at once on graphs that it never met, and training keeps it."""

import json
import subprocess
import sys

import family
import numpy as np
import pytest
from learning import f1
from plans.shop import write_shop
from safetensors.numpy import load_file

import hoptrail
from hoptrail.model import base
from hoptrail.training.fdport.rounds import Rounds
from hoptrail.training.settings import read_settings


@pytest.fixture(autouse=True)
def _shipped(monkeypatch):
    monkeypatch.delenv("HOPTRAIL_BASE")


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    return write_shop(tmp_path_factory.mktemp("shop"))


def chosen(config=None, preset=None):
    return base.base_folder(read_settings(config, preset).model_dump())


def test_it_answers_a_databases_questions_better_than_no_base(shop):
    asked = {
        "How many customers are there?": "SELECT count(*) FROM Customer",
        "What is the most expensive product?": "SELECT 'Oil'",
        "List the name and age of each customer.": "SELECT name, age FROM Customer",
        "What is the average price of the products?": "SELECT avg(price) FROM Product",
        "Which country has the most customers?": "SELECT 'France'",
        "Which customers are older than 40?": "SELECT name FROM Customer WHERE age > 40",
        "Show the products sorted by price.": "SELECT name FROM Product ORDER BY price",
        "What are the minimum and maximum age?": "SELECT min(age), max(age) FROM Customer",
    }
    questions = [{"question": text, "sql": sql} for text, sql in asked.items()]
    with_base, without = (
        hoptrail.Engine(shop, config=config).evaluate(questions, analyse=False)[
            "execution_accuracy"
        ]
        for config in (None, {"base": "none"})
    )
    assert with_base >= max(75, without + 25)


def test_it_beats_no_base_on_plain_triples(family_graph, unseen_questions, untrained_f1):
    assert f1(hoptrail.Engine(family_graph), unseen_questions) >= untrained_f1 + 10


def test_a_first_answer_needs_no_torch_and_gives_no_warning(shop, tmp_path, monkeypatch):
    monkeypatch.setenv("HOPTRAIL_CACHE", str(tmp_path))
    code = (
        "import sys, hoptrail\n"
        "print(hoptrail.ask(sys.argv[1], 'How many products are there?').answers)\n"
        "assert 'torch' not in sys.modules"
    )
    done = subprocess.run(
        [sys.executable, "-c", code, shop], capture_output=True, text=True, check=True
    )
    assert done.stdout.strip() == "({'value': 3},)" and "model" not in done.stderr


def test_an_install_for_answering_alone_answers_and_names_what_it_lacks(shop, tmp_path):
    hoptrail.import_graph(shop, tmp_path / "graph")
    code = """
import sys
sys.modules |= dict.fromkeys("duckdb pyarrow scipy sqlalchemy torch transformers".split())
import hoptrail
answer = hoptrail.ask("graph", "How many products are there?")
print(answer.answers, answer.sql is not None)
for call, arguments in (hoptrail.import_graph, [sys.argv[1]]), (hoptrail.train, ["graph", []]):
    try:
        call(*arguments, "out")
    except hoptrail.HoptrailError as error:
        print(str(error).rpartition(": ")[2])
"""
    command = [sys.executable, "-c", code, shop]
    done = subprocess.run(command, capture_output=True, text=True, check=True, cwd=tmp_path)
    assert done.stdout.splitlines() == [
        "({'value': 3},) True",
        "pip install duckdb pyarrow scipy sqlalchemy",
        "pip install torch transformers",
    ]


def test_presets_and_other_backbones_use_none(monkeypatch):
    assert chosen() is not None
    assert chosen(preset="fd-port") is chosen(preset="dr2") is chosen({"base": "none"}) is None
    assert chosen({"backbone": "another"}) is chosen({"tuned_layers": 1}) is None
    monkeypatch.setenv("HOPTRAIL_BASE", "none")
    assert chosen() is None


def test_another_copy_of_the_backbone_is_refused(tmp_path, monkeypatch):
    record = json.loads((base.SHIPPED / "base.json").read_text())
    record["backbone"]["model.safetensors"] = "0" * 64
    (tmp_path / "base.json").write_text(json.dumps(record))
    monkeypatch.setattr(base, "SHIPPED", tmp_path)
    with pytest.raises(hoptrail.HoptrailError, match="is not the one that"):
        chosen()


def test_it_fits_in_25_megabytes():
    assert sum(path.stat().st_size for path in base.SHIPPED.iterdir()) <= 25_000_000


def test_a_run_with_too_little_time_keeps_the_base(family_graph, unseen_questions, tmp_path):
    questions = family.questions(family.SEEN, 60)
    report = hoptrail.train(family_graph, questions, tmp_path / "model", minutes=0.001)
    assert report.best_round == 0
    kept, shipped = (hoptrail.Engine(family_graph, model) for model in (report.model, None))
    assert f1(kept, unseen_questions) >= f1(shipped, unseen_questions) - 5


def test_without_examples_a_model_keeps_its_share_of_the_base(family_graph, tmp_path, monkeypatch):
    monkeypatch.setattr(Rounds, "_evaluate", lambda _: (50.0, 0.5))  # a tie keeps the new round

    def weights(share):
        config = {"rounds": 1, "synthetic": 16, "fewest_updates": 8, "dev_questions": 2}
        config |= {"base_share": share, "dr2": {"dpo": False}}
        out = hoptrail.train(family_graph, [], tmp_path / str(share), config=config).model
        return load_file(out / "weights.safetensors")

    start, learned, half = load_file(chosen() / "weights.safetensors"), weights(0), weights(0.5)
    name = next(key for key in start if key.endswith("query.weight"))
    assert not np.allclose(start[name], learned[name])
    assert np.allclose(half[name], (start[name] + learned[name]) / 2, atol=1e-5)
