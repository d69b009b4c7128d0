"""Queries that need the table steps become plans with their rows."""

import os
import random
import re
from collections import Counter
from contextlib import suppress
from pathlib import Path

import pytest
from graph.imported import import_files
from plans.generated_tables import MOST_ROWS, TablePlanner, same_rows
from plans.shop import TABLES

from hoptrail.graph.terms import Literal, Node
from hoptrail.plans.execution import execute
from hoptrail.plans.queries.sparql import NotConvertible, to_sparql
from hoptrail.plans.queries.sparql.reading.reader import from_sparql
from hoptrail.plans.queries.sparql.running import query_table
from hoptrail.plans.steps import Column, Stop
from hoptrail.plans.tables.columns import ColumnOrder
from hoptrail.plans.tables.rows import rows_of

PLANS = 25 * int(os.environ.get("HOPTRAIL_TEST_SEEDS", "1"))
PREFIX = "PREFIX : <http://example.org/>\n"
HERE = Path(__file__).parent


def cases(kind):
    """The queries of table_queries.rq under one kind of comment, each with what that says."""
    text = (HERE / "table_queries.rq").read_text("utf-8")
    return re.findall(rf"^# {kind}: (.*)\n((?:.+\n)+)", text, re.MULTILINE)


@pytest.fixture(scope="module")
def records(tmp_path_factory):
    files = {"records.ttl": (HERE / "records.ttl").read_text("utf-8")}
    return import_files(tmp_path_factory.mktemp("records"), files)


def compared(graph, rows):
    """Each row as a multiset, since a plan has its own order of columns."""

    def cell(value):
        value = getattr(graph.value(value), "low", value) if isinstance(value, Literal) else value
        return value if value is None or isinstance(value, Literal | Node) else round(value, 9)

    return [frozenset(Counter(map(cell, row)).items()) for row in rows]


@pytest.mark.parametrize(("kinds", "query"), cases("steps"))
def test_a_plan_gives_the_rows_of_its_query(records, kinds, query):
    plan = from_sparql(records, text := PREFIX + query)
    table = query_table(records, text, seconds=None)
    ours = compared(records, rows_of(records, plan, execute(records, plan), 99).rows)
    theirs = compared(records, table.rows)
    assert theirs and (ours == theirs if table.ordered else Counter(ours) == Counter(theirs))
    assert " ".join(step.kind for step in plan[1:-1]) == kinds
    assert plan == ColumnOrder(records.schema).arranged(plan)


@pytest.mark.parametrize(("reason", "query"), cases("refused"))
def test_a_query_that_no_plan_says_is_refused_with_the_reason(records, reason, query):
    with pytest.raises(NotConvertible, match=reason):
        from_sparql(records, PREFIX + query)


@pytest.mark.parametrize("name", TABLES)
def test_each_kind_of_table_is_read_back_as_the_same_plan(shop, name):
    plan = ColumnOrder(shop.schema).arranged((*TABLES[name][0], Stop()))
    assert from_sparql(shop, to_sparql(shop, plan)) == plan


def test_a_random_plan_that_is_read_back_has_the_same_rows(shop):
    planner, read = TablePlanner(random.Random(0), shop), 0
    plans = (planner.plan() for _ in range(20 * PLANS))
    plans = (plan for plan in plans if sum(isinstance(step, Column) for step in plan) < 2)
    queries = ((plan, to_sparql(shop, plan)) for plan in plans)
    short = (pair for pair in queries if len(pair[1]) < 1200)  # rdflib's parser is slow
    for _, (plan, query) in zip(range(PLANS), short, strict=False):
        with suppress(NotConvertible):
            back = from_sparql(shop, query)
            assert same_rows(
                shop, plan, rows_of(shop, back, execute(shop, back), MOST_ROWS).rows
            ), query
            read += 1
    assert read > PLANS / 2
