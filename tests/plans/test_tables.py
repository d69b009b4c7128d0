"""The rows, words, evidence and stored form of the plans that make tables."""

import json

import pytest
from graph.imported import import_files, triples
from plans.shop import BY_COUNTRY, CUSTOMERS, FRENCH, INVOICES, REVENUE, TABLES, path

from hoptrail.errors import InputError
from hoptrail.graph.terms import Literal, Node
from hoptrail.plans.evidence import evidence
from hoptrail.plans.execution import execute
from hoptrail.plans.records import plan_from_json, plan_to_json
from hoptrail.plans.steps import Column, Either, Sort, Start, Stop
from hoptrail.plans.tables.columns import ColumnOrder, headings
from hoptrail.plans.tables.expressions import Ends
from hoptrail.plans.tables.rows import rows_of
from hoptrail.plans.tables.values import DIVISION_BY_ZERO
from hoptrail.plans.wording import word_plan


def listed(graph, steps, limit=100):
    plan = (*steps, Stop())
    found = rows_of(graph, plan, execute(graph, plan), limit)
    named = [
        tuple(graph.name(cell) if isinstance(cell, Node | Literal) else cell for cell in row)
        for row in found.rows
    ]
    return found._replace(rows=named)


def cited(graph, name):
    plan = (*TABLES[name][0], Stop())
    return {
        (s.id, relation, o.id if isinstance(o, Node) else o.text)
        for s, relation, o in evidence(graph, plan, execute(graph, plan)).items
    }


@pytest.mark.parametrize("name", TABLES)
def test_a_plan_gives_its_rows(shop, name):
    steps, expected = TABLES[name]
    rows, complete, _ = listed(shop, steps)
    assert complete and type(expected)(rows) == expected and len(rows) == len(expected)


@pytest.mark.parametrize("name", TABLES)
def test_a_cut_table_is_the_start_of_the_whole_one_and_says_so(shop, name):
    whole = listed(shop, TABLES[name][0]).rows
    for limit in range(1, len(whole) + 1):
        assert listed(shop, TABLES[name][0], limit)[:2] == (whole[:limit], limit == len(whole))


@pytest.mark.parametrize("name", TABLES)
def test_a_plan_is_stored_and_worded_step_by_step(shop, name):
    plan = (*TABLES[name][0], Stop())
    assert plan_from_json(json.loads(json.dumps(plan_to_json(plan)))) == plan
    assert len(word_plan(shop, plan)) == len(plan) - 1


@pytest.mark.parametrize("name", [name for name in TABLES if name != "aggregates of nothing"])
def test_the_evidence_is_stored_triples(shop, name):
    stored = {(s, relation, getattr(o, "text", o)) for s, relation, o in triples(shop)}
    assert set() < cited(shop, name) <= stored


def test_a_groups_evidence_holds_every_addend_and_no_member_outside_a_group(shop):
    totals = {
        s
        for s, relation, _ in cited(shop, "equal values each count in a group")
        if "total" in relation
    }
    assert totals == {f"Invoice/{number}" for number in (1, 2, 3, 4)}


def test_either_cites_for_each_member_the_condition_that_it_met(shop):
    assert {triple for triple in cited(shop, "either") if triple[2] != "Customer"} == {
        ("Customer/1", "Customer.country", "France"),
        ("Customer/2", "Customer.country", "France"),
        ("Customer/5", "Customer.age", "70"),
    }


def test_notes_say_why_a_cell_is_empty_or_a_member_has_no_row(shop):
    assert listed(shop, TABLES["division by zero"][0]).notes == (DIVISION_BY_ZERO,)
    assert listed(shop, TABLES["groups by year"][0]).notes == (
        "1 member has no day, and so no group",
    )
    assert listed(shop, TABLES["an aggregate of each"][0]).notes == ()


def test_a_table_is_worded_and_headed(shop):
    plan = (INVOICES, BY_COUNTRY, Sort(REVENUE, descending=True), Column(REVENUE), Stop())
    assert word_plan(shop, plan) == [
        "start at every invoice",
        "group them by customer → country",
        "order them by sum of total in the group, largest first",
        "show the sum of total in the group",
    ]
    assert headings(shop, plan, execute(shop, plan).layout) == ["country", "sum of total"]


def test_columns_have_one_order_with_the_name_first(shop):
    columns = [Column(Ends(path(f"Customer.{name}"))) for name in ("name", "id", "country", "age")]
    plan = ColumnOrder(shop.schema).arranged((CUSTOMERS, *reversed(columns), Stop()))
    assert plan == (CUSTOMERS, *columns, Stop())


def test_columns_with_many_ends_are_cut_before_they_multiply(tmp_path):
    lines = [f"hub\t{relation}\t{relation}{n}\n" for relation in "abcdef" for n in range(300)]
    graph = import_files(tmp_path, {"facts.tsv": "".join(lines)})
    steps = (Start((Node("hub"),)), *(Column(Ends(path(relation))) for relation in "abcdef"))
    rows, complete, _ = listed(graph, steps, 1000)
    assert len(set(rows)) == 1000 and not complete


def test_numbers_that_doubles_round_still_sort(tmp_path):
    lines = (f"<n:{n}> <n:code> 90071992547409930{n} .\n" for n in (3, 1, 2))
    graph = import_files(tmp_path, {"facts.ttl": "".join(lines)})
    steps = (
        Start(tuple(Node(f"n:{n}") for n in (1, 2, 3))),
        Sort(Ends(path("n:code"), "number"), True),
        Column(Ends(path("n:code"))),
    )
    assert [code[-1] for (code,) in listed(graph, steps).rows] == ["3", "2", "1"]


def test_a_stored_either_must_hold_a_condition():
    records = plan_to_json((CUSTOMERS, FRENCH, Either(FRENCH), Stop()))
    records[2]["steps"] = records[:1]
    with pytest.raises(InputError, match="expected a condition"):
        plan_from_json(records)
