"""Close calls and their picks, follow-ups, and corrections that hold at once."""

import json
import random

import pytest
from given_plans import COUNT, COUNTRIES, STOP, follow, larger, names, start, steps

from hoptrail import InputError
from hoptrail.answering.conversation import conversation_jobs
from hoptrail.plans.records import steps_from_json
from hoptrail.questions.files import read_questions
from hoptrail.questions.record import BadRecord, Question

NEIGHBOURS = steps(start("Peru"), follow("borders"), STOP)
LARGE = steps(start("Peru"), follow("borders"), larger(2_000_000), STOP)
TURN = {"question": "Which countries border Peru?", "steps": NEIGHBOURS}


def name_choices(answer):
    return {choice["label"]: choice for choice in answer.choices if choice["kind"] == "name"}


@pytest.mark.parametrize(
    ("question", "meant"),
    [
        ("What is the capital of the Dominican?", {"Dominica", "Dominican Republic"}),
        ("What is the capital of Granada?", {"Grenada", "Canada"}),
        ("Which countries use the dollar?", {"US dollar", "Belize dollar"}),
    ],
)
def test_a_doubtful_name_comes_with_the_others_each_ready_to_run(americas, question, meant):
    answer = americas.ask(question)
    choices = name_choices(answer)
    assert meant <= choices.keys()
    assert [choice["steps"] for choice in choices.values() if choice["taken"]] == [answer.steps]
    assert len({choice["description"] for choice in choices.values()}) == len(choices)
    assert all(label in americas.run(x["steps"]).label for label, x in choices.items())


def test_a_pick_for_one_name_keeps_the_other_name(americas):
    answer = americas.ask("Which rivers flow through both Haiti and the Dominican?")
    picked = americas.run(name_choices(answer)["Dominican Republic"]["steps"])
    assert "Haiti" in picked.label and "Dominican Republic" in picked.label


def test_a_plain_question_has_no_choices_and_a_missing_fact_says_what_is_known(americas):
    assert americas.ask("What is the capital of Peru?").choices == ()
    answer = americas.ask("What is the population of Peru?")
    available = {item["label"]: item["steps"] for item in answer.available}
    assert answer.unexplained == ("population",) and "rivers that flow through Peru" in available
    assert names(americas.run(available["capital of Peru"])) == {"Lima"}


@pytest.mark.parametrize("pick", ["2", "the second one", "I meant {}", "{}"])
def test_the_next_turn_picks_a_choice_with_or_without_the_answer_at_hand(americas, pick):
    asked = americas.ask("What is the capital of the Dominican?")
    other = asked.choices[1]
    for after in (asked, [{"question": asked.question, "steps": asked.steps}]):
        picked = americas.ask(pick.format(other["label"]), after=after)
        assert (picked.steps, picked.question) == (other["steps"], asked.question)
    edited = [{"question": asked.question, "steps": NEIGHBOURS}]
    assert americas.ask("2", after=edited).source == "model"


def test_a_plan_says_what_it_carried_over_from_the_latest_turn_that_has_one(americas):
    declined = {"question": "Why?", "steps": None}
    answer = americas.run(LARGE, "Only those over 2000000", after=[TURN, declined])
    assert answer.carried_over == answer.wording[:2]
    assert [step["carried"] for step in answer.step_details] == [True, True, False, False]
    assert americas.run(LARGE, "Only those over 2000000").carried_over == ()
    with pytest.raises(InputError, match="earlier turn"):
        americas.ask("And Chile?", after="Which countries border Peru?")


def test_a_file_gives_each_turn_the_plan_before_it_in_its_conversation(americas, tmp_path):
    records = [
        TURN | {"conversation": 1},
        {"question": "How many?", "conversation": 2, "steps": steps(COUNTRIES, COUNT)},
        {"question": "Why?", "conversation": 1},
        {"question": "Only those over 2000000", "conversation": 1, "steps": LARGE},
        {"question": "Only those over 2000000", "steps": LARGE},
    ]
    (path := tmp_path / "turns.jsonl").write_text("\n".join(map(json.dumps, records)))
    plan = steps_from_json(NEIGHBOURS)
    assert [question.previous for question in read_questions(path)] == [(), (), plan, plan, ()]
    answers = americas.ask_all(records[:2] + records[3:])
    assert [len(answer.carried_over) for answer in answers] == [0, 0, 2, 0]


def test_no_conversation_is_split_between_jobs():
    rng = random.Random(0)
    for _ in range(100):
        talks = rng.choices([None, None, None, *"abcdef"], k=rng.randrange(12))
        records = [BadRecord("0", "", ""), *(Question("1", "?", conversation=x) for x in talks)]
        jobs = [[None, *talks][job] for job in conversation_jobs(records, rng.randint(1, 4))]
        assert [name for job in jobs for name in job] == [None, *talks]
        assert all(sum(name in job for job in jobs) == 1 for name in filter(None, talks))


def test_the_latest_correction_holds_for_its_question_and_the_answer_says_so(americas, corrections):
    question = "Which giant lies beside Peru?"
    record = americas.correct(question, corrections, steps=LARGE)
    assert record["steps"] == LARGE and len(record["answers"]) == 1
    answer = americas.ask("which giant  lies beside Peru")
    assert (answer.source, answer.steps, names(answer)) == ("correction", LARGE, {"Brazil"})
    assert "saved correction" in answer.notes[0]
    assert americas.ask(question, topics=["Chile"]).source == "model"

    americas.correct(question, corrections, answers=["Chile"])
    answer = americas.ask(question)
    assert (names(answer), answer.steps) == ({"Chile"}, None) and "not computed" in answer.notes[1]


def test_a_corrected_follow_up_holds_only_after_the_same_plan(americas, corrections):
    question = "Only the huge ones"
    assert (
        americas.correct(question, corrections, steps=LARGE, after=TURN)["previous"] == NEIGHBOURS
    )
    assert americas.ask(question, after=TURN).source == "correction"
    assert americas.ask(question).source == "model"
    assert americas.ask(question, after={"steps": steps(COUNTRIES, STOP)}).source == "model"
