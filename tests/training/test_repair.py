"""DR² on a graph with planted look-alike relations."""

import logging
import math
from statistics import fmean

import lookalikes
import pytest
from learning import SEED, assert_learned, f1

import hoptrail
from hoptrail.api.loading import load_answerer
from hoptrail.diagnosis.teachers.loading import load_teacher
from hoptrail.diagnosis.teachers.protocol import TeacherError
from hoptrail.graph.iris import node_iri, relation_iri
from hoptrail.graph.terms import Hop, Node
from hoptrail.model.folder import load_model, save_model
from hoptrail.plans.steps import Follow, Start, Stop
from hoptrail.questions.record import Question
from hoptrail.search.tree import Tree
from hoptrail.training.objectives.learner import Learner
from hoptrail.training.run.checkpoint import Checkpoint
from hoptrail.training.settings import Settings

QUICK = {"rounds": 1, "tuned_layers": 1, "exclusion": "never", "dev_questions": 10}
QUICK |= {"training_beam": 2}
BRIEF = QUICK | {"epochs": 1, "fewest_updates": 1, "tuned_layers": 0, "dev_questions": 3}
BRIEF |= {"training_beam": 1, "simulations": 2, "guided_width": 2}
WORDINGS = lookalikes.RELATED_WORDINGS
UNSEEN = lookalikes.questions(lookalikes.UNSEEN[:20], sorted(lookalikes.LOOK_ALIKE), WORDINGS)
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

    records = lookalikes.questions(lookalikes.SEEN, wordings=WORDINGS)
    return [record | {"sparql": query(record)} for record in records]


def relations(pair):
    structures = " ".join(side["structure"] for side in pair["sides"])
    return {name for name in lookalikes.WORDINGS if name in structures}


@pytest.fixture(scope="module")
def models(ships, queried, tmp_path_factory):
    """A folder with the models "induced", "repaired" and "final" of one run."""
    folder, states = tmp_path_factory.mktemp("dr2"), []
    # The learning rate takes 20 updates to rise. So the induced model, with a fifth of the
    # questions, stays confused, while DPO and the final training each get well past that.
    config = QUICK | {"fewest_updates": 1, "epochs": 3, "batch_size": 8, "dr2": {"dpo_epochs": 2}}
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Checkpoint, "save", lambda _, state, __: states.append(state))
        hoptrail.train(ships, queried, folder / "final", method="dr2", config=config, seed=SEED)
    model = load_model(folder / "final")
    for name in ("induced", "repaired"):
        Learner(model.policy, Settings()).take(states[-1].weights[name])
        save_model(model, folder / name)
    return folder


def preference(answerer):
    """Return how much of its probability for the two look-alikes a policy gives the right one.

    It is the mean over the unseen questions, out of 100, so a policy that cannot tell scores 50.
    """
    shares = []
    for record in UNSEEN:
        ship, right = record["id"].split("/")
        space = answerer.space(Question(record["id"], record["question"], topics=(ship,)))
        tree = Tree(space, *answerer.policy.read([space]))
        probabilities = {
            name: math.exp(tree.walk((Start((Node(ship),)), Follow(Hop(name)), Stop())).log_prob)
            for name in lookalikes.LOOK_ALIKE
        }
        shares.append(probabilities[right] / sum(probabilities.values()))
    return 100 * fmean(shares)


def test_diagnose_names_the_planted_pairs(ships, queried, models):
    pairs = hoptrail.diagnose(ships, queried, model=models / "induced")["pairs"]
    verdicts = [(relations(pair), pair["verdict"]) for pair in pairs]
    defects = [names for names, verdict in verdicts if verdict == "defect"]
    assert defects[0] == lookalikes.LOOK_ALIKE
    assert (lookalikes.SAME_WORDS, "ambiguous") in verdicts


def test_dpo_teaches_the_policy_to_tell_the_look_alikes_apart(ships, models):
    untrained, induced, repaired = (
        preference(load_answerer(ships, model, Settings(), None, "cpu").answerer)
        for model in (None, models / "induced", models / "repaired")
    )
    print(f"induced: {induced:.1f}")
    assert_learned(repaired, untrained, at_least=max(induced + 10, 90), margin=20)


def test_the_whole_remedy_mends_the_answers(ships, models):
    untrained, induced, final = (
        f1(hoptrail.Engine(ships, model), UNSEEN)
        for model in (None, models / "induced", models / "final")
    )
    print(f"induced: {induced:.1f}")
    assert_learned(final, untrained, at_least=max(induced + 10, 90), margin=20)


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
        config = BRIEF | {"dr2": {"temperature": 20.0}}  # so that there are errors to judge
        return hoptrail.train(ships, queried[:40], tmp_path / "m", method="dr2", config=config)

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
