import family
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import hoptrail

FACTS = family.facts()
PERSON = family.UNSEEN[3]


def test_a_relation_that_the_graph_lacks_is_declined_with_what_it_has(engine):
    answer = engine.ask(f"What is {PERSON}'s favourite colour?")
    assert (answer.status, answer.answers, answer.confidence) == ("no_answer", (), 0)
    assert '"favourite", "colour"' in answer.reason
    assert {"born in", "works for", "spouse"} <= set(answer.known)
    assert answer.alternatives[0].sparql  # so that a user can still say that it was right


def test_words_that_no_step_accounts_for_make_an_answer_unsure(engine):
    answer = engine.ask(f"Who is the dentist of {PERSON}'s mother?")
    assert answer.status == "unsure" and answer.answers
    assert 'no step accounts for "dentist"' in answer.reason
    assert answer.confidence < engine.ask(f"Who is {PERSON}'s mother?").confidence


def test_a_relation_that_was_hidden_after_training_is_declined(family_file, family_model):
    graph = hoptrail.open_graph(family_file, {"relations": {"spouse": {"hide": True}}})
    engine = hoptrail.Engine(graph, family_model)
    for question in ("Who is married to {}?", "Who is {}'s mother's spouse?"):
        answer = engine.ask(question.format(PERSON))
        assert answer.status == "no_answer" and "no relation" in answer.reason
    assert engine.ask(f"Who is {PERSON}'s mother?").status == "answered"


def test_an_unknown_name_is_declined_with_near_ones(engine):
    answer = engine.ask("Who was born in Cragheart?")
    assert answer.status == "no_answer" and "no entity" in answer.reason
    assert answer.near_names[0] == {"id": "Cragholt", "name": "Cragholt"}


@pytest.fixture(scope="module")
def plain_engine(family_graph, family_model):
    """As a model of version 0.1 answers."""
    return hoptrail.Engine(family_graph, family_model, config={"search": {"tables": False}})


@pytest.mark.parametrize(
    ("question", "kind"),
    [
        ("Why does {} work for that firm?", "explanation"),
        ("What percentage of the people born in Dunwick work for Quillix?", "arithmetic"),
        ("How much older is {} than Alavex?", "arithmetic"),
        ("How many people born in Dunwick work for each firm?", "table"),
        ("List the people born in Dunwick and their employers.", "table"),
    ],
)
def test_what_plain_plans_cannot_express_is_declined(plain_engine, question, kind):
    answer = plain_engine.ask(question.format(PERSON))
    assert answer.status == "no_answer" and kind in answer.reason


@pytest.mark.parametrize("question", ["Why does {} work for that firm?", "The median age of {}?"])
def test_what_no_plan_can_express_is_declined(engine, question):
    answer = engine.ask(question.format(PERSON))
    assert answer.status == "no_answer" and "plans" in answer.reason


def test_namesakes_are_offered_and_can_be_chosen(family_model, tmp_path):
    (tmp_path / "g.ttl").write_text(
        """@prefix : <urn:x:> . @prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
        :a rdfs:label "Alavex" ; :born_in :t ; :works_for :f .
        :b rdfs:label "Alavex" ; :works_for :g .
        :t rdfs:label "Dunwick" . :f rdfs:label "Quillix" . :g rdfs:label "Umbrix" ."""
    )
    engine = hoptrail.Engine(tmp_path / "g.ttl", family_model)
    taken, other = engine.ask("Where was Alavex born?").namesakes
    assert (taken["id"], taken["taken"], other["taken"]) == ("urn:x:a", True, False)
    assert other["description"] == "works for: Umbrix"
    chosen = engine.ask("Who employs Alavex?", topics=[{"id": other["id"]}])
    assert chosen.answers == ({"id": "urn:x:g", "name": "Umbrix"},)


def test_a_declined_question_scores_zero_even_where_the_guess_was_right(engine):
    question = f"Why was {PERSON} born where they were born?"
    scores = engine.evaluate([{"question": question, "answers": [FACTS[PERSON, "born_in"]]}])
    assert (scores["f1"], scores["declined"], scores["lost"]["declining"]) == (0, 1, 100)


@settings(max_examples=60, deadline=None, derandomize=True)
@given(st.text(max_size=30), st.sampled_from(["", PERSON, "Dunwick"]), st.text(max_size=10))
def test_any_text_gets_a_status_with_a_reason_and_probabilities(engine, before, name, after):
    (answer,) = engine.ask_all([{"question": f"{before} {name} {after}"}])
    assert (answer.status == "answered") == (answer.reason is None)
    shares = [answer.confidence, *(other.confidence for other in answer.alternatives)]
    assert min(shares) >= 0 and sum(shares) <= 1.003
