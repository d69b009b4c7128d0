"""A plan's steps in detail, the steps that could come next, and edits."""

import pytest
from given_plans import (
    COUNT,
    COUNTRIES,
    STOP,
    column,
    follow,
    keep,
    larger,
    names,
    start,
    steps,
)

from hoptrail import InputError

QUESTION = "Which countries border Peru?"
NEIGHBOURS = start("Peru"), follow("borders")
LARGE = steps(*NEIGHBOURS, larger(1_000_000), column("capital"), STOP)


def test_each_step_has_its_size_its_value_and_its_words(americas):
    question = "Which capitals have the countries that border Peru with an area over 1000000?"
    first, moved, kept, shown, _ = americas.run(LARGE, question).step_details
    assert [step["size"] for step in (first, moved, kept, shown)] == [1, 5, 3, 3]
    assert (first["words"], first["removable"]) == (["Peru"], False)
    assert "border" in " ".join(moved["words"]) and "capitals" in " ".join(shown["words"])
    assert {"area", "1000000"} <= set(" ".join(kept["words"]).split())
    assert [question[slice(*span)] for span in kept["spans"]] == kept["words"]
    assert kept["value"] == {"kind": "quantity", "text": "1000000"}


def test_a_word_that_no_relation_has_goes_to_the_step_that_it_is_aligned_with(americas):
    answer = americas.run(steps(COUNTRIES, COUNT), "How many countries are there?")
    assert set(" ".join(answer.step_details[1]["words"]).split()) & {"How", "many"}


def test_a_plan_can_be_built_from_the_likeliest_offers(americas):
    question, plan = "What is the capital of Peru?", None
    for expected in ("start at Peru", "go to the capital of Peru"):
        offers = americas.next_steps(plan, question)
        assert offers[0].text == expected and offers[0].probability >= offers[1].probability
        plan = offers[0].steps
    assert (offers[0].size, offers[0].members[0]["name"]) == (1, "Lima")
    assert names(americas.run(plan)) == {"Lima"}
    assert americas.next_steps(steps(*plan["plan"][:-1]), question)[0].kind == "stop"


@pytest.mark.parametrize("place", [{}, {"at": 1, "replace": True}, {"at": 2}])
def test_pages_of_offers_join_up_and_each_offer_is_what_its_edit_gives(americas, place):
    whole = americas.next_steps(LARGE, QUESTION, limit=12, **place)
    first = americas.next_steps(LARGE, QUESTION, limit=5, **place)
    rest = americas.next_steps(LARGE, QUESTION, limit=7, offset=first.next_offset, **place)
    assert [*first, *rest] == [*whole] and whole.total > 12
    action = "replace" if place.get("replace") else "insert"
    for offer in whole:
        edited = americas.edit(LARGE, action=action, at=offer.at, step=offer.step)
        assert edited.steps == offer.steps != LARGE


def test_a_column_is_offered_although_no_word_asks_for_one_and_the_names_stay(americas):
    plan = steps(*NEIGHBOURS, STOP)
    offers = americas.next_steps(plan, QUESTION, kind="column", search="capit")
    table = americas.run(offers[0].steps)
    assert offers[0].text == "show the capital" and len(table.rows) == 5
    assert ["Chile", "Santiago"] in [[cell["name"] for cell in row] for row in table.rows]


def test_typed_words_give_a_condition_its_value_and_it_goes_before_the_columns(americas):
    plan = steps(*NEIGHBOURS, column("capital"), STOP)
    offers = americas.next_steps(plan, QUESTION, search="area more than 2000000")
    offer = next(x for x in offers if x.text == "keep those whose area is more than 2000000")
    assert (offer.at, offer.size) == (2, 1) and names(americas.run(offer.steps)) == {"Brasília"}


def test_a_swap_keeps_the_later_steps_that_apply_and_names_the_others(americas):
    def swapped(step):
        return americas.edit(LARGE, QUESTION, action="replace", at=1, step=step)

    assert swapped(follow("borders", "backward")).steps["plan"][2:] == LARGE["plan"][2:]
    rivers = swapped(follow("flows_through", "backward"))
    assert "Amazon" in names(rivers) and rivers.rows is None
    assert len(rivers.notes) == 2 and "area is more than 1000000" in rivers.notes[0]


def test_the_model_completes_a_plan_from_a_new_step(americas):
    edit = {"action": "replace", "at": 0, "step": start("Chile"), "complete": True}
    answer = americas.edit(steps(COUNTRIES, COUNT), "What is the capital of Chile?", **edit)
    assert names(answer) == {"Santiago"}


def test_removing_a_condition_leaves_its_alternative_and_removing_a_count_the_members(americas):
    either = {"step": "either", "steps": [keep("language", "French")]}
    plan = steps(COUNTRIES, larger(9_000_000), keep("language", "Dutch"), either, COUNT)
    assert americas.edit(plan, action="remove", at=2).steps["plan"][2] == either["steps"][0]
    assert names(americas.edit(plan, action="remove", at=4)) == {"Canada"}


def test_a_value_or_an_entity_is_changed(americas):
    def changed(plan, at, value):
        return americas.edit(plan, action="set", at=at, value=value)

    assert names(changed(LARGE, 2, "8 million")) == names(changed(LARGE, 2, 8e6)) == {"Brasília"}
    assert names(changed(LARGE, 0, "uruguay")) == {"Brasília", "Buenos Aires"}
    rivers = changed(steps(COUNTRIES, larger(5), COUNT), 0, "river")
    assert rivers.answers == ({"value": 22},) and len(rivers.notes) == 1


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        ({"action": "remove", "at": 0}, "needs its start"),
        ({"action": "remove", "at": 5}, "no position 5"),
        ({"action": "remove", "at": -1}, "no position -1"),
        ({"action": "set", "at": 1, "value": "Chile"}, "no value to change"),
        ({"action": "set", "at": 2, "value": "Chile"}, "is no number"),
        ({"action": "set", "at": 0, "value": "Chilee"}, "nearest names are 'Chile'"),
        ({"action": "replace", "at": 1}, "incomplete"),
        ({"action": "insert", "at": 1, "step": start("Chile")}, "cannot stand at position 1"),
        ({"action": "insert", "at": 1, "step": {"step": "follow"}}, "step.relation"),
        ({"action": "insert", "at": 1, "step": follow("area"), "complete": True}, "a question"),
    ],
)
def test_an_edit_that_does_not_suit_the_plan_is_refused(americas, edit, cause):
    with pytest.raises(InputError, match=cause):
        americas.edit(LARGE, **edit)
