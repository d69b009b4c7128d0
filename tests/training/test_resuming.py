"""Which interrupted runs resume, and what becomes of the state of those that do not."""

import shutil
from pathlib import Path

import family
import pytest
import tiny
import torch
from released.stored import recorded, unpack

import hoptrail
from hoptrail.policy.encoder.layout import align
from hoptrail.policy.loading import untrained_policy
from hoptrail.policy.tensors import read_tensors
from hoptrail.training.objectives.learner import Learner
from hoptrail.training.run.checkpoint import Checkpoint
from hoptrail.training.run.identity import RunIdentity
from hoptrail.training.settings import Settings, read_settings

QUESTIONS = family.questions(family.SEEN, 6)


class LaterSettings(Settings):
    """Those of a later release, which has one more."""

    novelty: int = 7


class Interrupted(Exception):
    """Stops a run. Its argument is the stage that the run had come to."""


def stop_at(prefix):
    def on_progress(progress):
        if progress.stage.startswith(prefix):
            raise Interrupted(progress.stage)

    return on_progress


@pytest.fixture(scope="module")
def backbone(tmp_path_factory):
    return tiny.write_backbone(tmp_path_factory.mktemp("backbone"))


@pytest.fixture(scope="module")
def interrupted(family_graph, backbone, tmp_path_factory):
    """The state of a run that finished one round of two."""
    out = tmp_path_factory.mktemp("interrupted") / "m"
    options = {"backbone": backbone, "on_progress": stop_at("round 2")}
    with pytest.raises(Interrupted):
        tiny.train(family_graph, QUESTIONS, out, {"rounds": 2}, **options)
    return out.with_name("m.training")


@pytest.fixture
def first_round(family_graph, backbone, interrupted, tmp_path):
    """Train beside a copy of that state, and return the number of the first round that is begun."""
    shutil.copytree(interrupted, tmp_path / "m.training")

    def run(questions=QUESTIONS, until="round", **config):
        options = {"backbone": backbone, "on_progress": stop_at(until)}
        with pytest.raises(Interrupted) as stopped:
            tiny.train(family_graph, questions, tmp_path / "m", {"rounds": 2} | config, **options)
        return int(str(stopped.value).split()[1].rstrip(","))

    return run


def test_a_run_resumes_with_other_limits(first_round):
    assert first_round(rounds=5, minutes=30, patience=4) == 2


def test_a_run_resumes_after_a_release_adds_a_setting(first_round, monkeypatch, caplog):
    monkeypatch.setattr("hoptrail.training.settings.Settings", LaterSettings)
    assert first_round() == 2
    assert first_round(novelty=8) == 1
    assert "novelty was 7 and is 8" in caplog.text


def test_a_run_resumes_after_a_release_renames_a_setting(family_graph):
    identity = RunIdentity(read_settings({"no_topics_share": 0.5}), None, [family_graph], ())
    stored = identity.to_json()
    stored["settings"]["linked_share"] = stored["settings"].pop("no_topics_share")
    assert identity.differences(stored) == []
    stored["settings"]["linked_share"] = 0.1
    assert identity.differences(stored) == ["no_topics_share was 0.1 and is 0.5"]


def test_another_run_says_what_differs_and_keeps_the_state(first_round, tmp_path, caplog):
    state = (tmp_path / "m.training/state.safetensors").read_bytes()
    other = {"questions": QUESTIONS[:4], "epochs": 2, "dr2": {"samples": 3}}
    first_round(**other, until="round 2")
    assert "epochs was 1 and is 2; dr2.samples was 8 and is 3; it trained on" in caplog.text
    assert (tmp_path / "m.training/state.safetensors").read_bytes() == state
    assert (tmp_path / "m.training-2").is_dir()
    assert (first_round(), first_round(**other)) == (2, 2)


def test_a_finished_run_removes_only_its_own_state(family_graph, backbone, interrupted, tmp_path):
    shutil.copytree(interrupted, tmp_path / "m.training")
    tiny.train(family_graph, QUESTIONS, tmp_path / "m", backbone=backbone, seed=1)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["m", "m.training"]


@pytest.fixture
def released_run(tmp_path, monkeypatch):
    """Go on with a run that format 1 saved after two rounds, and return the stage that is begun."""
    monkeypatch.chdir(unpack(tmp_path, "run"))
    old = recorded("run")

    def run(**changes):
        options = old["options"] | changes | {"on_progress": stop_at(("round", "choosing"))}
        with pytest.raises(Interrupted) as stopped:
            hoptrail.train(old["graph"], "run.jsonl", "run", device="cpu", **options)
        return str(stopped.value)

    return run


def test_a_state_of_format_1_resumes_after_a_release_adds_a_setting(released_run, monkeypatch):
    monkeypatch.setattr("hoptrail.training.settings.Settings", LaterSettings)
    assert released_run().startswith("round 3")


def test_a_state_of_format_1_is_kept_by_another_run(released_run, tmp_path, caplog):
    assert released_run(config={"exclusion": "never", "synthetic": 0}).startswith("round 1")
    assert "is from another run" in caplog.text
    assert released_run().startswith("round 3")


def test_the_moments_of_format_1_go_to_their_own_parameters(released_run, monkeypatch):
    states, load = [], Checkpoint.load
    monkeypatch.setattr(Checkpoint, "load", lambda *a: states.append(load(*a)) or states[-1])
    released_run()
    stored, options = states[0].weights["learner"], recorded("run")["options"]
    settings = read_settings(options["config"], backbone=options["backbone"])
    learner = Learner(untrained_policy(settings.model_dump(), "cpu"), settings)
    learner.restore(stored, 1)
    restored, raw = learner.state(), read_tensors(Path("run.training/state.safetensors"))
    for position, name in enumerate(learner.weights):
        moment = raw[f"learner/optimizer/{position}/exp_avg"]
        moment = torch.from_numpy(align(name, moment.numpy(), None, moment=True))  # with new rows
        assert torch.equal(restored[f"optimizer/{name}/exp_avg"], moment), name


def test_an_old_name_of_a_setting_overrides_a_preset_s_new_one():
    old = {"scout": True, "linked_share": 0.25, "emptied_share": 0.5}
    new = read_settings(old, "fd-port")
    assert (new.encoder_search, new.no_topics_share, new.empty_answer_share) == (True, 0.25, 0.5)
