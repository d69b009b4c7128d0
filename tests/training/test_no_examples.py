"""One model learns the family graph with no labelled question, and is then corrected."""

import json

import family
import pytest
from learning import SEED, assert_learned, f1

import hoptrail
from hoptrail.cli.main import main
from hoptrail.model.folder import load_model

FACTS = family.facts()
PERSON = family.UNSEEN[3]
SMALL = {"rounds": 2, "first_round": 150, "round_questions": 220, "dev_questions": 70}
SMALL |= {"tuned_layers": 1, "fewest_updates": 20, "self_training": 60}


@pytest.fixture(scope="module")
def report(family_graph, tmp_path_factory):
    unlabelled = [{"question": r["question"]} for r in family.questions(family.SEEN, 60)]
    out = tmp_path_factory.mktemp("alone") / "model"
    return hoptrail.train(family_graph, unlabelled, out, config=SMALL, seed=SEED)


@pytest.fixture(scope="module")
def learner(family_graph, report):
    return hoptrail.Engine(family_graph, report.model)


def test_the_graph_alone_teaches_chains_and_counts(learner, unseen_questions, untrained_f1):
    assert_learned(f1(learner, unseen_questions), untrained_f1, at_least=60, margin=15)
    born = sum(key[1] == "born_in" and town == "Dunwick" for key, town in FACTS.items())
    assert learner.ask("How many people were born in Dunwick?").answers == ({"value": born},)


def test_the_run_repairs_and_says_that_it_is_not_calibrated(report, learner):
    assert {"training", "judging", "DPO", "final training"} <= set(report.stages)
    assert (report.dev_kind, report.calibrated, report.questions) == ("synthetic", False, 0)
    assert not learner.ask(f"Where was {PERSON} born?").calibrated


@pytest.mark.parametrize("trained", [True, False])
def test_examples_are_offered_without_any_real_question(family_graph, learner, trained):
    engine = learner if trained else hoptrail.Engine(family_graph)
    examples = engine.examples(3)
    assert len(examples) >= 2
    assert all(engine.ask(example).answers for example in examples)


def test_corrections_are_learned_and_the_rest_is_kept(
    family_graph, report, learner, unseen_questions, tmp_path
):
    file, wording = tmp_path / "corrections.jsonl", "Who signs the payslips of {}?"
    learner.correct(wording.format(PERSON), file, answers=[FACTS[PERSON, "born_in"]])  # a slip
    for person in (PERSON, *family.UNSEEN[5:7]):
        learner.correct(wording.format(person), file, answers=[FACTS[person, "works_for"]])
    hoptrail.train(family_graph, file, tmp_path / "m", from_model=report.model, seed=SEED)

    corrected = hoptrail.Engine(family_graph, tmp_path / "m")
    for person in (PERSON, family.UNSEEN[9]):
        answer = corrected.ask(wording.format(person))
        assert answer.plan == (f"start at {person}", "follow works for")
        assert answer.status == "answered"
    asked = [
        {"question": wording.format(person), "answers": [FACTS[person, "works_for"]]}
        for person in family.UNSEEN[10:]
    ]
    assert_learned(f1(corrected, asked), f1(learner, asked), at_least=90, margin=0)
    before, after = (f1(engine, unseen_questions) for engine in (learner, corrected))
    print(f"the rest: {after:.1f}, from {before:.1f}")
    assert after > before - 10
    old, new = (load_model(path).profile.examples() for path in (report.model, tmp_path / "m"))
    assert len(new) == len(old) + 3


def test_suggest_puts_a_common_doubt_first_and_lists_it_once(
    family_file, family_model, tmp_path, capsys, monkeypatch
):
    texts = [f"Where was {person} born?" for person in family.UNSEEN]
    texts += [f"Who signs the payslips of {person}?" for person in family.UNSEEN[:4]]
    records = [{"question": text} for text in [*texts, f"Who babysat {PERSON}?", "Why?"]]
    path = family.write_questions(tmp_path / "asked.jsonl", records)
    arguments = ["suggest", family_file, path, "--model", family_model, "--count", 2, "--json"]
    monkeypatch.setattr("sys.argv", ["hoptrail", *map(str, arguments)])
    with pytest.raises(SystemExit, match="0"):
        main()
    first, second = map(json.loads, capsys.readouterr().out.splitlines())
    assert "payslips" in first["question"] and first["alike"] == 4 and "answers" not in first
    assert "babysat" in second["question"]
    with pytest.raises(hoptrail.InputError, match="no question to choose from"):
        hoptrail.suggest(family_file, family.questions(family.UNSEEN, 3), family_model)
