"""DR² on a graph with planted look-alike relations."""

import logging

import lookalikes
import pytest

import hoptrail
from hoptrail.diagnosis.teachers.loading import load_teacher
from hoptrail.diagnosis.teachers.protocol import TeacherError
from hoptrail.graph.iris import node_iri, relation_iri
from hoptrail.model.folder import load_model, save_model
from hoptrail.training.objectives.learner import Learner
from hoptrail.training.run.checkpoint import Checkpoint
from hoptrail.training.settings import Settings

QUICK = {"rounds": 1, "tuned_layers": 1, "exclusion": "never", "dev_questions": 10}
QUICK |= {"training_beam": 2}
BRIEF = QUICK | {"epochs": 1, "fewest_updates": 1, "tuned_layers": 0, "dev_questions": 3}
BRIEF |= {"training_beam": 1, "simulations": 2, "guided_width": 2}
STAGES = ["inducing", "collecting errors", "judging", "abducing", "DPO", "final training"]


@pytest.fixture(scope="module")
def ships(tmp_path_factory):
    return hoptrail.open_graph(lookalikes.write_graph(tmp_path_factory.mktemp("ships") / "g.txt"))


@pytest.fixture(scope="module")
def queried(ships):
    """Questions with gold SPARQL, so that DR² needs no search before it."""

    def query(record):
        ship, relation = record["id"].split("/")
        triple = f"<{node_iri(ships.schema, ship)}> <{relation_iri(ships.schema, relation)}> ?x"
        return f"SELECT ?x WHERE {{ {triple} }}"

    return [record | {"sparql": query(record)} for record in lookalikes.questions(lookalikes.SEEN)]


def relations(pair):
    structures = " ".join(side["structure"] for side in pair["sides"])
    return {name for name in lookalikes.WORDINGS if name in structures}


def test_diagnose_names_the_planted_pair_and_the_remedy_mends_it(
    ships, queried, tmp_path, monkeypatch
):
    states = []
    monkeypatch.setattr(Checkpoint, "save", lambda _, state, __: states.append(state))
    config = QUICK | {"fewest_updates": 12}
    final = hoptrail.train(ships, queried, tmp_path / "final", method="dr2", config=config).model
    model = load_model(final)
    for name in ("induced", "repaired"):
        Learner(model.policy, Settings()).take(states[-1].weights[name])
        save_model(model, tmp_path / name)

    pairs = hoptrail.diagnose(ships, queried, model=tmp_path / "induced")["pairs"]
    verdicts = [(relations(pair), pair["verdict"]) for pair in pairs]
    defects = [names for names, verdict in verdicts if verdict == "defect"]
    assert defects[0] == lookalikes.LOOK_ALIKE
    assert (lookalikes.SAME_WORDS, "ambiguous") in verdicts

    unseen = lookalikes.questions(lookalikes.UNSEEN[:20], sorted(lookalikes.LOOK_ALIKE))
    induced, after_dpo, after_all = (
        hoptrail.Engine(ships, tmp_path / name).evaluate(unseen, analyse=False)["f1"]
        for name in ("induced", "repaired", "final")
    )
    assert after_dpo >= induced
    assert after_all >= max(induced + 10, 90)


@pytest.mark.parametrize(
    ("method", "first"), [("dr2", "search for gold plans"), ("fdport+dr2", "FD-PORT")]
)
def test_search_supplies_the_gold_plans_and_each_stage_is_timed(ships, tmp_path, method, first):
    records = lookalikes.questions(lookalikes.SEEN[:6])
    report = hoptrail.train(ships, records, tmp_path / "m", method=method, config=BRIEF)
    assert list(report.stages) == [first, *STAGES]
    assert all(seconds > 0 for seconds in report.stages.values())


@pytest.mark.parametrize(
    ("switch", "left_out"),
    [
        ("inverse_questions", {"abducing"}),
        ("judge", {"judging"}),
        ("summarise", {"judging", "abducing"}),
        ("dpo", {"inducing", "judging", "abducing", "DPO"}),
    ],
)
def test_each_ablation_leaves_out_its_stages(ships, queried, tmp_path, switch, left_out):
    config = BRIEF | {"dr2": {switch: False}}
    report = hoptrail.train(ships, queried[:12], tmp_path / "m", method="dr2", config=config)
    assert {"inducing", "judging", "abducing", "DPO"} - set(report.stages) == left_out


def test_a_failing_teacher_costs_no_finished_work(ships, queried, tmp_path, monkeypatch, caplog):
    class Failing:
        shown = 4

        def classify(self, riddles):
            raise TeacherError("the teacher cannot be reached.")

    def run(teacher):
        monkeypatch.setattr("hoptrail.training.trainer.load_teacher", teacher)
        return hoptrail.train(ships, queried[:40], tmp_path / "m", method="dr2", config=BRIEF)

    with pytest.raises(hoptrail.HoptrailError, match="finished work is kept"):
        run(lambda *_: Failing())
    caplog.clear()
    with caplog.at_level(logging.INFO, "hoptrail"):
        report = run(load_teacher)
    redone = [text.split(" took ")[0] for text in caplog.messages if " took " in text]
    assert redone == STAGES[2:]
    assert "inducing" in report.stages


def test_a_teacher_is_refused_where_it_would_be_ignored(ships, queried, tmp_path):
    with pytest.raises(hoptrail.InputError, match="uses no teacher"):
        hoptrail.train(ships, queried, tmp_path / "m", method="sft", teacher="some/model")
