"""A base is trained on several graphs, resumes, and holds nothing of any of them."""

import json
import random
from itertools import islice

import family
import pytest
import tiny
from plans.shop import AGE, CUSTOMERS, FRENCH, PRICE, PRODUCTS, TABLES, write_shop

import hoptrail
from hoptrail.api.loading import load_answerer
from hoptrail.plans.records import steps_to_json
from hoptrail.plans.steps import Follow, Reduce, Stop
from hoptrail.questions.record import Question
from hoptrail.training.data.questions import TrainingQuestion
from hoptrail.training.pretraining.corpus import CorpusGraph
from hoptrail.training.pretraining.defects import confusion
from hoptrail.training.pretraining.profile import with_hidden_relations
from hoptrail.training.pretraining.schedule import jobs
from hoptrail.training.settings import Settings

BRIEF = {"rounds": 2, "first_round": 20, "round_questions": 20, "tuned_layers": 1}
BRIEF |= {"dev_questions": 6, "training_beam": 1, "guided_width": 2}
BRIEF |= {"search": {"beam_states": 2, "beam_steps": 2}}
CORPUS = """
[[graphs]]
source = "shop.sqlite"
questions = ["shop.jsonl"]

[[graphs]]
source = "family.txt"
questions = ["family.jsonl"]

[[graphs]]
source = "family.txt"
questions = ["family.jsonl"]
held_out = true
"""


def write_lines(path, records):
    path.write_text("".join(json.dumps(record) + "\n" for record in records))


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("corpus")
    write_shop(folder), family.write_graph(folder / "family.txt")
    steps = steps_to_json((*TABLES["groups by year"][0], Stop()))
    by_plan = {"question": "Revenue per year", "steps": steps}
    by_query = {"question": "Names and ages of customers", "sql": "SELECT name, age FROM Customer"}
    write_lines(folder / "shop.jsonl", [by_plan, by_query] * 3)
    write_lines(folder / "family.jsonl", family.questions(family.SEEN, 12))
    (folder / "corpus.toml").write_text(CORPUS)
    tiny.write_backbone(folder / "backbone")
    return folder


def pretrain(folder, out, **options):
    backbone = str(folder / "backbone")
    return hoptrail.pretrain(
        folder / "corpus.toml", out, backbone=backbone, config=BRIEF, device="cpu", **options
    )


@pytest.fixture(scope="module")
def report(folder):
    return pretrain(folder, folder / "base")


def test_every_round_solves_its_questions_and_the_held_out_graph_is_scored(report):
    assert (report.rounds, report.questions) == (2, 18) and report.dev_f1 is not None
    assert all(entry["solved"] >= 6 for entry in report.history)


def test_a_base_holds_no_question_or_relation_of_its_corpus(report):
    texts = [path for path in report.model.rglob("*.json*") if path.parent.name != "backbone"]
    stored = " ".join(path.read_text() for path in texts).lower()
    assert not [word for word in ("revenue", "invoice", "customer", "mother") if word in stored]


def test_a_base_answers_on_a_graph_that_it_has_not_met_without_a_warning(report, tmp_path, caplog):
    (tmp_path / "rivers.tsv").write_text("Nile\tflows through\tEgypt\nNile\tflows through\tSudan\n")
    answer = hoptrail.ask(tmp_path / "rivers.tsv", "Nile flows through what?", model=report.model)
    assert answer.plan or answer.alternatives
    assert not [record for record in caplog.records if record.levelname == "WARNING"]


def test_an_interrupted_run_resumes_to_the_same_weights(folder, report, tmp_path):
    def interrupt(progress):
        if progress.stage == "round 2, learning":
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        pretrain(folder, tmp_path / "base", on_progress=interrupt)
    stages = []
    resumed = pretrain(folder, tmp_path / "base", on_progress=lambda p: stages.append(p.stage))
    assert not [stage for stage in stages if stage.startswith("round 1")]
    losses = [[entry["loss"] for entry in run.history] for run in (report, resumed)]
    assert losses[1] == pytest.approx(losses[0], rel=1e-3)


def test_training_starts_from_a_named_base_and_takes_its_backbone(folder, report, tmp_path):
    questions = family.questions(family.SEEN, 8)
    tiny.train(folder / "family.txt", questions, tmp_path / "model", base=report.model)
    record = json.loads((tmp_path / "model/model.json").read_text())
    assert record["training"]["backbone"] == str(folder / "backbone")


