import json
import shutil

import family
import pyoxigraph
import pytest

import hoptrail
from hoptrail.answering.confidence.assessment import Assessment
from hoptrail.answering.ranking import Candidate
from hoptrail.answering.trail import build_answer
from hoptrail.graph.terms import Hop, Node
from hoptrail.plans.steps import Follow, Reduce, Start, Stop
from hoptrail.questions.record import Question
from hoptrail.search.tree import Tree

FACTS = family.facts()
PERSON = family.UNSEEN[3]


def names(answer):
    return [item["name"] for item in answer.answers]


def test_an_answer_has_the_contracts_form(engine):
    town = FACTS[PERSON, "born_in"]
    found = json.loads(json.dumps(engine.ask(f"Where was {PERSON} born?").to_json()))
    assert found.pop("confidence") > 0.9
    assert found.pop("sparql").startswith(("SELECT", "PREFIX"))
    assert isinstance(found.pop("alternatives"), list)
    assert [step["size"] for step in found.pop("step_details")] == [1, 1, 1]
    start = {"step": "start", "terms": [{"id": PERSON}]}
    follow = {"step": "follow", "relation": "born_in", "direction": "forward"}
    assert found == {
        "id": "q1",
        "question": f"Where was {PERSON} born?",
        "status": "answered",
        "answers": [{"id": town, "name": town}],
        "entities": [{"mention": PERSON, "id": PERSON, "name": PERSON}],
        "plan": [f"start at {PERSON}", "follow born in"],
        "evidence": [[PERSON, "born_in", town]],
        "complete": True,
        "evidence_complete": True,
        "calibrated": True,
        "namesakes": [],
        "near_names": [],
        "known": [],
        "notes": [],
        "readings": [],
        "source": "model",
        "label": f"things that {PERSON} is born in",
        "wording": [f"start at {PERSON}", f"go to the things that {PERSON} is born in"],
        "steps": {"version": 1, "plan": [start, follow, {"step": "stop"}]},
        "carried_over": [],
        "choices": [],
        "unexplained": [],
        "available": [],
    } | dict.fromkeys(("columns", "rows", "column_kinds", "numeric", "sql", "cypher"))


def test_the_order_of_relations_matters(engine):
    mother, spouse = FACTS[PERSON, "mother"], FACTS[PERSON, "spouse"]
    assert names(engine.ask(f"Who is {PERSON}'s mother's spouse?")) == [FACTS[mother, "spouse"]]
    assert names(engine.ask(f"Who is {PERSON}'s spouse's mother?")) == [FACTS[spouse, "mother"]]


def test_the_sparql_gives_the_answers_on_the_export(
    engine, family_graph, unseen_questions, tmp_path
):
    hoptrail.export_graph(family_graph, tmp_path / "graph.nt")
    store = pyoxigraph.Store()
    store.load(path=tmp_path / "graph.nt")
    for answer in engine.ask_all(unseen_questions[:20]):
        rows = [row[0].value.rsplit(":", 1)[1].split("/")[-1] for row in store.query(answer.sparql)]
        assert sorted(rows) == sorted(names(answer))


def test_an_answer_does_not_depend_on_its_batch(engine, unseen_questions):
    together = list(engine.ask_all(unseen_questions))
    assert together == list(engine.ask_all(unseen_questions[::-1]))[::-1]
    assert together[:5] == [next(engine.ask_all([record])) for record in unseen_questions[:5]]


def test_a_removed_fact_gives_none_and_no_other_relation_or_namesake(family_model, tmp_path):
    removed = {(person, "born_in") for person in family.UNSEEN[:8]}
    engine = hoptrail.Engine(family.write_graph(tmp_path / "less.txt", removed), family_model)
    for person, _ in removed:
        answer = engine.ask(f"Where was {person} born?")
        assert (answer.answers, answer.plan) == ((), (f"start at {person}", "follow born in"))
        assert answer.status == "answered"


def test_a_result_that_settles_a_close_call_makes_the_answer_unsure(family_model, tmp_path):
    graph = family.write_graph(tmp_path / "less.txt", {(PERSON, "born_in")})
    config = {"search": {"result_hint": 60, "beam_margin": 60}}
    answer = hoptrail.Engine(graph, family_model, config=config).ask(f"Where was {PERSON} born?")
    assert answer.answers and answer.status == "unsure"
    assert answer.alternatives[0].plan == (f"start at {PERSON}", "follow born in")


def test_a_condition_that_the_graph_cannot_express_is_named(engine):
    answer = engine.ask(f"Which firm does {PERSON} work for in 2009?")
    assert names(answer) == [FACTS[PERSON, "works_for"]]
    assert (answer.status, answer.reason) == ("unsure", 'the plan does not use "2009"')


def test_a_question_without_an_entity_is_declined(engine):
    answer = engine.ask("What is the meaning of life?")
    assert (answer.status, answer.answers, answer.sparql) == ("no_answer", (), None)
    assert "no entity" in answer.reason


def test_a_bad_record_costs_only_its_own_line(engine):
    good = {"question": f"Where was {PERSON} born?"}
    bad = [{"question": " "}, {"question": "x" * 5000}, good | {"topics": ["Nobody Atall"]}]
    answers = list(engine.ask_all([good, *bad, good]))
    assert [a.status for a in answers] == ["answered", *["no_answer"] * 3, "answered"]
    assert "Nobody Atall" in answers[3].reason


def test_a_cut_list_says_so_and_a_count_is_of_the_whole_set(engine, monkeypatch):
    monkeypatch.setattr("hoptrail.answering.trail.MAX_ANSWERS", 2)
    question, answerer = Question("q", "Who was born in Dunwick?"), engine._answerer
    space = answerer.space(question)
    tree = Tree(space, answerer.policy.read([space])[0])
    steps = Start((Node("Dunwick"),)), Follow(Hop("born_in", "backward"))
    sure = Assessment("answered", None, 1.0, {})
    listed, counted = (
        build_answer(
            question, space, [Candidate(tree.walk((*steps, end)).state, 1, 1)], sure, False
        )
        for end in (Stop(), Reduce("count"))
    )
    born = sum(key[1] == "born_in" and town == "Dunwick" for key, town in FACTS.items())
    assert (len(listed.answers), listed.complete) == (2, False)
    assert (counted.answers, counted.complete) == (({"value": born},), True)


def test_tree_search_answers_too(family_graph, family_model, unseen_questions):
    engine = hoptrail.Engine(family_graph, family_model, search="tree")
    assert engine.evaluate(unseen_questions)["f1"] > 90


@pytest.mark.parametrize("damage", ["truncate", "flip", "remove", "settings"])
def test_a_damaged_model_is_refused(family_graph, family_model, tmp_path, damage):
    model = shutil.copytree(family_model, tmp_path / "model")
    victim = model / ("model.json" if damage == "settings" else "weights.safetensors")
    data = victim.read_bytes()
    if damage == "remove":
        victim.unlink()
    elif damage == "settings":
        victim.write_bytes(b"[" + data[1:])
    else:
        victim.write_bytes(data[:-9] + (b"" if damage == "truncate" else b"123456789"))
    with pytest.raises(hoptrail.InputError, match="damaged"):
        hoptrail.Engine(family_graph, model)


def test_questions_in_another_language_get_one_warning(family_graph, family_model, caplog):
    engine = hoptrail.Engine(family_graph, family_model)
    engine.ask("Where was Alavex born?")
    assert "multilingual" not in caplog.text
    for _ in range(2):
        engine.ask("In welcher Stadt wurde die Mutter von Alavex eigentlich geboren?")
    assert caplog.text.count("multilingual") == 1
