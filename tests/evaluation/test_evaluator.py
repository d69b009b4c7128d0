import family
import pytest

import hoptrail
from hoptrail.evaluation.evaluator import aliases
from hoptrail.evaluation.matching import Predicted
from hoptrail.evaluation.metrics import score_answers
from hoptrail.questions.record import Question

FACTS = family.facts()
PERSON = family.UNSEEN[3]
BORN = {"question": f"Where was {PERSON} born?", "answers": [FACTS[PERSON, "born_in"]]}


def test_eval_and_score_agree(engine, unseen_questions, tmp_path):
    wrong = BORN | {"id": "w", "answers": ["Nowhere"]}
    questions = family.write_questions(tmp_path / "q.jsonl", [*unseen_questions, wrong])
    evaluated = engine.evaluate(questions, predictions=tmp_path / "answers.jsonl")
    scored = hoptrail.score(tmp_path / "answers.jsonl", questions)
    assert 50 < scored["f1"] < 100
    assert all(evaluated[key] == scored[key] for key in ("f1", "exact", "hits_at_1", "by_tag"))
    assert sum(part["questions"] for part in evaluated["by_plan_length"].values()) == 71


NARROW = {"beam_margin": 0.1}
WIDE = {"beam_margin": 99, "beam_steps": 40, "beam_states": 40}


@pytest.mark.parametrize(
    ("changes", "search", "stage"),
    [
        ({"answers": ["Nowhere"]}, {}, "no_plan"),
        ({"question": "Where was that person born?", "topics": [PERSON]}, {}, "linking"),
        ({"answers": [FACTS[PERSON, "works_for"]]}, NARROW, "search"),
        ({"answers": [FACTS[PERSON, "works_for"]]}, WIDE, "ranking"),
    ],
)
def test_eval_says_where_accuracy_is_lost(family_graph, family_model, changes, search, stage):
    engine = hoptrail.Engine(family_graph, family_model, config={"search": search})
    scores = engine.evaluate([BORN, BORN | changes], link=True)
    assert scores["f1"] == 50
    assert {name: lost for name, lost in scores["lost"].items() if lost} == {stage: 50}


def test_failures_stay_in_the_denominator(engine):
    scores = engine.evaluate([BORN, BORN | {"topics": ["Nobody Atall"]}, BORN | {"question": ""}])
    assert (scores["questions"], scores["f1"]) == (3, pytest.approx(100 / 3))


def test_a_query_supplies_missing_answers(engine):
    query = engine.ask(BORN["question"]).sparql
    assert engine.evaluate([{"question": BORN["question"], "sparql": query}])["exact"] == 100


@pytest.mark.parametrize(
    ("stored", "gold", "exact"),
    [
        ("12,5", 12.5, 1),
        ("24.03.1990", "1990-03-24", 1),
        ("24.03.1990", "1990", 0),
        ("12,5", 12, 0),
    ],
)
def test_a_literal_matches_its_value_however_the_graph_spells_it(tmp_path, stored, gold, exact):
    path = tmp_path / "facts.csv"
    path.write_text("subject;relation;object\nAnn;height;12,5\nAnn;born;24.03.1990\n")
    question = Question("1", "?", (gold,))
    known = aliases(hoptrail.open_graph(path), question)
    assert score_answers([Predicted(value=stored)], question, known).exact == exact
