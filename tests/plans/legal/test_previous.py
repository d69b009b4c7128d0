"""A follow-up question is offered the steps of the previous plan."""

import random

import pytest
from plans.shop import AGE, COUNTRY, CUSTOMERS, FRENCH, ITSELF, PRODUCTS, TABLES, number

from hoptrail.graph.terms import Literal
from hoptrail.linking.linker import Linker
from hoptrail.plans.legal.grammar import Grammar
from hoptrail.plans.legal.rewriting import offered_form
from hoptrail.plans.legal.space import PlanSpace
from hoptrail.plans.records import steps_from_json, steps_to_json
from hoptrail.plans.steps import Column, Follow, Keep, Reduce, Start, Stop
from hoptrail.plans.tables.expressions import Ends

IN_FRANCE = (Start((Literal("France"),)), Follow(COUNTRY[0].reverse()))
AGES = (ITSELF, Column(Ends(AGE.path)), Stop())
OVER_40 = Keep(AGE.path, ">", number(40))


def space_of(graph, text, previous=()):
    mentions = Linker(graph).link(text, ())
    return PlanSpace(Grammar(graph), text, mentions, "never", previous=previous)


@pytest.mark.parametrize(
    ("text", "plan", "carried"),
    [
        ("Only those over 40", (*IN_FRANCE, OVER_40, *AGES), [0, 1, 3, 4]),
        ("How many is that?", (*IN_FRANCE, Reduce("count")), [0, 1]),
        ("What about Peru?", (Start((Literal("Peru"),)), IN_FRANCE[1], *AGES), [1, 2, 3]),
        ("Customers over 40 there", (CUSTOMERS, OVER_40, FRENCH, Stop()), [0, 1]),
    ],
)
def test_a_follow_up_can_carry_steps_that_its_words_do_not_offer(shop, text, plan, carried):
    assert offered_form(space_of(shop, text), [plan]) is None
    space = space_of(shop, text, (*IN_FRANCE, *AGES))
    assert space.carried(offered_form(space, [plan])) == carried


def test_a_change_of_subject_carries_nothing(shop):
    space = space_of(shop, "How many products are there?", (CUSTOMERS, Reduce("count")))
    assert space.carried(offered_form(space, [(PRODUCTS, Reduce("count"))])) == []


@pytest.mark.parametrize("name", TABLES)
def test_every_plan_that_is_offered_after_a_table_is_whole_and_runs(shop, name):
    space, rng = space_of(shop, "and those?", (*TABLES[name][0], Stop())), random.Random(name)
    for _ in range(12):
        state = space.root
        while not state.finished:
            legal = space.legal_steps(state)
            again = [x for x in legal if space.previous.likeness(x.step).same]
            chosen = rng.choice(again if again and rng.random() < 0.7 else legal)
            state = space.advance(state, chosen, legal.index(chosen))
        assert steps_from_json(steps_to_json(state.plan)) == state.plan
