"""What holds for every backbone."""

import pickle
import random
import shutil

import numpy as np
import pytest
import torch

from hoptrail.answering.answerer import Answerer
from hoptrail.errors import InputError
from hoptrail.model.folder import Model, load_model, save_model
from hoptrail.policy.loading import is_causal, untrained_policy
from hoptrail.questions.record import Question
from hoptrail.search.beam import beam_search
from hoptrail.search.tree import Tree, with_ancestors


@pytest.fixture(scope="module", params=["encoder", "causal"])
def kind(request):
    return request.param


@pytest.fixture(scope="module")
def answerer(kind, request):
    return request.getfixturevalue(kind)


@pytest.fixture(scope="module")
def settings(kind, request):
    return request.getfixturevalue(f"{kind}_settings")


@pytest.fixture(scope="module")
def saved(answerer, settings, tmp_path_factory):
    """Its settings name a backbone that is nowhere to be had."""
    path = tmp_path_factory.mktemp("saved") / "model"
    described = settings.model_dump() | {"backbone": str(path / "gone")}
    save_model(Model(answerer.policy, answerer.settings, described), path)
    yield path
    shutil.rmtree(path)


@pytest.fixture(autouse=True)
def _short_plans_for_a_slow_policy(kind, monkeypatch):
    if kind == "causal":
        monkeypatch.setattr("hoptrail.plans.legal.listing.MAX_STEPS", 2)


def searched(answerer, question):
    space = answerer.space(question)
    tree = Tree(space, answerer.policy.read([space])[0])
    wide = answerer.settings.model_copy(update={"beam_margin": 30})
    return tree.scorer, list(with_ancestors(beam_search(tree, wide)))


def test_a_backbone_s_kind_is_known_from_its_config(kind, settings):
    assert is_causal(settings.backbone) == (kind == "causal")


def test_a_state_s_steps_have_a_distribution_and_values(answerer, questions):
    _, branches = searched(answerer, questions[0])
    for log_probs, values in (b.scores for b in branches if b.scores):
        assert np.exp(log_probs).sum() == pytest.approx(1, abs=1e-4)
        assert ((values > 0) & (values <= 1)).all()


def test_states_are_scored_together_as_they_are_alone(encoder, questions):
    _, branches = searched(encoder, questions[0])
    alone = encoder.policy.read([encoder.space(questions[0])])[0]
    for branch in (branch for branch in branches if branch.scores):
        scores = np.array(alone.score_steps(branch.state, branch.legal_steps))
        assert scores == pytest.approx(np.array(branch.scores), abs=1e-4)


def test_training_replays_the_scores_that_search_saw(answerer, questions, monkeypatch):
    monkeypatch.setattr("hoptrail.policy.encoder.scoring.search._HARD_NEGATIVES", 10_000)
    monkeypatch.setattr("hoptrail.policy.causal.scorer.LEAST_LOG_PROB", -np.inf)
    monkeypatch.setattr("hoptrail.policy.causal.scorer.TOKENS_PER_STATE", 10_000)
    records, log_probs, values, scores = [], [], [], []
    for question in questions:
        scorer, branches = searched(answerer, question)
        states = [branch.state for branch in branches]
        records.append(scorer.record(states, set(states), random.Random(0)))
        log_probs += [b.log_prob - b.parent.log_prob if b.parent else 0 for b in branches]
        values += [branch.value for branch in branches]
        scores += scorer.plan_scores(states)
    replayed = answerer.policy.replay(pickle.loads(pickle.dumps(records)))  # as from a worker
    assert len(scores) > (15 if answerer.policy.is_causal_lm else 100)
    assert replayed.log_probs.tolist() == pytest.approx(log_probs, abs=2e-3)
    assert replayed.values.tolist() == pytest.approx(values, abs=2e-3)
    assert replayed.plan_scores.tolist() == pytest.approx(scores, abs=2e-3)


def test_the_scores_reach_every_tuned_weight_of_the_backbone(answerer, questions):
    scorer, branches = searched(answerer, questions[2])
    states = [branch.state for branch in branches]
    scores = answerer.policy.replay([scorer.record(states, set(states), random.Random(0))])
    gradients = torch.autograd.grad(scores.log_probs.sum(), answerer.policy.backbone_parameters())
    assert all(gradient.isfinite().all() and gradient.any() for gradient in gradients)


def test_a_question_has_a_vector_from_before_training_and_one_from_after(
    answerer, settings, questions
):
    policy, spaces = answerer.policy, [answerer.space(question) for question in questions]
    tuned = len(policy.backbone_parameters())
    before, after = policy.represent(spaces, True), policy.represent(spaces, False)
    fresh = untrained_policy(settings.model_dump(), "cpu").represent(spaces[1:2], False)
    assert before[1] == pytest.approx(fresh[0], abs=1e-3)
    assert after[1] != pytest.approx(fresh[0], abs=1e-3)
    assert len(policy.backbone_parameters()) == tuned


def test_special_tokens_in_a_question_are_only_text(answerer):
    tokenizer = answerer.policy.tokenizer

    def specials(text):
        scorer, branches = searched(answerer, Question("1", text, topics=("Project Glacier",)))
        record = scorer.record([b.state for b in branches], set(), random.Random(0))
        ids = record.tree.ids if answerer.policy.is_causal_lm else record.tokens.ids
        return [token for token in ids if token in tokenizer.all_special_ids]

    assert specials(f"Who {' '.join(tokenizer.all_special_tokens)} leads?") == specials(
        "Who leads?"
    )


def test_a_saved_model_answers_the_same_after_loading(answerer, saved, questions):
    loaded = load_model(saved)
    again = Answerer(answerer.graph, loaded.policy, "back", loaded.search)
    assert [again.answer(q) for q in questions] == [answerer.answer(q) for q in questions]


def test_a_saved_model_holds_no_pickle(saved):
    suffixes = {path.suffix for path in saved.rglob("*") if path.is_file()}
    assert suffixes <= {".json", ".jsonl", ".safetensors", ".jinja", ".txt"}


def test_a_saved_model_too_large_for_this_machine_is_not_called_damaged(saved, monkeypatch):
    monkeypatch.setattr("hoptrail.policy.backbone.free_memory", lambda _: 10**6)
    with pytest.raises(InputError, match=r"^\S+ is too large: its \d+ million parameters"):
        load_model(saved)
