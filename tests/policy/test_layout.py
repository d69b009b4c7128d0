"""Saved weights, after a kind of step, a role or a feature has been added."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch

from hoptrail.answering.answerer import Answerer
from hoptrail.policy.encoder import head, layout
from hoptrail.policy.encoder.features import KINDS, SIDE, Kind
from hoptrail.policy.encoder.layout import align, current_layout
from hoptrail.policy.encoder.policy import EncoderPolicy
from hoptrail.policy.encoder.scoring.formulas import GAIN
from hoptrail.search.beam import beam_search
from hoptrail.search.tree import Tree

# In a process of its own, since some modules number the kinds when they are imported.
COMPILED_SCORES = """
import json, sys
from pathlib import Path
from hoptrail.policy.encoder.features import KINDS, SIDE, Kind

graph, folder, text, *added = sys.argv[1:]
kinds = dict.fromkeys(added, Kind(SIDE, -5)) | KINDS
KINDS.clear()
KINDS.update(kinds)

import hoptrail
from hoptrail.answering.answerer import Answerer
from hoptrail.policy.encoder.compiled.choice import file_checksums
from hoptrail.policy.encoder.compiled.policy import CompiledPolicy
from hoptrail.questions.record import Question
from hoptrail.search.beam import beam_search
from hoptrail.search.settings import SearchSettings
from hoptrail.search.tree import Tree

policy = CompiledPolicy(Path(folder), file_checksums(Path(folder)))
answerer = Answerer(hoptrail.open_graph(graph), policy, "back", SearchSettings())
space = answerer.space(Question("1", text))
tree = Tree(space, policy.read([space])[0])
found = beam_search(tree, SearchSettings())
scores = tree.scorer.plan_scores([branch.state for branch in found])
assert "torch" not in sys.modules
print(json.dumps([[score, b.log_prob, b.value] for score, b in zip(scores, found)]))
"""


@pytest.fixture(scope="module")
def folder(encoder, tmp_path_factory):
    path = tmp_path_factory.mktemp("policy")
    encoder.policy.save(path)
    yield path
    shutil.rmtree(path)


def test_a_compiled_model_scores_the_same_after_a_kind_is_added(folder, questions):
    def scores(*added):
        graph = Path(__file__).parents[1] / "data/company/graph.ttl"
        command = [sys.executable, "-c", COMPILED_SCORES, graph, folder, questions[0].text, *added]
        return np.array(json.loads(subprocess.check_output(command)))

    before = scores()
    assert len(before) > 10
    assert scores("new kind") == pytest.approx(before, abs=1e-3)


def test_a_model_loads_in_torch_after_a_kind_is_added(encoder, folder, questions, monkeypatch):
    def scores(policy):
        space = Answerer(encoder.graph, policy, "back", encoder.settings).space(questions[0])
        tree = Tree(space, policy.read([space])[0])
        return tree.scorer.plan_scores([b.state for b in beam_search(tree, encoder.settings)])

    before = scores(encoder.policy)
    monkeypatch.setitem(KINDS, "new kind", Kind(SIDE, -5))
    policy = EncoderPolicy.load(folder, 3, torch.device("cpu"))
    assert (policy.head.kind_scores[-1] * GAIN).tolist() == [-5, 0, 0]
    assert scores(policy) == pytest.approx(before, abs=1e-3)


@pytest.mark.parametrize("table", ["KINDS", "ROLES", "FEATURES", "MARKS", "MENTION_FEATURES"])
def test_a_new_name_adds_only_zeros_to_every_moment(table, monkeypatch):
    rng, saved = np.random.default_rng(0), current_layout()
    old = {f"head.{n}": 1 + rng.random(w.shape) for n, w in head.Head(8).named_parameters()}
    names = getattr(head, table)
    longer = {"new": Kind(SIDE, -5)} | names if table == "KINDS" else (names[0], "new", *names[1:])
    with monkeypatch.context() as patch:
        for module in (head, layout):
            patch.setattr(module, table, longer)
        later = current_layout()
        shapes = {f"head.{n}": w.shape for n, w in head.Head(8).named_parameters()}
        new = {name: align(name, array, saved, moment=True) for name, array in old.items()}
    assert {name: array.shape for name, array in new.items()} == shapes
    assert any(new[name].size > old[name].size for name in old)
    for name, array in new.items():
        assert np.array_equal(array[array != 0], old[name].ravel())
        assert np.array_equal(align(name, array, later), old[name])


def test_weights_without_a_layout_have_the_rows_of_version_1(monkeypatch):
    monkeypatch.setattr(layout, "KINDS", {"group": Kind(SIDE, -5)} | KINDS)
    reuse = dict(zip(layout.KINDS, align("head.reuse", np.arange(1, 26), None), strict=True))
    assert (reuse["group"], reuse["start"], reuse["during"], reuse["stop"]) == (0, 1, 16, 25)


def test_no_name_that_version_1_saved_has_been_lost():
    for table, names in layout._version_1().items():
        assert set(names) <= set(current_layout()[table])
        assert len(set(current_layout()[table])) == len(current_layout()[table])
