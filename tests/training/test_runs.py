import json
from collections import Counter

import family
import pytest
from learning import SEED, assert_learned, f1

import hoptrail
from hoptrail.model.folder import load_model

FACTS = family.facts()
FEW = family.questions(family.SEEN, 60)
BRIEF = {"rounds": 2, "tuned_layers": 1, "exclusion": "back", "batch_size": 8, "synthetic": 0}
BRIEF |= {"fewest_updates": 1, "epochs": 1}  # where nothing depends on what is learned

# The learning rate takes 20 updates to rise, and the saved average lags behind the weights.
QUICK = BRIEF | {"fewest_updates": 60, "training_beam": 3, "guided_width": 2}
TAUGHT, DEV = family.every_wording(family.SEEN, 6), family.every_wording(family.SEEN[8:30], 1)


@pytest.mark.parametrize("link", [False, True], ids=["topics given", "topics linked"])
def test_training_beats_the_untrained_model_on_unseen_questions(
    engine, unseen_questions, untrained_f1, link
):
    assert untrained_f1 > 10
    assert_learned(f1(engine, unseen_questions, link=link), untrained_f1, at_least=95, margin=20)


def test_the_run_lists_what_search_could_not_solve(family_report):
    odd = next(item for item in family_report.unsolved if item.id == "odd")
    assert odd.reason == "none of its answers is in the graph"
    lines = (family_report.model / "unsolved.jsonl").read_text().splitlines()
    assert [json.loads(line)["id"] for line in lines] == [x.id for x in family_report.unsolved]


def test_a_model_records_its_settings_questions_and_plans(family_model):
    model = load_model(family_model)
    assert (model.settings["seed"], model.settings["rounds"]) == (SEED, 3)
    example = next(item for item in model.profile.examples() if item.question.tags == ("born_in",))
    assert example.plans[0][1].hop.relation == "born_in"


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
def test_each_comparison_learns(family_graph, unseen_questions, untrained_f1, tmp_path, config):
    config = QUICK | config
    report = hoptrail.train(family_graph, TAUGHT, tmp_path, dev=DEV, config=config, seed=SEED)
    scores = [entry["dev_f1"] for entry in report.history]
    print(f"development F1 by round: {scores}")
    assert scores[-1] >= 70  # the best round is saved, and DPO only begins in the second
    trained = f1(hoptrail.Engine(family_graph, tmp_path), unseen_questions)
    assert_learned(trained, untrained_f1, at_least=70, margin=20)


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
    family_graph, family_model, engine, unseen_questions, tmp_path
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
    # "How many" is a cue, by which a model may count untaught. This wording has none.
    uncued = [
        {"question": f"What is the child tally of {mother}?", "answers": [count]}
        for mother, count in children.items()
    ]
    records, held_out = records + uncued[6:], uncued[:6]
    config = {"rounds": 2, "fewest_updates": 1, "epochs": 1}
    hoptrail.train(
        family_graph, records, tmp_path, from_model=family_model, config=config, seed=SEED
    )
    counting = hoptrail.Engine(family_graph, tmp_path)
    reworded = [
        {"question": f"How many persons were born in {town}?", "answers": [count]}
        for town, count in born.items()
    ]
    assert f1(counting, reworded) == 100
    assert_learned(f1(counting, held_out), f1(engine, held_out), at_least=100, margin=50)
    assert f1(counting, unseen_questions) > 90


def test_going_on_from_a_model_never_saves_a_worse_one(family_graph, family_model, tmp_path):
    config = BRIEF | {"rounds": 1, "head_rate": 10.0}
    report = hoptrail.train(
        family_graph, FEW[:8], tmp_path / "m", dev=FEW[8:28], from_model=family_model, config=config
    )
    assert (report.rounds, report.best_round) == (1, 0)
    before, after = (model / "weights.safetensors" for model in (family_model, report.model))
    assert before.read_bytes() == after.read_bytes()


def test_gold_queries_teach_without_answers(family_graph, unseen_questions, untrained_f1, tmp_path):
    records = [{k: r[k] for k in ("question", "sparql")} for r in family.with_queries(TAUGHT)]
    report = hoptrail.train(family_graph, records, tmp_path, dev=DEV, config=QUICK, seed=SEED)
    assert report.unsolved == ()
    trained = f1(hoptrail.Engine(family_graph, tmp_path), unseen_questions)
    assert_learned(trained, untrained_f1, at_least=80, margin=20)


def test_a_gold_query_that_writes_is_refused(family_graph, tmp_path):
    records = [*FEW, {"question": "Who?", "answers": [], "sparql": "DROP ALL"}]
    with pytest.raises(hoptrail.InputError, match="DROP"):
        hoptrail.train(family_graph, records, tmp_path / "model", dev=FEW[:5])


def test_the_answers_choose_what_is_excluded(family_graph, tmp_path):
    def exclusion(keep_self):
        records = []
        for person in family.SEEN[8:40]:
            mother = FACTS[person, "mother"]
            children = [p for p in family.PEOPLE if FACTS.get((p, "mother")) == mother]
            answers = [child for child in children if keep_self or child != person]
            records.append({"question": f"Who has the mother of {person}?", "answers": answers})
        config = {"rounds": 1, "tuned_layers": 0, "fewest_updates": 1, "synthetic": 0}
        report = hoptrail.train(family_graph, records, tmp_path / "model", config=config)
        return load_model(report.model).profile.exclusion

    assert (exclusion(keep_self=True), exclusion(keep_self=False)) == ("never", "back")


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