def test_a_base_trained_further_on_conversations_takes_follow_ups(folder, report, tmp_path):
    def turn(text, *steps):
        return {"question": text, "conversation": "a", "steps": steps_to_json(steps)}

    turns = [turn("French customers", CUSTOMERS, FRENCH, Stop())]
    turns += [turn("How many is that?", CUSTOMERS, FRENCH, Reduce("count"))]
    write_lines(tmp_path / "turns.jsonl", turns)
    source = json.dumps(str(folder / "shop.sqlite"))
    corpus = tmp_path / "corpus.toml"
    corpus.write_text(f'[[graphs]]\nsource = {source}\nquestions = ["turns.jsonl"]')
    further = hoptrail.pretrain(
        corpus, tmp_path / "base", from_base=report.model, config=BRIEF, device="cpu"
    )
    before, after = (json.loads((x.model / "model.json").read_text()) for x in (report, further))
    assert further.questions == 1 and all(x["solved"] == x["questions"] for x in further.history)
    assert (before["search"]["follow_ups"], after["search"]["follow_ups"]) == (False, True)
    assert after["training"]["backbone"] == before["training"]["backbone"]


def test_a_confusion_is_named_alike_on_every_graph(folder):
    schema = hoptrail.open_graph(folder / "shop.sqlite").schema
    ages, prices = (Follow(ends.path[0]) for ends in (AGE, PRICE))
    for start, follow in ((CUSTOMERS, ages), (PRODUCTS, prices)):
        pair = confusion(schema, (start, follow, Stop()), (start, Reduce("count")))
        assert pair == (("follow", "stop"), ("count",))
    pair = confusion(schema, (CUSTOMERS, ages, Stop()), (CUSTOMERS, prices, Stop()))
    assert pair == (("age forward",), ("price forward",))


def test_errors_that_recur_on_three_graphs_are_repaired(folder, tmp_path, caplog):
    source, questions = (json.dumps(str(folder / f"family.{x}")) for x in ("txt", "jsonl"))
    entry = f"[[graphs]]\nsource = {source}\nsynthetic = 12\n"
    (tmp_path / "corpus.toml").write_text(
        3 * entry + f"{entry}questions = [{questions}]\nheld_out = true"
    )
    config = BRIEF | {"rounds": 1, "search": {"beam_states": 4, "beam_steps": 4}}
    with caplog.at_level("INFO", "hoptrail"):
        repaired = hoptrail.pretrain(
            tmp_path / "corpus.toml",
            tmp_path / "base",
            backbone=str(folder / "backbone"),
            config=config,
        )
    assert "in place of" in caplog.text
    assert {"repair_loss", "repaired_f1"} <= repaired.history[-1].keys()


def test_a_hidden_relation_is_one_that_the_questions_need(folder, report):
    answerer = load_answerer(folder / "shop.sqlite", report.model, Settings(), None, "cpu").answerer
    question = Question("1", "The ages", steps=(CUSTOMERS, Follow(AGE.path[0]), Stop()))
    whole = CorpusGraph(answerer, [TrainingQuestion(question)], 1, True)
    (lacking,) = with_hidden_relations(whole, random.Random(0))
    relations = lacking.answerer.graph.schema.relations
    assert [id for id, relation in relations.items() if relation.hidden] == ["Customer.age"]
    assert lacking.items == whole.items


def test_a_pass_takes_each_graphs_sample_and_the_next_goes_on_from_there():
    graphs = [
        CorpusGraph(None, [0] * 10, sample, held) for sample, held in ((5, 0), (10, 0), (9, 1))
    ]
    taken = list(islice(jobs(graphs, seed=0), 4))
    assert sorted(q for job in taken if job.graph == 0 for q in job.questions) == list(range(10))
    assert sorted(job.graph for job in taken) == [0, 0, 1, 1]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "graphs: field required"),
        ('[[graphs]]\nsource = "a"\nquestion = []', "graphs.1.question: extra"),
        ('[[graphs]]\nsource = "a"\nheld_out = true', "holds out every graph"),
        ('[[graphs]]\nsource = "missing.csv"', "missing.csv"),
        ("[[graphs", "not valid TOML"),
    ],
)
def test_a_bad_corpus_is_refused_with_its_cause(tmp_path, text, cause):
    (tmp_path / "corpus.toml").write_text(text)
    with pytest.raises(hoptrail.InputError, match=cause):
        hoptrail.pretrain(tmp_path / "corpus.toml", tmp_path / "base")


@pytest.mark.parametrize(
    ("steps", "cause"),
    [
        ({"version": 2, "plan": []}, "not of version 1"),
        ({"version": 1, "plan": []}, "no whole plan"),
        ({"version": 1, "plan": [{"step": "stop"}]}, "no whole plan: stop"),
        ({"version": 1, "plan": [{"step": "leap"}]}, "'leap' is not a step"),
    ],
)
def test_steps_that_are_no_plan_are_refused(folder, tmp_path, steps, cause):
    with pytest.raises(hoptrail.InputError, match=cause):
        hoptrail.train(
            folder / "family.txt", [{"question": "who?", "steps": steps}], tmp_path / "m"
        )
