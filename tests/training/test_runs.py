import json
from collections import Counter

import family
import pytest
from learning import SEED

import hoptrail
from hoptrail.graph.iris import node_iri, relation_iri
from hoptrail.model.folder import load_model

FACTS = family.facts()
FEW = family.questions(family.SEEN, 60)
QUICK = {"rounds": 2, "tuned_layers": 1, "exclusion": "back", "batch_size": 8}
QUICK |= {"fewest_updates": 28, "synthetic": 0}
BRIEF = QUICK | {"fewest_updates": 1, "epochs": 1}  # where nothing depends on what is learned


def test_training_beats_the_untrained_model_on_unseen_questions(
    engine, unseen_questions, untrained_f1
):
    after = engine.evaluate(unseen_questions)["f1"]
    assert after > max(95, untrained_f1 + 20)
    assert untrained_f1 > 10
    assert engine.evaluate(unseen_questions, link=True)["f1"] > 95


def test_the_run_lists_what_search_could_not_solve(family_report):
    odd = next(item for item in family_report.unsolved if item.id == "odd")
    assert odd.reason == "none of its answers is in the graph"
    lines = (family_report.model / "unsolved.jsonl").read_text().splitlines()
    assert [json.loads(line)["id"] for line in lines] == [x.id for x in family_report.unsolved]


def test_a_model_records_its_settings_questions_and_plans(family_model):
    model = load_model(family_model)
    assert (model.settings["seed"], model.settings["rounds"]) == (SEED, 3)
    examples = next(item for item in model.profile.examples() if item.question.tags == ("born_in",))
    assert examples.plans[0][1].hop.relation == "born_in"


@pytest.mark.parametrize(
    "config",
    [
        {"method": "sft"},
        {"method": "dpo"},
        {
            "flow": "adjacent",
            "likelihood_weight": 0,
            "flow_weight": 1,
            "search": {"ranking": "steps"},
        },
    ],
    ids=["sft", "dpo", "adjacent flow alone"],
)
def test_each_comparison_learns(family_graph, unseen_questions, tmp_path, config):
    dev = unseen_questions[:20]
    report = hoptrail.train(family_graph, FEW, tmp_path / "model", dev=dev, config=QUICK | config)
    assert report.history[-1]["dev_f1"] >= 40


def test_an_interrupted_run_resumes_and_ends_as_an_unbroken_one(family_graph, tmp_path):
    def interrupt(progress):
        if progress.stage == "round 2, learning":
            raise KeyboardInterrupt

    def run(name, **options):
        return hoptrail.train(family_graph, FEW, tmp_path / name, config=BRIEF, seed=7, **options)

    with pytest.raises(KeyboardInterrupt):
        run("broken", on_progress=interrupt)
    assert not (tmp_path / "broken").exists()
    stages = []
    resumed, whole = run("broken", on_progress=lambda p: stages.append(p.stage)), run("whole")
    assert not any(stage.startswith("round 1") for stage in stages)
    assert not (tmp_path / "broken.training").exists()
    weights = [(report.model / "weights.safetensors").read_bytes() for report in (resumed, whole)]
    assert weights[0] == weights[1]


def test_counting_can_be_learned_later_without_forgetting(
    family_graph, family_model, unseen_questions, tmp_path
):
    children = Counter(mother for (_, relation), mother in FACTS.items() if relation == "mother")
    born = Counter(town for (_, relation), town in FACTS.items() if relation == "born_in")
    records = [
        {"question": wording.format(name), "answers": [count]}
        for wordings, counts in (
            (["How many children does {} have?", "Count the children of {}."], children),
            (["How many people were born in {}?", "Give the number of people born in {}."], born),
        )
        for wording in wordings
        for name, count in counts.items()
    ]
    config = {"rounds": 2, "fewest_updates": 1, "epochs": 1}
    hoptrail.train(family_graph, records, tmp_path / "m", from_model=family_model, config=config)
    engine = hoptrail.Engine(family_graph, tmp_path / "m")
    answer = engine.ask("How many persons were born in Dunwick?")
    assert answer.answers == ({"value": born["Dunwick"]},)
    assert engine.evaluate(unseen_questions)["f1"] > 90


def test_going_on_from_a_model_never_saves_a_worse_one(family_graph, family_model, tmp_path):
    config = BRIEF | {"rounds": 1, "head_rate": 10.0}
    report = hoptrail.train(
        family_graph, FEW[:8], tmp_path / "m", dev=FEW[8:28], from_model=family_model, config=config
    )
    assert (report.rounds, report.best_round) == (1, 0)
    before, after = (model / "weights.safetensors" for model in (family_model, report.model))
    assert before.read_bytes() == after.read_bytes()


def test_gold_queries_teach_without_answers(family_graph, unseen_questions, tmp_path):
    def query(record):
        schema, chain = family_graph.schema, record["tags"][0].split("/")
        path = "/".join(f"<{relation_iri(schema, relation)}>" for relation in chain)
        return f"SELECT ?x WHERE {{ <{node_iri(schema, record['topics'][0])}> {path} ?x }}"

    records = [{"question": record["question"], "sparql": query(record)} for record in FEW]
    report = hoptrail.train(family_graph, records, tmp_path / "model", config=QUICK)
    assert report.unsolved == ()
    assert hoptrail.evaluate(family_graph, unseen_questions, tmp_path / "model")["f1"] > 50


def test_a_gold_query_that_writes_is_refused(family_graph, tmp_path):
    records = [*FEW, {"question": "Who?", "answers": [], "sparql": "DROP ALL"}]
    with pytest.raises(hoptrail.InputError, match="DROP"):
        hoptrail.train(family_graph, records, tmp_path / "model", dev=FEW[:5])


def test_the_answers_choose_what_is_excluded(family_graph, tmp_path):
    def habit(keep_self):
        records = []
        for person in family.SEEN[8:40]:
            mother = FACTS[person, "mother"]
            children = [p for p in family.PEOPLE if FACTS.get((p, "mother")) == mother]
            answers = [child for child in children if keep_self or child != person]
            records.append({"question": f"Who has the mother of {person}?", "answers": answers})
        config = {"rounds": 1, "tuned_layers": 0, "fewest_updates": 1, "synthetic": 0}
        report = hoptrail.train(family_graph, records, tmp_path / "model", config=config)
        return load_model(report.model).profile.exclusion

    assert (habit(keep_self=True), habit(keep_self=False)) == ("never", "back")


def test_a_run_with_nothing_to_learn_leaves_the_earlier_model(family_graph, family_model):
    before = (family_model / "model.json").read_bytes()
    with pytest.raises(hoptrail.InputError, match="no plan for any"):
        records = [{"question": "Why?", "answers": ["x"]}]
        hoptrail.train(family_graph, records, family_model, config=BRIEF)
    with pytest.raises(hoptrail.InputError, match="nothing to learn"):
        hoptrail.train(family_graph, out=family_model, config=BRIEF)
    with pytest.raises(hoptrail.InputError, match="time limit"):
        hoptrail.train(family_graph, FEW, family_model, minutes=1e-6)
    assert (family_model / "model.json").read_bytes() == before
