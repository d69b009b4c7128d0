"""Short runs of every method on a language model."""

import re

import family
import pytest
from learning import SEED, assert_learned, f1

import hoptrail
from hoptrail.training.settings import PRESETS, read_settings

BRIEF = {
    "rounds": 2,
    "fewest_updates": 1,
    "tuned_layers": 1,
    "exclusion": "never",
    "search": {"beam_states": 1, "beam_steps": 1},
}


@pytest.fixture
def train(family_graph, small_lm, tmp_path, monkeypatch):
    monkeypatch.setattr("hoptrail.plans.legal.listing.MAX_STEPS", 3)  # an untrained model wanders

    def run(count, config, **options):
        questions, out = family.questions(family.SEEN, count), tmp_path / "model"
        options = {"dev": questions[:1], "backbone": small_lm, "config": BRIEF | config} | options
        return hoptrail.train(family_graph, questions, out, seed=SEED, **options)

    return run


@pytest.mark.parametrize("method", ["sft", "dpo", "dr2", "fdport+dr2"])
def test_each_method_trains_a_language_model(train, method, monkeypatch, caplog):
    monkeypatch.setattr("hoptrail.training.methods._PROXY_ROUNDS", 1)
    monkeypatch.setattr("hoptrail.training.fdport.rounds._MAX_EPOCHS", 1)
    monkeypatch.setattr("hoptrail.training.run.checkpoint.Checkpoint.save", lambda *_: None)  # slow
    with caplog.at_level("INFO", "hoptrail"):
        report = train(3, {"dr2": {"judge": False}}, method=method)
    assert "scouting" in report.stages
    assert bool(re.search(r"[1-9]\d* forward", caplog.text)) == ("dr2" in method)
    assert report.rounds >= 2


def test_a_language_model_searches_for_itself_and_learns(train, family_graph, small_lm):
    config = {"encoder_search": False, "guided_width": 2, "epochs": 20, "backbone_rate": 0.01}
    report = train(1, config, method="fdport")
    assert "scouting" not in report.stages
    question = family.questions(family.SEEN, 1)[0]
    untrained = hoptrail.Engine(family_graph, config=BRIEF | {"backbone": small_lm, "seed": SEED})
    assert_learned(report.dev_f1, f1(untrained, [question]), at_least=100, margin=50)

    more = train(1, config | {"rounds": 1, "epochs": 1}, from_model=report.model)
    engine = hoptrail.Engine(family_graph, more.model)
    answer = engine.ask(question["question"], topics=question["topics"])
    assert [item["name"] for item in answer.answers] == question["answers"]


@pytest.mark.parametrize("causal", [False, True])
def test_the_presets_hold_the_papers_settings_on_either_backbone(causal):
    assert PRESETS == ("dr2", "fd-port")
    flow, repair = (read_settings(None, name, causal) for name in ("fd-port", "dr2"))
    assert (flow.rounds, flow.trees, flow.paths, flow.backbone_rate) == (4, 8, 5, 4e-5)
    assert (flow.search.beam_states, flow.search.beam_steps) == (50, 5)
    assert (flow.likelihood_weight, flow.search.ranking, flow.encoder_search) == (0, "steps", False)
    assert (repair.repairs, repair.dr2.threshold, repair.search.beam_states) == (True, 0.75, 4)
