"""Answering on ONNX Runtime, held against the same weights in torch."""

import json
import shutil
import subprocess
import sys

import numpy as np
import pytest

import hoptrail
from hoptrail import array_cache
from hoptrail.answering.answerer import Answerer
from hoptrail.model.folder import Model, read_model, save_model
from hoptrail.policy.encoder.compiled.policy import CompiledPolicy
from hoptrail.search.beam import beam_search
from hoptrail.search.tree import Tree


@pytest.fixture(scope="module")
def saved(encoder, encoder_settings, tmp_path_factory):
    path = tmp_path_factory.mktemp("compiled") / "model"
    save_model(Model(encoder.policy, encoder.settings, encoder_settings.model_dump()), path)
    yield read_model(path)
    shutil.rmtree(path)


def plan_scores(answerer, question):
    space = answerer.space(question)
    tree = Tree(space, answerer.policy.read([space])[0])
    states = [branch.state for branch in beam_search(tree, answerer.settings)]
    return dict(zip((s.plan for s in states), tree.scorer.plan_scores(states), strict=True))


@pytest.mark.parametrize(("quantised", "tolerance"), [(False, 0.01), (True, 1.0)])
def test_plans_score_as_they_do_in_torch(encoder, saved, questions, quantised, tolerance):
    policy = CompiledPolicy(saved.folder, saved.checksums, quantised)
    compiled = Answerer(encoder.graph, policy, "back", encoder.settings)
    for question in questions:
        expected = plan_scores(encoder, question)
        if not quantised:
            assert len(expected.keys() & plan_scores(compiled, question)) >= 0.8 * len(expected)
        # Under random weights, 8 bits tip near ties out of the beam. So every plan is walked.
        space = compiled.space(question)
        tree = Tree(space, policy.read([space])[0])
        walked = tree.scorer.plan_scores([tree.walk(plan).state for plan in expected])
        assert walked == pytest.approx(list(expected.values()), abs=tolerance)


def test_relations_that_the_model_never_met_are_encoded_as_in_torch(encoder, family_model):
    saved = read_model(family_model)
    policy = CompiledPolicy(saved.folder, saved.checksums)
    assert "salary" not in policy.phrases.encoded
    policy.prepare(encoder.grammar)
    expected = encoder.policy.phrases.encoded["salary"]
    assert policy.phrases.encoded["salary"] == pytest.approx(expected, abs=1e-3)


def test_a_trained_model_gives_the_answers_that_it_gives_in_torch(
    engine, family_graph, family_model, unseen_questions, monkeypatch
):
    monkeypatch.setenv("HOPTRAIL_RUNTIME", "torch")
    in_torch = hoptrail.Engine(family_graph, family_model)
    texts = [record["question"] for record in unseen_questions[:30]]
    pairs = [(engine.ask(text), in_torch.ask(text)) for text in texts]
    assert sum(ours.answers == theirs.answers for ours, theirs in pairs) >= len(texts) - 1
    assert np.median([abs(ours.confidence - theirs.confidence) for ours, theirs in pairs]) < 0.02


def test_an_answer_depends_on_neither_its_batch_nor_the_questions_before_it(
    encoder, saved, questions
):
    def answers(batch):
        policy = CompiledPolicy(saved.folder, saved.checksums)
        answerer = Answerer(encoder.graph, policy, "back", encoder.settings)
        scorers = policy.read([answerer.space(question) for question in batch])
        scores = [plan_scores(answerer, question) for question in batch]
        return list(
            zip(answerer.answer_all(batch), scores, (r.value for r in scorers), strict=True)
        )

    together = answers(questions)
    assert answers(questions[::-1]) == together[::-1]
    assert answers(questions[1:2]) == together[1:2]


def test_a_cold_ask_imports_no_torch(family_file, family_model, unseen_questions):
    record = unseen_questions[0]
    command = ["ask", family_file, record["question"], "--model", family_model, "--json"]
    run = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "hoptrail", *command],
        capture_output=True,
        text=True,
        check=True,
    )
    imported = {line.rpartition("|")[2].strip() for line in run.stderr.splitlines()}
    assert json.loads(run.stdout)["answers"]
    assert "onnxruntime" in imported
    assert not imported & {"torch", "transformers", "pyarrow", "scipy", "rdflib"}


def test_a_damaged_or_unwritable_cache_costs_only_time(tmp_path, monkeypatch, caplog):
    made = []

    def remembered():
        return array_cache.cached_arrays("test", 1, lambda: made.append(1) or {"a": np.arange(99)})[
            "a"
        ]

    monkeypatch.setenv("HOPTRAIL_CACHE", str(tmp_path))
    assert remembered().sum() == remembered().sum() == 4851
    assert len(made) == 1
    path = array_cache.entry("test", 1)
    whole = path.read_bytes()
    for damaged in (b"", whole[:-9], whole[:-99] + b"\1" * 99):
        path.write_bytes(damaged)
        assert remembered().sum() == 4851
    assert len(made) == 4
    monkeypatch.setenv("HOPTRAIL_CACHE", str(path))  # a file
    assert remembered().sum() == 4851
    assert "Each start will be slower" in caplog.text
