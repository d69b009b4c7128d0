"""The conversations of the base model's corpus, in benchmarks/base/turns."""

import importlib
import json
import random
import tomllib
from itertools import pairwise
from pathlib import Path

import pytest

from hoptrail.plans.records import steps_from_json
from hoptrail.questions.files import read_questions


@pytest.fixture
def recipe(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "benchmarks/base")
    return importlib.import_module


@pytest.fixture
def work(recipe, monkeypatch, tmp_path):
    chains = recipe("chains")
    schemas = {"research": chains.read_schemas()["research"]}
    monkeypatch.setattr(chains, "read_schemas", lambda: schemas)
    monkeypatch.setattr(chains, "_QUESTIONS", 30)
    chains.build(tmp_path, tmp_path / "chains")
    recipe("turns").build(tmp_path, tmp_path / "turns")
    recipe("entries").write_corpus(tmp_path)
    return tmp_path


def test_each_follow_up_is_offered_after_the_turn_before_it_and_is_seeded(recipe, work):
    graphs = tomllib.loads((work / "conversations.toml").read_text())["graphs"]
    assert len(graphs) == 2
    for graph in graphs:
        path = work / graph["questions"][1]
        entry = recipe("entries").Entry(path.parent, work / graph["source"])
        later = [b for a, b in pairwise(read_questions(path)) if a.conversation == b.conversation]
        assert len(later) >= 20 and len({turn.tags for turn in later}) >= 5
        for turn in later:
            assert entry.offered(turn.text, (turn.steps,), turn.previous)[0], turn.text
        assert recipe("turns").graph_turns(path.parent) == recipe("entries").read_lines(path)

        splitter = recipe("turns.parts").Splitter(entry.grammar)
        for line in (work / graph["questions"][0]).read_text().splitlines():
            plan = steps_from_json(json.loads(line)["steps"])
            assert (parts := splitter.split(plan)) is None or splitter.joined(parts) == plan


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Where was Ada Lee born?", "Where was she born?"),
        ("Who is Ada Lee's manager?", "Who is her manager?"),
        ("Which papers were written by the author Ada Lee?", "Which papers were written by her?"),
        ("Which Ada Lee papers are new?", None),
    ],
)
def test_a_pronoun_takes_the_place_of_a_name_only_where_it_fits(recipe, text, expected):
    with_pronoun, rng = recipe("turns.phrases").with_pronoun, random.Random(0)
    assert with_pronoun(text, "Ada Lee", "author", ("she", "her", "her"), rng) == expected
