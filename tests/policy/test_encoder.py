import random
from pathlib import Path

import pytest
import torch

import hoptrail
from hoptrail.answering.answerer import Answerer
from hoptrail.answering.model import Model, load_model, save_model
from hoptrail.policy.loading import untrained_policy
from hoptrail.questions.record import Question
from hoptrail.search.beam import beam_search
from hoptrail.search.settings import SearchSettings
from hoptrail.search.tree import Tree, ancestry
from hoptrail.training.settings import Settings

QUESTIONS = [
    Question("1", "Which members of Team Lynx have a salary of at least 118000?"),
    Question("2", "How many robots are there?"),
    Question("3", "Who leads it?", topics=("Project Glacier",)),
]


@pytest.fixture(scope="module")
def answerer():
    graph = hoptrail.open_graph(Path(__file__).parents[1] / "data/company/graph.ttl")
    policy = untrained_policy(Settings().model_dump(), "cpu")
    with torch.no_grad():  # so that no term of the scores is zero
        for weight in policy.network.parameters():
            if weight.requires_grad:
                weight += 0.01 * torch.randn_like(weight)
    return Answerer(graph, policy, "back", SearchSettings())


def test_training_replays_the_scores_that_search_saw(answerer, monkeypatch):
    monkeypatch.setattr("hoptrail.policy.reading._LIKELIEST_RIVALS", 10_000)
    spaces = [answerer.space(question) for question in QUESTIONS]
    records, log_probs, values, scores = [], [], [], []
    for space, reading in zip(spaces, answerer.policy.read(spaces), strict=True):
        branches = list(ancestry(beam_search(Tree(space, reading), SearchSettings(beam_margin=30))))
        states = [branch.state for branch in branches]
        records.append(reading.record(states, set(states), random.Random(0)))
        log_probs += [b.log_prob - b.parent.log_prob if b.parent else 0 for b in branches]
        values += [branch.value for branch in branches]
        scores += reading.plan_scores(states)
    replayed = answerer.policy.replay(records)
    assert len(scores) > 100
    assert replayed.log_probs.tolist() == pytest.approx(log_probs, abs=2e-3)
    assert replayed.values.tolist() == pytest.approx(values, abs=2e-3)
    assert replayed.plan_scores.tolist() == pytest.approx(scores, abs=2e-3)


def test_a_saved_model_answers_the_same_after_loading(answerer, tmp_path):
    model = Model(answerer.policy, "back", answerer.settings, Settings().model_dump())
    save_model(model, tmp_path / "model")
    loaded = load_model(tmp_path / "model")
    again = Answerer(answerer.graph, loaded.policy, loaded.habit, loaded.search)
    assert [again.answer(q) for q in QUESTIONS] == [answerer.answer(q) for q in QUESTIONS]


def test_a_loaded_model_encodes_new_relations_with_the_pretrained_weights(family_model, answerer):
    policy = load_model(family_model).policy
    assert "salary" not in policy.phrases.encoded
    policy.prepare(answerer.grammar)
    expected = answerer.policy.phrases.encoded["salary"]
    assert policy.phrases.encoded["salary"] == pytest.approx(expected, abs=1e-3)
