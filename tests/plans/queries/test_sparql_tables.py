"""The SPARQL of plans that make tables gives their rows on Oxigraph."""

import os
import random
from typing import get_args

import pytest
from plans.generated import random_graph
from plans.generated_tables import TablePlanner, same_rows, tied_rows
from plans.queries.oxigraph import exported, query_rows
from plans.shop import TABLES

from hoptrail.plans.queries.sparql import to_sparql
from hoptrail.plans.steps import Step, Stop

SEEDS = range(int(os.environ.get("HOPTRAIL_TEST_SEEDS", "1")))
PLANS = 40


@pytest.fixture(scope="module")
def store(shop, tmp_path_factory):
    return exported(shop, tmp_path_factory.mktemp("export"))


def check(graph, store, plan):
    query = to_sparql(graph, plan)
    theirs = query_rows(graph, store, query)
    assert same_rows(graph, plan, theirs), f"{plan}\n{query}\n{tied_rows(graph, plan)}\n{theirs}"


@pytest.mark.parametrize("name", TABLES)
def test_each_kind_of_table_has_a_query_with_its_rows(shop, store, name):
    check(shop, store, (*TABLES[name][0], Stop()))


def test_a_sum_by_group_is_an_ordinary_query(shop):
    query = to_sparql(shop, (*TABLES["equal values each count in a group"][0], Stop()))
    assert query.count("SELECT ?country (SUM(?total) AS ?sum) WHERE") == query.count("SELECT") == 1
    assert query.endswith("} GROUP BY ?country ORDER BY DESC(?sum)")


def test_rows_in_another_order_or_number_are_not_the_same(shop, store):
    plan = (*TABLES["groups by month"][0], Stop())
    rows = query_rows(shop, store, to_sparql(shop, plan))
    assert not any(same_rows(shop, plan, other) for other in (rows[::-1], rows[:-1], rows * 2))


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("source", ["rdf", "delimited", "property", "shop"])
def test_random_plans_have_queries_with_their_rows(shop, tmp_path, source, seed):
    rng = random.Random(f"{source} {seed}")
    graph = shop if source == "shop" else random_graph(rng, source, tmp_path)
    store, planner = exported(graph, tmp_path), TablePlanner(rng, graph)
    for _ in range(PLANS):
        check(graph, store, planner.plan())


def test_the_random_plans_have_every_kind_of_step(shop):
    planner = TablePlanner(random.Random(0), shop)
    kinds = {type(step) for _ in range(100) for step in planner.plan()}
    assert kinds == set(get_args(Step))
