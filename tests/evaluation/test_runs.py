import family
import pytest

import hoptrail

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


@pytest.mark.parametrize(
    ("changes", "link", "stages"),
    [
        ({}, False, set()),
        ({"answers": ["Nowhere"]}, False, {"no_plan"}),
        ({"question": "Where was that person born?", "topics": [PERSON]}, True, {"linking"}),
        (
            {"question": "Where was Alavex born?", "topics": [PERSON], "answers": [PERSON]},
            True,
            None,
        ),
        ({"answers": [FACTS[FACTS[PERSON, "spouse"], "mother"]]}, False, {"search"}),
    ],
)
def test_eval_says_where_accuracy_is_lost(engine, changes, link, stages):
    scores = engine.evaluate([BORN | changes], link=link)
    assert scores["f1"] + sum(scores["lost"].values()) == pytest.approx(100)
    assert stages is None or {stage for stage, lost in scores["lost"].items() if lost} == stages


def test_a_proposed_plan_that_was_not_chosen_is_a_loss_in_ranking(family_graph, family_model):
    engine = hoptrail.Engine(
        family_graph,
        family_model,
        config={"search": {"beam_margin": 99, "beam_steps": 40, "beam_states": 40}},
    )
    scores = engine.evaluate([BORN | {"answers": [FACTS[PERSON, "works_for"]]}])
    assert scores["lost"]["ranking"] == 100


def test_failures_stay_in_the_denominator(engine):
    scores = engine.evaluate([BORN, BORN | {"topics": ["Nobody Atall"]}, BORN | {"question": ""}])
    assert (scores["questions"], scores["f1"]) == (3, pytest.approx(100 / 3))


def test_a_query_supplies_missing_answers(engine):
    query = engine.ask(BORN["question"]).sparql
    assert engine.evaluate([{"question": BORN["question"], "sparql": query}])["exact"] == 100
