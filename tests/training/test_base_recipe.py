"""The recipe of the base model's corpus, in benchmarks/base."""

import importlib
import json
import random
import tomllib
from pathlib import Path

import pytest

import hoptrail
from hoptrail.plans.execution import execute
from hoptrail.plans.records import plan_from_json


@pytest.fixture
def recipe(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "benchmarks/base")
    return importlib.import_module


def test_every_relation_joins_known_types_and_has_a_noun(recipe):
    for schema in recipe("schemas").read_schemas().values():
        for link in schema.links:
            assert {link.source, link.target} <= schema.kinds.keys(), (schema.name, link)
            assert link.forward.nouns, (schema.name, link)
        for value in schema.values:
            assert value.source in schema.kinds and value.forward.nouns, (schema.name, value)


def test_varied_wordings_keep_names_and_negations(recipe):
    text = "Which papers were not written by The Other Author?"
    name = (text.index("The Other"), len(text) - 1)
    wordings = {recipe("wording_noise").varied(text, [name], random.Random(n)) for n in range(40)}
    assert len(wordings) > 5
    assert all("the other author" in x.lower() and " not " in x for x in wordings)


def test_a_graph_is_listed_with_plans_that_run_and_is_not_made_twice(recipe, monkeypatch, tmp_path):
    chains = recipe("chains")
    schemas = {"research": chains.read_schemas()["research"]}
    monkeypatch.setattr(chains, "read_schemas", lambda: schemas)
    monkeypatch.setattr(chains, "_QUESTIONS", 10)
    chains.build(tmp_path, tmp_path / "chains")
    recipe("entries").write_corpus(tmp_path)

    entries = tomllib.loads((tmp_path / "corpus.toml").read_text())["graphs"]
    assert len(entries) == 2
    for entry in entries:
        graph = hoptrail.open_graph(tmp_path / entry["source"])
        lines = (tmp_path / entry["questions"][0]).read_text().splitlines()
        plans = [plan_from_json(json.loads(line)["steps"]["plan"]) for line in lines]
        assert sum(execute(graph, plan).sets[-1].size > 0 for plan in plans) >= 7

    monkeypatch.setattr(chains, "Domain", None)
    chains.build(tmp_path, tmp_path / "chains")
