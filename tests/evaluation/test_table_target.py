"""Search finds a table's plan from its rows alone."""

import random

import numpy as np
import pytest
from plans.shop import write_shop

from hoptrail.evaluation.target import Target
from hoptrail.ingest.importing import import_graph
from hoptrail.linking.linker import Linker
from hoptrail.plans.legal.grammar import Grammar
from hoptrail.plans.legal.space import PlanSpace
from hoptrail.plans.wording import word_plan
from hoptrail.policy.protocol import StepScores
from hoptrail.questions.record import Question
from hoptrail.search.guided import guided_search
from hoptrail.search.mcts import tree_search
from hoptrail.search.settings import SearchSettings
from hoptrail.search.tree import Tree


class Uniform:
    """Prefers no step but those that use a mention."""

    value = 0.5

    def score_steps(self, state, legal_steps):
        logits = np.array([2.0 * (x.mention >= 0) for x in legal_steps], np.float32)
        return StepScores(logits - np.log(np.exp(logits).sum()), np.full(len(logits), 0.5))


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    folder = tmp_path_factory.mktemp("shop")
    return import_graph([write_shop(folder)], folder / "graph")


def best_plan(graph, text, rows, ordered=False):
    linker = Linker(graph)
    space = PlanSpace(Grammar(graph), text, linker.link(text, ()), "never")
    answers = tuple(dict.fromkeys(row[0] for row in rows))
    target = Target(space, linker, Question("1", text, answers, rows=rows, ordered=ordered))
    guided_search(tree := Tree(space, Uniform()), target, 8)
    best = max((branch.state for branch in tree.finished), key=target.penalised_f1)
    assert target.answer_f1(best) == 1
    return word_plan(graph, best.plan)


def test_columns_are_found_in_whatever_order_the_rows_have_them(shop):
    plan = best_plan(shop, "Age and name of those in France", ((30, "Ann Lee"), (50, "Bo Berg")))
    assert plan[0] == 'start at "France"' and plan[-1] == "show the age"


def test_groups_and_their_sums_are_found(shop):
    plan = best_plan(shop, "Total of invoices per country", (("Peru", 40), ("France", 25.5)))
    assert plan[1:] == ["group them by customer → country", "show the sum of total in the group"]


def test_tree_search_goes_on_from_a_state_that_cannot_end(shop):
    text = "Total of invoices per country"
    space = PlanSpace(Grammar(shop), text, Linker(shop).link(text, ()), "never")
    tree, settings = Tree(space, Uniform()), SearchSettings(epsilon=1.0)
    outcomes = tree_search(tree, lambda end: 0.0, 100, settings, random.Random(0))
    assert all(end.state.finished for end, _ in outcomes)
    assert any(step.kind == "group" for end, _ in outcomes for step in end.state.plan)


def test_an_order_is_found(shop):
    plan = best_plan(shop, "Products, sorted", (("Jam",), ("Oil",), ("Tea",)), ordered=True)
    assert plan[0] == "start at every product" and plan[1].startswith("order them by")


def test_several_aggregates_are_found(shop):
    plan = best_plan(shop, "The average and largest age of customers", ((45, 70),))
    assert plan[1:] == ["show the average age of them all", "show the largest age of them all"]
