"""DR² on a graph with planted look-alike relations."""

import logging

import lookalikes
import pytest

import hoptrail
from hoptrail.diagnosis.teachers.choice import choose_teacher
from hoptrail.diagnosis.teachers.protocol import TeacherError
from hoptrail.graph.iris import node_iri, relation_iri

QUICK = {"rounds": 1, "tuned_layers": 1, "exclusion": "never", "dev_questions": 10}
BRIEF = QUICK | {"epochs": 1, "fewest_updates": 1}
# The induced model sees a fifth of the questions a few times, which leaves it confused.
INDUCING = {"epochs": 2, "fewest_updates": 1}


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
    return {name for name in lookalikes.WORDINGS if name in str(pair["structures"])}


def test_diagnose_names_the_planted_pair_and_the_remedy_mends_it(
    ships, queried, tmp_path, monkeypatch
):
    def stop_after(stage, name):
        """The model as that stage of DR² leaves it: later training does nothing."""
        from hoptrail.training.course import Course

        monkeypatch.setattr(Course, "_learn", lambda self, _, s, start: keep(self, s, stage))
        config = QUICK | INDUCING | {"dr2": {"dpo_epochs": 8}, "batch_size": 8}
        return hoptrail.train(ships, queried, tmp_path / name, method="dr2", config=config).model

    def keep(course, settings, stage):
        course._learner(settings, stage)
        standings = course._journal.state.standings
        standings["model"] = standings["induced"]

    induced, repaired = stop_after("induced", "a"), stop_after("repaired", "b")
    pairs = hoptrail.diagnose(ships, queried, induced)["pairs"]
    defects = [relations(pair) for pair in pairs if pair["verdict"] == "defect"]
    assert defects[0] == lookalikes.LOOK_ALIKE
    same = next(pair for pair in pairs if relations(pair) == lookalikes.SAME_WORDS)
    assert same["verdict"] == "ambiguous"

    unseen = lookalikes.questions(lookalikes.UNSEEN, sorted(lookalikes.LOOK_ALIKE))
    before, after = (hoptrail.evaluate(ships, unseen, model)["f1"] for model in (induced, repaired))
    print(before, after)
    assert after >= max(before + 10, 90)


@pytest.mark.parametrize(
    ("method", "first"), [("dr2", "search for gold plans"), ("fdport+dr2", "FD-PORT")]
)
def test_search_supplies_the_gold_plans_and_each_stage_is_timed(ships, tmp_path, method, first):
    records = lookalikes.questions(lookalikes.SEEN[:16])
    report = hoptrail.train(ships, records, tmp_path / "m", method=method, config=BRIEF)
    assert list(report.stages) == [
        *(first, "inducing", "collecting errors", "judging", "abducing", "DPO", "final training")
    ]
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
    report = hoptrail.train(ships, queried[:40], tmp_path / "m", method="dr2", config=config)
    assert {"inducing", "judging", "abducing", "DPO"} - set(report.stages) == left_out


@pytest.mark.parametrize("fault", ["down", "nonsense"])
def test_a_failing_teacher_costs_no_finished_work(
    ships, queried, tmp_path, monkeypatch, caplog, fault
):
    class Failing:
        shown = 4

        def classify(self, riddles):
            if fault == "down":
                raise TeacherError("the teacher cannot be reached.")
            return [None] * len(riddles)

    def run(teacher):
        monkeypatch.setattr("hoptrail.training.trainer.choose_teacher", teacher)
        return hoptrail.train(ships, queried[:60], tmp_path / "m", method="dr2", config=BRIEF)

    with pytest.raises(hoptrail.HoptrailError, match="finished work is kept"):
        run(lambda *_: Failing())
    caplog.clear()
    with caplog.at_level(logging.INFO, "hoptrail"):
        report = run(choose_teacher)
    redone = [text.split(" took ")[0] for text in caplog.messages if " took " in text]
    assert redone == ["judging", "abducing", "DPO", "final training"]
    assert "inducing" in report.stages


def test_a_teacher_is_refused_where_it_would_be_ignored(ships, queried, tmp_path):
    with pytest.raises(hoptrail.InputError, match="uses no teacher"):
        hoptrail.train(ships, queried, tmp_path / "m", method="sft", teacher="some/model")
