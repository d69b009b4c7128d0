"""Which questions are offered the steps of tables, and in which form."""

import random

import pytest
from plans.shop import TABLES

from hoptrail.linking.linker import Linker
from hoptrail.plans.execution import execute
from hoptrail.plans.legal.grammar import Grammar
from hoptrail.plans.legal.rewriting import offered_form
from hoptrail.plans.legal.space import PlanSpace
from hoptrail.plans.steps import Column, Follow, Keep, Reduce, Start, Stop, Top
from hoptrail.plans.tables.rows import rows_of

QUESTIONS = {
    "side paths, with empty cells": "Names, countries and ages of the customers",
    "paths that begin alike share a row": "Customers in France, what they like and its stock",
    "an aggregate of each": "Each product with the number of customers who like it",
    "several aggregates": "The average and the largest age",
    "aggregates of nothing": "How many customers are older than 99, and what is their total age?",
    "equal values each count in a group": "Revenue per country, highest first",
    "a group takes only the members that were kept": "Invoices below 10 by country",
    "a condition on groups": "Countries with more than one customer",
    "the top groups, with ties": "The least common country",
    "groups by year": "Revenue per year",
    "groups by month": "How many invoices each month?",
    "the busiest month": "Which month has the most invoices?",
    "two keys, and no value last": "Customers sorted by age, then by name descending",
    "text sorts without case": "The last 3 customers in alphabetical order",
    "a table keeps a Top's order": "The stock of the 2 most expensive products",
    "either": "Customers over 60 or from France",
    "both, through different neighbours": "Countries with both a customer under 40 and one over 40",
    "all but": "Products that no customer in France likes",
    "text": 'Customers whose name ends with "berg"',
    "not text": "Products that are not liked in a country containing 'ran'",
    "above the average": "Products above the average price",
    "above another plan's value": "Customers in France who are older than the average customer",
    "division by zero": "The ratio of price to stock for each product",
    "a sum of products": "The total of price times stock",
    "a percentage": "What percentage of the customers are in France?",
}


def space_of(graph, text, tables=True):
    return PlanSpace(Grammar(graph), text, Linker(graph).link(text, ()), "never", tables=tables)


def kinds_within(space, depth):
    states, kinds = [space.root], set()
    for _ in range(depth):
        legal = [(state, x) for state in states for x in space.legal_steps(state)]
        kinds |= {type(x.step) for _, x in legal}
        states = [s for state, x in legal if not (s := space.advance(state, x, 0)).finished]
    return kinds


@pytest.mark.parametrize("name", QUESTIONS)
def test_a_question_is_offered_its_table(shop, name):
    plan = (*TABLES[name][0], Stop())
    state = offered_form(space_of(shop, QUESTIONS[name]), [plan])
    assert state is not None
    expected = rows_of(shop, plan, execute(shop, plan), 99).rows
    assert rows_of(shop, state.plan, state.result, 99).rows == expected


def test_a_plain_question_is_offered_only_plain_steps(shop):
    plain = {Start, Follow, Keep, Top, Reduce, Stop}
    assert kinds_within(space_of(shop, "What does Ann Lee like?"), 3) <= plain
    assert kinds_within(space_of(shop, "Revenue per country", tables=False), 2) <= plain


def test_a_plan_that_is_not_offered_has_no_form(shop):
    plan = (*TABLES["groups by year"][0], Stop())
    assert offered_form(space_of(shop, "What does Ann Lee like?"), [plan]) is None


@pytest.mark.parametrize("name", QUESTIONS)
def test_any_legal_walk_ends_with_each_column_once_and_runs_again_alike(shop, name):
    space, rng = space_of(shop, QUESTIONS[name]), random.Random(name)
    order = space.grammar.side_paths.column_order
    for _ in range(15):
        state = space.root
        while not state.finished:
            legal = space.legal_steps(state)
            kind = rng.choice(sorted({x.step.kind for x in legal}))
            state = space.advance(state, rng.choice([x for x in legal if x.step.kind == kind]), 0)
        assert execute(shop, state.plan) == state.result
        assert rows_of(shop, state.plan, state.result, 10_000).complete
        if any(isinstance(step, Column) for step in state.plan):
            assert order.arranged(state.plan) == state.plan
